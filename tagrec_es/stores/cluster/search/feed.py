"""Follows all that is public by polling for recent write ids. `write_ids` explains why nothing is missed."""

from __future__ import annotations

import math
import time
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain

import msgspec

from tagrec_es.concurrency.threads import prefetched
from tagrec_es.schema.records import PostRecord
from tagrec_es.stores.cluster import write_ids
from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.documents import NEVER_PUBLIC, PENDING
from tagrec_es.stores.cluster.search.index import FRESH, Index
from tagrec_es.stores.cluster.search.queries import (
    aggregate,
    any_of,
    commonest,
    doc_values,
    either,
    exists,
    term,
    where,
)
from tagrec_es.stores.cluster.search.replies import SearchHit, records_of
from tagrec_es.stores.protocol import RETENTION, Changes

_POLL_SECONDS = 1.0
_MAX_LAG = 10.0
"""A reader whose last poll began more seconds ago than this must poll before it answers."""
_MAX_TERMS = 50_000

_Fingerprint = tuple[int, float]
"""The count and the sum of the ids of the documents that have one write id."""


class _Position(msgspec.Struct):
    """What a feed has read of which index. `ClusterFeed` describes the fields."""

    identity: str
    server_time_at_poll: int
    complete: set[int]
    incomplete: dict[int, set[int]]
    rereading: set[int]
    abandoned: dict[int, _Fingerprint]


