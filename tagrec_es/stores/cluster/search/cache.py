"""Keeps the results of query plans for a short while."""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from tagrec_es.concurrency.forks import Lock
from tagrec_es.stores.cluster.search.index import Plan

T = TypeVar("T")

_MAX_ENTRIES = 10_000


class ResultCache:
    """Each result is used for `seconds` from when it was asked for, or until the cache is cleared."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._lock = Lock(reset=self.clear)
        self._entries: dict[Hashable, tuple[float, Any]] = {}
        """Each result with the time at which it expires. The oldest come first."""

    def clear(self) -> None:
        """Drop every result, including those of plans that are still running."""
        self._entries = {}

    def peek(self, key: Hashable) -> Any:
        """Return the result that is kept under a key, or None."""
        expires, result = self._entries.get(key, (0, None))
        return result if expires > time.monotonic() else None

    def keeper(self, key: Hashable) -> Callable[[object], None]:
        """Return a function that keeps a result under a key. Call this before asking the server."""
        entries, now = self._entries, time.monotonic()

        def keep(result: object) -> None:
            with self._lock:
                entries.pop(key, None)
                entries[key] = now + self._seconds, result
                while entries[oldest := next(iter(entries))][0] < now or len(entries) > _MAX_ENTRIES:
                    del entries[oldest]

        return keep

    def get(self, key: Hashable, plan: Plan[T]) -> Plan[T]:
        """Return the result that is kept under a key, or else run the plan and keep its result."""
        result: T = self.peek(key)
        if result is None:
            keep = self.keeper(key)
            keep(result := (yield from plan))
        return result
