"""The subcommands that list items: `recommend` and `similar`."""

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
        why_none = partial(_why_no_recommendation, recommender, who, options["method"])
        _answer(partial(recommender.recommend_items, who), options, why_none, as_json)


@click.command()
@click.argument("name", metavar="[ITEM]", required=False)
@click.option("--item", help="The same as ITEM.")
@click.option("--title", default="", help="The title of a draft.")
@click.option("--text", default="", help="The description or body of a draft.")
@click.option("--url", default="", help="The link of a draft.")
@click.option("--user", help="Search this user's private posts too, and leave out their public ones.")
@method_option("cirtt: by shared savers alone.  [default: by savers, tags and text]")
@_list_options
def similar(target: StoreTarget, name: str | None, item: str | None, as_json: bool, **options: Any) -> None:
    """List the items most like one item, or like a draft, whose reposts come first."""
    is_draft = options["title"] or options["text"] or options["url"]
    if name is None and item is None and not is_draft:
        raise click.UsageError("give one ITEM, or any of --title, --text and --url")
    item = None if name is None and item is None else either("ITEM", name, item)
    with target.open() as recommender:
        stored = None if is_draft else item
        why_none = partial(_why_nothing_similar, recommender, stored, options["user"], options["method"])
        _answer(partial(recommender.similar_items, item), options, why_none, as_json)


def print_items(results: list[ItemRecommendation], title: str = "") -> None:
    """Print recommendations as a table. It has a column of urls if any result has one."""
    columns = {
        "item": [result.item for result in results],
        "url": [result.url for result in results],
        "title": [result.title for result in results],
        "tags": [", ".join(result.tags) for result in results],
        "score": [f"{result.score:.3g}" for result in results],
        "why": ["; ".join(map(str, result.reasons)) for result in results],
    }
    if not any(columns["url"]):
        del columns["url"]
    output.print_table(list(columns), zip(*columns.values(), strict=True), title)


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


def _why_no_recommendation(recommender: Recommender, user: str | None, method: str | None) -> str:
    if not _has_public_post(recommender):
        return (
            _EMPTY
            if _is_empty(recommender)
            else "Every post is private, and only public items are recommended."
        )
    if method not in (None, "popular") and recommender.recommend_items(user, limit=1, method="popular"):
        return f"The method {method} finds nobody alike who has saved something else. Try without --method."
    return "Every public item is one that the user has saved or reacted to, or that --item names."


def _why_nothing_similar(
    recommender: Recommender, item: str | None, user: str | None, method: str | None
) -> str:
    """Say why nothing is like an item, or like a draft if there is no item."""
    from tagrec_es.schema.links import canonical_item, page_of

    if _is_empty(recommender):
        return _EMPTY
    if user is None and not _has_public_post(recommender):
        return "Every post is private. Give --user to search that user's own."
    if item is None:
        return "No item has the draft's title or link, or enough of its words."
    if not is_public(recommender, item):
        if user is None or method:
            return "No public post has this item." + " If it is private, give --user." * (not method)
        if page_of(canonical_item(item)) not in (
            page_of(canonical_item(link))
            for post in recommender.posts(user)
            for link in (post.item, post.url)
        ):
            return f"No public post has this item, and {user} has not saved it."
    if user is not None and recommender.similar_items(item, limit=1, method=method):
        return f"{user} has already saved or dismissed every item that is like it."
    return (
        "No other item shares a saver with it."
        if method
        else "No item with another title is like it in words, tags or savers."
    )


def is_public(recommender: Recommender, item: str) -> bool:
    """Tell whether a public post has an item, under any link by which `similar` finds it."""
    import numpy as np

    from tagrec_es.items import ItemQuery, Scores

    found: list[int] = []

    def look_up(query: ItemQuery) -> Scores:
        found.append(query.similar_item)
        return Scores(np.zeros(0, np.intp), np.zeros(0))

    recommender.similar_items(item, method=look_up)
    return max(found, default=-1) >= 0


def _is_empty(recommender: Recommender) -> bool:
    return next(recommender.posts(), None) is None


def _has_public_post(recommender: Recommender) -> bool:
    return bool(recommender.recommend_items(limit=1, method="popular"))
