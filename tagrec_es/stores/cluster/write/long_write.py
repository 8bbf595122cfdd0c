"""An import, a restore or a sync on a cluster. `WriteStart` decides which documents it must leave alone."""

from __future__ import annotations

import math
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager

from tagrec_es.reaction import Kind
from tagrec_es.schema.changes import Change, Outcome
from tagrec_es.schema.ids import long_hash, sync_id
from tagrec_es.schema.reactions import Effect, ReactionChange
from tagrec_es.stores.cluster import write_ids
from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.search.index import Index
from tagrec_es.stores.cluster.search.queries import aggregate, commonest, exists, term, where
from tagrec_es.stores.cluster.search.reactions import reactions_of
from tagrec_es.stores.cluster.write import pending
from tagrec_es.stores.cluster.write.bulk import read_documents, refresh
from tagrec_es.stores.cluster.write.ordering import ORDER_FIELDS, WriteStart
from tagrec_es.stores.cluster.write.writer import Writer
from tagrec_es.stores.retrying import retrying
from tagrec_es.stores.vectorizer import Vectorizer


class ClusterLongWrite:
    """The `LongWrite` protocol on one index."""

    def __init__(self, index: Index, writer: Writer, start: WriteStart, retries: int) -> None:
        self._index = index
        self._writer = writer
        self._start = start
        self._retries = retries

    def write(
        self, batches: Iterable[Sequence[Change]], vectorizer: Vectorizer | None = None
    ) -> Generator[list[Outcome | str], None, None]:
        return self._writer.write(batches, vectorizer, self._start)

    def react(self, batches: Iterable[Sequence[ReactionChange]]) -> Generator[list[Effect], None, None]:
        return self._writer.react(batches, self._start)

    def save(self, name: str, artifact: str) -> bool:
        return self._writer.save(name, artifact, self._start)

    def changed(self, ids: Collection[str]) -> set[str]:
        return {document["_id"] for document in self._later(ids)}

    def replaced(self, ids: Collection[str]) -> set[str]:
        return {
            document["_id"]
            for document in self._later(ids)
            if document["_source"].get("replaced_at", math.inf) >= self._start.time
        }

    def supersede(self, user: str | None, kind: Kind | None) -> Iterator[str]:
        # A request that has not read the marker was pending before it, and is pending still or has landed.
        index, start, owner = self._index, self._start, None if user is None else long_hash(user)
        self.remove([sync_id(owner, kind)])
        for _, target in retrying(self._retries, lambda: list(pending.pending_targets(index))):
            if target.checks and target.kind == kind and (owner is None or target.belongs_to(owner)):
                yield target.id
        refresh(index, self._retries)
        since = {"range": {"write_id": {"gte": write_ids.write_id_before(start.time, write_ids.OVERLAP)}}}
        by_earlier = {"range": {"long_write": {"lt": start.id}}}
        posts = exists("owner") if owner is None else term("owner", owner)
        landed = where(reactions_of(index, user, [kind]) if kind else posts, since, by_earlier)
        yield from (hit.id for hit in index.scan(landed, {"_source": False}, retries=self._retries))

    def remove(self, ids: Collection[str]) -> int:
        return self._writer.remove(ids, self._start)

    def _later(self, ids: Collection[str]) -> Iterator[Json]:
        stored = retrying(
            self._retries, lambda: read_documents(self._index, ids, _source_includes=ORDER_FIELDS)
        )
        return filter(self._start.gives_way_to, stored)


@contextmanager
def long_write(index: Index, writer: Writer, began: float, retries: int) -> Iterator[ClusterLongWrite]:
    """Note which writes came before `began`, and keep a pending write in the index during a block."""
    start = retrying(retries, lambda: _start(index, began))
    try:
        yield ClusterLongWrite(index, writer, start, retries)
    finally:
        pending.withdraw(index, start.id)


def _start(index: Index, began: float) -> WriteStart:
    # A write that had ended when this one began must count as earlier, however slowly the clock was read.
    earliest, latest = write_ids.Clock(index.now, max_age=write_ids.MAX_FLIGHT).bounds(began)
    id_, recent = write_ids.new_write_id(latest), write_ids.write_id_before(earliest, write_ids.MAX_SKEW)
    too_late = write_ids.write_id_before(latest + 1, 0)
    pending.announce(index, id_, [pending.EVERY_POST], f"{write_ids.MAX_FLIGHT}s")
    refresh(index, retries=0)
    written = {"range": {"write_id": {"gte": recent, "lt": too_late}}}
    [reply] = index.search([aggregate(written, {"writes": commonest("write_id")})], same_copy=True)
    sent = (write_id for write_id, _ in pending.pending_targets(index) if write_id < too_late)
    return WriteStart(index, id_, earliest, recent, {*reply.counts("writes"), *sent})
