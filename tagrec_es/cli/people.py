"""The subcommands that list a site's users, the people who are like one, and the tags that are rising."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime

import click

from tagrec_es.cli import output
from tagrec_es.cli.store import StoreTarget, either, store_options
from tagrec_es.results import SimilarUser, TagSuggestion


@click.command()
@click.option("--limit", type=int, default=100, show_default=True, help="The most users.")
@click.option("--offset", type=int, default=0, help="How many users to skip, for a later page.")
@output.json_option
@store_options
def users(target: StoreTarget, limit: int, offset: int, as_json: bool) -> None:
    """List the users with the most posts, including private ones."""
    with target.open() as recommender:
        found = recommender.users(limit, offset)
    if as_json:
        output.print_json(list(map(asdict, found)))
    elif found:
        output.print_table(("user", "posts"), ((one.user, f"{one.posts:,}") for one in found))
    else:
        output.note("There are no more users." if offset else "There are no posts yet.")


@click.command("similar-users")
@click.argument("name", metavar="[USER]", required=False)
@click.option("--user", help="The same as USER.")
@click.option("--limit", type=int, default=10, show_default=True, help="The most people.")
@output.json_option
@store_options
def similar_users(target: StoreTarget, name: str | None, user: str | None, limit: int, as_json: bool) -> None:
    """List the people whose public posts are most like those of USER."""
    user = either("USER", name, user)
    with target.open() as recommender:
        found = recommender.similar_users(user, limit=limit)
        if limit and not found:
            has_posts = any(not post.private for post in recommender.posts(user))
            output.note(
                f"Nobody's public posts are like {user}'s."
                if has_posts
                else f"{user} has no public posts, and likes do not count here."
            )
    _print(found, "user", as_json)


@click.command("trending-tags")
@click.option("--limit", type=int, default=10, show_default=True, help="The most tags.")
@click.option(
    "--now",
    type=datetime.fromisoformat,
    metavar="TIME",
    help='When "lately" ends, in ISO 8601.  [default: now]',
)
@output.json_option
@store_options
def trending_tags(target: StoreTarget, limit: int, now: datetime | None, as_json: bool) -> None:
    """List the public tags that more people use lately than usual."""
    with target.open() as recommender:
        found = recommender.trending_tags(limit=limit, now=now)
    if limit and not found:
        output.note("No tag is clearly rising." + " For an earlier time, give --now." * (now is None))
    _print(found, "tag", as_json)


def _print(results: Sequence[SimilarUser | TagSuggestion], name: str, as_json: bool) -> None:
    if as_json:
        output.print_json(list(map(output.result_json, results)))
    elif results:
        rows = ((getattr(one, name), f"{one.score:.2f}", "; ".join(map(str, one.reasons))) for one in results)
        output.print_table((name, "score", "why"), rows)