class ClusterFeed:
    """Fetches the documents written since a minute before the last poll.

    It skips the bulk requests that it has already read in full, so the overlap is cheap. A poll is due
    every second, and after each write of this process, which `own_writes` counts. A poll replaces the feed's
    collections and never changes them, so that a shallow copy is independent.
    """

    def __init__(self, index: Index, own_writes: Callable[[], object]) -> None:
        self._index = index
        self._own_writes = own_writes
        self._clock = write_ids.Clock(index.now, max_age=FRESH)
        self._writes_at_poll = own_writes()
        self._polled = time.monotonic()
        self._server_time_at_poll = self._clock.now()
        self._complete: set[int] = set()
        """The recent write ids of which every document has been read."""
        self._incomplete: dict[int, set[int]] = {}
        """The posts that have been read of each other recent write id."""
        self._rereading: set[int] = set()
        self._abandoned: dict[int, _Fingerprint] = {}
        """A fingerprint of what has landed of each request that was never answered."""
        self._abandoned_checked = -math.inf

    def everything(self) -> Iterator[PostRecord]:
        self._abandoned = self._fingerprints(self._abandoned_writes(self._server_time_at_poll))
        query = either(exists("public_record"), self._recent())
        return chain.from_iterable(map(_public, prefetched(self._read(query, {}))))

    def position(self) -> bytes:
        read = self._complete, self._incomplete, self._rereading, self._abandoned
        return msgspec.msgpack.encode(_Position(str(self._index.identity), self._server_time_at_poll, *read))

    def resume(self, position: bytes) -> bool:
        saved = msgspec.msgpack.decode(position, type=_Position)
        if saved.identity != str(self._index.identity):
            return False
        self._server_time_at_poll, self._polled = saved.server_time_at_poll, -math.inf
        self._complete, self._incomplete = saved.complete, saved.incomplete
        self._rereading, self._abandoned = saved.rereading, saved.abandoned
        return True

    def is_due(self) -> bool:
        return self._is_behind(_POLL_SECONDS)

    def is_overdue(self) -> bool:
        return self._is_behind(_MAX_LAG)

    def lag(self) -> float:
        return time.monotonic() - self._polled

    def changes(self, limit: int) -> Changes | None:
        writes, started = self._own_writes(), time.monotonic()
        now = self._clock.now()
        if now - self._server_time_at_poll > 1000 * (RETENTION - 2 * write_ids.OVERLAP):
            return None  # The tombstones that this reader needs may have been purged.
        abandoned, checked, landed = self._abandoned, self._abandoned_checked, []
        if started - checked > FRESH:
            pending = self._abandoned_writes(now)
            # A request may have landed just before its pending write went, so it is looked at once more.
            found = self._fingerprints({*pending, *abandoned})
            landed = [write_id for write_id, state in found.items() if state != abandoned.get(write_id)]
            abandoned, checked = {write_id: found[write_id] for write_id in pending}, started
        changes: Changes = {}
        for page in self._read(self._unread(landed), self._quiet_writes()):
            changes |= dict.fromkeys(hit.sort[0] for hit in page)
            changes |= {record.id: record for record in _public(page)}
            if len(changes) > limit:
                return None
        self._writes_at_poll, self._polled, self._server_time_at_poll = writes, started, now
        self._abandoned, self._abandoned_checked = abandoned, checked
        return changes

    def unread(self) -> Json:
        """Return a query for at least the documents that this feed has not given."""
        return self._unread(self._abandoned)

    def _is_behind(self, seconds: float) -> bool:
        return self._own_writes() is not self._writes_at_poll or time.monotonic() - self._polled >= seconds

    @property
    def _oldest_recent(self) -> int:
        return write_ids.write_id_before(self._server_time_at_poll, write_ids.OVERLAP)

    def _recent(self) -> Json:
        return {"range": {"write_id": {"gte": self._oldest_recent}}}

    def _unread(self, abandoned: Iterable[int]) -> Json:
        """Return a query for the recent requests that are not completely read, and some abandoned ones."""
        wanted = either(self._recent(), any_of("write_id", abandoned))
        return where(wanted, without=[any_of("write_id", sorted(self._complete)[-_MAX_TERMS:])])

    def _abandoned_writes(self, now: int) -> list[int]:
        overdue = {"range": {"id": {"lt": write_ids.write_id_before(now, write_ids.MAX_FLIGHT)}}}
        return [hit.sort[0] for hit in self._index.scan(where(term("flags", PENDING), overdue), doc_values())]

    def _quiet_writes(self) -> dict[int, set[int]]:
        """Return the incomplete requests that have just the documents that were read.

        A request never looks complete once one of its documents is replaced, as in most large imports.
        """
        recent = {
            write_id: ids for write_id, ids in self._incomplete.items() if write_id >= self._oldest_recent
        }
        return {
            write_id: recent[write_id]
            for write_id, (count, total) in self._fingerprints(recent).items()
            if count == len(recent[write_id]) and math.isclose(total, sum(recent[write_id]), rel_tol=1e-13)
        }

    def _fingerprints(self, writes: Collection[int]) -> dict[int, _Fingerprint]:
        if not writes:
            return {}
        by_write = commonest("write_id") | {"aggs": {"ids": {"sum": {"field": "id"}}}}
        query = where(any_of("write_id", writes), without=[term(NEVER_PUBLIC, True)])
        [reply] = self._index.search([aggregate(query, {"writes": by_write})], same_copy=True)
        return dict.fromkeys(writes, (0, 0.0)) | {
            bucket["key"]: (bucket["doc_count"], bucket["ids"]["value"]) for bucket in reply.buckets("writes")
        }

    def _read(self, query: Json, quiet: Mapping[int, set[int]]) -> Iterator[list[SearchHit]]:
        """Yield the new matches but those of the `quiet` requests, and note which requests are now read."""
        oldest = self._oldest_recent
        ids_by_write: dict[tuple[int, int], array[int]] = {}
        earliest_news = math.inf
        query = where(query, without=[term(NEVER_PUBLIC, True), any_of("write_id", quiet)])
        for page in self._index.pages(query, doc_values("public_record", "write_id", "write_size")):
            for hit in page:
                if (write_id := hit.fields.write_id[0]) >= oldest:
                    ids_by_write.setdefault((write_id, hit.fields.write_size[0]), array("q")).append(
                        hit.sort[0]
                    )
            if self._incomplete:
                page = [
                    hit for hit in page if hit.sort[0] not in self._incomplete.get(hit.fields.write_id[0], ())
                ]
            earliest_news = min([earliest_news, *{hit.fields.write_id[0] for hit in page} - self._rereading])
            yield page
        # News may come from a replica that lags, and undo a later write. So every later write is read again.
        self._rereading = {write_id for write_id in (*self._complete, *quiet) if write_id > earliest_news}
        self._complete = {write_id for write_id in self._complete - self._rereading if write_id >= oldest}
        self._complete.update(write_id for (write_id, size), ids in ids_by_write.items() if len(ids) == size)
        self._incomplete = {
            write_id: set(ids) for (write_id, size), ids in ids_by_write.items() if len(ids) < size
        } | {write_id: quiet[write_id] for write_id in quiet.keys() - self._rereading}


def _public(hits: list[SearchHit]) -> list[PostRecord]:
    return records_of(hit for hit in hits if hit.fields.public_record)
