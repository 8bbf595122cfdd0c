"""Post records in columnar form, from which snapshots and profiles are built."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count, islice
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import PostRecord
from tagrec_es.snapshot.arrays import Floats, Ints
from tagrec_es.snapshot.lists import CsrLists

DAY = 86_400
"""The length of a day in seconds, which are the unit of the column of times."""

_BATCH = 250


def word_id(word: str) -> int:
    """Return the hash under which a word is held."""
    return crc32(word.encode())


def precedence(kinds: Ints, titles: NDArray[np.uint32], tag_counts: Ints) -> Ints:
    """Rank a user's rows of one item. The lowest counts: a post with a title or tags, any post, a like."""
    ranks: Ints = kinds + ((titles == 0) & (tag_counts == 0))
    return ranks


def marked(spelling: str, is_mentioned: int) -> str:
    """Return a tag's spelling, and then a digit that tells whether its post mentions it."""
    return spelling + "01"[is_mentioned]


def spelling_of(term: str) -> str:
    """Return the spelling in what `marked` returned."""
    return term[:-1]


def mention_of(term: str) -> int:
    """Return 1 if what `marked` returned says that the post mentions the tag, or else 0."""
    return int(term[-1])


class TermColumn(NamedTuple):
    """Each post's tags, or its words, spellings or facets."""

    sizes: Ints
    """How many terms each post has."""
    positions: Ints
    """The posts' terms, one post after another, as positions in `ids`."""
    ids: NDArray[Any]
    """The terms' hashes, or the `marked` spellings. One may repeat, or be on no post."""

    def compacted(self) -> TermColumn:
        """Return the same column with `ids` ascending, distinct and all in use."""
        used = np.zeros(len(self.ids), np.bool_)
        used[self.positions] = True
        new_positions = np.zeros(len(used), np.int32)
        distinct, new_positions[used] = np.unique(self.ids[used], return_inverse=True)
        return TermColumn(self.sizes, new_positions[self.positions], distinct)

    def detached(self) -> TermColumn:
        """Return the same column without the ids that it does not use, which may be very many."""
        return TermColumn(self.sizes, np.arange(len(self.positions)), self.ids.take(self.positions))

    def take(self, posts: Ints) -> TermColumn:
        """Return the terms of the posts at some positions."""
        positions = CsrLists.of(self.sizes, self.positions).gather(posts).column
        return TermColumn(self.sizes[posts], positions, self.ids)

    def joined(self, other: TermColumn) -> TermColumn:
        """Return this column followed by another."""
        shifted = other._replace(positions=other.positions + len(self.ids))
        return TermColumn._make(map(np.concatenate, zip(self, shifted, strict=True)))


class PostColumns(NamedTuple):
    """The fields of some post records. Each column has one value for each post or reaction."""

    ids: NDArray[np.int64]
    users: NDArray[np.int64]
    items: NDArray[np.int64]
    times: Floats
    titles: NDArray[np.uint32]
    pages: NDArray[np.int64]
    """The hash of the page to which each post's item leads."""
    urls: NDArray[np.int64]
    """The hash of the page to which each post's url leads, or 0 if it has no url."""
    links: NDArray[np.uint32]
    stamps: NDArray[np.int64]
    first_times: Floats
    """The time that each post had when it arrived."""
    kinds: NDArray[np.int8]
    weights: NDArray[np.float16]
    """The binary logarithm of one more than each record's weight. It is 1 for a post."""
    tags: TermColumn
    words: TermColumn
    spellings: TermColumn
    """It has a term for each of `tags`, in the same order."""
    facets: TermColumn

    @classmethod
    def of(cls, records: Iterable[PostRecord]) -> PostColumns:
        """Convert a stream of records, holding only one small batch of them at a time."""
        ids, users, items, times = array("q"), array("q"), array("q"), array("d")
        titles, pages, urls = array("I"), array("q"), array("q")
        links, stamps, first_times = array("I"), array("q"), array("d")
        kinds, weights = array("b"), array("d")
        tags, words, records = _TermColumnBuilder(), _TermColumnBuilder(), iter(records)
        spellings, facet_counts, facets = _TermColumnBuilder(), array("i"), array("q")
        while batch := list(islice(records, _BATCH)):
            ids.fromlist([record.id for record in batch])
            users.fromlist([record.user for record in batch])
            items.fromlist([record.item for record in batch])
            times.fromlist([record.time for record in batch])
            titles.fromlist([record.title for record in batch])
            pages.fromlist([record.page or record.item for record in batch])
            urls.fromlist([record.url_page or record.url for record in batch])
            links.fromlist([record.link for record in batch])
            stamps.fromlist([record.stamp for record in batch])
            first_times.fromlist([one.time if one.first_time is None else one.first_time for one in batch])
            kinds.fromlist([record.kind for record in batch])
            weights.fromlist([record.weight for record in batch])
            tags.extend([record.tags for record in batch])
            words.extend([record.keywords.split() for record in batch])
            spellings.extend(list(map(_marked_spellings, batch)))
            facet_counts.fromlist([len(record.facets) for record in batch])
            facets.fromlist([facet for record in batch for facet in record.facets])
        scalars = map(np.asarray, (ids, users, items, times, titles, pages, urls, links, stamps, first_times))
        terms = tags.build(short_hash), words.build(word_id), spellings.build(str, object)
        of_facets = TermColumn(
            np.asarray(facet_counts), np.arange(len(facets), dtype=np.int32), np.asarray(facets)
        )
        return cls._make(
            [*scalars, np.asarray(kinds), np.log2(np.add(weights, 1)).astype(np.float16), *terms, of_facets]
        )

    def take(self, posts: Ints) -> PostColumns:
        """Return the posts at some positions."""
        return PostColumns._make(column.take(posts) for column in self)

    def joined(self, other: PostColumns) -> PostColumns:
        """Return these posts followed by others."""
        pairs: Iterable[tuple[Any, Any]] = zip(self, other, strict=True)
        return PostColumns._make(
            own.joined(more) if isinstance(own, TermColumn) else np.concatenate([own, more])
            for own, more in pairs
        )


def _marked_spellings(record: PostRecord) -> list[str]:
    spellings = enumerate(record.spellings or record.tags)
    return [marked(spelling, position in record.mentioned) for position, spelling in spellings]


class _TermColumnBuilder:
    """Gives each new term the next position, so that a distinct term is hashed and sorted only once."""

    def __init__(self) -> None:
        self._sizes, self._positions = array("i"), array("i")
        self._position_of: defaultdict[str, int] = defaultdict(count().__next__)

    def extend(self, lists: Sequence[Sequence[str]]) -> None:
        self._sizes.fromlist(list(map(len, lists)))
        self._positions.fromlist(list(map(self._position_of.__getitem__, chain.from_iterable(lists))))

    def build(self, id_of: Callable[[str], object], dtype: type = np.int64) -> TermColumn:
        ids: NDArray[Any] = np.fromiter(map(id_of, self._position_of), dtype)
        return TermColumn(np.asarray(self._sizes), np.asarray(self._positions), ids)
