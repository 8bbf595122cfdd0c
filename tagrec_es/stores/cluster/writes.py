"""A process's writes to a namespace: each is durable, and visible to its own next read, when it returns."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import NamedTuple

from tagrec_es.concurrency.threads import started
from tagrec_es.errors import StoreError
from tagrec_es.post import Post
from tagrec_es.schema.records import IndexedPost, TagAssignment, index_posts
from tagrec_es.stores.cluster import documents, writer
from tagrec_es.stores.cluster.index import Index
from tagrec_es.stores.cluster.namespace import Namespace
from tagrec_es.stores.cluster.stamps import Clock
from tagrec_es.stores.cluster.transport import Json
from tagrec_es.stores.evidence import MAX_FETCH
from tagrec_es.stores.protocol import Outcome, StoreMovedError
from tagrec_es.stores.retrying import retrying

_PURGE_EVERY = 3600
_BURIALS = 2_000
_IN_FLIGHT = 2
"""A shard works through a bulk request on one thread, which now and then stops to write out a segment."""


class _Prepared(NamedTuple):
    posts: Sequence[Post]
    into: Index
    entries: list[IndexedPost]
    documents: list[documents.Document]


class _Flight(NamedTuple):
    ids: set[str]
    answer: Future[tuple[list[IndexedPost], list[Outcome | str]]]


class Writes:
    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace
        self._retries = namespace.settings.retries
        self._purged: float | None = None
        self.latest = object()
        """Another object after each write."""

    def put(self, batches: Iterable[Sequence[Post]]) -> Generator[list[Outcome | str], None, None]:
        """Earlier batches are in flight while the next is read and analysed."""
        prepared = map(self._prepare, batches)
        if (first := next(prepared, None)) is None:
            return
        flying: deque[_Flight] = deque()
        stop, clock = threading.Event(), Clock(lambda: self._index.now())
        with self._writing() as labels:
            try:
                for sent, batch in enumerate(chain([first], prepared)):
                    ids = {each.id for each in batch.documents}
                    # The first goes alone, so that a store that refuses it is left as it was.
                    room = _IN_FLIGHT if sent > 1 else 1
                    # Two versions of one post must land in their order.
                    while len(flying) == room or any(ids & each.ids for each in flying):
                        yield _land(flying, labels)
                    flying.append(_Flight(ids, started(self._send, batch, stop, clock)))
                while flying:
                    yield _land(flying, labels)
            finally:
                stop.set()  # After Ctrl-C, nobody waits for the senders' retries.
                wait([each.answer for each in flying])

    def save(self, name: str, asset: str) -> None:
        with self._writing():
            writer.write_all(self._index, [documents.asset_document(name, asset)], self._retries)
        self._index.read_catalog()

    def bury(self, post_id: str) -> int:
        with self._writing() as labels:
            labels.append(None)
            return self._bury([post_id])

    def bury_all(self, query: Json) -> int:
        def some() -> list[str]:
            writer.refresh(self._index, retries=0)  # To see other writers' latest posts, and our tombstones.
            return [hit.id for hit in islice(self._index.scan(query, {"_source": False}), _BURIALS)]

        with self._writing() as labels:
            labels.append(None)
            removed = 0
            while True:
                ids = retrying(self._retries, some)
                removed += self._bury(ids)
                if len(ids) < _BURIALS:
                    return removed

    @property
    def _index(self) -> Index:
        return self._namespace.current[0]

    def _prepare(self, batch: Sequence[Post]) -> _Prepared:
        index = retrying(self._retries, self._namespace.open_or_create)
        entries = index_posts(batch, index.catalog.analyzer)
        return _Prepared(batch, index, entries, list(map(documents.post_document, batch, entries)))

    def _send(
        self, batch: _Prepared, stop: threading.Event, clock: Clock
    ) -> tuple[list[IndexedPost], list[Outcome | str]]:
        private = (entry.id for entry in batch.entries if entry.shared is None)
        try:
            outcomes = writer.Batch(batch.into, batch.documents, private, clock).write(self._retries, stop)
        except StoreMovedError:
            return self._send(self._prepare(batch.posts), stop, clock)
        return batch.entries, outcomes

    def _bury(self, ids: Iterable[str]) -> int:
        outcomes = writer.write_all(self._index, list(map(documents.tombstone, ids)), self._retries)
        if self._purged is None or time.monotonic() - self._purged > _PURGE_EVERY:
            self._purged = time.monotonic()
            with suppress(StoreError):  # The posts are gone, and housekeeping can wait.
                writer.purge_tombstones(self._index)
        return outcomes.count(Outcome.REPLACED)

    @contextmanager
    def _writing(self) -> Iterator[list[TagAssignment | None]]:
        """Around any write. When the block ends, however it ends, this process's reads reflect it."""
        index, lexicon = self._namespace.current
        with lexicon.writing() as labels:
            try:
                yield labels
            except BaseException:
                with suppress(StoreError):  # The first error is the one to tell.
                    writer.refresh(self._index, retries=0)
                raise
            else:
                with suppress(StoreMovedError):  # A rebuild took the writes along.
                    writer.refresh(self._index, self._retries)
            finally:
                self.latest = object()
                if (moved_to := self._namespace.opened) and moved_to[0] is not index:
                    with moved_to[1].writing() as unknown:
                        unknown.append(None)


def _land(flying: deque[_Flight], labels: list[TagAssignment | None]) -> list[Outcome | str]:
    """Waits for the oldest batch, and lists in `labels` what it has changed."""
    entries, outcomes = flying[0].answer.result()
    flying.popleft()  # Only now, so that it is still waited for after Ctrl-C.
    if Outcome.REPLACED in outcomes or len(labels) > MAX_FETCH:
        labels[:] = [None]
    else:
        for entry, outcome in zip(entries, outcomes, strict=True):
            if outcome is Outcome.ADDED:
                labels += [label for label in entry.labels if label.public]
    return outcomes
