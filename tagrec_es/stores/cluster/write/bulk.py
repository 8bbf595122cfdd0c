"""Writes a batch of documents conditionally, in a way that is safe to repeat."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from msgspec import Struct

from tagrec_es.errors import StoreUnavailableError
from tagrec_es.stores.cluster import write_ids
from tagrec_es.stores.cluster.connection.transport import Json, ServerError
from tagrec_es.stores.cluster.documents import NEVER_PUBLIC
from tagrec_es.stores.cluster.search.index import Index, WriteBlockedError
from tagrec_es.stores.cluster.write import pending
from tagrec_es.stores.cluster.write.ordering import ORDER_FIELDS, RequestTime, WriteStart, requested_at
from tagrec_es.stores.protocol import MAX_WRITE_SECONDS, StoreMovedError, being_reindexed, expired
from tagrec_es.stores.retrying import retrying, time_left

_MAX_REQUEST_BYTES = 5_000_000
"""Small hosted servers take 10 MiB in one request. A server that answers 413 gets smaller ones."""
_ACTION_BYTES = 200
_MAX_ROUNDS = 20
_VERSIONS = "docs._id,docs._seq_no,docs._primary_term,docs._source,docs.error"
_FAILURES = "errors,items.*.status,items.*.error"
_STATUS_OF_ERROR = {
    "index_closed_exception": 400,
    "security_exception": 403,
    "index_not_found_exception": 404,
}
"""`_mget` gives its errors no status."""


class Decision(Struct, frozen=True, gc=False):
    """What to write in the place of a stored document."""

    source: bytes
    skippable: bool = False
    """Whether the stored document can stay as it is, unless a pending write threatens it."""
    gives_way: bool = False
    """Whether an earlier write that is still being retried may replace this one."""
    never_public: bool = False
    """Whether the change feed may skip the document, because no reader has ever had it."""


class Edit(Struct, frozen=True, gc=False):
    """A write to one document."""

    target: pending.Target
    decide: Callable[[Json], Decision | None]
    """Is given the stored document's source, which is empty if there is none. None leaves it as it is."""
    overriding_ids: tuple[str, ...] = ()
    """A later write to any of these documents, such as the marker of an erasure, cancels this edit."""


class _Action(Struct, frozen=True, gc=False):
    id: str
    header: bytes
    source: bytes
    requested_at: int
    never_public: bool


