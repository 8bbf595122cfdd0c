"""A process's writes to a namespace.

When one returns, it is durable and visible to the process's next read.
"""

from __future__ import annotations

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import chain, count, islice
from typing import Any, Protocol, TypeVar

from tagrec_es.concurrency.forks import Lock
from tagrec_es.concurrency.threads import started
from tagrec_es.errors import StoreError, StoreUnavailableError
from tagrec_es.schema.arrival import EARLIEST_STAMP, arrival_of
from tagrec_es.schema.changes import Change, Outcome
from tagrec_es.schema.ids import erasure_id
from tagrec_es.schema.reactions import Effect, ReactionChange
from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.search.index import FRESH, Index
from tagrec_es.stores.cluster.search.posts import highest_stamp
from tagrec_es.stores.cluster.search.queries import either, term
from tagrec_es.stores.cluster.search.retrieval import Retriever
from tagrec_es.stores.cluster.search.stripped import stripped_ids
from tagrec_es.stores.cluster.search.vectors import stored_vectors
from tagrec_es.stores.cluster.write import edits
from tagrec_es.stores.cluster.write.bulk import refresh
from tagrec_es.stores.cluster.write.ordering import WriteStart
from tagrec_es.stores.cluster.write.pending import pending_targets
from tagrec_es.stores.cluster.write.reactions import ReactionBatch
from tagrec_es.stores.cluster.write_ids import Clock
from tagrec_es.stores.protocol import StoreMovedError
from tagrec_es.stores.retrying import restart_time_limit, retrying, time_left, write_began
from tagrec_es.stores.vectorizer import Vectorizer

C = TypeVar("C")
R = TypeVar("R", covariant=True)

_PURGE_SECONDS = 3600
_DELETED_AT_ONCE = 2_000
_BATCHES_IN_FLIGHT = 2
"""A shard works through a bulk request on one thread, which now and then stops to write out a segment."""
_STAMP_SLACK = 50
"""Calls that begin together run this many milliseconds ahead of the clock at most."""
_CLOCK_SECONDS = 600
"""An ingest seldom reads the server's clock.

That is a search, and a shard that is searched keeps refreshing.
"""


class _Batch(Protocol[C, R]):
    """What `PostBatch` and `ReactionBatch` have in common."""

    changes: Sequence[C]
    positions: dict[str, tuple[int, ...]]
    expects_new: bool
    were_new: bool

    def write(self, retries: int, clock: Clock, began: float | WriteStart, stop: threading.Event) -> R: ...


