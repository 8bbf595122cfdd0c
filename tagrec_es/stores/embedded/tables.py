"""The SQLite file's tables."""

from __future__ import annotations

import sqlite3

APPLICATION_ID = int.from_bytes(b"TAGR")
LAYOUT = 2
"""The format that last changed the tables. What the rows hold is versioned for each namespace."""

_CREATE = f"""
    PRAGMA application_id = {APPLICATION_ID};
    PRAGMA user_version = {LAYOUT};
    CREATE TABLE namespace (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, format INTEGER NOT NULL,
        analysis BLOB NOT NULL
    );
    CREATE TABLE artifact (
        revision INTEGER PRIMARY KEY AUTOINCREMENT, namespace INTEGER NOT NULL, name TEXT NOT NULL,
        value TEXT NOT NULL, UNIQUE (namespace, name)
    );
    -- Every write gives its row a new sequence number, which makes this table its own change feed.
    -- A tombstone is a row with nothing after its id. The summary is NULL where it equals the post.
    -- The vector is empty if the model could not be had, and NULL if the post needs none.
    CREATE TABLE post (
        sequence INTEGER PRIMARY KEY AUTOINCREMENT, namespace INTEGER NOT NULL, short_id INTEGER NOT NULL,
        id TEXT NOT NULL, owner TEXT, item INTEGER, shown_item INTEGER, private INTEGER, vector BLOB,
        indexed_post BLOB, summary BLOB, post BLOB, UNIQUE (namespace, short_id, id)
    );
    CREATE INDEX post_by_owner ON post (namespace, owner);
    CREATE TABLE dismissal (
        sequence INTEGER PRIMARY KEY AUTOINCREMENT, namespace INTEGER NOT NULL, id TEXT NOT NULL,
        owner TEXT NOT NULL, item INTEGER NOT NULL, time INTEGER NOT NULL, value TEXT NOT NULL,
        UNIQUE (namespace, id)
    );
    CREATE INDEX dismissal_by_owner ON dismissal (namespace, owner);
    CREATE TABLE sync (id INTEGER PRIMARY KEY AUTOINCREMENT, namespace INTEGER NOT NULL, began REAL NOT NULL);
    CREATE TABLE changed (
        sync INTEGER NOT NULL REFERENCES sync ON DELETE CASCADE, id TEXT NOT NULL, PRIMARY KEY (sync, id)
    ) WITHOUT ROWID;
    CREATE TABLE commit_log (id INTEGER PRIMARY KEY, token INTEGER NOT NULL)
"""

# A process of the release that wrote format 1 checks the version only once. No table keeps its old name,
# so such a process fails at its next statement. An unfinished reindex's draft has a dot in its name.
_MOVE_FROM_LAYOUT_1 = """
    INSERT INTO namespace SELECT id, name, 1, analysis FROM namespaces WHERE name NOT LIKE '%.%';
    INSERT INTO artifact SELECT * FROM assets;
    INSERT INTO post (namespace, short_id, id, owner, post)
        SELECT namespace, number, id, owner, post FROM posts
        WHERE post NOT NULL AND namespace IN (SELECT id FROM namespace);
    DROP TABLE namespaces;
    DROP TABLE assets;
    DROP TABLE posts
"""


def create(connection: sqlite3.Connection) -> None:
    """Create the tables, within the caller's transaction."""
    _run(connection, _CREATE)


def move_from_layout_1(connection: sqlite3.Connection) -> None:
    """Move the posts and artifacts into today's tables. Each namespace must then be rebuilt."""
    _run(connection, f"{_CREATE}; {_MOVE_FROM_LAYOUT_1}")


def _run(connection: sqlite3.Connection, script: str) -> None:
    for statement in script.split(";"):  # `executescript` would commit the transaction first.
        connection.execute(statement)
