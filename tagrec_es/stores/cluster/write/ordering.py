"""Decides whether a write gives way to another writer's change, because that one was requested later."""

from __future__ import annotations

import sys
import time
from collections.abc import Collection
from dataclasses import dataclass

from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.search.index import Index
from tagrec_es.stores.cluster.write_ids import Clock

ORDER_FIELDS = "requested_at,replaced_at,write_id,long_write"
"""The fields of a document's source that tell when it was written."""

_PROMPT_SECONDS = 1
"""Of two small writes that begin within this many seconds of each other, either may come last."""


def requested_at(stored: Json) -> int:
    """Return when the change that a stored document holds was requested, or 0 if there is no document."""
    milliseconds: int = stored.get("_source", {}).get("requested_at", 0)
    return milliseconds


@dataclass(frozen=True)
class WriteStart:
    """The moment at which a long write began.

    A write's id tells its time only roughly. So the long write notes which recent writes came before it.
    """

    index: Index
    id: int
    """A write id of that moment, which its documents store as `long_write`."""
    time: int
    recent: int
    """The lowest write id that a later request can have."""
    earlier: Collection[int]
    """The ids of the recent writes that had landed, and of all that were pending."""

    def gives_way_to(self, stored: Json) -> bool:
        """Return whether a document was written since, other than by this long write or an earlier one."""
        source = stored.get("_source", {})
        write_id = source.get("write_id", 0)
        is_new = write_id >= self.recent and write_id not in self.earlier
        return is_new and source.get("long_write", sys.maxsize) > self.id


class RequestTime:
    """When a write was requested, on the server's clock. That is known only between two bounds."""

    def __init__(self, clock: Clock, began: float | WriteStart | None) -> None:
        """`began` is a `time.monotonic()`, or the start of a long write. With None, the write wins."""
        self.start = began if isinstance(began, WriteStart) else None
        self.earliest = self.start.time if self.start else 0
        """The lower bound, which the write's documents store as `requested_at`."""
        self._latest = sys.maxsize
        self._clock = clock
        self._began = began if isinstance(began, float) else time.monotonic()
        self._always_wins = began is None
        self._attempts = 0
        self._first_read: dict[str, int] = {}

    @property
    def is_late(self) -> bool:
        """Whether later calls may have overtaken the write, because it is a second old or has failed once."""
        return bool(self.start) or self._attempts > 1 or time.monotonic() - self._began > _PROMPT_SECONDS

    def start_attempt(self) -> None:
        """Count an attempt at the write."""
        self._attempts += 1

    def read_clock(self) -> None:
        """Narrow the bounds."""
        if self.start:
            return
        earliest, latest = self._clock.bounds(self._began)
        self.earliest = max(self.earliest, earliest)
        if not self._always_wins:
            self._latest = min(self._latest, latest)

    def note_read(self, documents: list[Json]) -> None:
        """Note the request times in some documents. If the write is still prompt, they all came before it."""
        if not self.is_late:
            self._first_read = {
                stored["_id"]: requested_at(stored) for stored in documents
            } | self._first_read

    def is_before(self, stored: Json) -> bool:
        """Return whether the change that a document holds was requested after this write."""
        if self.start:
            return self.start.gives_way_to(stored)
        theirs = requested_at(stored)
        return theirs > self._latest and theirs != self._first_read.get(stored["_id"])
