"""Sparse structures of plain arrays that take a single change without being rebuilt."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.float64]
Array = TypeVar("Array", bound=NDArray[Any])


def grown(array: Array, size: int) -> Array:
    """The array, or a copy with zeros after it, with room for `size` values."""
    if size <= len(array):
        return array
    return np.pad(array, (0, size + size // 32 + 64 - len(array)))  # type: ignore[return-value]


def _compact(size: int, work: int) -> bool:
    """Whether a table of all `size` numbers costs no more than the work in hand, and so beats sorting."""
    return size <= 16 * work


def totals(keys: Ints, weights: Floats | None, size: int) -> tuple[Ints, Floats]:
    """The distinct keys, ascending, and their sums of positive weights. The work follows `keys` alone."""
    if not _compact(size, len(keys)):
        distinct, place = np.unique(keys, return_inverse=True)
        return distinct, np.bincount(place, weights).astype(np.float64, copy=False)
    sums = np.bincount(keys, weights).astype(np.float64, copy=False)
    distinct = (sums > 0).nonzero()[0]
    return distinct, sums[distinct]


def pooled(keys: Ints, size: int) -> tuple[Ints, Ints]:
    """The distinct keys, ascending, and each key's place among them."""
    if not _compact(size, len(keys)):
        return np.unique(keys, return_inverse=True)
    seen = np.zeros(size, np.bool_)
    seen[keys] = True
    distinct = seen.nonzero()[0]
    places = np.empty(size, np.intp)
    places[distinct] = np.arange(len(distinct))
    return distinct, places.take(keys)


def look_up(known: Ints, values: Floats, keys: Ints, size: int) -> Floats:
    """A sparse vector's value at each key, 0 where it has none."""
    if _compact(size, len(keys)):
        table = np.zeros(size)
        table[known] = values
        return table.take(keys)
    if not len(known):
        return np.zeros(len(keys))
    by_number = np.argsort(known)
    at = by_number.take(known[by_number].searchsorted(keys), mode="clip")
    return np.where(known.take(at) == keys, values.take(at), 0.0)


def among(keys: Ints, ascending: Ints) -> NDArray[np.bool_]:
    """`np.isin`, with work that follows `keys` however long `ascending` is."""
    if not len(ascending):
        return np.zeros(len(keys), np.bool_)
    found: NDArray[np.bool_] = ascending.take(ascending.searchsorted(keys), mode="clip") == keys
    return found


def rows_of(sizes: Ints, columns: Ints, width: int, values: Ints | None = None) -> sparse.csr_array:
    """A matrix from its rows' columns, one row after another. Their order and any repeats are kept."""
    starts = np.zeros(len(sizes) + 1, np.int32)
    np.cumsum(sizes, out=starts[1:])
    cells = np.ones(len(columns), np.bool_) if values is None else values
    return sparse.csr_array((cells, columns, starts), (len(sizes), width))


class Links(NamedTuple):
    """The cells of a sparse matrix of ones, row by row."""

    row: Ints
    column: Ints

    def to(self, table: Ints) -> Links:
        """The same cells with each column looked up in a table: posts to their users, say."""
        return Links(self.row, table.take(self.column))

    def where(self, kept: NDArray[np.bool_]) -> Links:
        return Links(self.row[kept], self.column[kept])

    def matrix(self, shape: tuple[int, int], values: Floats | None = None) -> sparse.csr_array:
        """Cells that repeat are summed."""
        return sparse.csr_array((np.ones(len(self.row)) if values is None else values, self), shape)


