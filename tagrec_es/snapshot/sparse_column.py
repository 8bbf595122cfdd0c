"""A column that takes memory only for the rows whose values differ from their defaults."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tagrec_es.snapshot.arrays import CooPairs, Ints, join_sorted
from tagrec_es.snapshot.lists import appended, with_spare_room


def sparse_arrays(name: str, values: NDArray[Any], defaults: ArrayLike = 0) -> dict[str, NDArray[Any]]:
    """Return the named arrays in which a base keeps a sparse column."""
    rows = np.flatnonzero(values != defaults).astype(np.int32)
    return {
        f"{name}.rows": with_spare_room(rows),
        f"{name}.values": with_spare_room(values[rows]),
        f"{name}.by_value": values[rows].argsort().astype(np.int32),
    }


class SparseColumn:
    """The rows that have a value of their own, in ascending order, with those values.

    The caller supplies the defaults, which may differ from row to row. A column never changes, and only its
    latest version may be extended.
    """

    def __init__(self, arrays: Mapping[str, NDArray[Any]], name: str) -> None:
        rows, values, by_value = (arrays[f"{name}.{part}"] for part in ("rows", "values", "by_value"))
        self._rows, self._values = rows, values
        self._count = self._in_base = len(by_value)
        self._base_by_value = cache(lambda: (values.take(by_value), rows.take(by_value)))
        """Returns the base's values in ascending order, and their rows. Every version shares the result."""

    def __len__(self) -> int:
        return self._count

    def take(self, rows: Ints, defaults: ArrayLike = 0) -> NDArray[Any]:
        """Return the values of some rows, given the default of each."""
        if not self._count:
            return np.full(rows.shape, defaults, self._values.dtype)
        # Keys of a wider type would make numpy convert the whole column.
        nearest = self._rows[: self._count - 1].searchsorted(rows.astype(np.int32))
        return np.where(self._rows.take(nearest) == rows, self._values.take(nearest), defaults)

    def rows_with(self, values: NDArray[Any]) -> CooPairs:
        """Return some values × the rows that have them, other than as their default."""
        added = self._in_base + self._values[self._in_base : self._count].argsort()
        return CooPairs.joined(
            join_sorted(values, *self._base_by_value()),
            join_sorted(values, self._values[added], self._rows[added]),
        )

    def plus(self, first_row: int, values: NDArray[Any], defaults: ArrayLike = 0) -> SparseColumn:
        """Return this column followed by the values of further rows."""
        other, kept = copy(self), np.flatnonzero(values != defaults)
        other._rows = appended(self._rows, self._count, first_row + kept)
        other._values = appended(self._values, self._count, values[kept])
        other._count += len(kept)
        return other
