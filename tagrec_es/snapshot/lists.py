"""Id maps and lists of integers that never change. A change gives a new one, which shares the large arrays.

Those arrays end in spare room, into which a change appends. An earlier version never reads that far, so other
threads may go on using it. It follows that only the latest version may be changed.
"""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tagrec_es.concurrency.forks import cached_property
from tagrec_es.snapshot.arrays import CooPairs, Ints, Mask, offsets_of, ranges

Array = TypeVar("Array", bound=NDArray[Any])

_PROBES = 128
"""About how many values one step of a search compares. Few large steps cost numpy less than many small."""
_FEW_KEYS = 2**19
"""For up to this many keys, a table of their lists' starts or sizes costs less to make than it saves."""
_BEYOND = 2**62


def with_spare_room(array: Array, size: int | None = None) -> Array:
    """Return a copy of an array that has room for its values, or for `size` values, and for some more."""
    size = len(array) if size is None else size
    longer = np.zeros(size + size // 32 + 64, array.dtype)
    longer[: len(array)] = array
    return longer  # type: ignore[return-value]


def appended(array: Array, used: int, values: NDArray[Any]) -> Array:
    """Write values after the `used` part of an array. Return it, or a longer copy if they did not fit."""
    if (size := used + len(values)) > len(array):
        array = with_spare_room(array, size)
    array[used:size] = values
    return array


def _inserted(positions: Ints, *pairs: tuple[Ints, Ints]) -> list[Ints]:
    """Do `np.insert` on equally long arrays, each given with its new values, at ascending positions."""
    targets = positions + np.arange(len(positions))
    is_old = np.ones(len(pairs[0][0]) + len(targets), np.bool_)
    is_old[targets] = False
    merged: list[Ints] = [np.empty(len(is_old), np.int64) for _ in pairs]
    for array, (old, new) in zip(merged, pairs, strict=True):
        array[is_old], array[targets] = old, new
    return merged


class IdMap:
    """Gives 64-bit ids the indices 0, 1, 2 and so on. It starts with `count` ids in ascending order."""

    def __init__(self, ids: NDArray[np.int64], count: int) -> None:
        self.ids = ids
        """The id at each index. The array may be longer than the map."""
        self._sorted = count
        self._added: Ints = np.zeros(0, np.int64)
        self._added_indices = self._added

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
        if len(self._added):
            nearest = self._added[:-1].searchsorted(ids)
            indices = np.where(self._added.take(nearest) == ids, self._added_indices.take(nearest), indices)
        return indices

    def get(self, id_: int) -> int:
        """Return one id's index, or -1 if it is unknown."""
        if len(self._added) or not self._sorted:
            return int(self.find([id_])[0])
        nearest = int(self.ids[: self._sorted - 1].searchsorted(id_))
        return nearest if self.ids[nearest] == id_ else -1

    def plus(self, ids: Ints) -> IdMap:
        """Return a map that gives the next indices to some distinct ids, even to those that had one."""
        other, order = copy(self), ids.argsort()
        other.ids = appended(self.ids, len(self), ids)
        other._added, other._added_indices = _inserted(
            self._added.searchsorted(ids[order]),
            (self._added, ids[order]),
            (self._added_indices, len(self) + order),
        )
        return other

    def including(self, ids: Ints) -> tuple[IdMap, Ints]:
        """Return a map that knows all of some ids, and the index of each."""
        indices = self.find(ids)
        if not len(unknown := ids[indices < 0]):
            return self, indices
        other = self.plus(np.unique(unknown))
        return other, other.find(ids)


class CsrLists:
    """A list of integers for each of `count` keys. The lists lie end to end, as in a CSR matrix.

    A position counts along all the lists. In the methods that take many keys, the key -1 has an empty list.
    """

    def __init__(self, offsets: Ints, values: Ints, count: int) -> None:
        self._offsets, self._values, self._count = offsets, values, count
        self._base_starts = offsets[: count + 1]

    @classmethod
    def of(cls, sizes: Ints, values: Ints) -> CsrLists:
        """Cut some values into lists of the given sizes."""
        return cls(offsets_of(sizes), values, len(sizes))

    def __getitem__(self, key: int) -> Ints:
        return self.at(np.arange(*self.starts(np.array([key, key + 1])).tolist()))

    @cached_property
    def sizes(self) -> Ints:
        """The length of every key's list. For some of the keys, `lengths` is much quicker."""
        return np.diff(self._base_starts)

    def starts(self, keys: Ints) -> Ints:
        """Return the position at which each key's list starts, which is where the one before it stops."""
        return self._base_starts.take(keys, mode="clip")

    def at(self, positions: Ints) -> Ints:
        """Return the values at some positions. A position past the end gives an arbitrary value."""
        return self._values.take(positions, mode="clip")

    def lengths(self, keys: Ints) -> Ints:
        """Return the length of each key's list."""
        return self.starts(keys + 1) - self.starts(keys)

    def first(self, keys: Ints) -> Ints:
        """Return the first value of each key's list, which must not be empty."""
        return self.at(self.starts(keys))

    def last(self, keys: Ints) -> Ints:
        """Return the last value of each key's list, which must not be empty."""
        return self.at(self.starts(keys + 1) - 1)

    def gather(self, keys: Ints, last: Ints | int | None = None) -> CooPairs:
        """Return a row for each key, whose columns are its whole list or only the `last` few values."""
        starts, stops = self.starts(keys), self.starts(keys + 1)
        return self.between(starts if last is None else np.maximum(starts, stops - last), stops)

    def between(self, starts: Ints, stops: Ints) -> CooPairs:
        """Return a row for each range of positions, whose columns are the values in it."""
        lengths = (stops - starts).astype(np.intp)
        return CooPairs(np.arange(len(starts)).repeat(lengths), self._read(starts, lengths))

    def search(self, keys: Ints, comes_before: Callable[[Ints], Mask]) -> Ints:
        """Return the position in each key's sorted list at which something belongs.

        `comes_before` gets a row of values for each key, and tells which of them precede what is sought.
        A row may end in arbitrary values, whose answers are ignored.
        """
        low, high = self.starts(keys).astype(np.intp), self.starts(keys + 1)
        steps = np.arange(1, max(_PROBES // max(len(keys), 1), 1) + 1)
        while widest := int((high - low).max(initial=0)):
            stride = widest // (len(steps) + 1) + 1
            probes = (low - 1)[:, None] + stride * steps
            passed = (probes < high[:, None]) & comes_before(self.at(probes))
            low = low + stride * passed.sum(axis=1)
            high = np.minimum(high, low + (stride - 1))
        return low

    def plus(self, sizes: Ints, values: Ints) -> CsrLists:
        """Return these lists followed by those of further keys."""
        end = int(self._offsets[self._count])
        offsets = appended(self._offsets, self._count + 1, end + sizes.cumsum())
        return CsrLists(offsets, appended(self._values, end, values), self._count + len(sizes))

    def values_of(self, kept: Mask) -> Ints:
        """Return the lists of the keys that a mask selects, end to end. It needs little memory."""
        return self._values[: self._offsets[self._count]][kept.repeat(self.sizes)]

    def _read(self, starts: Ints, lengths: Ints) -> Ints:
        return self._values.take(ranges(starts, lengths))


class EditableLists(CsrLists):
    """Lists that take a value, or lose one, at any position. The cost grows only with the number of edits.

    This is a piece table, as in a text editor. The positions are cut into pieces, each of which is a run of
    the array of values. A new value is appended to that array and becomes a piece of its own.
    """

    def __init__(self, offsets: Ints, values: Ints, count: int) -> None:
        super().__init__(offsets, values, count)
        self._keys, self._used = count, int(offsets[count])
        self._edited = False
        self._piece_starts: Ints = np.array([0, _BEYOND])
        self._piece_sources: Ints = np.zeros(2, np.int64)
        """Where in the array of values each piece starts."""
        self._edited_keys: Ints = np.array([_BEYOND])
        """The key of each edit, in ascending order."""
        self._shifts: Ints = np.zeros(1, np.int64)
        """How far the edits before each of those have moved the later lists."""

    @cached_property
    def sizes(self) -> Ints:
        """The length of every key's list. For some of the keys, `lengths` is much quicker."""
        return self._padded_sizes[:-1]

    def starts(self, keys: Ints) -> Ints:
        if self._keys <= _FEW_KEYS or not self._edited:
            return self._all_starts.take(keys, mode="clip")
        return super().starts(keys) + self._shifts.take(self._edited_keys.searchsorted(keys))

    def lengths(self, keys: Ints) -> Ints:
        return self._padded_sizes.take(keys) if self._keys <= _FEW_KEYS else super().lengths(keys)

    def at(self, positions: Ints) -> Ints:
        return super().at(self._sources(positions) if self._edited else positions)

    def with_keys(self, count: int) -> EditableLists:
        """Return the same lists, and empty ones for any further keys below `count`."""
        return self._copy_with_keys(count) if count > self._keys else self

    def with_values(self, keys: Ints, positions: Ints, values: Ints) -> EditableLists:
        """Return lists with some values inserted. They must be given in the order that they will have."""
        earlier = np.arange(len(keys))
        starts = (positions + earlier).repeat(2)
        starts[1::2] += 1
        sources = self._sources(positions).repeat(2)
        sources[::2] = self._used + earlier
        other = self._after_edits(keys, positions, 1, starts, sources)
        other._values, other._used = appended(self._values, self._used, values), self._used + len(values)
        return other

    def without(self, keys: Ints, positions: Ints) -> EditableLists:
        """Return lists that lack the values at some ascending positions, given the key of each."""
        # A value that a list has twice is found twice at its first position.
        starts = np.maximum.accumulate(positions - np.arange(len(keys)))
        positions = starts + np.arange(len(keys))
        return self._after_edits(keys, positions, -1, starts, self._sources(positions) + 1)

    @cached_property
    def _all_starts(self) -> Ints:
        if not self._edited:
            return self._base_starts
        bounds = np.concatenate([(0,), self._edited_keys[:-1] + 1, (self._keys + 1,)])
        starts: Ints = self._shifts.astype(np.int32).repeat(bounds[1:] - bounds[:-1])
        starts[: self._count] += self._base_starts[:-1]
        starts[self._count :] += self._base_starts[-1]
        return starts

    @cached_property
    def _padded_sizes(self) -> Ints:
        """Every list's length, and then a 0 for the key -1."""
        sizes = np.zeros(self._keys + 1, np.int32)
        np.subtract(self._all_starts[1:], self._all_starts[:-1], out=sizes[:-1])
        return sizes

    def _sources(self, positions: Ints) -> Ints:
        pieces = self._piece_starts.searchsorted(positions, "right") - 1
        return self._piece_sources.take(pieces) + (positions - self._piece_starts.take(pieces))

    def _read(self, starts: Ints, lengths: Ints) -> Ints:
        if not self._edited:
            return self._values.take(ranges(starts, lengths))
        stops, first = starts + lengths, self._piece_starts.searchsorted(starts, "right") - 1
        counts = np.maximum(self._piece_starts.searchsorted(stops) - first, 0)
        pieces = ranges(first, counts)
        piece_starts = self._piece_starts.take(pieces)
        low: Ints = np.maximum(piece_starts, starts.repeat(counts))
        high = np.minimum(self._piece_starts.take(pieces + 1), stops.repeat(counts))
        sources: Any = self._piece_sources.take(pieces) + (low - piece_starts)
        return super()._read(sources, high - low)

    def _copy_with_keys(self, count: int) -> EditableLists:
        other = copy(self)
        for table in ("sizes", "_all_starts", "_padded_sizes"):
            vars(other).pop(table, None)
        other._edited, other._keys = True, max(self._keys, count)
        return other

    def _after_edits(
        self, keys: Ints, positions: Ints, step: int, starts: Ints, sources: Ints
    ) -> EditableLists:
        """Return a copy with further pieces, in which each edit has changed a list's length by `step`."""
        other = self._copy_with_keys(int(keys[-1]) + 1)
        cuts = self._piece_starts.searchsorted(positions, "right")
        other._piece_starts, other._piece_sources = _inserted(
            cuts.repeat(len(starts) // len(cuts)),
            (_shifted(self._piece_starts, cuts, step), starts),
            (self._piece_sources, sources),
        )
        cuts = self._edited_keys.searchsorted(keys)
        other._edited_keys, other._shifts = _inserted(
            cuts,
            (self._edited_keys, keys),
            (_shifted(self._shifts, cuts, step), self._shifts.take(cuts) + step * np.arange(len(keys))),
        )
        return other


def _shifted(array: Ints, cuts: Ints, step: int) -> Ints:
    """Add `step` to the values from each of some ascending positions on."""
    bounds = np.concatenate([(0,), cuts, (len(array),)])
    return array + np.arange(0, step * (len(cuts) + 1), step).repeat(bounds[1:] - bounds[:-1])
