"""The `search-posts` subcommand, which finds a user's own posts."""

from __future__ import annotations

import click

from tagrec_es.cli import output
from tagrec_es.cli.store import StoreTarget, store_options
from tagrec_es.post import STORED_FIELDS, field_values


@click.command("search-posts")
@click.argument("words", nargs=-1)
@click.option("--user", required=True, help="Whose posts to search, private ones too.")
@click.option("--tag", "tags", multiple=True, help="A tag that each post must have. May be repeated.")
@click.option("--limit", type=int, default=20, show_default=True, help="The most posts.")
@click.option("--offset", type=int, default=0, help="How many posts to skip, for a later page.")
@output.json_option
@store_options
def search_posts(
    target: StoreTarget,
    words: tuple[str, ...],
    user: str,
    tags: tuple[str, ...],
    limit: int,
    offset: int,
    as_json: bool,
) -> None:
    """List a user's posts that have all the WORDS, newest first.

    A word may be in the title, the text, a tag or the link.
    """
    with target.open() as recommender:
        found = recommender.search_posts(user, words=" ".join(words), tags=tags, limit=limit, offset=offset)
        if limit and not found:
            has_posts = recommender.search_posts(user, limit=1)
            output.note(
                f"No {'further ' * bool(offset)}post matches." if has_posts else f"{user} has no posts."
            )
    if as_json:
        output.print_json([dict(zip(STORED_FIELDS, field_values(post), strict=True)) for post in found])
    elif found:
        rows = (
            (
                output.shown_time(post.time),
                post.title,
                post.item,
                ", ".join(f"{tag} (private)" if tag in post.private_tags else tag for tag in post.tags),
                "private" if post.private else "public",
            )
            for post in found
        )
        output.print_table(("time (UTC)", "title", "item", "tags", "visibility"), rows)
