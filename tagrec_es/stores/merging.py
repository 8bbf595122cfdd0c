"""Joins the records of each post, wherever they stand in the input, without holding them in memory."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from types import GenericAlias
from typing import Any, Generic, NamedTuple, TypeVar, get_type_hints

import msgspec

from tagrec_es.errors import InputError
from tagrec_es.post import STORED_FIELDS, ImportedPost, Post, field_values, merge_posts, with_privacy_of
from tagrec_es.schema.arrival import Arrival, arrival_of, earlier, unchecked_post
from tagrec_es.schema.ids import id_of
from tagrec_es.stores.scratch import Scratch

Place = TypeVar("Place", bound=int | None)
"""Where a record stands in the input: its line in a file, or its position among the posts of a call."""

_encode = msgspec.msgpack.Encoder().encode
_TYPES = {name: kind for name, kind in get_type_hints(Post).items() if name in STORED_FIELDS}
_TYPES["_arrival"] = Arrival | None
_decode = msgspec.msgpack.Decoder(GenericAlias(tuple, tuple(_TYPES.values()))).decode
_BATCH_BYTES = 1 << 18

_SCHEMA = "CREATE TABLE parts (id TEXT, file, place, sound, explicit, auto_time, post BLOB)"
_FIND_REPEATS = """
    CREATE INDEX by_id ON parts (id);
    CREATE TABLE repeats (position INTEGER PRIMARY KEY, is_first INTEGER);
    INSERT INTO repeats
    SELECT parts.rowid, parts.rowid = first
    FROM (SELECT id, min(rowid) AS first FROM parts GROUP BY id HAVING count(*) > 1) JOIN parts USING (id);
"""
_FIRST_PARTS = """
    SELECT id, is_first, file, place, sound, explicit, auto_time, post
    FROM parts LEFT JOIN repeats ON position = parts.rowid WHERE is_first IS NOT 0 ORDER BY parts.rowid
"""
_REPEATED_IDS = "SELECT id FROM repeats CROSS JOIN parts ON position = parts.rowid WHERE is_first"
# Rejected records come last, so that their private tags meet all the tags of the post.
_ALL_PARTS = """
    SELECT file, place, sound, explicit, auto_time, post FROM parts WHERE id = ? ORDER BY sound DESC, rowid
"""


class Merged(NamedTuple, Generic[Place]):
    """A whole post."""

    post: Post
    place: Place
    """The place of its first record."""
    files: set[int]
    """The indices of the files that had a record of it."""


class Overflow(NamedTuple, Generic[Place]):
    """A record whose tags would take its post past the limit. Only its privacy is used."""

    record: Post
    place: Place
    file: int
    reason: str


class Merger(Generic[Place]):
    """Collects the records of posts, and then gives each post once, in the order of first mention.

    Whatever is private in any record is private in the post. The post is an `ImportedPost` if any record is
    one, unless `one_may_publish` is set. Then one plain `Post` among the records makes the whole a plain
    `Post`, provided that it is public and that no imported record hides a tag.
    """

    def __init__(self, *, one_may_publish: bool) -> None:
        self._one_may_publish = one_may_publish
        self._db = Scratch(_SCHEMA)
        self._batch: list[tuple[Any, ...]] = []
        self._batch_bytes = 0
        self.files: list[str] = []
        """The names of any files, to which the caller appends. A record belongs to the last of them."""
        self.merged = 0
        """How many records have been joined to an earlier one."""

    def close(self) -> None:
        """Delete the records."""
        self._db.close()

    def add(self, part: Post, place: Place, *, sound: bool = True) -> None:
        """Keep one record. If it is not `sound`, only its privacy is used."""
        packed = _encode((*field_values(part), arrival_of(part)))
        flags = int(sound), int(not isinstance(part, ImportedPost)), int(part.auto_time)
        self._batch.append((id_of(part), len(self.files) - 1, place, *flags, packed))
        self._batch_bytes += len(packed)
        if self._batch_bytes > _BATCH_BYTES:
            self._flush()

    def discard(self, first_file: int) -> None:
        """Use only the privacy of the records from this file onward."""
        self._flush()
        self._db.run("UPDATE parts SET sound = 0 WHERE file >= ?", first_file)

    def finish(self) -> None:
        """Find the records that belong together. Call this after the last record, and before any reading."""
        self._flush()
        for statement in _FIND_REPEATS.split(";"):
            self._db.run(statement)

    def __iter__(self) -> Iterator[Merged[Place] | Overflow[Place]]:
        for identity, repeated, file, place, sound, explicit, auto_time, packed in self._db.rows(
            _FIRST_PARTS
        ):
            if repeated:
                yield from self._join(identity)
            elif sound:
                yield Merged(_restored(_decode(packed), explicit, auto_time), place, {file})

    def overflows(self) -> Iterator[Overflow[Place]]:
        """Yield only the overflows, without reading the posts that have a single record."""
        for (identity,) in self._db.rows(_REPEATED_IDS):
            yield from (result for result in self._join(identity) if isinstance(result, Overflow))

    def count(self) -> int:
        """Return the number of different posts that have a record."""
        [(posts,)] = self._db.rows("SELECT count(DISTINCT id) FROM parts")
        return int(posts)

    def lacking(self, ids: Collection[str]) -> set[str]:
        """Return those of some posts' ids under which there is no record."""
        query = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM parts)"
        return {id_ for (id_,) in self._db.rows(query, msgspec.json.encode(list(ids)).decode())}

    def _join(self, identity: str) -> Iterator[Merged[Place] | Overflow[Place]]:
        post: Post | None = None
        arrival: Arrival | None = None
        files: set[int] = set()
        says_public = any_imported = hides_tags = any_auto_time = overflowed = False
        for file, place, sound, explicit, auto_time, packed in self._db.rows(_ALL_PARTS, identity):
            part = _restored(_decode(packed), explicit, auto_time)
            files.add(file)
            arrival = earlier(arrival, arrival_of(part) if sound else None)
            if post is None:
                if not sound:
                    return
                post, first_place = part, place
            elif not sound:
                post = with_privacy_of(post, part)
            else:
                try:
                    post = merge_posts(post, part)
                    self.merged += 1
                except InputError as error:
                    overflowed = True
                    yield Overflow(part, place, file, str(error))
            says_public |= bool(explicit and sound)
            any_imported |= not explicit
            hides_tags |= bool(part.private_tags) and not explicit
            any_auto_time |= part.auto_time
        assert post is not None
        if overflowed:  # The records that did not fit still pass on their privacy.
            for *_, explicit, auto_time, packed in self._db.rows(_ALL_PARTS, identity):
                post = with_privacy_of(post, _restored(_decode(packed), explicit, auto_time))
        explicit = (
            says_public and not (post.private or hides_tags) if self._one_may_publish else not any_imported
        )
        whole = _restored((*field_values(post), arrival), explicit, any_auto_time and post.time is None)
        yield Merged(whole, first_place, files)

    def _flush(self) -> None:
        self._db.insert("INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?, ?)", self._batch)
        self._batch, self._batch_bytes = [], 0


def _restored(values: Sequence[object], explicit: bool, auto_time: bool) -> Post:
    """Rebuild a post from its stored fields and, after those, its arrival."""
    return unchecked_post(Post if explicit else ImportedPost, values[:-1], bool(auto_time), values[-1])
