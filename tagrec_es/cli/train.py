"""The `train` subcommand, which fits the default rankers to a store's posts or resets them."""

from __future__ import annotations

import shlex
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from tagrec_es.cli import output
from tagrec_es.cli.store import StoreTarget, store_options
from tagrec_es.errors import InputError

if TYPE_CHECKING:
    from tagrec_es import Recommender

_ADVISED_USERS = 3
"""If there are too few public posts, this many of the busiest users are looked at."""


@click.command()
@click.option("--user", help="Fit a tag ranker to this user's posts, private ones too, for them alone.")
@click.option(
    "--reset", is_flag=True, help="Do not train. Delete all the saved rankers, or only that of --user."
)
@output.json_option
@store_options
def train(target: StoreTarget, user: str | None, reset: bool, as_json: bool) -> None:
    """Fit the default rankers to the stored public posts.

    A new ranker is saved in the store only if it beats the current one on held-back posts.
    """
    if reset:
        _reset(target, user, as_json)
        return
    with target.open() as recommender:
        with output.progress() as progress:
            report = recommender.train(user, progress=progress)
        if user is not None and not report.posts:
            raise InputError(f"the store has no posts by {user!r}")
        if as_json:
            rankers = {"tags": report.tags} | ({} if report.is_personal else {"items": report.items})
            outcomes = {name: asdict(ranker) | {"kept": ranker.kept} for name, ranker in rankers.items()}
            output.print_json({"posts": report.posts} | outcomes)
        else:
            click.echo(report)
        if user is None and report.tags.after is None:
            for busy in recommender.users(_ADVISED_USERS):
                advise_training(recommender, busy.user)


def advise_training(recommender: Recommender, user: str) -> None:
    """Say so if a ranker of the user's own is likely to help them."""
    if recommender.should_train(user):
        output.note(
            "Most of this user's tagged posts are private, so the site's ranker cannot learn from them. "
            f"For better suggestions, run: tagrec-es train --user {shlex.quote(user)}"
        )


def _reset(target: StoreTarget, user: str | None, as_json: bool) -> None:
    with target.open() as recommender:
        recommender.reset_rankers(user)
    if as_json:
        output.print_json({"reset": True})
    else:
        click.echo("The shipped rankers are in use." if user is None else "The user has the site's ranker.")
