"""What a caller may ask of any item method's recommendations."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from tagrec_es import checks
from tagrec_es.items.arrays import Ints, among
from tagrec_es.items.snapshot import CROWDED, Snapshot
from tagrec_es.post import tag_key
from tagrec_es.schema.ids import item_hash, short_hash


class ItemOptions(TypedDict, total=False):
    """Keyword arguments of `recommend_items` and `similar_items`. All apply before the list is cut."""

    with_tags: Iterable[str]
    """Only items that have each of these tags on some public post."""
    without_tags: Iterable[str]
    """No item that has any of these tags on a public post."""
    exclude: Iterable[str]
    only: Iterable[str] | None
    newer_than: datetime | float | None
    """Only items first saved in public after this time."""


@dataclass(frozen=True, slots=True)
class ItemFilters:
    """`ItemOptions`, checked, with tags and items as their ids."""

    with_tags: tuple[int, ...] = ()
    without_tags: tuple[int, ...] = ()
    exclude: tuple[int, ...] = ()
    only: tuple[int, ...] | None = None
    newer_than: float | None = None

    @classmethod
    def of(cls, options: ItemOptions) -> ItemFilters:
        checks.options(options, ItemOptions.__annotations__)
        only, newer_than = options.get("only"), checks.moment("newer_than", options.get("newer_than"))
        return cls(
            with_tags=tag_ids("with_tags", options.get("with_tags", ())),
            without_tags=tag_ids("without_tags", options.get("without_tags", ())),
            exclude=item_ids("exclude", options.get("exclude", ())),
            only=None if only is None else item_ids("only", only),
            newer_than=newer_than.timestamp() if newer_than else None,
        )

    def admits(self, snapshot: Snapshot, items: Ints) -> NDArray[np.bool_]:
        kept = np.ones(len(items), np.bool_)
        for tag in self.with_tags:
            kept[kept] = _tagged(snapshot, items[kept], (tag,))
        if self.without_tags:
            kept[kept] = ~_tagged(snapshot, items[kept], self.without_tags)
        if self.exclude:
            kept &= ~np.isin(items, snapshot.items.find(self.exclude))
        if self.only is not None:
            kept &= np.isin(items, snapshot.items.find(self.only))
        if self.newer_than is not None:
            kept &= snapshot.time[snapshot.by_item.at(items, 0)] > self.newer_than
        return kept

    def haystack(self, snapshot: Snapshot) -> Ints:
        """The shortest list of posts to hand, oldest first, that has one of every item that may pass."""
        lists = [snapshot.timeline]
        if self.newer_than is not None:
            lists.append(snapshot.timeline[snapshot.posts_until(self.newer_than) :])
        for tag in snapshot.tags.find(self.with_tags).tolist():
            lists.append(snapshot.by_tag[tag] if tag >= 0 else snapshot.timeline[:0])
        return min(lists, key=len)


def _tagged(snapshot: Snapshot, items: Ints, tag_ids: tuple[int, ...]) -> NDArray[np.bool_]:
    """Which items have any of the tags. It reads the tags' posts or the items', whichever are fewer."""
    tags, sizes = snapshot.tags.find(tag_ids), snapshot.by_item.sizes[items]
    if snapshot.by_tag.lengths(tags).sum() < np.minimum(sizes, CROWDED).sum():
        return np.isin(items, snapshot.item[snapshot.by_tag.gather(tags).column])
    uses = snapshot.item_tags(np.where(sizes > CROWDED, -1, items))
    found = np.bincount(uses.row[np.isin(uses.column, tags)], minlength=len(items)) > 0
    for at in np.flatnonzero(sizes > CROWDED):
        found[at] = among(tags, snapshot.about_item(_distinct_tags, int(items[at]))).any()
    return found


def _distinct_tags(snapshot: Snapshot, item: int) -> Ints:
    return np.unique(snapshot.item_tags(np.array([item])).column)


def tag_ids(what: str, tags: object) -> tuple[int, ...]:
    return tuple(short_hash(tag_key(tag)) for tag in checks.strings(what, tags, checks.MAX_TAG))


def item_ids(what: str, items: object) -> tuple[int, ...]:
    return tuple(map(item_hash, checks.strings(what, items, checks.MAX_ITEM)))
