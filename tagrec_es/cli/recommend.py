"""The `recommend` and `similar` subcommands, which list items."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from tagrec_es.cli import output
from tagrec_es.cli.options import all_of, method_option
from tagrec_es.cli.store import StoreTarget, either, store_options

if TYPE_CHECKING:
    from tagrec_es import ItemRecommendation

_list_options = all_of(
    click.option("--limit", type=int, default=10, show_default=True, help="List at most this many."),
    click.option("--with-tag", "with_tags", multiple=True, help="Only items with this tag. May be repeated."),
    click.option(
        "--without-tag", "without_tags", multiple=True, help="No item with this tag. May be repeated."
    ),
    click.option("--exclude", multiple=True, metavar="ITEM", help="Not this item. May be repeated."),
    click.option("--only", multiple=True, metavar="ITEM", help="No items but these. May be repeated."),
    click.option(
        "--newer-than",
        type=datetime.fromisoformat,
        metavar="TIME",
        help="Only items first saved after this ISO 8601 time, in UTC if it has no zone.",
    ),
    output.json_option,
    store_options,
)


@click.command()
@click.argument("name", metavar="[USER]", required=False)
@click.option("--user", help="The same as USER.")
@method_option("cirtt, cf-binary, cf-tags, zheng, huang or popular.  [default: the learned ranker]")
@click.option("--tag", "tags", multiple=True, help="A tag that they like. May be repeated.")
@click.option("--item", "items", multiple=True, help="An item that they like. May be repeated.")
@_list_options
def recommend(target: StoreTarget, name: str | None, user: str | None, as_json: bool, **options: Any) -> None:
    """Recommend items for a user to save next. With --tag or --item the user is optional."""
    newcomer = name is None and user is None and (options["tags"] or options["items"])
    who = None if newcomer else either("USER", name, user)
    with target.open() as recommender:
        _print(recommender.recommend_items(who, **_given(options)), as_json)


@click.command()
@click.argument("name", metavar="[ITEM]", required=False)
@click.option("--item", help="The same as ITEM.")
@click.option("--user", help="Leave out what this user has saved.")
@method_option("cirtt: by shared savers alone.  [default: by savers, tags and text]")
@_list_options
def similar(target: StoreTarget, name: str | None, item: str | None, as_json: bool, **options: Any) -> None:
    """List the items most like one item."""
    with target.open() as recommender:
        _print(recommender.similar_items(either("ITEM", name, item), **_given(options)), as_json)


def print_items(results: list[ItemRecommendation], title: str = "") -> None:
    """Print recommendations as a table, or say that there are none."""
    if not results:
        output.note("No item fits.")
        return
    rows = [
        (result.item, result.title, f"{result.score:.3g}", "; ".join(map(str, result.reasons)))
        for result in results
    ]
    output.print_table(["item", "title", "score", "why"], rows, title)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, ())}


def _print(results: list[ItemRecommendation], as_json: bool) -> None:
    if as_json:
        output.print_json([output.result_json(result) for result in results])
    else:
        print_items(results)
