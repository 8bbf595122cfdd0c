"""Builds the base of a snapshot: the named arrays that index some posts, and that a cache file holds."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagrec_es.snapshot.arrays import Floats, Ints, csr_from_rows
from tagrec_es.snapshot.columns import PostColumns, TermColumn
from tagrec_es.snapshot.lists import with_spare_room
from tagrec_es.snapshot.sparse_column import sparse_arrays
from tagrec_es.snapshot.tag_table import TagStems, index_tags

VERSION = 5
"""Raise this whenever the arrays' names or meanings change, so that no older cache file is used."""


class Base(NamedTuple):
    """Some arrays by name. Most of them end in spare room, for what is added to the snapshot later."""

    arrays: dict[str, NDArray[Any]]
    counts: dict[str, int]
    """How many posts, users, items, tags, words and facets there are."""

    def has_user(self, user: int) -> bool:
        """Tell whether a user, given by their hash, has a post here."""
        return user in self.arrays["users"][: self.counts["users"]]


def build_base(read_posts: Callable[[], PostColumns], tag_stems: TagStems) -> Base:
    """Index some posts. They come from a function, so that each column can be freed once it is indexed."""
    columns: dict[str, Any] = read_posts()._asdict()
    by_id = columns["ids"].argsort(kind="stable").astype(np.int32)
    base = Base({}, {"posts": len(by_id)})
    for name, column in (("posts", "ids"), ("time", "times"), ("title", "titles"), ("stamp", "stamps")):
        base.arrays[name] = with_spare_room(columns.pop(column)[by_id])
    for name in ("url", "link"):
        base.arrays.update(sparse_arrays(name, columns.pop(f"{name}s")[by_id]))
    oldest_first = base.arrays["time"][: len(by_id)].argsort(kind="stable").astype(np.int32)
    uses = index_tags(base.arrays, columns.pop("spellings").take(by_id), columns["users"][by_id], tag_stems)
    base.arrays["spellings_of.values"] = with_spare_room(uses)
    del uses
    for name in ("facet", "word", "tag"):
        _index_terms(base, name, columns.pop(f"{name}s"), by_id, oldest_first)
    by_arrival = _index_arrivals(base, columns.pop("first_times")[by_id])
    _index_owners(base, "item", columns.pop("items")[by_id], by_arrival)
    del by_arrival
    _index_owners(base, "user", columns.pop("users")[by_id], oldest_first)
    _index_pages(base, columns.pop("pages")[by_id])
    _keep_lists(base, "timeline", np.array([0, len(by_id)]), oldest_first)
    offsets, histories = base.arrays["by_user.offsets"], base.arrays["by_user.values"][: len(by_id)]
    offsets = offsets[: base.counts["users"] + 1]
    position = base.arrays["position"] = with_spare_room(by_id)
    position[histories] = np.arange(len(by_id), dtype=np.int32) - offsets[:-1].repeat(np.diff(offsets))
    return base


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
    """Add the times that the posts had when they arrived, and return the posts in the order of arrival."""
    times, stamps = (base.arrays[name][: len(first_times)] for name in ("time", "stamp"))
    base.arrays.update(sparse_arrays("first_time", first_times, times))
    return np.lexsort((first_times, stamps)).astype(np.int32)


def _index_owners(base: Base, name: str, hashes: Ints, order: Ints) -> None:
    """Add the distinct users or items, that of each post, and the posts of each in the given order."""
    posts = order[hashes[order].argsort(kind="stable")]
    hashes = hashes[posts]
    is_first = np.ones(len(posts), np.bool_)
    is_first[1:] = hashes[1:] != hashes[:-1]
    _keep_ids(base, f"{name}s", hashes[is_first])
    del hashes
    _keep_lists(base, f"by_{name}", np.append(is_first, True).nonzero()[0], posts)
    owners = base.arrays[name] = with_spare_room(posts)
    owners[posts] = is_first.cumsum(dtype=np.int32) - 1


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
