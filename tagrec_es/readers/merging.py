"""Joins the records of one post, wherever in a source they stand, without holding them in memory."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import msgspec

from tagrec_es.errors import InputError
from tagrec_es.identity import post_id
from tagrec_es.post import Post
from tagrec_es.readers.records import Rejected

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Post).decode

_BY_FIRST_MENTION = """
    SELECT first, file, line, post
    FROM (SELECT id, min(rowid) AS first FROM parts GROUP BY id) JOIN parts USING (id)
    ORDER BY first, parts.rowid
"""


def scratch_database() -> sqlite3.Connection:
    """With no name, SQLite keeps a small cache, spills to a private file, and deletes that on closing."""
    return sqlite3.connect("", check_same_thread=False)


class Merger:
    """Takes parts of posts, then gives each post once, in the order of first mention."""

    def __init__(self) -> None:
        self._db = scratch_database()
        self._db.execute("CREATE TABLE parts (id TEXT, file INTEGER, line INTEGER, post BLOB)")
        self._files: dict[str, int] = {}
        self.merged = 0

    def close(self) -> None:
        self._db.close()

    def add(self, part: Post, file: str, line: int) -> None:
        row = (
            post_id(part.user, part.item),
            self._files.setdefault(file, len(self._files)),
            line,
            _encode(part),
        )
        self._db.execute("INSERT INTO parts VALUES (?, ?, ?, ?)", row)

    def __iter__(self) -> Iterator[Post | Rejected]:
        files = list(self._files)
        self._db.execute("CREATE INDEX by_id ON parts (id)")
        for _, rows in groupby(self._db.execute(_BY_FIRST_MENTION), itemgetter(0)):
            post = None
            for _, file, line, packed in rows:
                part = _decode(packed)
                if post is None:
                    post = part
                    continue
                try:
                    post = merge(post, part)
                    self.merged += 1
                except InputError as error:
                    # Its tags do not fit, but what it says about privacy still holds.
                    post = merge(
                        post, Post(part.user, part.item, private=part.private or bool(part.private_tags))
                    )
                    yield Rejected(files[file], line, str(error))
            assert post is not None
            yield post


def merge(first: Post, second: Post) -> Post:
    """All their tags, the first title and text, the earlier time, and the greater privacy."""
    return Post(
        first.user,
        first.item,
        first.tags + second.tags,
        first.title or second.title,
        first.text or second.text,
        min((post.time for post in (first, second) if post.time), default=None),
        first.private or second.private,
        first.private_tags + second.private_tags,
    )
