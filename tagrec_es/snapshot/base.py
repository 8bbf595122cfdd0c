"""Builds the base of a snapshot: the named arrays that index some posts, and that a cache file holds."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagrec_es.schema.records import POST
from tagrec_es.snapshot.arrays import Floats, Ints, csr_from_rows, first_of_each, offsets_of
from tagrec_es.snapshot.columns import PostColumns, TermColumn, precedence
from tagrec_es.snapshot.lists import with_spare_room
from tagrec_es.snapshot.sparse_column import sparse_arrays
from tagrec_es.snapshot.tag_table import TagStems, index_tags

VERSION = 7
"""Raise this whenever the arrays' names or meanings change, so that no older cache file is used."""


class Base(NamedTuple):
    """Some arrays by name. Most of them end in spare room, for what is added to the snapshot later."""

    arrays: dict[str, NDArray[Any]]
    counts: dict[str, int]
    """How many rows, users, items, tags, words and facets there are."""

    def has_user(self, user: int) -> bool:
        """Tell whether a user, given by their hash, has a post or a reaction here."""
        return user in self.arrays["users"][: self.counts["users"]]


def build_base(read_posts: Callable[[], PostColumns], tag_stems: TagStems) -> Base:
    """Index some posts. They come from a function, so that each column can be freed once it is indexed."""
    columns: dict[str, Any] = read_posts()._asdict()
    by_id = columns["ids"].argsort(kind="stable").astype(np.int32)
    base = Base({}, {"posts": len(by_id)})
    base.arrays["posts"] = with_spare_room(columns.pop("ids")[by_id])
    for name in ("time", "title", "stamp", "kind", "weight"):
        base.arrays[name] = with_spare_room(columns.pop(f"{name}s")[by_id])
    for name in ("url", "link"):
        base.arrays.update(sparse_arrays(name, columns.pop(f"{name}s")[by_id]))
    oldest_first = base.arrays["time"][: len(by_id)].argsort(kind="stable").astype(np.int32)
    uses = index_tags(base.arrays, columns.pop("spellings").take(by_id), columns["users"][by_id], tag_stems)
    base.arrays["spellings_of.values"] = with_spare_room(uses)
    del uses
    for name in ("facet", "word", "tag"):
        _index_terms(base, name, columns.pop(f"{name}s"), by_id, oldest_first)
    for name in ("item", "user"):
        _index_owners(base, name, columns.pop(f"{name}s")[by_id])
    _index_pages(base, columns.pop("pages")[by_id])
    _index_interactions(base, _index_arrivals(base, columns.pop("first_times")[by_id]), oldest_first)
    return base


def user_item_pairs(users: Ints, items: Ints) -> Ints:
    """Return one number for each pair of a user's index and an item's."""
    return users.astype(np.int64) << 31 | items


def _index_terms(base: Base, name: str, column: TermColumn, by_id: Ints, oldest_first: Ints) -> None:
    """Add the distinct tags, words or facets, the terms of each post, and the posts of each term."""
    column = column.compacted()
    _keep_ids(base, f"{name}s", column.ids)
    matrix: Any = csr_from_rows(column.sizes, column.positions, len(column.ids))
    del column
    matrix = matrix[by_id]
    _keep_lists(base, f"{name}s_of", matrix.indptr, matrix.indices)
    matrix = matrix[oldest_first]
    matrix = matrix.tocsc()
    matrix.indices = oldest_first[matrix.indices]
    _keep_lists(base, f"by_{name}", matrix.indptr, matrix.indices)


def _index_arrivals(base: Base, first_times: Floats) -> Ints:
    """Add the times that the posts had when they arrived, and return the rows in the order of `by_item`."""
    times, stamps, kinds = (base.arrays[name][: len(first_times)] for name in ("time", "stamp", "kind"))
    base.arrays.update(sparse_arrays("first_time", first_times, times))
    return np.lexsort((first_times, stamps, kinds != POST)).astype(np.int32)


def _index_owners(base: Base, name: str, hashes: Ints) -> None:
    """Add the distinct users or items, and that of each row."""
    order = hashes.argsort().astype(np.int32)
    hashes = hashes[order]
    is_first = np.ones(len(order), np.bool_)
    is_first[1:] = hashes[1:] != hashes[:-1]
    _keep_ids(base, f"{name}s", hashes[is_first])
    owners = base.arrays[name] = with_spare_room(order)
    owners[order] = is_first.cumsum(dtype=np.int32) - 1


def _index_interactions(base: Base, by_arrival: Ints, oldest_first: Ints) -> None:
    """Add the lists of each item's posts, and those of the interactions, which `PostArrays` describes."""
    users, items, kinds = (base.arrays[name][: len(by_arrival)] for name in ("user", "item", "kind"))
    titles, tags = base.arrays["title"][: len(kinds)], base.arrays["tags_of.offsets"][: len(kinds) + 1]
    ranks, counts = precedence(kinds, titles, np.diff(tags)), np.empty(len(kinds), np.bool_)
    counts[by_arrival] = first_of_each(user_item_pairs(users, items).take(by_arrival), ranks.take(by_arrival))
    is_post, interactions = kinds == POST, by_arrival[counts[by_arrival]]
    base.arrays["repeats"] = np.flatnonzero(is_post & ~counts).astype(np.int32)
    oldest_first = oldest_first[counts[oldest_first]]
    _keep_lists(base, "timeline", np.array([0, len(oldest_first)]), oldest_first)
    _group(base, "posts_of", "item", interactions[is_post[interactions]])
    _group(base, "by_item", "item", interactions)
    _group(base, "overruled", "item", by_arrival[~counts[by_arrival]])
    offsets, histories = _group(base, "by_user", "user", oldest_first)
    position = base.arrays["position"] = with_spare_room(by_arrival)
    position[histories] = np.arange(len(histories), dtype=np.int32) - offsets[:-1].repeat(np.diff(offsets))


def _group(base: Base, name: str, owner: str, rows: Ints) -> tuple[Ints, Ints]:
    """Add and return the lists of some rows by their user or item, each in the order given."""
    owners = base.arrays[owner].take(rows)
    offsets = offsets_of(np.bincount(owners, minlength=base.counts[f"{owner}s"]))
    _keep_lists(base, name, offsets, rows := rows[owners.argsort(kind="stable")])
    return offsets, rows


def _index_pages(base: Base, pages: Ints) -> None:
    """Add each item's page, given that of each post. Many items are their own pages."""
    items = base.arrays["items"][: base.counts["items"]]
    of_items = np.empty_like(items)
    of_items[base.arrays["item"][: len(pages)]] = pages
    base.arrays.update(sparse_arrays("page", of_items, items))


def _keep_ids(base: Base, name: str, ids: Ints) -> None:
    base.arrays[name], base.counts[name] = with_spare_room(ids), len(ids)


def _keep_lists(base: Base, name: str, offsets: Ints, values: Ints) -> None:
    for part, array in (("offsets", offsets), ("values", values)):
        base.arrays[f"{name}.{part}"] = with_spare_room(array.astype(np.int32, copy=False))
