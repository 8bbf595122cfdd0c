"""Join the records of each post, wherever they stand in the input, without holding them in memory."""

from __future__ import annotations

from collections.abc import Iterator
from types import GenericAlias
from typing import Any, get_type_hints

import msgspec

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.post import STORED_FIELDS, ImportedPost, Post, field_values, merge_posts, with_privacy_of
from tagrec_es.readers.records import Rejected
from tagrec_es.schema.ids import post_id
from tagrec_es.schema.links import canonical_item
from tagrec_es.stores.scratch import Scratch

_encode = msgspec.msgpack.Encoder().encode
_TYPES = {name: kind for name, kind in get_type_hints(Post).items() if name in STORED_FIELDS}
_decode = msgspec.msgpack.Decoder(GenericAlias(tuple, tuple(_TYPES.values()))).decode
_SETTERS = [getattr(Post, name).__set__ for name in _TYPES]
_BATCH_BYTES = 1 << 18
Merged = tuple[Post, set[int]]
"""A whole post, and the indices of the files that had a record of it."""

_SCHEMA = (
    "CREATE TABLE parts (id TEXT, file INTEGER, line INTEGER, explicit INTEGER, sound INTEGER, post BLOB)"
)
_FIND_REPEATS = """
    CREATE INDEX by_id ON parts (id);
    CREATE TABLE repeats (position INTEGER PRIMARY KEY, is_first INTEGER);
    INSERT INTO repeats
    SELECT parts.rowid, parts.rowid = first
    FROM (SELECT id, min(rowid) AS first FROM parts GROUP BY id HAVING count(*) > 1) JOIN parts USING (id);
"""
_FIRST_PARTS = """
    SELECT id, is_first, file, explicit, sound, post
    FROM parts LEFT JOIN repeats ON position = parts.rowid WHERE is_first IS NOT 0 ORDER BY parts.rowid
"""
# Rejected records come last, so that their private tags meet all the tags of the post.
_ALL_PARTS = "SELECT file, line, explicit, sound, post FROM parts WHERE id = ? ORDER BY sound DESC, rowid"


def _restored(kind: type[Post], packed: bytes) -> Post:
    """Rebuild a post without the cost of checking it, which was done before it was packed."""
    post = object.__new__(kind)
    for assign, value in zip(_SETTERS, _decode(packed), strict=True):
        assign(post, value)
    object.__setattr__(post, "auto_time", False)
    return post


class Merger:
    """Collects the records of posts, and then gives each post once, in the order of first mention."""

    def __init__(self) -> None:
        self._db = Scratch(_SCHEMA)
        self._batch: list[tuple[Any, ...]] = []
        self._batch_bytes = 0
        self.files: list[str] = []
        """The names of the files, to which the caller appends. A record belongs to the last of them."""
        self.merged = 0

    def close(self) -> None:
        """Delete the records."""
        self._db.close()

    def add(self, part: Post, line: int | None, *, sound: bool = True) -> None:
        """Keep one record. If it is not `sound`, only its privacy is used."""
        packed = _encode(field_values(part))
        identity = post_id(part.user, canonical_item(part.item))
        explicit = not isinstance(part, ImportedPost)
        self._batch.append((identity, len(self.files) - 1, line, int(explicit), int(sound), packed))
        self._batch_bytes += len(packed)
        if self._batch_bytes > _BATCH_BYTES:
            self._flush()

    def discard(self, first_file: int) -> None:
        """Use only the privacy of the records from this file onward."""
        self._flush()
        self._db.run("UPDATE parts SET sound = 0 WHERE file >= ?", first_file)

    def __iter__(self) -> Iterator[Merged | Rejected]:
        self._flush()
        for statement in _FIND_REPEATS.split(";"):
            self._db.run(statement)
        for identity, repeated, file, explicit, sound, packed in self._db.rows(_FIRST_PARTS):
            if repeated:
                yield from self._join(identity)
            elif sound:
                yield _restored(Post if explicit else ImportedPost, packed), {file}

    def _join(self, identity: str) -> Iterator[Merged | Rejected]:
        post: Post | None = None
        files: set[int] = set()
        says_public = hides_tags = overflowed = False
        for file, line, explicit, sound, packed in self._db.rows(_ALL_PARTS, identity):
            part = _restored(Post, packed)
            files.add(file)
            hides_tags |= bool(part.private_tags) and not explicit
            if post is None:
                if not sound:
                    return
                post = part
            elif not sound:
                post = with_privacy_of(post, part)
            else:
                try:
                    post = merge_posts(post, part)
                    self.merged += 1
                except InputError:
                    overflowed = True
                    reason = f"its tags would take the post past the limit of {checks.MAX_TAGS:,}"
                    yield Rejected(self.files[file], line, reason)
            says_public |= bool(explicit and sound)
        assert post is not None
        if overflowed:  # The records that did not fit still pass on their privacy.
            for *_, packed in self._db.rows(_ALL_PARTS, identity):
                post = with_privacy_of(post, _restored(Post, packed))
        explicit = says_public and not (post.private or hides_tags)
        yield (post if explicit else ImportedPost(*field_values(post))), files

    def _flush(self) -> None:
        self._db.insert("INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?)", self._batch)
        self._batch, self._batch_bytes = [], 0