class Keys:
    """Numbers 64-bit ids as 0, 1, 2, ...: the first lot by sorting, and later ones in a dict."""

    def __init__(self, ascending: NDArray[np.int64]) -> None:
        self.ids = ascending
        """By number. It may run on past `len(self)`."""
        self._sorted = len(ascending)
        self._later: dict[int, int] = {}

    def __len__(self) -> int:
        return self._sorted + len(self._later)

    def find(self, ids: ArrayLike) -> Ints:
        """Each id's number, or -1."""
        ids = np.asarray(ids, np.int64)
        if self._sorted:
            at = self.ids[: self._sorted - 1].searchsorted(ids)
            numbers = np.where(self.ids.take(at) == ids, at, -1)
        else:
            numbers = np.full(len(ids), -1)
        if self._later:
            missing = np.flatnonzero(numbers < 0)
            numbers[missing] = [self._later.get(each, -1) for each in ids[missing].tolist()]
        return numbers

    def get(self, id_: int) -> int:
        at = int(self.ids[: self._sorted].searchsorted(id_))
        return at if at < self._sorted and self.ids[at] == id_ else self._later.get(id_, -1)

    def add(self, id_: int) -> int:
        if (number := self.get(id_)) < 0:
            number = self._later[id_] = len(self)
            self.ids = grown(self.ids, number + 1)
            self.ids[number] = id_
        return number


class Groups:
    """For each key 0, 1, 2, ... a list of numbers. The lists lie in one array, as in a CSR matrix.

    A list that outgrows its place moves to the end of that array, with room to spare.
    """

    def __init__(self, sizes: Ints, values: Ints) -> None:
        self.sizes = sizes.astype(np.int32)
        """By key. It may run on, with zeros."""
        self._starts = (np.cumsum(sizes) - sizes).astype(np.int32)
        self._values = values.astype(np.int32)
        self._end = len(values)
        self._room: dict[int, int] = {}

    @classmethod
    def of(cls, keys: Ints, values: Ints, size: int) -> Groups:
        """Each key's values, in the order given."""
        by_key = rows_of(np.array([len(keys)]), keys, size, values).tocsc()  # A counting sort.
        return cls(np.diff(by_key.indptr), by_key.data)

    def __getitem__(self, key: int) -> Ints:
        start = self._starts[key]
        return self._values[start : start + self.sizes[key]]

    def lengths(self, keys: Ints) -> Ints:
        """The size of each list. The key -1 has none."""
        return self.sizes.take(keys) * (keys >= 0) if len(self.sizes) else np.zeros_like(keys)

    def at(self, keys: Ints, places: Ints | int) -> Ints:
        """One value of each list."""
        values: Ints = self._values[self._starts[keys] + places]
        return values

    def last(self, keys: Ints) -> Ints:
        return self.at(keys, self.sizes[keys] - 1)

    def gather(self, keys: Ints, last: Ints | int | None = None) -> Links:
        """A row for each key with its list, or its `last` few, as the columns. The key -1 has none."""
        sizes = self.lengths(keys)
        return self.slices(keys, 0 if last is None else np.maximum(sizes - last, 0), sizes)

    def slices(self, keys: Ints, starts: Ints | int, stops: Ints) -> Links:
        """A row for each key with a stretch of its list as the columns."""
        lengths = (stops - starts).astype(np.intp)
        rows = np.arange(len(keys)).repeat(lengths)
        if not len(rows):
            return Links(rows, rows)
        offsets = (self._starts.take(keys) + stops - lengths.cumsum()).repeat(lengths)
        return Links(rows, self._values.take(offsets + np.arange(len(rows))))

    def assign(self, key: int, values: list[int]) -> None:
        self._reserve(key, len(values))
        self[key][:] = 0
        self.sizes[key] = len(values)
        self[key][:] = values

    def insert(self, key: int, value: int, place: Callable[[Ints], int]) -> None:
        """Puts `value` where `place` says, given the list as it is."""
        self._reserve(key, 1 + (int(self.sizes[key]) if key < len(self.sizes) else 0))
        at = place(self[key])
        self.sizes[key] += 1
        values = self[key]
        values[at + 1 :] = values[at:-1]
        values[at] = value

    def delete(self, key: int, at: int) -> None:
        values = self[key]
        values[at:-1] = values[at + 1 :]
        self.sizes[key] -= 1

    def _reserve(self, key: int, size: int) -> None:
        self.sizes, self._starts = grown(self.sizes, key + 1), grown(self._starts, key + 1)
        if size > self._room.get(key, self.sizes[key]):
            room = self._room[key] = size + size // 8
            self._values = grown(self._values, self._end + room)
            self._values[self._end : self._end + self.sizes[key]] = self[key]
            self._starts[key], self._end = self._end, self._end + room
