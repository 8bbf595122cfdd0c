"""A sync on a cluster. `SyncStart` decides which documents it must leave alone."""

from __future__ import annotations

from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager

from tagrec_es.schema.changes import Change, Outcome
from tagrec_es.schema.ids import long_hash
from tagrec_es.stores.cluster import write_ids
from tagrec_es.stores.cluster.search.index import Index
from tagrec_es.stores.cluster.search.queries import aggregate, commonest
from tagrec_es.stores.cluster.write import pending
from tagrec_es.stores.cluster.write.bulk import read_documents, refresh
from tagrec_es.stores.cluster.write.ordering import ORDER_FIELDS, SyncStart
from tagrec_es.stores.cluster.write.writer import Writer
from tagrec_es.stores.retrying import retrying
from tagrec_es.stores.vectorizer import Vectorizer


class ClusterSync:
    """The `Sync` protocol on one index."""

    def __init__(self, index: Index, writer: Writer, start: SyncStart, retries: int) -> None:
        self._index = index
        self._writer = writer
        self._start = start
        self._retries = retries

    def write(
        self, batches: Iterable[Sequence[Change]], vectorizer: Vectorizer
    ) -> Generator[list[Outcome | str], None, None]:
        return self._writer.write(batches, vectorizer, self._start)

    def changed(self, ids: Collection[str]) -> set[str]:
        stored = retrying(
            self._retries, lambda: read_documents(self._index, ids, _source_includes=ORDER_FIELDS)
        )
        return {document["_id"] for document in stored if self._start.gives_way_to(document)}

    def pending_ids(self, user: str | None) -> set[str]:
        targets = retrying(self._retries, lambda: list(pending.pending_targets(self._index)))
        earlier = (
            target for write_id, target in targets if write_id in self._start.earlier and target.is_post
        )
        return {target.id for target in earlier if user is None or target.belongs_to(long_hash(user))}

    def remove(self, ids: Collection[str]) -> int:
        return self._writer.remove_unchanged(ids, self._start)


@contextmanager
def syncing(index: Index, writer: Writer, began: float, retries: int) -> Iterator[ClusterSync]:
    """Note which writes came before `began`, and keep a pending write in the index during a block."""
    start = retrying(retries, lambda: _start(index, began))
    try:
        yield ClusterSync(index, writer, start, retries)
    finally:
        pending.withdraw(index, start.id)


def _start(index: Index, began: float) -> SyncStart:
    now, _ = write_ids.Clock(index.now, max_age=0).bounds(began)
    id_, recent = write_ids.new_write_id(now), write_ids.write_id_before(now, write_ids.OVERLAP)
    pending.announce(index, id_, [pending.EVERY_POST], f"{write_ids.MAX_FLIGHT}s")
    refresh(index, retries=0)
    written = aggregate({"range": {"write_id": {"gte": recent}}}, {"writes": commonest("write_id")})
    [reply] = index.search([written], same_copy=True)
    seen = {*reply.counts("writes"), *(write_id for write_id, _ in pending.pending_targets(index))}
    earlier = {write_id for write_id in seen if write_ids.time_of(write_id) <= now}
    return SyncStart(index, id_, now, recent, earlier)
