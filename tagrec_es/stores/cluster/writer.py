"""Bulk writes that are safe to repeat."""

from __future__ import annotations

import threading
import time
from collections.abc import Collection, Iterable, Sequence
from itertools import islice

from tagrec_es.errors import StoreError, StoreUnavailableError
from tagrec_es.stores.cluster import stamps
from tagrec_es.stores.cluster.documents import TOMBSTONE, Document
from tagrec_es.stores.cluster.index import Index
from tagrec_es.stores.cluster.queries import term, where
from tagrec_es.stores.cluster.transport import Json
from tagrec_es.stores.protocol import Outcome
from tagrec_es.stores.retrying import retrying

_ROUNDS = 20
_STATE = "docs._id,docs._seq_no,docs._primary_term,docs._source,docs.error"
_STATUS = {"index_closed_exception": 400, "security_exception": 403, "index_not_found_exception": 404}
"""`_mget` gives its errors no status."""
_FAILURES = "errors,items.*.status,items.*.error"


class Batch:
    """One batch on its way into the index.

    Each attempt reads the stored versions first. So an unchanged post is not written again, which would
    skew BM25's statistics, and each write names the version that it replaces, so a request that was given
    up on cannot land later on top of a newer one. The documents whose ids are `hidden` are written even if
    unchanged, so that no such request can make them public after all.
    """

    def __init__(
        self,
        index: Index,
        documents: Sequence[Document],
        hidden: Iterable[str] = (),
        clock: stamps.Clock | None = None,
    ) -> None:
        self._index = index
        self._now = (clock or index).now
        self._documents = documents
        self._pending = {document.id: document for document in documents}
        self._before: dict[str, str | None] = {}  # The checksums first seen.
        self._in_doubt: set[str] = set()  # Perhaps written, but too late for their stamp.
        self._hidden = set(hidden)
        self._refused: dict[str, str] = {}

    def write(self, retries: int, stop: threading.Event | None = None) -> list[Outcome | str]:
        retrying(retries, self._attempt, stop)
        outcomes: list[Outcome | str] = []
        for document in self._documents:
            before, self._before[document.id] = self._before[document.id], document.checksum
            if document.id in self._refused:
                outcomes.append(self._refused[document.id])
            elif before == document.checksum:
                outcomes.append(Outcome.UNCHANGED)
            else:
                outcomes.append(Outcome.ADDED if before is None else Outcome.REPLACED)
        return outcomes

    def _attempt(self) -> None:
        # A document is left over only if another writer got there first, so there is no need to wait.
        for _ in range(_ROUNDS):
            if actions := self._actions():
                self._send(actions)
            if not self._pending:
                return
        raise StoreUnavailableError(f"other writers at {self._index.transport.location} keep changing a post")

    def _send(self, actions: list[tuple[str, bytes]]) -> None:
        started = time.monotonic()
        stamp = b'{"stamp":%d,"batch":%d,' % (stamps.new_stamp(self._now()), len(actions))
        body = b"".join(
            b"%b\n%b%b\n" % (action, stamp, self._pending[id_].source[1:]) for id_, action in actions
        )
        untried = self._pending.keys() - self._in_doubt
        self._in_doubt |= untried
        # The server's own wait for a shard is cut short too, or it could go on after we have given up.
        wait = f"{int(1000 * min(self._index.transport.timeout, stamps.MAX_FLIGHT) / 2)}ms"
        reply = self._index.request("_bulk", body, require_alias="true", timeout=wait, filter_path=_FAILURES)
        if time.monotonic() - started > stamps.MAX_FLIGHT:
            raise StoreUnavailableError(f"{self._index.transport.location} took too long over a write")
        failures: dict[int, object] = {}
        for (id_, _), item in zip(actions, reply["items"], strict=True):
            [result] = item.values()
            if "error" not in result:
                del self._pending[id_]
            elif result["status"] == 400 and result["error"].get("type") != "index_closed_exception":
                self._refused[id_] = str(self._index.failure(400, result["error"]))
                del self._pending[id_]
            elif result["status"] != 409:
                failures.setdefault(result["status"], result["error"])
            elif id_ in untried:
                self._in_doubt.remove(id_)
                self._hidden.discard(id_)
                del self._before[id_]
        if failures:
            raise self._index.failure(*min(failures.items()))  # The lowest status is the most final.

    def _actions(self) -> list[tuple[str, bytes]]:
        """The bulk action for each pending document that differs from the stored one."""
        if not self._pending:
            return []
        actions = []
        for stored in self._stored(self._pending):
            id_ = stored["_id"]
            checksum = stored.get("_source", {}).get("checksum")
            self._before.setdefault(id_, checksum)
            must_write = id_ in self._in_doubt or id_ in self._hidden
            if checksum == self._pending[id_].checksum and not must_write:
                del self._pending[id_]
            elif "_seq_no" in stored:
                actions.append((id_, _conditional(b"index", id_, stored["_seq_no"], stored["_primary_term"])))
            else:
                actions.append((id_, b'{"create":{"_id":"%b"}}' % id_.encode()))
        return actions

    def _stored(self, ids: Collection[str]) -> list[Json]:
        reply = self._index.request(
            "_mget", {"ids": list(ids)}, _source_includes="checksum", filter_path=_STATE
        )
        found: list[Json] = reply["docs"]
        for each in found:
            if "error" in each:
                raise self._index.failure(_STATUS.get(each["error"].get("type"), 503), each["error"])
        return found


def write_all(index: Index, documents: Sequence[Document], retries: int) -> list[Outcome | str]:
    """For documents that the server has no cause to refuse."""
    tombstones = (each.id for each in documents if each.checksum is None)
    outcomes = Batch(index, documents, tombstones).write(retries)
    for outcome in outcomes:
        if isinstance(outcome, str):
            raise StoreError(outcome)
    return outcomes


def refresh(index: Index, retries: int) -> None:
    """Makes every write so far visible to searches."""

    def attempt() -> None:
        shards = index.request("_refresh")["_shards"]
        if shards["failed"] or shards["successful"] < index.shards:
            raise StoreUnavailableError(f"some shards at {index.transport.location} did not refresh")

    retrying(retries, attempt)


def purge_tombstones(index: Index) -> None:
    """Deletes some of the tombstones that no reader needs any more."""
    old = {"range": {"stamp": {"lt": stamps.stamp_before(index.now(), stamps.RETENTION)}}}
    found = index.scan(where(term("flags", TOMBSTONE), old), {"_source": False, "seq_no_primary_term": True})
    actions = (_conditional(b"delete", hit.id, hit.seq_no, hit.primary_term) for hit in islice(found, 5_000))
    if body := b"".join(action + b"\n" for action in actions):
        index.request("_bulk", body, filter_path="errors")  # One that fails has become a post again.


def _conditional(action: bytes, id_: str, seq_no: int, primary_term: int) -> bytes:
    version = id_.encode(), seq_no, primary_term
    return b'{"%b":{"_id":"%b","if_seq_no":%d,"if_primary_term":%d}}' % (action, *version)
