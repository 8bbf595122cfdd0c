"""Cards as columns of numbers."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count, islice
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from tagrec_es.items.arrays import Floats, Groups, Ints
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import PostRecord

_AT_ONCE = 250


def word_id(word: str) -> int:
    return crc32(word.encode())


class Lists(NamedTuple):
    """Each post's tags, or its words."""

    sizes: Ints
    places: Ints
    """The lists one after another, as places in `ids`."""
    ids: NDArray[np.int64]
    """An id may stand twice, or be in no list."""

    def tidied(self) -> Lists:
        """The same lists, with `ids` ascending and each in use."""
        used = np.zeros(len(self.ids), np.bool_)
        used[self.places] = True
        numbers = np.zeros(len(used), np.int32)
        distinct, numbers[used] = np.unique(self.ids[used], return_inverse=True)
        return Lists(self.sizes, numbers[self.places], distinct)

    def take(self, posts: Ints) -> Lists:
        return Lists(self.sizes[posts], Groups(self.sizes, self.places).gather(posts).column, self.ids)

    def joined(self, other: Lists) -> Lists:
        moved = other._replace(places=other.places + len(self.ids))
        return Lists._make(map(np.concatenate, zip(self, moved, strict=True)))


class Columns(NamedTuple):
    """One value a post."""

    ids: NDArray[np.int64]
    users: NDArray[np.int64]
    items: NDArray[np.int64]
    times: Floats
    titles: NDArray[np.uint32]
    tags: Lists
    words: Lists

    @classmethod
    def of(cls, records: Iterable[PostRecord]) -> Columns:
        ids, users, items, times, titles = array("q"), array("q"), array("q"), array("d"), array("I")
        tags, words, records = _Collector(), _Collector(), iter(records)
        while some := list(islice(records, _AT_ONCE)):
            ids.fromlist([record.id for record in some])
            users.fromlist([record.user for record in some])
            items.fromlist([record.item for record in some])
            times.fromlist([record.time for record in some])
            titles.fromlist([record.title for record in some])
            tags.extend([record.tags for record in some])
            words.extend([record.keywords.split() for record in some])
        plain = map(np.asarray, (ids, users, items, times, titles))
        return cls._make([*plain, tags.lists(short_hash), words.lists(word_id)])

    def take(self, posts: Ints) -> Columns:
        return Columns._make(column.take(posts) for column in self)

    def joined(self, other: Columns) -> Columns:
        plain = (np.concatenate([self[at], other[at]]) for at in range(len(self) - 2))
        return Columns._make([*plain, self.tags.joined(other.tags), self.words.joined(other.words)])


class _Collector:
    """Numbers strings as they come, so that each distinct one is hashed and sorted once."""

    def __init__(self) -> None:
        self._sizes, self._places = array("i"), array("i")
        self._place: defaultdict[str, int] = defaultdict(count().__next__)

    def extend(self, lists: Sequence[Sequence[str]]) -> None:
        self._sizes.fromlist(list(map(len, lists)))
        self._places.fromlist(list(map(self._place.__getitem__, chain.from_iterable(lists))))

    def lists(self, id_of: Callable[[str], int]) -> Lists:
        ids = np.fromiter(map(id_of, self._place), np.int64)
        return Lists(np.asarray(self._sizes), np.asarray(self._places), ids)
