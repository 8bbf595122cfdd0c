"""Follows the public posts by polling for recent write ids. `write_ids` explains why no change is missed."""

from __future__ import annotations

import math
import time
from array import array
from collections.abc import Callable, Iterator
from itertools import chain

from tagrec_es.concurrency.threads import prefetched
from tagrec_es.schema.records import PostRecord
from tagrec_es.stores.cluster import write_ids
from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.documents import PENDING
from tagrec_es.stores.cluster.search.index import FRESH, Index
from tagrec_es.stores.cluster.search.queries import (
    aggregate,
    any_of,
    commonest,
    doc_values,
    exists,
    term,
    where,
)
from tagrec_es.stores.cluster.search.replies import SearchHit, records_of
from tagrec_es.stores.protocol import Changes

_POLL_SECONDS = 1.0
_MAX_TERMS = 50_000


class ClusterFeed:
    """At most once a second, fetches the documents written since a minute before the last poll.

    It skips the bulk requests that it has already read completely, so the overlap is cheap. It also polls
    after each write of its own process, which `own_writes` counts.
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
        self._abandoned: dict[int, object] = {}
        """A fingerprint of what has landed of each request that was never answered."""
        self._abandoned_checked = -math.inf

    def everything(self) -> Iterator[PostRecord]:
        query = {"bool": {"should": [exists("public_record"), self._recent()]}}
        return chain.from_iterable(map(_public, prefetched(self._read(query))))

    def changes(self, *, force: bool = False) -> Changes | None:
        writes, started = self._own_writes(), time.monotonic()
        if not force and writes is self._writes_at_poll and started - self._polled < _POLL_SECONDS:
            return {}
        now = self._clock.now()
        if now - self._server_time_at_poll > 1000 * (write_ids.RETENTION - 2 * write_ids.OVERLAP):
            return None  # The tombstones that this reader needs may have been purged.
        check_abandoned = started - self._abandoned_checked > FRESH
        abandoned = self._fingerprints_of_abandoned(now) if check_abandoned else self._abandoned
        landed = [write_id for write_id, state in abandoned.items() if state != self._abandoned.get(write_id)]
        wanted = {"bool": {"should": [self._recent(), any_of("write_id", landed)]}}
        changes: Changes = {}
        for page in self._read(
            where(wanted, without=[any_of("write_id", sorted(self._complete)[-_MAX_TERMS:])])
        ):
            changes |= dict.fromkeys(hit.sort[0] for hit in page)
            changes |= {record.id: record for record in _public(page)}
        self._writes_at_poll, self._polled, self._server_time_at_poll = writes, started, now
        if check_abandoned:
            self._abandoned, self._abandoned_checked = abandoned, started
        return changes

    @property
    def _oldest_recent(self) -> int:
        return write_ids.write_id_before(self._server_time_at_poll, write_ids.OVERLAP)

    def _recent(self) -> Json:
        return {"range": {"write_id": {"gte": self._oldest_recent}}}

    def _fingerprints_of_abandoned(self, now: int) -> dict[int, object]:
        overdue = {"range": {"id": {"lt": write_ids.write_id_before(now, write_ids.MAX_FLIGHT)}}}
        pending = [
            hit.sort[0] for hit in self._index.scan(where(term("flags", PENDING), overdue), doc_values())
        ]
        if not pending:
            return {}
        by_write = commonest("write_id") | {"aggs": {"ids": {"sum": {"field": "id"}}}}
        [reply] = self._index.search(
            [aggregate(any_of("write_id", pending), {"writes": by_write})], same_copy=True
        )
        return {
            bucket["key"]: (bucket["doc_count"], bucket["ids"]["value"]) for bucket in reply.buckets("writes")
        }

    def _read(self, query: Json) -> Iterator[list[SearchHit]]:
        """Yield the matching documents that are new, and note which requests are now completely read."""
        oldest = self._oldest_recent
        ids_by_write: dict[tuple[int, int], array[int]] = {}
        earliest_news = math.inf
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
        self._rereading = {write_id for write_id in self._complete if write_id > earliest_news}
        self._complete = {write_id for write_id in self._complete - self._rereading if write_id >= oldest}
        self._complete.update(write_id for (write_id, size), ids in ids_by_write.items() if len(ids) == size)
        self._incomplete = {
            write_id: set(ids) for (write_id, size), ids in ids_by_write.items() if len(ids) < size
        }


def _public(hits: list[SearchHit]) -> list[PostRecord]:
    return records_of(hit for hit in hits if hit.fields.public_record)
