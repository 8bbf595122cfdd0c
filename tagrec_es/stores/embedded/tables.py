"""The SQLite file's tables."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable

import msgspec

from tagrec_es.schema.records import IndexedPost, PostRecord

APPLICATION_ID = int.from_bytes(b"TAGR")
LAYOUT = 3
"""The format that last changed the tables. What the rows hold is versioned for each namespace."""

LISTED = "IN (SELECT value FROM json_each(?))"
"""A condition whose parameter is any number of values, as `listed` gives them."""

unpack = msgspec.msgpack.Decoder(IndexedPost).decode
"""Decodes the column `indexed_post`."""
unpack_record = msgspec.msgpack.Decoder(PostRecord).decode
"""Decodes the column `record`."""

# A dismissal has no item, and the shown item is NULL unless the link has a click id.
_CREATE_REACTION = """
    CREATE TABLE reaction (
        sequence INTEGER PRIMARY KEY AUTOINCREMENT, namespace INTEGER NOT NULL, id TEXT NOT NULL,
        requested_at REAL, owner BLOB, item INTEGER, shown_item INTEGER, kind TEXT NOT NULL, shared INTEGER,
        record BLOB, value BLOB NOT NULL, UNIQUE (namespace, id)
    );
    CREATE INDEX reaction_by_owner ON reaction (namespace, owner);
    CREATE INDEX reaction_by_item ON reaction (namespace, item);
    CREATE INDEX reaction_with_click_id ON reaction (namespace, shown_item) WHERE shown_item NOT NULL;
    CREATE INDEX public_reaction ON reaction (namespace) WHERE shared
"""

_CREATE = f"""
    PRAGMA application_id = {APPLICATION_ID};
    CREATE TABLE namespace (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, format INTEGER NOT NULL,
        analysis BLOB NOT NULL
    );
    CREATE TABLE artifact (
        revision INTEGER PRIMARY KEY AUTOINCREMENT, namespace INTEGER NOT NULL, name TEXT NOT NULL,
        value TEXT NOT NULL, requested_at REAL, UNIQUE (namespace, name)
    );
    -- Every write gives its row a new sequence number, which makes this table its own change feed.
    -- A tombstone has only its ids and its time. The summary is NULL where it equals the post.
    -- The vector is empty if the model could not be had, and NULL if the post needs none.
    CREATE TABLE post (
        sequence INTEGER PRIMARY KEY AUTOINCREMENT, namespace INTEGER NOT NULL, short_id INTEGER NOT NULL,
        id TEXT NOT NULL, owner TEXT, item INTEGER, shown_item INTEGER, private INTEGER, vector BLOB,
        indexed_post BLOB, summary BLOB, post BLOB, requested_at REAL, replaced_at REAL,
        UNIQUE (namespace, short_id, id)
    );
    CREATE INDEX post_by_owner ON post (namespace, owner);
    {_CREATE_REACTION};
    CREATE TABLE commit_log (id INTEGER PRIMARY KEY, token INTEGER NOT NULL)
"""

# A post's stamp and first time are its arrival. They are NULL until it has been public.
_FINISH = f"""
    ALTER TABLE post ADD stamp INTEGER;
    ALTER TABLE post ADD first_time REAL;
    ALTER TABLE post ADD labels TEXT;
    ALTER TABLE namespace ADD highest_stamp INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX post_with_click_id ON post (namespace, shown_item) WHERE shown_item != item;
    CREATE INDEX tombstone ON post (namespace, requested_at) WHERE post IS NULL;
    -- The module `postings` describes these three tables.
    CREATE TABLE segment (namespace INTEGER, start INTEGER, size INTEGER, PRIMARY KEY (namespace, start))
        WITHOUT ROWID;
    CREATE TABLE posting (
        namespace INTEGER, segment INTEGER, term TEXT, postings BLOB, UNIQUE (namespace, segment, term)
    );
    CREATE TABLE corpus (
        id INTEGER PRIMARY KEY, namespace INTEGER, user INTEGER, posts INTEGER, terms INTEGER,
        UNIQUE (namespace, user)
    );
    PRAGMA user_version = {LAYOUT}
"""

# A process of the release that wrote format 1 checks the version only once. No table keeps its old name,
# so such a process fails at its next statement. An unfinished reindex's draft has a dot in its name.
_MOVE_FROM_LAYOUT_1 = f"""
    {_CREATE};
    INSERT INTO namespace SELECT id, name, 1, analysis FROM namespaces WHERE name NOT LIKE '%.%';
    INSERT INTO artifact SELECT *, NULL FROM assets;
    INSERT INTO post (namespace, short_id, id, owner, post)
        SELECT namespace, number, id, owner, post FROM posts
        WHERE post NOT NULL AND namespace IN (SELECT id FROM namespace);
    DROP TABLE namespaces;
    DROP TABLE assets;
    DROP TABLE posts
"""

_MOVE_FROM_LAYOUT_2 = f"""
    {_CREATE_REACTION};
    INSERT INTO reaction (namespace, id, kind, value) SELECT namespace, id, 'dismiss', value FROM dismissal;
    DROP TABLE dismissal;
    ALTER TABLE post ADD requested_at REAL;
    ALTER TABLE post ADD replaced_at REAL;
    ALTER TABLE artifact ADD requested_at REAL;
    DROP TABLE changed;
    DROP TABLE sync
"""

_FROM_LAYOUT = {0: _CREATE, 1: _MOVE_FROM_LAYOUT_1, 2: _MOVE_FROM_LAYOUT_2}


def update(connection: sqlite3.Connection, layout: int) -> None:
    """Give a file today's tables, within the caller's transaction. An empty file has the layout 0.

    The namespaces of an older file must then be rebuilt.
    """
    if layout < LAYOUT:
        for statement in f"{_FROM_LAYOUT[layout]}; {_FINISH}".split(";"):  # `executescript` would commit.
            connection.execute(statement)


def listed(values: Iterable[object]) -> str:
    """Return the parameter of the condition `LISTED`."""
    return msgspec.json.encode(list(values)).decode()
