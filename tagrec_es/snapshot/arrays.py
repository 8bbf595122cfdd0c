"""Sparse structures made of plain arrays.

Unlike scipy's, they cost almost nothing to set up.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


def offsets_of(sizes: Ints) -> Ints:
    """Return where each of some lists starts when they lie end to end, and where the last one stops."""
    offsets = np.zeros(len(sizes) + 1, np.int32)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Return some ranges of integers, one after another."""
    values: Ints = (starts + lengths - lengths.cumsum()).repeat(lengths)
    values += np.arange(len(values))
    return values


def _table_beats_sorting(size: int, keys: Ints) -> bool:
    """Tell whether filling a dense table of `size` cells is cheaper than sorting the keys."""
    return size <= 16 * len(keys)


def sum_by_key(keys: Ints, weights: Floats | None, size: int) -> tuple[Ints, Floats]:
    """Return the distinct keys in ascending order, and the sum of each key's positive weights.

    Every key is below `size`. Here and in the next two functions, the cost does not grow with `size`.
    """
    if not _table_beats_sorting(size, keys):
        distinct, positions = np.unique(keys, return_inverse=True)
        return distinct, np.bincount(positions, weights).astype(np.float64, copy=False)
    sums = np.bincount(keys, weights).astype(np.float64, copy=False)
    distinct = (sums > 0).nonzero()[0]
    return distinct, sums[distinct]


def unique_inverse(keys: Ints, size: int) -> tuple[Ints, Ints]:
    """Return the distinct keys in ascending order, and each key's position among them."""
    if not _table_beats_sorting(size, keys):
        return np.unique(keys, return_inverse=True)
    present = np.zeros(size, np.bool_)
    present[keys] = True
    distinct = present.nonzero()[0]
    positions = np.empty(size, np.intp)
    positions[distinct] = np.arange(len(distinct))
    return distinct, positions.take(keys)


def count_distinct(keys: Ints, values: Ints, size: int) -> Ints:
    """Return how many different values stand beside each key below `size`. Each value is below 2 ** 31."""
    pairs = keys.astype(np.int64) << 31
    pairs |= values
    pairs.sort()
    is_first = np.ones(len(pairs), np.bool_)
    is_first[1:] = pairs[1:] != pairs[:-1]
    pairs >>= 31
    return np.bincount(pairs[is_first], minlength=size)


def look_up(known: Ints, values: Floats, keys: Ints, size: int) -> Floats:
    """Return the value at each key of a sparse vector that has `values` at `known`, and 0 elsewhere."""
    if _table_beats_sorting(size, keys):
        table = np.zeros(size)
        table[known] = values
        return table.take(keys)
    if not len(known):
        return np.zeros(len(keys))
    ascending = np.argsort(known)
    positions = ascending.take(known[ascending].searchsorted(keys), mode="clip")
    return np.where(known.take(positions) == keys, values.take(positions), 0.0)


def is_in_sorted(keys: Ints, ascending: Ints) -> Mask:
    """Return `np.isin(keys, ascending)` by binary search, which stays quick when `ascending` is long."""
    if not len(ascending):
        return np.zeros(len(keys), np.bool_)
    found: Mask = ascending.take(ascending.searchsorted(keys), mode="clip") == keys
    return found


def without(values: Ints, others: Ints) -> Ints:
    """Return those of some values that are not among others, in their order."""
    return values[~is_in_sorted(values, np.sort(others))]


def first_of_each(keys: Ints, ranks: Ints) -> Mask:
    """Tell which entries have the lowest rank among those of their key. The earliest wins a tie."""
    order = np.lexsort((ranks, keys))
    is_first = np.ones(len(keys), np.bool_)
    is_first[order[1:]] = keys.take(order[1:]) != keys.take(order[:-1])
    return is_first


def earlier_with_key(keys: Ints) -> Ints:
    """Count, for each entry, the entries before it that have its key."""
    order, earlier = keys.argsort(kind="stable"), np.empty(len(keys), np.intp)
    earlier[order] = np.arange(len(keys)) - keys[order].searchsorted(keys[order])
    return earlier


def join_sorted(keys: NDArray[Any], ascending: NDArray[Any], values: Ints) -> CooPairs:
    """Return some keys × each of the `values` that stands beside the same key in `ascending`."""
    starts = ascending.searchsorted(keys)
    lengths = ascending.searchsorted(keys, "right") - starts
    return CooPairs(np.arange(len(keys)).repeat(lengths), values.take(ranges(starts, lengths)))


def csr_from_rows(sizes: Ints, columns: Ints, width: int) -> sparse.csr_array:
    """Build a matrix from its rows' sizes and their columns, keeping the order and any repeats."""
    return sparse.csr_array(
        (np.ones(len(columns), np.bool_), columns, offsets_of(sizes)), (len(sizes), width)
    )


class CooPairs(NamedTuple):
    """The (row, column) pairs of a sparse matrix of ones. A pair may repeat."""

    row: Ints
    column: Ints

    @classmethod
    def joined(cls, *parts: CooPairs) -> CooPairs:
        """Return the pairs of several matrices, one matrix after another."""
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def map_columns(self, table: Ints) -> CooPairs:
        """Look each column up in a table, for example to turn posts into their users."""
        return CooPairs(self.row, table.take(self.column))

    def where(self, kept: Mask) -> CooPairs:
        """Return the pairs that a mask selects."""
        return CooPairs(self.row[kept], self.column[kept])

    def counted(self) -> CooMatrix:
        """Return each distinct pair once, with how often it occurs as its value."""
        width = self.column.max(initial=0) + 1
        cells, counts = np.unique(self.row.astype(np.int64) * width + self.column, return_counts=True)
        return CooMatrix(cells // width, cells % width, counts.astype(np.float64))

    def incidence(self, rows: int, columns: Ints) -> Floats:
        """Return a dense matrix of rows × some distinct `columns`, with a 1 wherever there is a pair."""
        size = int(max(self.column.max(initial=0), columns.max(initial=0))) + 1
        table = np.zeros((rows, len(columns) + 1))  # Column 0 takes the other pairs.
        table[
            self.row, look_up(columns, np.arange(1.0, len(columns) + 1), self.column, size).astype(np.intp)
        ] = 1
        return table[:, 1:]


class CooMatrix(NamedTuple):
    """A sparse matrix in coordinate form, in which no cell repeats."""

    row: Ints
    column: Ints
    value: Floats

    def weighted(self, by_column: Floats) -> CooMatrix:
        """Multiply each column by its weight."""
        return self._replace(value=self.value * by_column[self.column])

    def unit_rows(self) -> CooMatrix:
        """Scale each row to a Euclidean length of 1."""
        lengths = np.sqrt(np.bincount(self.row, self.value**2))
        return self._replace(value=self.value / np.where(lengths, lengths, 1)[self.row])

    def to_csr(self, rows: int, columns: int) -> sparse.csr_array:
        """Convert the matrix to scipy's form."""
        return sparse.csr_array((self.value, (self.row, self.column)), (rows, columns))
