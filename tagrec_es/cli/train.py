"""The `train` subcommand, which fits the default rankers to a store's posts or resets them."""

from __future__ import annotations

from dataclasses import asdict

import click

from tagrec_es.cli import output
from tagrec_es.cli.store import StoreTarget, store_options


@click.command()
@click.option(
    "--reset", is_flag=True, help="Do not train. Delete the saved rankers and use the shipped ones."
)
@output.json_option
@store_options
def train(target: StoreTarget, reset: bool, as_json: bool) -> None:
    """Fit the default rankers to the stored public posts.

    A new ranker is saved in the store only if it beats the current one on held-back posts.
    """
    if reset:
        _reset(target, as_json)
        return
    with target.open() as recommender, output.progress() as progress:
        report = recommender.train(progress=progress)
    if as_json:
        rankers = {"tags": report.tags, "items": report.items}
        outcomes = {name: asdict(ranker) | {"kept": ranker.kept} for name, ranker in rankers.items()}
        output.print_json({"posts": report.posts} | outcomes)
    else:
        click.echo(report)


def _reset(target: StoreTarget, as_json: bool) -> None:
    with target.open() as recommender:
        recommender.reset_rankers()
    if as_json:
        output.print_json({"reset": True})
    else:
        click.echo("The shipped rankers are in use.")
