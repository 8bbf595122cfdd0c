"""Follows the public posts by polling for recent stamps. See `stamps` for why nothing is missed."""

from __future__ import annotations

import math
import time
from array import array
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain

from tagrec_es.concurrency.threads import ahead
from tagrec_es.schema.records import PostRecord
from tagrec_es.stores.cluster import stamps
from tagrec_es.stores.cluster.documents import records_of
from tagrec_es.stores.cluster.index import FRESH, Index
from tagrec_es.stores.cluster.queries import exists, values, where
from tagrec_es.stores.cluster.replies import Fetched
from tagrec_es.stores.cluster.transport import Json
from tagrec_es.stores.protocol import Changes

_POLL = 1.0
_MAX_TERMS = 50_000


class ClusterFeed:
    """A request whose documents have all been seen is left out of later polls, so the overlap is cheap."""

    def __init__(self, index: Index, own_writes: Callable[[], object]) -> None:
        self._index = index
        self._own_writes = own_writes
        self._writes = own_writes()
        self._polled = time.monotonic()
        self._clock = index.now(), self._polled
        self._marks = deque([self._clock])  # Recent polls, by the server's clock and by ours.
        self._whole: set[int] = set()
        self._again: set[int] = set()
        self._partial: dict[int, set[int]] = {}  # The ids seen of each other stamp.

    def everything(self) -> Iterator[PostRecord]:
        query = {"bool": {"should": [exists("shared"), self._recent()]}}
        return chain.from_iterable(map(_public, ahead(self._read(query))))

    def changes(self) -> Changes | None:
        writes, started = self._own_writes(), time.monotonic()
        if writes is self._writes and started - self._polled < _POLL:
            return {}
        now = self._now()
        if now - self._current_to > 1000 * (stamps.RETENTION - 2 * stamps.OVERLAP):
            return None
        seen = {"terms": {"stamp": sorted(self._whole)[-_MAX_TERMS:]}}
        changes: dict[int, PostRecord | None] = {}
        for page in self._read(where(self._recent(), without=[seen])):
            changes |= dict.fromkeys(hit.sort[0] for hit in page) | {
                record.id: record for record in _public(page)
            }
        self._writes, self._polled = writes, started
        if started - self._marks[-1][1] >= _POLL:
            self._marks.append((now, time.monotonic()))
        while len(self._marks) > 1 and started - self._marks[1][1] > stamps.GRACE:
            self._marks.popleft()
        return changes

    @property
    def _current_to(self) -> int:
        """The time of the latest poll that is at least `GRACE` old."""
        return self._marks[0][0]

    def _now(self) -> int:
        """The server's time, or a little earlier."""
        if time.monotonic() - self._clock[1] > FRESH:
            self._clock = self._index.now(), time.monotonic()
        return self._clock[0] + int(1000 * (time.monotonic() - self._clock[1]))

    def _recent(self) -> Json:
        return {"range": {"stamp": {"gte": stamps.stamp_before(self._current_to, stamps.OVERLAP)}}}

    def _read(self, query: Json) -> Iterator[list[Fetched]]:
        oldest = stamps.stamp_before(self._current_to, stamps.OVERLAP)
        seen: dict[tuple[int, int], array[int]] = {}
        earliest = math.inf
        for page in self._index.pages(query, values("shared", "stamp", "batch")):
            for hit in page:
                if (stamp := hit.fields.stamp[0]) >= oldest:
                    seen.setdefault((stamp, hit.fields.batch[0]), array("q")).append(hit.sort[0])
            if self._partial:
                page = [hit for hit in page if hit.sort[0] not in self._partial.get(hit.fields.stamp[0], ())]
            earliest = min([earliest, *{hit.fields.stamp[0] for hit in page} - self._again])
            yield page
        # News that is older than what we have may be from a replica that lags, and undo it: read that again.
        self._again = {stamp for stamp in self._whole if stamp > earliest}
        self._whole = {stamp for stamp in self._whole - self._again if stamp >= oldest}
        self._whole.update(stamp for (stamp, size), ids in seen.items() if len(ids) == size)
        self._partial = {stamp: set(ids) for (stamp, size), ids in seen.items() if len(ids) < size}


def _public(hits: list[Fetched]) -> list[PostRecord]:
    return records_of(hit for hit in hits if hit.fields.shared)
