"""A temporary database for input that may not fit in memory."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tagrec_es.errors import TagrecError


class Scratch:
    """A SQLite database that only this process can read, and that goes when it is closed or killed."""

    def __init__(self, *tables: str) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        for statement in ("PRAGMA journal_mode = OFF", "PRAGMA cache_size = -32000", *tables):
            self.run(statement)

    def close(self) -> None:
        """Delete the database."""
        self._database.close()

    def run(self, statement: str, *values: object) -> int:
        """Run a statement, and return the number of rows that it changed."""
        try:
            return self._database.execute(statement, values).rowcount
        except sqlite3.OperationalError as error:
            raise no_room(error) from error

    def insert(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        """Run a statement for each of some rows."""
        try:
            self._database.executemany(statement, rows)
        except sqlite3.OperationalError as error:
            raise no_room(error) from error

    def rows(self, query: str, *values: object) -> Iterator[Any]:
        """Yield the rows of a query."""
        try:
            yield from iter(self._database.execute(query, values).fetchone, None)
        except sqlite3.OperationalError as error:
            raise no_room(error) from error


def no_room(cause: Exception) -> TagrecError:
    """Return the error for a temporary file that could not be written."""
    return TagrecError(f"reading needs room in the temporary folder, which TMPDIR names: {cause}")
