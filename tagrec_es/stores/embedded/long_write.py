"""An import, a restore or a sync on the embedded store."""

from __future__ import annotations

import time
from collections.abc import Collection, Generator, Iterable, Sequence

from tagrec_es.schema.changes import Change, Outcome
from tagrec_es.schema.dismissals import StoredDismissal
from tagrec_es.schema.ids import erasure_id, long_hash, sync_id
from tagrec_es.stores.embedded import dismissals
from tagrec_es.stores.embedded.namespace import EmbeddedNamespace
from tagrec_es.stores.protocol import MAX_WRITE_SECONDS, expired
from tagrec_es.stores.vectorizer import Vectorizer


class EmbeddedLongWrite:
    """The `LongWrite` protocol. A file's processes share a clock, so the rows' times give the order."""

    def __init__(self, namespace: EmbeddedNamespace, began: float) -> None:
        self._namespace = namespace
        self._began_at = began
        self._last_earlier_row = namespace.last_sequence()

    def write(
        self, batches: Iterable[Sequence[Change]], vectorizer: Vectorizer | None = None
    ) -> Generator[list[Outcome | str], None, None]:
        stamp = None
        for batch in batches:
            stamp = stamp or self._namespace.next_stamp()
            vectors = self._namespace.vectors_for(batch, vectorizer)
            yield list(self._namespace.write(batch, vectors, stamp, self._began))

    def dismiss(self, dismissed: Sequence[StoredDismissal], /) -> int:
        ids = {one: {one.id, erasure_id(one.owner)} for one in dismissed}
        with self._namespace.transaction(write=True):
            changed = self.changed(set[str]().union(*ids.values()))
            wanted = [one for one in dismissed if changed.isdisjoint(ids[one])]
            dismissals.save(self._namespace, wanted)
        return len(wanted)

    def save(self, name: str, artifact: str) -> bool:
        return self._namespace.save(name, artifact, self._began)

    def changed(self, ids: Collection[str]) -> set[str]:
        return self._namespace.changed_since(self._began, ids)

    def replaced(self, ids: Collection[str]) -> set[str]:
        return self._namespace.changed_since(self._began, ids, "replaced_at")

    def supersede(self, user: str | None) -> list[str]:
        owner = None if user is None else long_hash(user)
        self.remove([sync_id(owner)])
        # The plus signs keep SQLite on the range of sequence numbers.
        rows = self._namespace.rows(
            "SELECT id FROM post "
            "WHERE +namespace = ? AND sequence > ? AND requested_at < ? AND +owner = coalesce(?, owner)",
            self._last_earlier_row,
            self._began,
            owner,
        )
        return [id_ for (id_,) in rows]

    def remove(self, ids: Collection[str]) -> int:
        return self._namespace.delete(ids, self._began)

    @property
    def _began(self) -> float:
        if time.time() - self._began_at > MAX_WRITE_SECONDS:
            raise expired(self._namespace.location)
        return self._began_at
