"""The `recommend` and `similar` subcommands, which list items."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from tagrec_es.cli import output
from tagrec_es.cli.options import all_of, method_option
from tagrec_es.cli.store import StoreTarget, either, store_options

if TYPE_CHECKING:
    from tagrec_es import ItemRecommendation, Recommender

_EMPTY = "The store has no posts."
_FILTERS = {
    "with_tags": "--with-tag",
    "without_tags": "--without-tag",
    "exclude": "--exclude",
    "only": "--only",
    "newer_than": "--newer-than",
}

_list_options = all_of(
    click.option("--limit", type=int, default=10, show_default=True, help="List at most this many."),
    click.option("--offset", type=int, default=0, help="Skip this many, for a later page."),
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
        why_none = partial(_why_no_recommendation, recommender, options["method"])
        _answer(partial(recommender.recommend_items, who), options, why_none, as_json)


@click.command()
@click.argument("name", metavar="[ITEM]", required=False)
@click.option("--item", help="The same as ITEM.")
@click.option("--user", help="Search this user's private posts too, and leave out their public ones.")
@method_option("cirtt: by shared savers alone.  [default: by savers, tags and text]")
@_list_options
def similar(target: StoreTarget, name: str | None, item: str | None, as_json: bool, **options: Any) -> None:
    """List the items most like one item."""
    item = either("ITEM", name, item)
    with target.open() as recommender:
        why_none = partial(_why_nothing_similar, recommender, item, options["user"], options["method"])
        _answer(partial(recommender.similar_items, item), options, why_none, as_json)


def print_items(results: list[ItemRecommendation], title: str = "") -> None:
    """Print recommendations as a table."""
    rows = [
        (
            result.item,
            result.title,
            ", ".join(result.tags),
            f"{result.score:.3g}",
            "; ".join(map(str, result.reasons)),
        )
        for result in results
    ]
    output.print_table(["item", "title", "tags", "score", "why"], rows, title)


def _answer(
    ask: Callable[..., list[ItemRecommendation]],
    options: dict[str, Any],
    why_none: Callable[[], str],
    as_json: bool,
) -> None:
    """Print a call's results. If there are none, name the option that is the cause, or ask `why_none`."""
    given = {name: value for name, value in options.items() if value not in (None, ())}
    results = ask(**given)
    if as_json:
        output.print_json([output.result_json(result) for result in results])
    elif results:
        print_items(results)
    if results:
        return
    first = given | {"limit": 1, "offset": 0}
    filters = [flag for name, flag in _FILTERS.items() if name in given]
    if (given["offset"] or not given["limit"]) and ask(**first):
        output.note(
            "The list ends before that --offset." if given["limit"] else "No item is listed with --limit 0."
        )
    elif filters and ask(**{name: value for name, value in first.items() if name not in _FILTERS}):
        output.note(f"No item that fits passes {' and '.join(filters)}.")
    else:
        output.note(why_none())


def _why_no_recommendation(recommender: Recommender, method: str | None) -> str:
    if not _has_public_post(recommender):
        return (
            _EMPTY
            if _is_empty(recommender)
            else "Every post is private, and only public items are recommended."
        )
    if method not in (None, "popular"):
        return f"The method {method} finds nobody alike who has saved something else. Try without --method."
    return "Every public item is one that the user has saved or that --item names."


def _why_nothing_similar(recommender: Recommender, item: str, user: str | None, method: str | None) -> str:
    from tagrec_es.schema.links import canonical_item, page_of

    if _is_empty(recommender):
        return _EMPTY
    if user is None and not _has_public_post(recommender):
        return "Every post is private. Give --user to search that user's own."
    if not _has_public_post(recommender, only=_other_links(item)):
        if user is None or method:
            return "No public post has this item." + " If it is private, give --user." * (not method)
        if page_of(canonical_item(item)) not in (
            page_of(canonical_item(post.item)) for post in recommender.posts(user)
        ):
            return f"No public post has this item, and {user} has not saved it."
    if user is not None and recommender.similar_items(item, limit=1, method=method):
        return f"{user} has already saved every item that is like it."
    return (
        "No other item shares a saver with it."
        if method
        else "No item with another title is like it in words, tags or savers."
    )


def _other_links(item: str) -> list[str]:
    """Return an item and the usual other links to its page, since `similar` finds it by any of them."""
    from tagrec_es.schema.links import canonical_item, is_link, page_of

    address = page_of(canonical_item(item)).removeprefix("https://")
    starts = ("http://", "https://", "http://www.", "https://www.") if is_link(item) else ()
    return [item, *(start + address + end for start in starts for end in ("", "/"))]


def _is_empty(recommender: Recommender) -> bool:
    return next(recommender.posts(), None) is None


def _has_public_post(recommender: Recommender, only: list[str] | None = None) -> bool:
    return bool(recommender.recommend_items(limit=1, method="popular", only=only))
