"""The SQLite file: connections, transactions, and noticing that the file was replaced."""

from __future__ import annotations

import os
import secrets
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from tagrec_es.checks import expanded
from tagrec_es.concurrency.forks import ForkBarrier
from tagrec_es.errors import StoreError, StoreFormatError, StoreUnavailableError
from tagrec_es.schema.migration import check_readable
from tagrec_es.stores.embedded import tables
from tagrec_es.stores.protocol import StoreMovedError
from tagrec_es.stores.retrying import time_left

MEMORY = ":memory:"

_KEPT_COMMITS = 50_000
"""A reader that is more transactions behind than this loads everything again."""
_COPY_SECONDS = 5
"""A copy of an older file is read for this long, even if the file changes. Each new one takes a rebuild."""


Commit = tuple[int, int]
"""A write transaction's id and its random token."""


def has_commit(connection: sqlite3.Connection, commit: Commit | None) -> bool:
    """Return whether a commit is part of the file's recent history."""
    query = "SELECT 1 FROM commit_log WHERE id = ? AND token = ?"
    return bool(connection.execute(query, commit or (0, 0)).fetchall())


class Database:
    """One connection, which threads share under a lock. It is opened again after a fork or an outside change.

    Every write transaction logs a random token. If the last token that this process saw is no longer in the
    file, then the file was replaced or restored, and `generation` goes up.

    The file uses a rollback journal and not a write-ahead log. So the store stays one file, can be read from
    a read-only disk, and keeps no second copy of what was deleted.
    """

    def __init__(self, path: str, timeout: float) -> None:
        self.name = path
        self.generation = 0
        self.layout = 0
        """The version of the file's tables, as of the current transaction. It is 0 for an empty file."""
        self.copied_layout = 0
        """The file's own layout while a private copy is read in its place, and otherwise 0."""
        self._copied_at = 0.0
        self._file = None if path == MEMORY else expanded(path).absolute()
        self.address = str(self._file) if self._file else None
        self._timeout = timeout
        self._lock = ForkBarrier()
        self._connections: dict[int, sqlite3.Connection] = {}  # A child must not even close its parent's.
        self._file_state: tuple[int, ...] | None = None
        self.last_commit: Commit | None = None
        """The latest write transaction, as of the current transaction."""
        self.version = 0
        """This rises with each transaction that writes, or that may find the file changed."""
        self._checked: tuple[sqlite3.Connection, int] | None = None
        """The connection that last checked the file, and SQLite's count of others' commits at that time."""
        self._waiting: tuple[sqlite3.Connection, int] | None = None
        """The connection whose busy timeout was last set, and to what."""

    def has_file(self) -> bool:
        """Return whether there is anything to open."""
        return self._file is None or self._file.exists()

    def is_writable(self) -> bool:
        """Return whether this process may write to the file, and put a journal beside it."""
        paths = (self._file, self._file.parent) if self._file else ()
        as_now = os.access in os.supports_effective_ids
        return all(os.access(path, os.W_OK, effective_ids=as_now) for path in paths)

    def is_unchanged_since(self, version: int | None) -> bool:
        """Return whether what was read at a version still held in the latest transaction."""
        return self._checked is not None and version == self.version

    def create(self) -> None:
        """Make the file and its tables, unless they exist."""
        if self._file:
            with suppress(FileExistsError), self.lock():
                try:
                    self._file.touch(0o600, exist_ok=False)  # It will hold private posts.
                except (FileNotFoundError, NotADirectoryError, PermissionError):
                    raise self._cannot_open() from None
        with self.transaction(write=True) as connection:
            if not self.layout:
                tables.update(connection, 0)

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Run a block as one transaction, or as part of the one in progress.

        A write is on disk when it ends.
        """
        with self.lock():
            if (connection := self._connections.get(self._process())) and connection.in_transaction:
                yield connection
                return
            connection = self._connect()
            with connection:
                self._limit_waiting(connection)
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                state = connection, connection.execute("PRAGMA data_version").fetchall()[0][0]
                if write or state != self._checked:
                    self._checked, self.version = None, self.version + 1
                    self._check_file(connection)
                    self._checked = None if write else state
                yield connection
                if write:
                    commit = self._log_commit(connection)
                    self._limit_waiting(connection)
            if write:
                self.last_commit, self._file_state = commit, self._stat()

    def read_from_copy(self, change: Callable[[Database], None]) -> None:
        """Copy the file to a temporary one, change that, and read it in the file's place.

        The copy takes no writes. It serves until the connection is closed, or the file has changed.
        """
        with self.lock():
            copy = Database(MEMORY, self._timeout)
            copy.name = self.name
            connection = copy._connections[0] = self._open("")
            with self.transaction() as original:
                original.backup(connection)
            change(copy)
            connection.execute("PRAGMA query_only = ON")
            self.close()
            self._connections[self._process()], self.copied_layout = connection, self.layout
            self._copied_at = time.monotonic()

    def vacuum(self) -> None:
        """Rewrite the file, because rebalanced pages may hold copies of rows that deletion does not reach."""
        with self.lock():
            connection = self._connect()
            self._limit_waiting(connection)
            connection.execute("VACUUM")

    def problems(self) -> Iterator[str]:
        """Yield a sentence for each thing that is wrong with the file."""
        with self.transaction() as connection:
            [(verdict,)] = connection.execute("PRAGMA quick_check(1)").fetchall()
        if verdict != "ok":
            yield f"the file is damaged ({verdict.splitlines()[-1]}): restore it from a backup"
        if not self.is_writable():
            yield "the file or its folder is read-only to this process"

    def close(self) -> None:
        """Close this process's connection."""
        with self._lock:
            if connection := self._connections.pop(self._process(), None):
                connection.close()

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other threads out of the store during a block, and turn SQLite's errors into ours."""
        if not self._lock.acquire(time_left()):
            raise StoreUnavailableError(
                f"{self.name} was busy with other threads for longer than write_timeout"
            )
        try:
            yield
        except sqlite3.Error as error:
            raise self._explained(error) from error
        finally:
            self._lock.release()

    def _process(self) -> int:
        return os.getpid() if self._file else 0  # A child has its own copy of a store that is in memory.

    def _stat(self) -> tuple[int, ...] | None:
        try:
            stat = self._file.stat() if self._file else None
        except OSError:
            raise StoreMovedError(f"{self.name} was deleted") from None
        return stat and (stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)

    def _connect(self) -> sqlite3.Connection:
        # SQLite stays with a file that was renamed, and trusts its page cache after one was overwritten.
        has_recent_copy = self.copied_layout and time.monotonic() < self._copied_at + _COPY_SECONDS
        if (state := self._stat()) != self._file_state and not has_recent_copy:
            self.close()
            self._file_state = state
        if self._process() not in self._connections:
            self.copied_layout = 0
            self._connections[self._process()] = self._open(
                f"{self._file.as_uri()}?mode=rw" if self._file else MEMORY
            )
        return self._connections[self._process()]

    def _open(self, uri: str) -> sqlite3.Connection:
        timeout = min(self._timeout, time_left())
        connection = sqlite3.connect(
            uri, timeout=timeout, isolation_level=None, check_same_thread=False, uri=True
        )
        try:
            connection.executescript(
                "PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA; PRAGMA cache_size = -32000; "
                "PRAGMA foreign_keys = ON"
            )
        except BaseException:
            connection.close()
            raise
        return connection

    def _limit_waiting(self, connection: sqlite3.Connection) -> None:
        if (waiting := (connection, int(1000 * min(self._timeout, time_left())))) != self._waiting:
            connection.execute(f"PRAGMA busy_timeout = {waiting[1]}")
            self._waiting = waiting

    def _check_file(self, connection: sqlite3.Connection) -> None:
        """Refuse another program's file, and notice a file that does not continue the known history."""
        [(application,)] = connection.execute("PRAGMA application_id").fetchall()
        [(layout,)] = connection.execute("PRAGMA user_version").fetchall()
        if application != tables.APPLICATION_ID:
            if application or layout or connection.execute("SELECT 1 FROM sqlite_master").fetchall():
                raise StoreFormatError(f"{self.name} is another program's database, not a tagrec_es store")
            # SQLite takes a file of one byte for an empty one.
            if self._file and self._file.stat().st_size == 1:
                raise StoreFormatError(f"{self.name} is not a tagrec_es store")
        self.layout = check_readable(self.name, layout)
        latest, continues = None, False
        if layout == tables.LAYOUT:
            latest = connection.execute(
                "SELECT id, token FROM commit_log ORDER BY id DESC LIMIT 1"
            ).fetchone()
            continues = latest == self.last_commit or has_commit(connection, self.last_commit)
        self.generation += not continues
        self.last_commit = latest

    def _log_commit(self, connection: sqlite3.Connection) -> tuple[int, int]:
        token = secrets.randbits(63)
        id_ = connection.execute("INSERT INTO commit_log (token) VALUES (?)", (token,)).lastrowid or 0
        connection.execute("DELETE FROM commit_log WHERE id <= ?", (id_ - _KEPT_COMMITS,))
        return id_, token

    def _cannot_open(self) -> StoreError:
        return StoreError(f"cannot open {self.name}: it must be a file in a folder that you can write to")

    def _explained(self, error: sqlite3.Error) -> StoreError:
        if (code := getattr(error, "sqlite_errorcode", 0)) == sqlite3.SQLITE_READONLY_DBMOVED:
            return StoreMovedError(f"{self.name} was deleted or replaced")
        match code & 0xFF:
            case sqlite3.SQLITE_NOTADB:
                return StoreFormatError(f"{self.name} is not a tagrec_es store")
            case sqlite3.SQLITE_BUSY:
                waited = f"{self._timeout:g} s" if time_left() > 0.1 else "longer than write_timeout"
                return StoreUnavailableError(f"{self.name} stayed locked by another process for {waited}")
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                return StoreUnavailableError(
                    f"{self.name}: {error}; is the disk full, or the temporary folder?"
                )
            case sqlite3.SQLITE_CORRUPT:
                return StoreError(f"{self.name} is damaged: restore it from a backup")
            case sqlite3.SQLITE_CANTOPEN:
                return self._cannot_open()
        return StoreError(f"{self.name}: {error}")
