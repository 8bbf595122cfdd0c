"""Holds the source of a sync on disk, so that memory does not grow with it."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

import msgspec

from tagrec_es.errors import InputError
from tagrec_es.post import ImportedPost, Post, field_values, merge_posts, with_privacy_of
from tagrec_es.schema.ids import id_of
from tagrec_es.schema.records import decode_post, encode_post
from tagrec_es.stores.scratch import Scratch


class Spool:
    """The source's posts, and the ids of the stored posts that it lacks."""

    def __init__(self) -> None:
        self._count = 0
        self._database = Scratch(
            "CREATE TABLE post (position INTEGER PRIMARY KEY, id TEXT UNIQUE, imported, auto_time, post)",
            "CREATE TABLE missing (id TEXT PRIMARY KEY) WITHOUT ROWID",
        )

    def __len__(self) -> int:
        return self._count

    def close(self) -> None:
        """Delete the database."""
        self._database.close()

    def add(self, position: int, post: Post) -> None:
        """Keep a post, or merge it into an earlier one of the same user and item.

        Raises:
            InputError: The two have too many tags between them. The first has still taken on the privacy of
                the second.
        """
        id_, imported = id_of(post), isinstance(post, ImportedPost)
        row = position, id_, imported, post.auto_time, encode_post(post)
        if self._database.run("INSERT OR IGNORE INTO post VALUES (?, ?, ?, ?, ?)", *row):
            self._count += 1
            return
        [(stored,)] = self._database.rows("SELECT post FROM post WHERE id = ?", id_)
        first = decode_post(stored)
        try:
            self._replace(id_, merge_posts(first, post), post)
        except InputError:
            self._replace(id_, with_privacy_of(first, post), post)
            raise

    def posts(self) -> Iterator[tuple[int, Post]]:
        """Yield the merged posts in the source's order, each with the position at which it first came."""
        query = "SELECT position, imported, auto_time, post FROM post ORDER BY position"
        for position, imported, auto_time, stored in self._database.rows(query):
            post = decode_post(stored)
            if imported:
                post = ImportedPost(*field_values(post))
            yield position, replace(post, auto_time=True) if auto_time else post

    def lacking(self, ids: Collection[str]) -> set[str]:
        """Return those of some ids under which the source has no post."""
        query = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM post)"
        return {id_ for (id_,) in self._database.rows(query, msgspec.json.encode(list(ids)).decode())}

    def note_missing(self, ids: Collection[str]) -> None:
        """Keep the ids of some stored posts that the source lacks."""
        self._database.insert("INSERT OR IGNORE INTO missing VALUES (?)", zip(ids))

    def missing(self) -> Iterator[str]:
        """Return the ids that were noted."""
        return (id_ for (id_,) in self._database.rows("SELECT id FROM missing"))

    def _replace(self, id_: str, merged: Post, twin: Post) -> None:
        self._database.run(
            "UPDATE post SET imported = imported OR ?, auto_time = auto_time OR ?, post = ? WHERE id = ?",
            isinstance(twin, ImportedPost),
            twin.auto_time,
            encode_post(merged),
            id_,
        )