class _SharedRefresh:
    """Lets threads share a refresh: any refresh that starts after a write has ended covers that write."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._turns = count(1)
        self._covered = 0

    def __call__(self, index: Index) -> None:
        turn = next(self._turns)
        if not self._lock.acquire(time_left()):
            raise StoreUnavailableError(f"{index.location} did not refresh within write_timeout")
        try:
            if self._covered < turn:
                starting = next(self._turns)
                refresh(index, retries=0)
                self._covered = starting
        finally:
            self._lock.release()


class Writer:
    """Writes to the index that `current` returns. `open_or_create` looks for that index again."""

    def __init__(
        self, current: Callable[[], Retriever], open_or_create: Callable[[], Index], retries: int
    ) -> None:
        self.last_write = object()
        """This is another object after each write."""
        self._current = current
        self._open_or_create = open_or_create
        self._retries = retries
        self._purged = self._highest_stamp_read = -math.inf
        self._highest_stamp = EARLIEST_STAMP
        self._refresh = _SharedRefresh()
        self._clock = Clock(lambda: self._index.now(), max_age=FRESH)

    def write(
        self,
        batches: Iterable[Sequence[Change]],
        vectorizer: Vectorizer | None,
        start: WriteStart | None = None,
    ) -> Generator[list[Outcome | str], None, None]:
        """Apply batches of changes to posts."""
        return self._in_turn(partial(self._prepare, vectorizer, cache(self._next_stamp)), batches, start)

    def react(
        self, batches: Iterable[Sequence[ReactionChange]], start: WriteStart | None = None
    ) -> Generator[list[Effect], None, None]:
        """Apply batches of changes to reactions."""

        def prepare(changes: Sequence[ReactionChange]) -> ReactionBatch:
            return ReactionBatch(retrying(self._retries, self._open_or_create), changes)

        return self._in_turn(prepare, batches, start)

    def _in_turn(
        self,
        prepare: Callable[[Sequence[C]], _Batch[C, R]],
        batches: Iterable[Sequence[C]],
        start: WriteStart | None,
    ) -> Generator[R, None, None]:
        """Write some batches. Earlier ones are in flight while the next is read and prepared."""
        prepared = map(prepare, batches)
        if (first := next(prepared, None)) is None:
            return
        in_flight: deque[tuple[_Batch[C, R], Future[R]]] = deque()
        stop, clock, were_new = threading.Event(), self._clock, False
        with self._writing():
            try:
                for sent, batch in enumerate(chain([first], prepared)):
                    # The first batch goes alone, so that a store that refuses it is left as it was.
                    room = _BATCHES_IN_FLIGHT if sent > 1 else 1
                    # Two versions of one post must land in their order.
                    ids = batch.positions.keys()
                    while len(in_flight) == room or any(
                        ids & other.positions.keys() for other, _ in in_flight
                    ):
                        oldest = in_flight[0][0]
                        yield _await_oldest(in_flight)
                        were_new = oldest.were_new
                    batch.expects_new = were_new
                    if sent == 1:
                        clock = clock.with_max_age(_CLOCK_SECONDS)
                    began = start or (time.monotonic() if sent else write_began())
                    sending = started(self._send, batch, prepare, clock, began, stop)
                    in_flight.append((batch, sending))
                while in_flight:
                    yield _await_oldest(in_flight)
            finally:
                stop.set()  # After Ctrl-C, nobody should wait for the senders' retries.
                wait([outcomes for _, outcomes in in_flight])

    def save(self, name: str, artifact: str, start: WriteStart | None = None) -> bool:
        """Keep an artifact under a name, and return whether that was done."""
        with self._writing():
            saved = edits.save_artifact(self._index, name, artifact, self._retries, start)
        self._index.read_metadata()
        return saved

    def update(self, name: str, change: Callable[[str], str]) -> None:
        """Do what `Store.update` describes."""
        with self._writing():
            edits.update_artifact(self._index, name, change, self._retries)

    def remove(self, ids: Collection[str], start: WriteStart | None = None) -> int:
        """Delete those of some posts or reactions that no later call has changed, and return how many."""
        with self._deleting():
            return sum(edits.delete(self._index, ids, self._retries, start or write_began()))

    def remove_item(self, item: int) -> int:
        """Delete every post, like and view of an item, and return the number of posts."""
        fields = "item", "shown_item", "reaction.item"
        return self._delete_all(item, either(*(term(field, item) for field in fields)))

    def forget(self, owner: str) -> int:
        """Delete the posts and reactions of a user, given their long hash. Return the number of posts."""
        return self._delete_all(owner, either(term("owner", owner), term("reaction.owner", owner)))

    @property
    def _index(self) -> Index:
        return self._current().index

    def _next_stamp(self) -> int:
        """The server's clock orders the calls of all processes, unless a backup has brought a later stamp."""
        now = retrying(self._retries, self._clock.now)
        if self._highest_stamp > now + _STAMP_SLACK or time.monotonic() - self._highest_stamp_read > FRESH:
            self._note_stamp(retrying(self._retries, lambda: highest_stamp(self._index)))
            self._highest_stamp_read = time.monotonic()
        self._note_stamp(stamp := max(self._highest_stamp + 1, now))
        return stamp

    def _note_stamp(self, stamp: int) -> None:
        self._highest_stamp = max(self._highest_stamp, stamp)

    def _prepare(
        self, vectorizer: Vectorizer | None, stamp: Callable[[], int], changes: Sequence[Change]
    ) -> edits.PostBatch:
        while True:
            index = retrying(self._retries, self._open_or_create)
            with suppress(StoreMovedError):
                vectors = vectors_for(changes, vectorizer, index, index, self._retries)
                batch = edits.PostBatch(index, changes, vectors, stamp())
                carried = filter(None, (arrival_of(change.post) for change in changes))
                self._note_stamp(max((arrival.stamp for arrival in carried), default=EARLIEST_STAMP))
                return batch

    def _send(
        self,
        batch: _Batch[C, R],
        prepare: Callable[[Sequence[C]], _Batch[C, R]],
        clock: Clock,
        began: float | WriteStart,
        stop: threading.Event,
    ) -> R:
        try:
            return batch.write(self._retries, clock, began, stop)
        except StoreMovedError:
            if isinstance(began, WriteStart):
                raise
            return self._send(prepare(batch.changes), prepare, clock, began, stop)

    def _delete_all(self, value: str | int, stored: Json) -> int:
        """Delete an owner's or an item's posts: first those on their way, so that none slips between."""

        def pending_ids() -> list[str]:
            refresh(self._index, retries=0)
            return [target.id for _, target in pending_targets(self._index) if target.belongs_to(value)]

        def some_stored() -> list[str]:
            refresh(self._index, retries=0)
            hits = self._index.scan(stored, {"_source": False})
            ids = chain((hit.id for hit in hits), stripped_ids(self._index, value))
            return list(islice(ids, _DELETED_AT_ONCE))

        def delete(ids: list[str]) -> int:
            return edits.delete(self._index, ids, self._retries, None).posts

        with self._deleting():
            delete([erasure_id(value)])
            removed = delete(retrying(self._retries, pending_ids))
            while True:
                removed += delete(ids := retrying(self._retries, some_stored))
                if len(ids) < _DELETED_AT_ONCE:
                    return removed
                restart_time_limit()

    @contextmanager
    def _deleting(self) -> Iterator[None]:
        with self._writing():
            yield
        if time.monotonic() - self._purged > _PURGE_SECONDS:
            self._purged = time.monotonic()
            with suppress(StoreError):  # The posts are gone, and the housekeeping can wait.
                edits.purge_expired(self._index)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Wrap any write. However the block ends, this process's reads reflect the write afterwards."""
        try:
            yield
        except BaseException:
            with suppress(StoreError):  # The first error is the one to report.
                refresh(self._index, retries=0)
            raise
        else:
            with suppress(StoreMovedError):  # A rebuild has taken the writes along.
                retrying(self._retries, lambda: self._refresh(self._index))
        finally:
            self.last_write = object()
            with suppress(StoreError):
                self._current().drop_cached()


def vectors_for(
    changes: Sequence[Change], vectorizer: Vectorizer | None, index: Index, stored_in: Index, retries: int
) -> dict[bytes, bytes]:
    """Return the vectors that some changes need in an index. Those `stored_in` it or another are reused."""
    if vectorizer is None:
        return {}
    return vectorizer.vectors(
        index.metadata.analyzer.analysis.encoder,
        [change.post for change in changes],
        lambda ids: retrying(retries, partial(stored_vectors, stored_in, ids)),
    )


def _await_oldest(in_flight: deque[tuple[Any, Future[R]]]) -> R:
    outcomes = in_flight[0][1].result()
    in_flight.popleft()  # It leaves the queue only now, so that it is still waited for after Ctrl-C.
    return outcomes
