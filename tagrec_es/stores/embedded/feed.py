"""Follows the changes to an embedded namespace's public posts and reactions, for the snapshot."""

from __future__ import annotations

from collections.abc import Iterator

import msgspec

from tagrec_es.schema.ids import short_id
from tagrec_es.schema.records import PostRecord
from tagrec_es.stores.embedded.database import has_commit
from tagrec_es.stores.embedded.namespace import ChangesExpiredError, EmbeddedNamespace
from tagrec_es.stores.embedded.reactions import public_records
from tagrec_es.stores.protocol import Changes


class EmbeddedFeed:
    """Follows a namespace's public posts and reactions by their sequence numbers."""

    def __init__(self, namespace: EmbeddedNamespace) -> None:
        self._namespace = namespace
        self._position = self._reactions_position = 0
        self._read_at: int | None = None
        """A version of the file whose changes have all been read."""

    def everything(self) -> Iterator[PostRecord]:
        """Stream each public post once. Whatever is written meanwhile is among the next changes too."""
        namespace = self._namespace
        with namespace.transaction():
            position, last_reaction = namespace.last_sequence(), namespace.last_sequence("reaction")
            version = namespace.version
        yield from (post.public for post in namespace.indexed_posts() if post.public)
        yield from public_records(namespace, 0, last_reaction)
        self._position, self._reactions_position, self._read_at = position, last_reaction, version

    def position(self) -> bytes:
        read = self._position, self._reactions_position
        return msgspec.msgpack.encode((self._namespace.last_commit(), self._namespace.id, read))

    def resume(self, position: bytes) -> bool:
        commit, namespace, read = msgspec.msgpack.decode(position)
        with self._namespace.transaction() as connection:
            if continues := namespace == self._namespace.id and has_commit(connection, commit):
                self._position, self._reactions_position = read
        return continues

    def is_due(self) -> bool:
        # Every call begins by opening the store, which finds the file's version.
        return not self._namespace.is_unchanged_since(self._read_at)

    is_overdue = is_due

    def lag(self) -> float:
        return 0  # A reader catches up before each answer.

    def changes(self, limit: int) -> Changes | None:
        changes: Changes = {}
        last, version = self._position, self._namespace.version
        try:
            for sequence, id_, indexed in self._namespace.written_after(self._position):
                changes[short_id(id_)], last = indexed.public if indexed else None, sequence
                if len(changes) > limit:
                    return None
        except ChangesExpiredError:
            return None
        last_reaction = self._namespace.last_sequence("reaction")
        for record in public_records(self._namespace, self._reactions_position, last_reaction):
            changes[record.id] = record
            if len(changes) > limit:
                return None
        # The position moves only now, so that a failed read is repeated whole.
        self._position, self._reactions_position, self._read_at = last, last_reaction, version
        return changes
