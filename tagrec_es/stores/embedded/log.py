"""Reading one namespace's rows, and following its writes."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from typing import Any

import msgspec

from tagrec_es.schema.ids import short_id
from tagrec_es.schema.records import IndexedPost, PostRecord
from tagrec_es.stores.embedded.database import Database
from tagrec_es.stores.protocol import Changes, StoreMovedError

PAGE = 5_000

unpack = msgspec.msgpack.Decoder(IndexedPost).decode


def confirm(connection: sqlite3.Connection, namespace: int) -> None:
    """A rebuilt namespace has a new row."""
    if not connection.execute("SELECT 1 FROM namespaces WHERE id = ?", (namespace,)).fetchall():
        raise StoreMovedError("the namespace was rebuilt")


def rows_of(database: Database, namespace: int, query: str, *values: object) -> list[Any]:
    """Runs a query whose first parameter is the namespace's row. A rebuilt one must not pass for empty."""
    with database.reading() as connection:
        rows = connection.execute(query, (namespace, *values)).fetchall()
        if not (rows and any(rows[0])):  # Over no rows, an aggregate gives zeros.
            confirm(connection, namespace)
    return rows


class Log:
    """One reader's place in a namespace's writes."""

    def __init__(self, database: Database, namespace: int) -> None:
        self._database = database
        self._namespace = namespace
        self.position = 0

    def unread(self) -> Iterator[tuple[str, IndexedPost | None]]:
        # The plus keeps SQLite on the seq range, and off the namespace's index.
        page = f"SELECT seq, id, entry FROM posts WHERE +namespace = ? AND seq > ? ORDER BY seq LIMIT {PAGE}"
        while True:
            rows = rows_of(self._database, self._namespace, page, self.position)
            for seq, post_id, entry in rows:
                yield post_id, None if entry is None else unpack(entry)
                self.position = seq
            if len(rows) < PAGE:
                return


class EmbeddedFeed:
    def __init__(self, log: Log) -> None:
        self._log = log

    def everything(self) -> Iterator[PostRecord]:
        # A post that is written again during the load comes twice, and the later one counts.
        return (record for record in self.changes().values() if record)

    def changes(self) -> Changes:
        start = self._log.position
        try:
            return {short_id(id_): entry.shared if entry else None for id_, entry in self._log.unread()}
        except BaseException:
            self._log.position = start  # Or the pages before the one that failed would never be told.
            raise
