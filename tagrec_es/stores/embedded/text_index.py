"""In-process BM25, updated post by post."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tagrec_es import bm25
from tagrec_es.stores.evidence import Frequencies


@dataclass(slots=True)
class _Size:
    posts: int = 0
    terms: int = 0


class TextIndex:
    """The community's index and every user's in one set of postings.

    A search keeps the postings of its scope (a user's number, or None for the public posts) before it
    takes any statistic, so its scores are those of an index that holds those posts alone.
    """

    def __init__(self) -> None:
        self._postings: dict[str, tuple[array[int], array[int]]] = {}  # Rows, ascending, and counts.
        self._owners = array("q")
        self._public = array("b")
        self._lengths = array("i")
        self._sizes: dict[int | None, _Size] = {}

    def add(self, terms: list[str], owner: int, public: bool) -> int:
        """Indexes a post and returns its row."""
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
        for term in set(terms):
            rows, counts = self._postings[term]
            at = bisect_left(rows, row)
            del rows[at], counts[at]
            if not rows:
                del self._postings[term]
        self._resize(row, -1)
        self._owners[row] = self._public[row] = self._lengths[row] = 0

    def frequencies(self, terms: Collection[str], scope: int | None) -> Frequencies:
        _, _, which = self._matches(terms, scope)
        return self._frequencies(terms, which, scope)

    def search(
        self, query: Mapping[str, float], scope: int | None
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """The rows that match, and their scores."""
        rows, counts, which = self._matches(query, scope)
        statistics = self._frequencies(query, which, scope)
        if not len(rows):
            return rows, np.zeros(0)
        size = self._sizes[scope]
        weights = bm25.idf(list(statistics.terms.values()), size.posts) * list(query.values())
        lengths = np.frombuffer(self._lengths, np.intc)[rows]
        parts = weights[which] * bm25.saturation(counts, lengths, size.terms / size.posts)
        matched, place = np.unique(rows, return_inverse=True)
        return matched, np.bincount(place, parts).astype(np.float64, copy=False)

    def _frequencies(self, terms: Collection[str], which: NDArray[np.intp], scope: int | None) -> Frequencies:
        found = np.bincount(which, minlength=len(terms)).tolist()
        return Frequencies(self._sizes.get(scope, _Size()).posts, dict(zip(terms, found, strict=True)))

    def _matches(
        self, terms: Collection[str], scope: int | None
    ) -> tuple[NDArray[np.intp], NDArray[np.intc], NDArray[np.intp]]:
        """For each posting of the terms within the scope: its row, its count and its term's place."""
        postings = [self._postings.get(term, ((), ())) for term in terms]
        rows, counts = array("i"), array("i")
        for its_rows, its_counts in postings:
            rows.extend(its_rows)
            counts.extend(its_counts)
        found = np.frombuffer(rows, np.intc).astype(np.intp)
        if scope is None:
            kept = np.flatnonzero(np.frombuffer(self._public, np.bool_)[found])
        else:
            kept = np.flatnonzero(np.frombuffer(self._owners, np.int64)[found] == scope)
        which = np.repeat(np.arange(len(postings)), [len(each) for each, _ in postings])
        return found[kept], np.frombuffer(counts, np.intc)[kept], which[kept]

    def _resize(self, row: int, sign: int) -> None:
        if length := self._lengths[row]:  # As in Lucene, a post with no terms is not in the index.
            for scope in (self._owners[row], None) if self._public[row] else (self._owners[row],):
                size = self._sizes.get(scope) or self._sizes.setdefault(scope, _Size())
                size.posts += sign
                size.terms += sign * length
                if not size.posts:
                    del self._sizes[scope]
