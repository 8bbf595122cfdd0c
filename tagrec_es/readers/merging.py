"""Joins the records of one post, wherever in a source they stand, without holding them in memory."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import groupby
from operator import itemgetter

import msgspec

from tagrec_es import checks
from tagrec_es.errors import TagrecError
from tagrec_es.post import Post, tag_key
from tagrec_es.readers.records import Rejected
from tagrec_es.schema.ids import post_id
from tagrec_es.schema.links import canonical_item

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Post).decode

_BY_FIRST_MENTION = """
    SELECT first, file, line, post
    FROM (SELECT id, min(rowid) AS first FROM parts GROUP BY id) JOIN parts USING (id)
    ORDER BY first, parts.rowid
"""


@contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    """With no name, SQLite keeps a small cache, spills to a private file, and deletes that on closing."""
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as db:
            yield db
    except sqlite3.OperationalError as error:
        raise TagrecError(
            f"reading needs room in the temporary folder, which TMPDIR names: {error}"
        ) from None


class Merger:
    """Takes parts of posts, then gives each post once, in the order of first mention."""

    def __init__(self, scratch: sqlite3.Connection) -> None:
        self._db = scratch
        self._db.execute("CREATE TABLE parts (id TEXT, file INTEGER, line INTEGER, post BLOB)")
        self._files: dict[str, int] = {}
        self.merged = 0

    def add(self, part: Post, file: str, line: int | None) -> None:
        row = (
            post_id(part.user, canonical_item(part.item)),
            self._files.setdefault(file, len(self._files)),
            line,
            _encode(part),
        )
        self._db.execute("INSERT INTO parts VALUES (?, ?, ?, ?)", row)

    def __iter__(self) -> Iterator[Post | Rejected]:
        files = list(self._files)
        self._db.execute("CREATE INDEX by_id ON parts (id)")
        for _, group in groupby(self._db.execute(_BY_FIRST_MENTION), itemgetter(0)):
            rows = iter(group)
            post, union = _decode(next(rows)[3]), None
            for _, file, line, packed in rows:
                union = union or _Union(post)
                if union.add(_decode(packed)):
                    self.merged += 1
                else:
                    reason = f"its tags would take the post past the limit of {checks.MAX_TAGS:,}"
                    yield Rejected(files[file], line, reason)
            yield union.post() if union else post


class _Union:
    """Parts of one post: all their tags, the first title and text, the earliest time, the most privacy."""

    def __init__(self, first: Post) -> None:
        self._first = first
        self._tags: dict[str, str] = {}
        self._hidden: set[str] = set()
        self._title = self._text = ""
        self._time: datetime | None = None
        self._private = False
        self.add(first)

    def add(self, part: Post) -> bool:
        """Says whether the part's tags fit. What it marks private counts either way."""
        self._private |= part.private
        self._hidden.update(map(tag_key, part.private_tags))
        new = {key: tag for tag in part.tags if (key := tag_key(tag)) not in self._tags}
        if len(self._tags) + len(new) > checks.MAX_TAGS:
            return False
        self._tags |= new
        self._title, self._text = self._title or part.title, self._text or part.text
        self._time = min(filter(None, (self._time, part.time)), default=None)
        return True

    def post(self) -> Post:
        user, item, tags = self._first.user, self._first.item, list(self._tags.values())
        hidden = [tag for key, tag in self._tags.items() if key in self._hidden]
        return Post(user, item, tags, self._title, self._text, self._time, self._private, hidden)
