"""Decides whether a write gives way to another writer's change, because that one was requested later."""

from __future__ import annotations

import sys
import time

from tagrec_es.stores.cluster.write_ids import Clock

_PROMPT_SECONDS = 1


class RequestTime:
    """When a write was requested, on the server's clock. That is known only between two bounds."""

    def __init__(self, clock: Clock, began: float | None) -> None:
        """`began` is a `time.monotonic()`. With None, the write replaces whatever it finds."""
        self.earliest = 0
        """The lower bound, which the write's documents store as `requested_at`."""
        self._latest = sys.maxsize
        self._clock = clock
        self._began = time.monotonic() if began is None else began
        self._always_wins = began is None
        self._attempts = 0
        self._first_read: dict[str, int] = {}

    @property
    def is_late(self) -> bool:
        """Whether later calls may have overtaken the write, because it is a second old or has failed once."""
        return self._attempts > 1 or time.monotonic() - self._began > _PROMPT_SECONDS

    def start_attempt(self) -> None:
        """Count an attempt at the write."""
        self._attempts += 1

    def read_clock(self) -> None:
        """Narrow the bounds."""
        earliest, latest = self._clock.bounds(self._began)
        self.earliest = max(self.earliest, earliest)
        if not self._always_wins:
            self._latest = min(self._latest, latest)

    def note_read(self, requested_at: dict[str, int]) -> None:
        """Note the request times in some documents. If the write is still prompt, they all came before it."""
        if not self.is_late:
            self._first_read = requested_at | self._first_read

    def is_before(self, id_: str, requested_at: int) -> bool:
        """Return whether the change that a document holds was requested after this write."""
        return requested_at > self._latest and requested_at != self._first_read.get(id_)
