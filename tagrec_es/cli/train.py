"""`train`: fit the default rankers to a store's posts."""

from __future__ import annotations

from dataclasses import asdict

import click

from tagrec_es.cli import output
from tagrec_es.cli.store import Target, store_options


@click.command()
@output.json_option
@store_options
def train(target: Target, as_json: bool) -> None:
    """Fit the default rankers to the stored public posts.

    A new ranker is saved in the store only if it beats the current one on held-back posts.
    """
    with target.open() as recommender, output.progress() as progress:
        report = recommender.train(progress=progress)
    if as_json:
        rankers = {"tags": report.tags, "items": report.items}
        output.print_json(
            {"posts": report.posts} | {k: asdict(v) | {"kept": v.kept} for k, v in rankers.items()}
        )
    else:
        click.echo(report)
