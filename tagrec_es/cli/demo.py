"""The `demo` subcommand, which shows both kinds of recommendation on the invented sample."""

from __future__ import annotations

import click
from click.core import ParameterSource

from tagrec_es.cli import output
from tagrec_es.cli.recommend import print_items
from tagrec_es.cli.store import StoreTarget, store_options
from tagrec_es.cli.suggest import print_tags
from tagrec_es.errors import InputError

_USER = "ada"
_TITLE = "Tuning BM25 for short titles"


@click.command()
@output.json_option
@store_options
def demo(target: StoreTarget, as_json: bool) -> None:
    """Show suggestions and recommendations on a small invented sample.

    It runs in memory, unless --store names a place to keep the sample for the other subcommands.
    """
    from tagrec_es import sample

    if click.get_current_context().get_parameter_source("store") is not ParameterSource.COMMANDLINE:
        target = StoreTarget(":memory:", target.namespace, target.settings)
    posts = sample.posts()
    with target.open(create=True) as recommender:
        if any(post not in posts for post in recommender.posts()):
            raise InputError(
                f"{recommender.location} holds other posts: give the demo a --namespace of its own"
            )
        recommender.add(posts)
        tags = recommender.suggest_tags(user=_USER, title=_TITLE, now=sample.NOW)
        items = recommender.recommend_items(_USER, limit=4, now=sample.NOW)
    if as_json:
        tags_json, items_json = map(output.result_json, tags), map(output.result_json, items)
        output.print_json({"tags": list(tags_json), "items": list(items_json)})
        return
    click.echo(
        f"An invented sample: {len(posts)} posts by {len({post.user for post in posts})} made-up users.\n"
    )
    print_tags(tags, f"Tags for {_USER}, who is saving “{_TITLE}”")
    click.echo()
    print_items(items, f"What {_USER} might save next")
