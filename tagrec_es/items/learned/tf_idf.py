"""TF-IDF vectors of tags, words or savers, and their cosines."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tagrec_es.snapshot.arrays import CooMatrix, CooPairs, Floats, Ints, look_up
from tagrec_es.snapshot.lists import CsrLists

HASHES = 2**63
"""Every hash is below this."""
_FEW_COMPARISONS = 200_000
"""Comparing this many pairs of terms directly is quicker than setting up scipy's matrices."""


def idf(frequencies: Ints | Floats, posts: int) -> Floats:
    """Return the inverse document frequency of some terms, given how many of all the `posts` have each."""
    return np.log1p(posts / np.maximum(frequencies, 1))


class TermVector(NamedTuple):
    """A sparse unit vector of TF-IDF weights."""

    terms: Ints
    weights: Floats

    @classmethod
    def unit(cls, terms: Ints, weights: Floats) -> TermVector:
        """Scale the weights of some distinct terms to a Euclidean length of 1."""
        return cls(terms, weights / (np.sqrt(np.square(weights).sum()) or 1))


class Overlap(NamedTuple):
    """What one vector has in common with each of some rows."""

    cosines: Floats
    counts: Ints
    """How many terms each row shares with the vector."""
    shared: Ints
    """Those terms, row after row. A row's weightiest come first."""
    stops: Ints

    @classmethod
    def of(cls, vector: TermVector, weights: CooMatrix, rows: int, padding: float = 0) -> Overlap:
        """Compare a vector with rows × their terms' hashes. `padding` adds to each squared length."""
        row, term, value = weights
        lengths = np.sqrt(np.bincount(row, value * value) + padding)
        value = value / lengths.take(row) * look_up(*vector, term, HASHES)
        [kept] = value.nonzero()
        # The values are rounded, because the order of a sum differs between snapshots.
        row, term, value = row.take(kept), term.take(kept), value.take(kept).round(8)
        cosines, counts = np.bincount(row, value, rows).round(8), np.bincount(row, minlength=rows)
        return cls(cosines.astype(np.float64), counts, term[np.lexsort((term, -value, row))], counts.cumsum())

    def terms(self, row: int) -> list[int]:
        """Return the terms that a row shares with the vector, weightiest first."""
        terms: list[int] = self.shared[self.stops[row] - self.counts[row] : self.stops[row]].tolist()
        return terms


class TermRows:
    """A TF-IDF vector for each of some rows, given as rows × terms with a weight for each pair.

    If a pair repeats, its weights add up in a product but count as different terms in the row's length. That
    rewards the terms on which an item's savers agree. For a plain cosine, give each pair once.
    """

    def __init__(self, uses: CooPairs, weights: Floats, rows: int) -> None:
        self._uses, self._weights, self._rows = uses, weights, rows
        self._lengths: Floats = np.sqrt(np.maximum(np.bincount(uses.row, weights * weights, rows), 1e-12))

    @classmethod
    def by_idf(cls, uses: CooPairs, rows: int, posts_of: CsrLists, posts: int) -> TermRows:
        """Weight each pair by its term's idf alone, given each term's posts and the number of all posts."""
        return cls(uses, idf(posts_of.lengths(uses.column), posts), rows)

    def cosines(self, vector: TermVector, size: int) -> Floats:
        """Return each row's cosine with one vector. Every term is below `size`."""
        products = self._weights * look_up(*vector, self._uses.column, size)
        return np.bincount(self._uses.row, products, self._rows) / self._lengths

    def pairwise_cosines(self, other: TermRows) -> Floats:
        """Return these rows × the other's rows, each cell with the cosine of the two."""
        return self._products(other) / self._lengths[:, None] / other._lengths

    def _products(self, other: TermRows) -> Floats:
        first, second, shape = self._uses, other._uses, (self._rows, other._rows)
        if len(first.row) * len(second.row) > _FEW_COMPARISONS:
            terms = np.union1d(first.column, second.column)
            products: Floats = (self._matrix(terms) @ other._matrix(terms).T).toarray()
            return products
        left, right = np.nonzero(first.column[:, None] == second.column)
        cells = first.row[left] * other._rows + second.row[right]
        sums = np.bincount(cells, self._weights[left] * other._weights[right], prod(shape))
        return sums.astype(np.float64, copy=False).reshape(shape)

    def _matrix(self, terms: Ints) -> sparse.csr_array:
        cells = self._uses.row, terms.searchsorted(self._uses.column)
        return sparse.csr_array((self._weights, cells), (self._rows, len(terms)))
