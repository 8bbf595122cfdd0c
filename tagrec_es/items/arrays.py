"""Sparse structures made of plain arrays.

Unlike scipy's, they take a single change without being rebuilt, and cost almost nothing to set up.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Array = TypeVar("Array", bound=NDArray[Any])


def with_capacity(array: Array, size: int) -> Array:
    """Return the array if it holds `size` values, or else a longer copy that is padded with zeros."""
    if size <= len(array):
        return array
    return np.pad(array, (0, size + size // 32 + 64 - len(array)))  # type: ignore[return-value]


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


def csr_from_rows(sizes: Ints, columns: Ints, width: int, values: Ints | None = None) -> sparse.csr_array:
    """Build a matrix from its rows' sizes and their columns, keeping the order and any repeats."""
    starts = np.zeros(len(sizes) + 1, np.int32)
    np.cumsum(sizes, out=starts[1:])
    cells = np.ones(len(columns), np.bool_) if values is None else values
    return sparse.csr_array((cells, columns, starts), (len(sizes), width))


class CooPairs(NamedTuple):
    """The (row, column) pairs of a sparse matrix of ones. A pair may repeat."""

    row: Ints
    column: Ints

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
        order = np.argsort(columns)
        pairs = self.where(is_in_sorted(self.column, columns[order]))
        table = np.zeros((rows, len(columns)))
        table[pairs.row, order[columns[order].searchsorted(pairs.column)]] = 1
        return table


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


class IdMap:
    """Gives 64-bit ids the indices 0, 1, 2 and so on.

    The ids that it starts with are found by binary search, and those added later through a dict.
    """

    def __init__(self, ascending: NDArray[np.int64]) -> None:
        self.ids = ascending
        """The id at each index. The array may be longer than the map."""
        self._sorted = len(ascending)
        self._added: dict[int, int] = {}

    def __len__(self) -> int:
        return self._sorted + len(self._added)

    def find(self, ids: ArrayLike) -> Ints:
        """Return each id's index, or -1 for an unknown id."""
        ids = np.asarray(ids, np.int64)
        if self._sorted:
            nearest = self.ids[: self._sorted - 1].searchsorted(ids)
            indices = np.where(self.ids.take(nearest) == ids, nearest, -1)
        else:
            indices = np.full(len(ids), -1)
        if self._added:
            missing = np.flatnonzero(indices < 0)
            indices[missing] = [self._added.get(id_, -1) for id_ in ids[missing].tolist()]
        return indices

    def get(self, id_: int) -> int:
        """Return one id's index, or -1 if it is unknown."""
        nearest = int(self.ids[: self._sorted].searchsorted(id_))
        return nearest if nearest < self._sorted and self.ids[nearest] == id_ else self._added.get(id_, -1)

    def add(self, id_: int) -> int:
        """Return an id's index, which is the next free one if the id is new."""
        if (index := self.get(id_)) < 0:
            index = self._added[id_] = len(self)
            self.ids = with_capacity(self.ids, index + 1)
            self.ids[index] = id_
        return index


class CsrLists:
    """A list of integers for each key 0, 1, 2 and so on. The lists share one array, as in a CSR matrix.

    A list that outgrows its space moves to the end of that array, with room to spare. In the methods that
    take many keys, the key -1 stands for an empty list.
    """

    def __init__(self, sizes: Ints, values: Ints) -> None:
        self.sizes = sizes.astype(np.int32)
        """The length of each key's list. The array may end in extra zeros."""
        self._starts = (np.cumsum(sizes) - sizes).astype(np.int32)
        self._values = values.astype(np.int32)
        self._end = len(values)
        self._capacities: dict[int, int] = {}

    @classmethod
    def of(cls, keys: Ints, values: Ints, size: int) -> CsrLists:
        """Group values by their keys, keeping their order."""
        by_key = csr_from_rows(np.array([len(keys)]), keys, size, values).tocsc()  # This is a counting sort.
        return cls(np.diff(by_key.indptr), by_key.data)

    def __getitem__(self, key: int) -> Ints:
        start = self._starts[key]
        return self._values[start : start + self.sizes[key]]

    def lengths(self, keys: Ints) -> Ints:
        """Return the length of each key's list."""
        return self.sizes.take(keys) * (keys >= 0) if len(self.sizes) else np.zeros_like(keys)

    def first(self, keys: Ints) -> Ints:
        """Return the first value of each key's list, which must not be empty."""
        values: Ints = self._values[self._starts[keys]]
        return values

    def last(self, keys: Ints) -> Ints:
        """Return the last value of each key's list, which must not be empty."""
        values: Ints = self._values[self._starts[keys] + self.sizes[keys] - 1]
        return values

    def gather(self, keys: Ints, last: Ints | int | None = None) -> CooPairs:
        """Return a row for each key, whose columns are its whole list or only the `last` few values."""
        sizes = self.lengths(keys)
        return self.slices(keys, 0 if last is None else np.maximum(sizes - last, 0), sizes)

    def slices(self, keys: Ints, starts: Ints | int, stops: Ints) -> CooPairs:
        """Return a row for each key, whose columns are a slice of its list."""
        lengths = (stops - starts).astype(np.intp)
        rows = np.arange(len(keys)).repeat(lengths)
        if not len(rows):
            return CooPairs(rows, rows)
        offsets = (self._starts.take(keys) + stops - lengths.cumsum()).repeat(lengths)
        return CooPairs(rows, self._values.take(offsets + np.arange(len(rows))))

    def assign(self, key: int, values: list[int]) -> None:
        """Replace a key's list, erasing the old values."""
        self._reserve(key, len(values))
        self[key][:] = 0
        self.sizes[key] = len(values)
        self[key][:] = values

    def insert(self, key: int, value: int, find_position: Callable[[Ints], int]) -> None:
        """Insert a value at the position that `find_position` chooses in the key's current list."""
        self._reserve(key, 1 + (int(self.sizes[key]) if key < len(self.sizes) else 0))
        position = find_position(self[key])
        self.sizes[key] += 1
        values = self[key]
        values[position + 1 :] = values[position:-1]
        values[position] = value

    def delete(self, key: int, position: int) -> None:
        """Delete the value at one position of a key's list."""
        values = self[key]
        values[position:-1] = values[position + 1 :]
        self.sizes[key] -= 1

    def _reserve(self, key: int, size: int) -> None:
        self.sizes, self._starts = with_capacity(self.sizes, key + 1), with_capacity(self._starts, key + 1)
        if size > self._capacities.get(key, self.sizes[key]):
            capacity = self._capacities[key] = size + size // 8
            self._values = with_capacity(self._values, self._end + capacity)
            self._values[self._end : self._end + self.sizes[key]] = self[key]
            self._starts[key], self._end = self._end, self._end + capacity
