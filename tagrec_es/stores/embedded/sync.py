"""A sync on the embedded store.

While a sync is listed in the table `sync`, every write notes in the table `changed` which posts it was asked
to store or delete, whether or not it had anything to do. The sync leaves those posts alone.
"""

from __future__ import annotations

import time
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from tagrec_es.errors import StoreError
from tagrec_es.schema.changes import Change, Outcome
from tagrec_es.stores.embedded.namespace import EmbeddedNamespace
from tagrec_es.stores.protocol import MAX_SYNC_SECONDS
from tagrec_es.stores.vectorizer import Vectorizer


class EmbeddedSync:
    """The `Sync` protocol on one namespace."""

    def __init__(self, namespace: EmbeddedNamespace, id_: int) -> None:
        self._namespace = namespace
        self._id = id_

    def write(
        self, batches: Iterable[Sequence[Change]], vectorizer: Vectorizer
    ) -> Generator[list[Outcome | str], None, None]:
        for batch in batches:
            yield list(self._namespace.write(batch, vectorizer, sync=self._id))

    def changed(self, ids: Collection[str]) -> set[str]:
        return self._namespace.changed_during(self._id, ids)

    def pending_ids(self, user: str | None) -> set[str]:
        return set()  # A write to the file has either happened or failed.

    def remove(self, ids: Collection[str]) -> int:
        with self._namespace.transaction(write=True):
            return self._namespace.delete_posts(set(ids) - self.changed(ids), sync=self._id)


@contextmanager
def syncing(namespace: EmbeddedNamespace) -> Iterator[EmbeddedSync]:
    """List a sync for the length of a block, and clear away those that were killed long ago."""
    with namespace.transaction(write=True) as connection:
        connection.execute("DELETE FROM sync WHERE began < ?", (time.time() - MAX_SYNC_SECONDS,))
        id_ = connection.execute(
            "INSERT INTO sync VALUES (NULL, ?, ?)", (namespace.id, time.time())
        ).lastrowid
    assert id_
    try:
        yield EmbeddedSync(namespace, id_)
    finally:
        with suppress(StoreError), namespace.transaction(write=True) as connection:
            connection.execute("DELETE FROM sync WHERE id = ?", (id_,))
