"""Copies a namespace into a draft, batch by batch, and swaps the two in one transaction.

Writers are refused while a draft exists. Each run starts by deleting the one before it, and an earlier run
that is still alive finds its own gone.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from tagrec_es.errors import StoreError
from tagrec_es.post import Post
from tagrec_es.results import Progress
from tagrec_es.schema.analysis import Analysis, Analyzer
from tagrec_es.schema.records import encode_post, index_post
from tagrec_es.stores.batches import batched
from tagrec_es.stores.embedded.database import Database, insert_posts
from tagrec_es.stores.protocol import overtaken


def draft_of(connection: sqlite3.Connection, name: str) -> int | None:
    """The row of the namespace's draft. No namespace has a dot in its name."""
    rows = connection.execute("SELECT id FROM namespaces WHERE name = ? || '.draft'", (name,)).fetchall()
    return rows[0][0] if rows else None


def rebuild(database: Database, name: str, language: str, posts: Iterable[Post], progress: Progress) -> int:
    """`posts` is read only once writers are shut out."""
    analyzer = Analyzer(Analysis.of(language))
    with database.writing() as connection:
        _delete(connection, draft_of(connection, name))
        draft = connection.execute(
            "INSERT INTO namespaces VALUES (NULL, ? || '.draft', ?)",
            (name, msgspec.json.encode(analyzer.analysis)),
        ).lastrowid
        [(old, total)] = connection.execute(
            "SELECT n.id, count(owner) FROM namespaces n LEFT JOIN posts ON namespace = n.id WHERE name = ?",
            (name,),
        ).fetchall()
    assert draft is not None

    def insist(connection: sqlite3.Connection) -> None:
        if draft_of(connection, name) != draft:
            raise overtaken(f"namespace {name!r} in {database.name}")

    try:
        copied = 0
        progress("Reindexing posts", copied, total)
        for batch in batched(posts):
            prepared = [(index_post(post, analyzer), encode_post(post)) for post in batch]
            with database.writing() as connection:
                insist(connection)
                insert_posts(connection, draft, prepared)
            copied += len(batch)
            progress("Reindexing posts", copied, total)
        with database.writing() as connection:
            insist(connection)
            connection.execute("UPDATE assets SET namespace = ? WHERE namespace = ?", (draft, old))
            _delete(connection, old)
            connection.execute("UPDATE namespaces SET name = ? WHERE id = ?", (name, draft))
    except BaseException:
        with suppress(StoreError), database.writing() as connection:
            insist(connection)
            _delete(connection, draft)
        raise
    return copied


def _delete(connection: sqlite3.Connection, namespace: int | None) -> None:
    connection.execute("DELETE FROM posts WHERE namespace = ?", (namespace,))
    connection.execute("DELETE FROM namespaces WHERE id = ?", (namespace,))
