"""The `status`, `remove`, `forget` and `reindex` subcommands, which look after a store."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import click

from tagrec_es.cli import output
from tagrec_es.cli.ingested_files import IngestedFiles
from tagrec_es.cli.store import StoreTarget, either, store_options


@click.command()
@click.option("--user", help="Show this user's own tag ranker and training.  [default: the site's]")
@output.json_option
@store_options
def status(target: StoreTarget, user: str | None, as_json: bool) -> None:
    """Show what a store holds, how its training stands, and anything unhealthy."""
    with target.open() as recommender:
        found = recommender.status(user)
        facts: dict[str, Any] = {"store": recommender.location} | asdict(found)
    if as_json:
        output.print_json(facts)
        return
    facts["problems"] = "; ".join(facts.pop("problems")) or "none"
    for ranker in ("tag_ranker", "item_ranker"):
        if trained := facts.pop(f"{ranker}_trained"):
            facts[ranker] += f", at {output.shown_time(trained)} UTC"
    if training := found.training:
        time = output.shown_time(training.ended or training.started)
        state = f"{training.state} {'at' if training.ended else 'since'} {time} UTC"
        facts["training"] = f"{state}\n{training.error or training.summary}"
    names = [name for name in facts if name != "reactions"]
    names.insert(names.index("items") + 1, "reactions")
    facts = {name: facts[name] for name in names}
    rows = [
        ("" if number else name.replace("_", " "), line)
        for name, value in facts.items()
        if value is not None
        for number, line in enumerate([f"{value:,}"] if isinstance(value, int) else value.split("\n"))
    ]
    output.print_table(rows[0], rows[1:])


@click.command()
@click.argument("item")
@click.option("--user", metavar="NAME", help="Remove this user's post of the item.")
@click.option("--all-users", is_flag=True, help="Remove everybody's post, like and view of the item.")
@output.json_option
@store_options
def remove(target: StoreTarget, item: str, user: str | None, all_users: bool, as_json: bool) -> None:
    """Remove one user's post of an ITEM, or every post, like and view of it."""
    if all_users == (user is not None):
        raise click.UsageError("say whose post to remove, with either --user NAME or --all-users")
    with target.open() as recommender:
        removed = recommender.remove_item(item) if user is None else recommender.remove(user, item)
    if as_json:
        output.print_json({"removed": removed})
    else:
        others = ", and any likes and views of it" * all_users
        click.echo(output.printable(f"Removed {output.counted(removed, 'post')} of {item}{others}."))


@click.command()
@click.argument("name", metavar="[USER]", required=False)
@click.option("--user", help="The same as USER.")
@output.json_option
@store_options
def forget(target: StoreTarget, name: str | None, user: str | None, as_json: bool) -> None:
    """Erase every post, like, view and dismissal of a user, for good."""
    user = either("USER", name, user)
    with target.open() as recommender:
        reactions = sum(1 for _ in recommender.reactions(user))
        removed = recommender.forget(user)
        IngestedFiles(target, recommender, user).forget()
    if as_json:
        output.print_json({"removed": removed})
    else:
        others = f" and {output.counted(reactions, 'reaction')}" * bool(reactions)
        click.echo(output.printable(f"Erased {output.counted(removed, 'post')}{others} of {user}."))


@click.command()
@click.option("--language", help="Analyse the text in this language.")
@click.option("--encoder", metavar="NAME", help="Make vectors with this sentence encoder or its folder.")
@click.option("--no-encoder", is_flag=True, help="Drop the encoder and its vectors.")
@click.option("--shards", type=int, help="A cluster's number of primary shards.")
@click.option("--replicas", type=int, help="A cluster's number of replicas.")
@output.json_option
@store_options
def reindex(
    target: StoreTarget,
    language: str | None,
    encoder: str | None,
    no_encoder: bool,
    shards: int | None,
    replicas: int | None,
    as_json: bool,
) -> None:
    """Rebuild a store with another language, encoder or shard count.

    What you do not name stays as it is. Reads go on meanwhile, and writes are refused. If it is killed,
    run it again.
    """
    if no_encoder and encoder is not None:
        raise click.UsageError("--encoder and --no-encoder ask for different things")
    with target.open() as recommender, output.progress() as report:
        copied = recommender.reindex(
            language=language,
            encoder=False if no_encoder else encoder,
            shards=shards,
            replicas=replicas,
            progress=report,
        )
    if as_json:
        output.print_json({"posts": copied})
    else:
        click.echo(f"Reindexed {output.counted(copied, 'post')}.")