class BulkWrite:
    """One batch of edits, with one edit for each document, on its way into an index.

    Each round reads the stored documents, decides what to write, and writes it on condition that they have
    not changed since. A document that another writer has changed in between gets another round, unless that
    writer's change was requested later than this one. Then the later change stands.
    """

    def __init__(
        self,
        index: Index,
        edits: Sequence[Edit],
        reads: str,
        clock: write_ids.Clock,
        began: float | WriteStart | None,
    ) -> None:
        """`reads` names the field of the source that the edits look at.

        `began` is when they were requested. With None, they replace whatever they find.
        """
        self.before: dict[str, Json] = {}
        """The stored source to which each edit was applied."""
        self.refused: dict[str, str] = {}
        """Why the server would not take a document, by its id."""
        self.overridden: set[str] = set()
        """The documents whose edits gave way to a later change."""
        self._index = index
        self._requested = RequestTime(clock, began)
        self._reads = reads
        self._clock = clock
        self._remaining = {edit.target.id: edit for edit in edits}
        self._in_doubt: set[str] = set()
        """The documents that an unanswered request may have written, or may still write."""
        self._announced: list[int] = []
        self._max_bytes = _MAX_REQUEST_BYTES
        self._expects_new = False

    def run(self, retries: int, stop: threading.Event | None = None, *, expects_new: bool = False) -> None:
        """Apply every edit. Setting `stop` ends the retries.

        With `expects_new`, only the documents that turn out to exist are read. No edit may then decide to
        leave a missing document missing.
        """
        self._expects_new = expects_new
        if (start := self._requested.start) and start.index.name != self._index.name:
            raise StoreMovedError(f"{start.index.location} was rebuilt")
        try:
            retrying(retries, self._attempt, stop)
        except StoreMovedError:
            if not self._requested.is_late:
                raise
            # The new index has no tombstones, so it cannot tell what was deleted since this write began.
            raise being_reindexed(self._index.location) from None
        for write_id in self._announced:
            pending.withdraw(self._index, write_id)

    def _attempt(self) -> None:
        self._requested.start_attempt()
        if (start := self._requested.start) and self._clock.now() - start.time > 1000 * MAX_WRITE_SECONDS:
            raise expired(self._index.location)
        try:
            for _ in range(_MAX_ROUNDS):
                for actions in self._requests(self._actions()):
                    self._send(actions)
                if not self._remaining:
                    return
        except WriteBlockedError:
            if self._index.drafts():
                raise being_reindexed(self._index.location) from None
            self._index.read_metadata()  # This raises if a rebuild has just finished.
            raise
        raise StoreUnavailableError(f"other writers at {self._index.transport.location} keep changing a post")

    def _actions(self) -> list[_Action]:
        """Decide what to write for each remaining edit, and finish those that have nothing to write."""
        self._requested.read_clock()
        changed: list[_Action] = []
        unchanged: list[_Action] = []
        for stored in self._stored():
            id_, source = stored["_id"], stored.get("_source", {})
            decision = self._remaining[id_].decide(source)
            if decision is None or id_ not in self._in_doubt:
                self.before[id_] = source
            if self._requested.is_before(stored):
                self.overridden.add(id_)
            if decision is None or id_ in self.overridden:
                del self._remaining[id_]
                continue
            action = _Action(
                id_,
                _header(stored),
                decision.source,
                requested_at(stored) if decision.gives_way else self._requested.earliest,
                decision.never_public,
            )
            (unchanged if decision.skippable and id_ not in self._in_doubt else changed).append(action)
        return changed + self._threatened(unchanged)

    def _threatened(self, unchanged: list[_Action]) -> list[_Action]:
        """Return the actions whose documents a pending write may overwrite, and finish the others.

        A request that has landed since the documents were read is no longer pending. So their versions are
        read once more, and an edit whose document has changed remains for the next round.
        """
        if not unchanged:
            return []
        refresh(self._index, retries=0)
        threatened = set()
        for write_id, target in pending.pending_targets(self._index):
            if target != pending.EVERY_POST:
                threatened.add(target.id)
            elif self._wins_over(write_id):
                return unchanged
        headers = {action.id: action.header for action in unchanged if action.id not in threatened}
        for stored in read_documents(self._index, headers, _source="false", **self._index.same_copy):
            if _header(stored) == headers[stored["_id"]]:
                del self._remaining[stored["_id"]]
        return [action for action in unchanged if action.id in threatened]

    def _wins_over(self, long_write_id: int) -> bool:
        """Return whether a long write may still be running, and began before this write."""
        oldest, own = write_ids.write_id_before(self._clock.now(), MAX_WRITE_SECONDS), self._requested.start
        return oldest < long_write_id and (own is None or long_write_id < own.id)

    def _stored(self) -> list[Json]:
        """Read the documents that remain to be written, or at first assume that none of them exists."""
        if self._expects_new:
            self._expects_new = False
            return [{"_id": id_} for id_ in self._remaining]
        fields = f"{self._reads},{ORDER_FIELDS}"
        documents = read_documents(self._index, self._remaining, _source_includes=fields)
        self._requested.note_read(documents)
        return documents

    def _without_overridden(self, actions: list[_Action]) -> list[_Action]:
        """Drop the edits that a write to another document has cancelled since this write began."""
        others = {action.id: self._remaining[action.id].overriding_ids for action in actions}
        found = read_documents(self._index, set[str]().union(*others.values()), _source_includes=ORDER_FIELDS)
        later = {document["_id"] for document in found if self._requested.is_before(document)}
        for id_, overriding in others.items():
            if not later.isdisjoint(overriding):
                self.overridden.add(id_)
                del self._remaining[id_]
        return [action for action in actions if action.id in self._remaining]

    def _requests(self, actions: list[_Action]) -> Iterator[list[_Action]]:
        request: list[_Action] = []
        size = 0
        for action in actions:
            needed = len(action.source) + _ACTION_BYTES
            if request and size + needed > self._max_bytes:
                yield request
                request, size = [], 0
            request.append(action)
            size += needed
        if request:
            yield request

    def _send(self, actions: list[_Action]) -> None:
        started, write_id = time.monotonic(), write_ids.new_write_id(self._clock.now())
        first_tried = {action.id for action in actions} - self._in_doubt
        try:
            if not self._index.is_draft:
                self._announced.append(write_id)
                targets = (self._remaining[action.id].target for action in actions)
                pending.announce(self._index, write_id, targets, self._server_timeout())
                # An erasure leaves its marker before it looks for pending writes, so one sees the other.
                if self._requested.is_late and not (actions := self._without_overridden(actions)):
                    return
            self._check_flight_time(started)
            self._in_doubt |= first_tried
            options = {"require_alias": "true", "timeout": self._server_timeout(), "filter_path": _FAILURES}
            withdrawal = pending.withdrawal_within(self._index, write_id)
            body = _body(actions, write_id, self._requested.start)
            reply = self._index.send("POST", "_bulk", body + withdrawal, **options)
        except ServerError as error:
            if error.status != 413:
                raise
            self._in_doubt -= first_tried
            self._send_smaller(actions, len(_body(actions, write_id, self._requested.start)))
            return
        self._check_flight_time(started)
        if withdrawal and "error" not in reply["items"].pop()["delete"]:
            self._announced.remove(write_id)
        failures: dict[int, object] = {}
        for action, item in zip(actions, reply["items"], strict=True):
            [result] = item.values()
            if "error" not in result:
                del self._remaining[action.id]
            elif result["status"] == 400 and result["error"].get("type") != "index_closed_exception":
                self._refuse(action.id, str(self._index.failure(400, result["error"])))
            elif result["status"] != 409:
                failures.setdefault(result["status"], result["error"])
            elif action.id in first_tried:
                self._in_doubt.remove(action.id)
        if failures:
            raise self._index.failure(*min(failures.items()))  # The lowest status is the most final one.

    def _send_smaller(self, actions: list[_Action], refused_bytes: int) -> None:
        if len(actions) == 1:
            location = self._index.transport.location
            self._refuse(
                actions[0].id, f"it takes {refused_bytes:,} bytes, which is more than {location} accepts"
            )
            return
        self._max_bytes = min(self._max_bytes, refused_bytes // 2)
        for request in self._requests(actions):
            self._send(request)

    def _refuse(self, id_: str, reason: str) -> None:
        self.refused[id_] = reason
        del self._remaining[id_]

    def _server_timeout(self) -> str:
        """Return how long the server may wait for a shard. It should stop before we give up."""
        return f"{int(500 * min(self._index.transport.timeout, write_ids.MAX_FLIGHT, time_left()))}ms"

    def _check_flight_time(self, started: float) -> None:
        if time.monotonic() - started > write_ids.MAX_FLIGHT:
            raise StoreUnavailableError(f"{self._index.transport.location} took too long over a write")


def read_documents(index: Index, ids: Collection[str], **options: str) -> list[Json]:
    """Return some documents as they are now, with their versions. One that does not exist has only its id."""
    if not ids:
        return []
    documents: list[Json] = index.send("POST", "_mget", {"ids": list(ids)}, filter_path=_VERSIONS, **options)[
        "docs"
    ]
    for document in documents:
        if error := document.get("error"):
            raise index.failure(_STATUS_OF_ERROR.get(error.get("type"), 503), error)
    return documents


def refresh(index: Index, retries: int) -> None:
    """Make every write so far visible to searches."""

    def attempt() -> None:
        shards = index.send("POST", "_refresh")["_shards"]
        if shards["failed"] or shards["successful"] < index.shards:
            raise StoreUnavailableError(f"some shards at {index.transport.location} did not refresh")

    retrying(retries, attempt)


def conditional_header(action: bytes, id_: str, seq_no: int, primary_term: int) -> bytes:
    """Return the header of a bulk action that fails unless the document is still at this version."""
    return b'{"%b":{"_id":"%b","if_seq_no":%d,"if_primary_term":%d}}' % (
        action,
        id_.encode(),
        seq_no,
        primary_term,
    )


def _header(stored: Json) -> bytes:
    if "_seq_no" in stored:
        return conditional_header(b"index", stored["_id"], stored["_seq_no"], stored["_primary_term"])
    return b'{"create":{"_id":"%b"}}' % stored["_id"].encode()


def _body(actions: list[_Action], write_id: int, start: WriteStart | None) -> bytes:
    followed = sum(not action.never_public for action in actions)
    mark = b'{"write_id":%d,"write_size":%d,' % (write_id, followed)
    if start:
        mark += b'"long_write":%d,' % start.id
    marks = mark, b'%b"%b":true,' % (mark, NEVER_PUBLIC.encode())
    return b"".join(
        b'%b\n%b"requested_at":%d,%b\n'
        % (one.header, marks[one.never_public], one.requested_at, one.source[1:])
        for one in actions
    )


def positions_by_id(ids: Iterable[str]) -> dict[str, tuple[int, ...]]:
    """Return the positions of each document's changes in a batch, given the id that each change has."""
    positions: dict[str, tuple[int, ...]] = {}
    for position, id_ in enumerate(ids):
        positions[id_] = (*positions.get(id_, ()), position)
    return positions
