"""An import, a restore or a sync on the embedded store."""

from __future__ import annotations

import time
from collections.abc import Collection, Generator, Iterable, Sequence

from tagrec_es.reaction import Kind
from tagrec_es.schema.changes import Change, Outcome
from tagrec_es.schema.ids import long_hash, sync_id
from tagrec_es.schema.reactions import Effect, ReactionChange
from tagrec_es.stores.embedded import reactions
from tagrec_es.stores.embedded.namespace import EmbeddedNamespace
from tagrec_es.stores.protocol import MAX_WRITE_SECONDS, expired
from tagrec_es.stores.vectorizer import Vectorizer


class EmbeddedLongWrite:
    """The `LongWrite` protocol. A file's processes share a clock, so the rows' times give the order."""

    def __init__(self, namespace: EmbeddedNamespace, began: float) -> None:
        self._namespace = namespace
        self._began_at = began
        self._last_earlier = {table: namespace.last_sequence(table) for table in ("post", "reaction")}

    def write(
        self, batches: Iterable[Sequence[Change]], vectorizer: Vectorizer | None = None
    ) -> Generator[list[Outcome | str], None, None]:
        stamp = None
        for batch in batches:
            stamp = stamp or self._namespace.next_stamp()
            vectors = self._namespace.vectors_for(batch, vectorizer)
            yield list(self._namespace.write(batch, vectors, stamp, self._began))

    def react(self, batches: Iterable[Sequence[ReactionChange]]) -> Generator[list[Effect], None, None]:
        for batch in batches:
            yield reactions.write(self._namespace, batch, self._began)

    def save(self, name: str, artifact: str) -> bool:
        return self._namespace.save(name, artifact, self._began)

    def changed(self, ids: Collection[str]) -> set[str]:
        return self._namespace.changed_since(self._began, ids)

    def replaced(self, ids: Collection[str]) -> set[str]:
        return self._namespace.changed_since(self._began, ids, "replaced_at")

    def supersede(self, user: str | None, kind: Kind | None) -> list[str]:
        owner = None if user is None else long_hash(user)
        self.remove([sync_id(owner, kind)])
        table, of_kind = ("reaction", f"kind = '{kind}'") if kind else ("post", "TRUE")
        # The plus signs keep SQLite on the range of sequence numbers.
        rows = self._namespace.rows(
            f"SELECT id FROM {table} WHERE +namespace = ? AND sequence > ? AND requested_at < ? "
            f"AND +owner = coalesce(?, owner) AND {of_kind}",
            self._last_earlier[table],
            self._began,
            reactions.owner_key(user) if kind and user else owner,
        )
        return [id_ for (id_,) in rows]

    def remove(self, ids: Collection[str]) -> int:
        return self._namespace.delete(ids, self._began)

    @property
    def _began(self) -> float:
        if time.time() - self._began_at > MAX_WRITE_SECONDS:
            raise expired(self._namespace.location)
        return self._began_at
