"""`status` and `forget`: looking after a store."""

from __future__ import annotations

from dataclasses import asdict

import click

from tagrec_es.cli import output
from tagrec_es.cli.store import Target, either, store_options


@click.command()
@output.json_option
@store_options
def status(target: Target, as_json: bool) -> None:
    """Show what a store holds, and anything unhealthy."""
    with target.open() as recommender:
        facts = {"store": recommender.location, "language": recommender.settings.language}
        facts |= asdict(recommender.status())
    if as_json:
        output.print_json(facts)
        return
    facts["problems"] = "; ".join(facts["problems"]) or "none"
    rows = [(name.replace("_", " "), f"{v:,}" if isinstance(v, int) else v) for name, v in facts.items()]
    output.print_table(rows[0], rows[1:])


@click.command()
@click.argument("name", metavar="[USER]", required=False)
@click.option("--user", help="The same as USER.")
@output.json_option
@store_options
def forget(target: Target, name: str | None, user: str | None, as_json: bool) -> None:
    """Erase every post of a user, for good."""
    user = either("USER", name, user)
    with target.open() as recommender:
        removed = recommender.forget(user)
    if as_json:
        output.print_json({"removed": removed})
    else:
        click.echo(output.printable(f"Erased {removed:,} {'post' if removed == 1 else 'posts'} of {user}."))
