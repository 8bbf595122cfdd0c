"""The SQLite file: opening it, telling whether it is ours, and transactions."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import msgspec

from tagrec_es.checks import expanded
from tagrec_es.errors import StoreError, StoreFormatError, StoreUnavailableError
from tagrec_es.schema.records import IndexedPost
from tagrec_es.stores.protocol import FORMAT, check_format

MEMORY = ":memory:"

_APPLICATION_ID = int.from_bytes(b"TAGR")
_SCHEMA = f"""
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {FORMAT};
    CREATE TABLE namespaces (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, analysis BLOB NOT NULL
    );
    CREATE TABLE assets (
        revision INTEGER PRIMARY KEY AUTOINCREMENT, namespace INTEGER NOT NULL, name TEXT NOT NULL,
        value TEXT NOT NULL, UNIQUE (namespace, name)
    );
    -- Every write takes a new seq, which makes the table its own change feed.
    -- A tombstone is a row with nothing after its id.
    CREATE TABLE posts (
        seq INTEGER PRIMARY KEY AUTOINCREMENT, namespace INTEGER NOT NULL, number INTEGER NOT NULL,
        id TEXT NOT NULL, owner TEXT, item INTEGER, private INTEGER, entry BLOB, post BLOB,
        UNIQUE (namespace, number, id)
    );
    CREATE INDEX posts_by_owner ON posts (namespace, owner)
"""

_pack = msgspec.msgpack.Encoder().encode


def insert_posts(
    connection: sqlite3.Connection, namespace: int, posts: Iterable[tuple[IndexedPost, bytes]]
) -> None:
    """Each is an entry and its encoded post, and replaces the row that has its id."""
    rows = (
        (namespace, each.own.id, each.id, each.owner, each.own.item, each.shared is None, _pack(each), post)
        for each, post in posts
    )
    connection.executemany("REPLACE INTO posts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


class Database:
    """One connection, shared by threads under `lock`, and opened anew after a fork.

    The rollback journal is kept over a write-ahead log: the store stays one file, can be read from a
    read-only disk, and keeps no second copy of what was deleted.
    """

    def __init__(self, path: str, timeout: float) -> None:
        self.name = path
        self.lock = threading.RLock()
        self._file = None if path == MEMORY else expanded(path).absolute()
        self._timeout = timeout
        self._connections: dict[int, sqlite3.Connection] = {}  # A child must not even close its parent's.
        self._has_schema = False

    def exists(self) -> bool:
        if not self._has_schema and (self._file is None or self._file.exists()):
            with self.reading() as connection:
                self._has_schema = self._is_ours(connection)
        return self._has_schema

    def create(self) -> None:
        if not self.exists():
            is_new = self._file and not self._file.exists()
            with self.writing() as connection:
                if not self._is_ours(connection):
                    if self._file and is_new:  # It will hold private posts.
                        with suppress(OSError):
                            self._file.chmod(0o600)
                    for statement in _SCHEMA.split(";"):
                        connection.execute(statement)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self.lock:
            try:
                yield self._connection()
            except sqlite3.Error as error:
                raise self._explained(error) from error

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction that is on disk when the block ends."""
        with self.reading() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def scrub(self) -> None:
        """Rewrites the file: rebalanced pages may hold copies of rows that deletion does not reach."""
        with self.reading() as connection:
            connection.execute("VACUUM")

    def problems(self) -> Iterator[str]:
        with self.reading() as connection:
            [(verdict,)] = connection.execute("PRAGMA quick_check(1)").fetchall()
        if verdict != "ok":
            yield f"the file is damaged ({verdict.splitlines()[-1]}): restore it from a backup"
        if self._file and not (os.access(self._file, os.W_OK) and os.access(self._file.parent, os.W_OK)):
            yield "the file or its folder is read-only to this process"

    def close(self) -> None:
        with self.lock:
            if connection := self._connections.pop(self._process(), None):
                connection.close()

    def _process(self) -> int:
        return os.getpid() if self._file else 0  # A child has its own copy of a store in memory.

    def _connection(self) -> sqlite3.Connection:
        if connection := self._connections.get(self._process()):
            return connection
        connection = sqlite3.connect(
            self._file or MEMORY, self._timeout, isolation_level=None, check_same_thread=False
        )
        self._connections[self._process()] = connection
        connection.executescript(
            "PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA; PRAGMA cache_size = -32000"
        )
        return connection

    def _is_ours(self, connection: sqlite3.Connection) -> bool:
        """True for our file and False for an empty one. Any other is refused."""
        application, version, tables = connection.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if not (application or version or tables):
            if self._file and self._file.stat().st_size == 1:  # SQLite takes one byte for none.
                raise StoreFormatError(f"{self.name} is not a tagrec_es store")
            return False
        if application != _APPLICATION_ID:
            raise StoreFormatError(f"{self.name} is another program's database, not a tagrec_es store")
        check_format(self.name, version)
        return True

    def _explained(self, error: sqlite3.Error) -> StoreError:
        if (code := getattr(error, "sqlite_errorcode", 0)) == sqlite3.SQLITE_READONLY_DBMOVED:
            return StoreError(f"{self.name} was deleted or replaced while in use: open it again")
        code &= 0xFF
        if code == sqlite3.SQLITE_NOTADB:
            return StoreFormatError(f"{self.name} is not a tagrec_es store")
        if code == sqlite3.SQLITE_BUSY:
            return StoreUnavailableError(
                f"{self.name} stayed locked by another process for {self._timeout:g} s"
            )
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            return StoreUnavailableError(f"{self.name}: {error}; is its disk full?")
        if code == sqlite3.SQLITE_CORRUPT:
            return StoreError(f"{self.name} is damaged: restore it from a backup")
        if code == sqlite3.SQLITE_CANTOPEN:
            return StoreError(f"cannot open {self.name}: it must be a file in a folder that you can write to")
        return StoreError(f"{self.name}: {error}")
