"""A BM25 index in memory, which is updated post by post."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tagrec_es import bm25
from tagrec_es.schema.retrieval import TermStatistics


@dataclass(slots=True)
class _Size:
    posts: int = 0
    terms: int = 0


class TextIndex:
    """Holds the community index and every user's personal index in one set of postings.

    A search names an owner's hash, or None for the public posts. It keeps only the postings of those posts
    before it takes any statistic, so its scores are those of an index that holds those posts alone.
    """

    def __init__(self) -> None:
        self._postings: dict[str, tuple[array[int], array[int]]] = {}
        """For each term, the rows that have it in ascending order, and its count in each."""
        self._owners = array("q")
        self._public = array("b")
        self._lengths = array("i")
        self._sizes: dict[int | None, _Size] = {}

    def add(self, terms: list[str], owner: int, public: bool) -> int:
        """Index a post and return its row."""
        row = len(self._lengths)
        self._owners.append(owner)
        self._public.append(public)
        self._lengths.append(len(terms))
        for term in terms:
            rows, counts = self._postings.get(term) or self._postings.setdefault(
                term, (array("i"), array("i"))
            )
            if rows and rows[-1] == row:
                counts[-1] += 1
            else:
                rows.append(row)
                counts.append(1)
        self._resize(row, +1)
        return row

    def remove(self, row: int, terms: list[str]) -> None:
        """Remove the post in a row, given the terms that it was added with."""
        for term in set(terms):
            rows, counts = self._postings[term]
            position = bisect_left(rows, row)
            del rows[position], counts[position]
            if not rows:
                del self._postings[term]
        self._resize(row, -1)
        self._owners[row] = self._public[row] = self._lengths[row] = 0

    def statistics(self, terms: Collection[str], owner: int | None) -> TermStatistics:
        """Return the number of posts and each term's document frequency."""
        if owner not in self._sizes:
            return TermStatistics()
        _, _, term_indices = self._matches(terms, owner)
        frequencies = np.bincount(term_indices, minlength=len(terms)).tolist()
        return TermStatistics(self._sizes[owner].posts, dict(zip(terms, frequencies, strict=True)))

    def search(
        self, weights: Mapping[str, float], owner: int | None
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """Return the rows that match, and their scores. Each term's weight includes its idf."""
        rows, counts, term_indices = self._matches(weights, owner)
        if not len(rows):
            return rows, np.zeros(0)
        size, lengths = self._sizes[owner], np.frombuffer(self._lengths, np.intc)[rows]
        saturation = bm25.saturation(counts, lengths, size.terms / size.posts)
        matched, positions = np.unique(rows, return_inverse=True)
        scores = np.bincount(positions, np.array(list(weights.values()))[term_indices] * saturation)
        return matched, scores.astype(np.float64, copy=False)

    def _matches(
        self, terms: Collection[str], owner: int | None
    ) -> tuple[NDArray[np.intp], NDArray[np.intc], NDArray[np.intp]]:
        """Return the row, the count and the term's index of each posting that a search may use."""
        postings = [self._postings.get(term, ((), ())) for term in terms]
        all_rows, all_counts = array("i"), array("i")
        for term_rows, term_counts in postings:
            all_rows.extend(term_rows)
            all_counts.extend(term_counts)
        rows = np.frombuffer(all_rows, np.intc).astype(np.intp)
        if owner is None:
            kept = np.flatnonzero(np.frombuffer(self._public, np.bool_)[rows])
        else:
            kept = np.flatnonzero(np.frombuffer(self._owners, np.int64)[rows] == owner)
        term_indices = np.repeat(np.arange(len(postings)), [len(term_rows) for term_rows, _ in postings])
        return rows[kept], np.frombuffer(all_counts, np.intc)[kept], term_indices[kept]

    def _resize(self, row: int, sign: int) -> None:
        if length := self._lengths[row]:  # As in Lucene, a post with no terms is not in the index.
            for owner in (self._owners[row], None) if self._public[row] else (self._owners[row],):
                size = self._sizes.get(owner) or self._sizes.setdefault(owner, _Size())
                size.posts += sign
                size.terms += sign * length
                if not size.posts:
                    del self._sizes[owner]
