"""Reads and writes one namespace's rows."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec

from tagrec_es.meaning.vectors import vector_of
from tagrec_es.post import Post
from tagrec_es.schema.analysis import Analysis, Analyzer
from tagrec_es.schema.arrival import Arrival, arrival_of, next_stamp, with_arrival
from tagrec_es.schema.changes import Change, Outcome, apply_changes, arrival_after
from tagrec_es.schema.ids import erasure_id, long_hash, short_id
from tagrec_es.schema.migration import FORMAT
from tagrec_es.schema.records import (
    IndexedPost,
    decode_post,
    encode_post,
    index_post,
    index_posts,
    overriding_ids,
    summary_of,
)
from tagrec_es.schema.retrieval import PostVectors
from tagrec_es.schema.search import labels_of
from tagrec_es.stores.embedded.database import Commit, Database
from tagrec_es.stores.embedded.postings import Postings
from tagrec_es.stores.embedded.tables import LISTED, listed, unpack
from tagrec_es.stores.protocol import (
    RETENTION,
    StoreMovedError,
    being_reindexed,
)
from tagrec_es.stores.vectorizer import Vectorizer

_PAGE_ROWS = 5_000
_PAGE_BYTES = 8_000_000
_CACHED_SUMMARIES = 30_000
_CACHED_SUMMARY_BYTES = 1_000
_FEW_CHANGES = 1_000
_EXPIRED = "0" * 32
"""The id of the row that stands in the feed in the place of all the tombstones that have expired."""

_pack = msgspec.msgpack.Encoder().encode


def _with_arrival(stamp: int | None, first_time: float, post: bytes) -> Post:
    return with_arrival(decode_post(post), None if stamp is None else Arrival(stamp, first_time))


def draft_name(name: str) -> str:
    """Return the name of the copy that a rebuild fills. No real namespace has a dot in its name."""
    return f"{name}.draft"


class ChangesExpiredError(Exception):
    """A reader has missed deletions whose tombstones have expired, and must load everything again."""


class EmbeddedNamespace:
    """One row of the table `namespace`, in one generation of the file.

    Each row says when its last write was requested, and when the last that gave the whole post was. A long
    write passes the time at which it `began`, and leaves alone the rows that were requested since. Any other
    write counts as requested when it is made.

    Once the namespace has been rebuilt or the file replaced, every method raises `StoreMovedError`.
    """

    def __init__(self, database: Database, id_: int, name: str, format_: int, analysis: bytes) -> None:
        self.id = id_
        self.name = name
        self.format = format_
        self.location = f"namespace {name!r} in {database.name}"
        self.analyzer = Analyzer(msgspec.json.decode(analysis, type=Analysis))
        self._database = database
        self._generation = database.generation
        self._current_at: int | None = None
        """The version of the file in which the namespace was last found to be current."""
        self._summaries: dict[int, Post] = {}
        """Recently fetched summaries, by their short ids. They are as they were at `_summaries_sequence`."""
        self._summaries_sequence = 0
        self._postings: Postings | None = None

    @classmethod
    def find(cls, database: Database, name: str) -> EmbeddedNamespace | None:
        """Return the namespace of that name, if there is one."""
        with database.transaction() as connection:
            query = "SELECT id, name, format, analysis FROM namespace WHERE name = ?"
            row = connection.execute(query, (name,)).fetchone()
            return cls(database, *row) if row else None

    @classmethod
    def create(cls, database: Database, name: str, analysis: Analysis) -> EmbeddedNamespace:
        """Return the namespace of that name, after creating it if there is none."""
        with database.transaction(write=True) as connection:
            row = name, FORMAT, msgspec.json.encode(analysis)
            connection.execute("INSERT OR IGNORE INTO namespace VALUES (NULL, ?, ?, ?, 0)", row)
            namespace = cls.find(database, name)
        assert namespace
        return namespace

    @property
    def version(self) -> int:
        """The version of the file in the latest transaction."""
        return self._database.version

    def is_unchanged_since(self, version: int | None) -> bool:
        """Return whether what was read at a version still held in the latest transaction."""
        return self._database.is_unchanged_since(version)

    def is_current(self) -> bool:
        """Return whether the namespace has been neither rebuilt nor restored since it was found."""
        with self._database.transaction() as connection:
            return self._is_current(connection)

    def last_commit(self) -> Commit | None:
        """Return the file's latest commit. Any file that has it also has all that was read so far."""
        with self.transaction():
            return self._database.last_commit

    def is_being_rebuilt(self) -> bool:
        """Return whether a rebuild has started and not finished."""
        with self._database.transaction() as connection:
            return bool(
                connection.execute(
                    "SELECT 1 FROM namespace WHERE name = ?", (draft_name(self.name),)
                ).fetchall()
            )

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Run a block as one transaction on this very namespace. A write is refused during a rebuild."""
        with self._database.transaction(write=write) as connection:
            if not self._is_current(connection):
                raise StoreMovedError(f"{self.location} was rebuilt or restored")
            if write and self.is_being_rebuilt():
                raise being_reindexed(self.location)
            if write:
                self._expire_tombstones(connection)
            yield connection

    def rows(self, query: str, *values: object) -> list[Any]:
        """Run a query whose first parameter is this namespace's id."""
        with self.transaction() as connection:
            return connection.execute(query, (self.id, *values)).fetchall()

    def postings(self, connection: sqlite3.Connection) -> Postings:
        """Return the text index. Another process's write renews the connection, and so empties its cache."""
        if self._postings is None or self._postings.connection is not connection:
            self._postings = Postings(connection, self.id)
        return self._postings

    def vectors_for(self, changes: Sequence[Change], vectorizer: Vectorizer | None) -> dict[bytes, bytes]:
        """Return the vectors that some changes need. Call this outside a transaction, since it is slow."""
        posts = [change.post for change in changes]
        return vectorizer.vectors(self.analyzer.analysis.encoder, posts, self.vectors) if vectorizer else {}

    def next_stamp(self) -> int:
        """Return the stamp with which the posts of a new call arrive."""
        return next_stamp(self.rows("SELECT highest_stamp FROM namespace WHERE id = ?")[0][0])

    def write(
        self,
        changes: Sequence[Change],
        vectors: Mapping[bytes, bytes],
        stamp: int,
        began: float | None = None,
    ) -> list[Outcome]:
        """Apply a batch of changes in one transaction, and return their outcomes."""
        posts, model = [change.post for change in changes], self.analyzer.analysis.encoder
        prepared = index_posts(posts, self.analyzer)
        with self.transaction(write=True) as connection:
            requested_at = time.time() if began is None else began
            found = self._by_short_id(
                "id, vector, replaced_at, stamp, first_time, post", [indexed.own.id for indexed in prepared]
            )
            stored = {id_: (_with_arrival(*post), vector, at) for id_, vector, at, *post in found}
            arrivals = {id_: arrival_of(post) for id_, (post, *_) in stored.items()}
            left_alone = set() if began is None else self._overridden(began, posts, prepared, stored)
            outcomes, rows, unchanged = [], [], []
            written: dict[str, IndexedPost] = {}
            for change, indexed in zip(changes, prepared, strict=True):
                before, old_vector, replaced_at = stored.get(indexed.id, (None, None, None))
                if indexed.id in left_alone:
                    outcomes.append(Outcome(before, None))
                    continue
                post, [outcome] = apply_changes([change], before)
                outcomes.append(outcome)
                if post is None:
                    continue
                vector = vector_of(post, model, vectors, old_vector)
                times = requested_at, replaced_at if change.is_partial else requested_at
                old_arrival = arrivals.get(indexed.id)
                arrival = arrivals[indexed.id] = arrival_after(old_arrival, change, outcome, stamp)
                if (post, vector, arrival) == (before, old_vector, old_arrival):
                    unchanged.append((*times, self.id, indexed.own.id, indexed.id))
                else:
                    stored[indexed.id] = post, vector, times[1]
                    derived = indexed if post is change.post else index_post(post, self.analyzer)
                    place = (arrival.stamp, arrival.time) if arrival else (None, None)
                    row = self._row(post, derived.arrived(arrival), vector)
                    rows.append((*row, *times, *place, labels_of(post, self.analyzer)))
                    written[derived.id] = derived
            self.postings(connection).remove(written.keys() & {row[0] for row in found})
            connection.executemany(f"REPLACE INTO post VALUES (NULL{', ?' * 16})", rows)
            self.postings(connection).add(written)
            highest = max((arrival.stamp for arrival in arrivals.values() if arrival), default=0)
            connection.execute(
                "UPDATE namespace SET highest_stamp = ? WHERE id = ? AND highest_stamp < ?",
                (highest, self.id, highest),
            )
            connection.executemany(
                "UPDATE post SET requested_at = ?, replaced_at = ? "
                "WHERE namespace = ? AND short_id = ? AND id = ?",
                unchanged,
            )
        return outcomes

    def delete(self, ids: Collection[str], began: float | None = None) -> int:
        """Put a tombstone under each id, and return how many had a post or a reaction."""
        with self.transaction(write=True) as connection:
            wanted = set(ids) if began is None else set(ids) - self.changed_since(began, ids)
            had_posts = wanted & {id_ for (id_,) in self._by_short_id("id", list(map(short_id, wanted)))}
            requested_at = time.time() if began is None else began
            self.postings(connection).remove(had_posts)
            connection.executemany(
                "REPLACE INTO post (namespace, short_id, id, requested_at) VALUES (?, ?, ?, ?)",
                ((self.id, short_id(id_), id_, requested_at) for id_ in wanted),
            )
            if had_posts:
                self._summaries.clear()  # Nothing of a forgotten user may stay in memory.
            reactions = f"DELETE FROM reaction WHERE namespace = ? AND id {LISTED}"
            return len(had_posts) + connection.execute(reactions, (self.id, listed(wanted))).rowcount

    def erase(self, condition: str, owner_or_item: str | int) -> int:
        """Delete all the posts of an owner or an item, and return how many there were."""
        with self.transaction(write=True):
            rows = self.rows(f"SELECT id FROM post WHERE namespace = ? AND {condition}", owner_or_item)
            return self.delete([erasure_id(owner_or_item), *(id_ for (id_,) in rows)])

    def changed_since(self, began: float, ids: Collection[str], column: str = "requested_at") -> set[str]:
        """Return those of some ids whose posts, reactions or tombstones have a later time in a column.

        A time in the future comes from a clock that has been set back since, and does not count.
        """
        rows = self.rows(
            f"SELECT id FROM post WHERE namespace = ?1 AND {column} > ?2 AND {column} <= ?3 "
            f"AND short_id {LISTED} UNION ALL SELECT id FROM reaction "
            f"WHERE namespace = ?1 AND requested_at > ?2 AND requested_at <= ?3 AND id {LISTED}",
            began,
            time.time(),
            listed(map(short_id, ids)),
            listed(ids),
        )
        return {id_ for (id_,) in rows}

    def has_tombstones_since(self, began: float) -> bool:
        """Return whether anything has been deleted or synced since some time."""
        later = "FROM post INDEXED BY tombstone WHERE namespace = ? AND post IS NULL AND requested_at > ?"
        return bool(self.rows(f"SELECT 1 {later} LIMIT 1", began))

    def overridden(self, began: float, overriding: Mapping[str, Collection[str]]) -> set[str]:
        """Return the ids that a long write must leave alone, given those whose changes override each."""
        changed = self.changed_since(began, set[str]().union(*overriding.values()))
        return {id_ for id_, others in overriding.items() if not changed.isdisjoint(others)}

    def last_sequence(self, table: str = "post") -> int:
        """Return the sequence number of a table's latest row."""
        with self.transaction() as connection:
            return connection.execute(f"SELECT max(sequence) FROM {table}").fetchone()[0] or 0

    def with_click_ids(self, users: Collection[str], shown: Collection[int]) -> list[Post]:
        """Do what `Store.with_click_ids` describes."""
        rows = self.rows(
            "SELECT post FROM post INDEXED BY post_with_click_id "
            f"WHERE namespace = ? AND shown_item {LISTED} AND shown_item != item AND owner {LISTED}",
            listed(shown),
            listed(map(long_hash, users)),
        )
        return [decode_post(post) for (post,) in rows]

    def vectors(self, ids: Collection[int]) -> dict[int, bytes]:
        """Return the vectors of some posts, whoever may see them."""
        return {id_: vector for id_, vector in self._by_short_id("short_id, vector", ids) if vector}

    def visible_vectors(self, request: PostVectors) -> dict[int, bytes]:
        """Answer the request `PostVectors`."""
        asker = request.user and long_hash(request.user)
        rows = self._by_short_id("short_id, owner, private, vector", request.ids)
        return {
            id_: vector for id_, owner, private, vector in rows if vector and (not private or owner == asker)
        }

    def save(self, name: str, artifact: str, began: float | None = None) -> bool:
        """Keep an artifact under a name, with a new revision, and return whether that was done."""
        with self.transaction(write=True) as connection:
            now = time.time()
            requested_at = now if began is None else began
            later = (
                "SELECT 1 FROM artifact "
                "WHERE namespace = ? AND name = ? AND requested_at > ? AND requested_at <= ?"
            )
            if self.rows(later, name, requested_at, now):
                return False
            row = self.id, name, artifact, requested_at
            connection.execute("REPLACE INTO artifact VALUES (NULL, ?, ?, ?, ?)", row)
        return True

    def posts(
        self, after: int = -1, condition: str = "TRUE", values: Sequence[object] = ()
    ) -> Iterator[tuple[int, Post]]:
        """Yield each post after some short id that meets a condition, with its own id.

        It reads in pages, so that writers get their turn.
        """
        query = (
            "SELECT short_id, stamp, first_time, post FROM post "
            f"WHERE namespace = ? AND short_id > ? AND post NOT NULL AND {condition} ORDER BY short_id"
        )
        while rows := self.page(query, after, *values):
            yield from ((id_, _with_arrival(*post)) for id_, *post in rows)
            after = rows[-1][0]

    def indexed_posts(self) -> Iterator[IndexedPost]:
        """Yield what was derived from each post, in the order of the ids, which an edit does not change."""
        query = (
            "SELECT short_id, indexed_post FROM post "
            "WHERE namespace = ? AND short_id > ? AND post NOT NULL ORDER BY short_id"
        )
        after = -1
        while rows := self.page(query, after):
            yield from (unpack(indexed) for _, indexed in rows)
            after = rows[-1][0]

    def owned(self, columns: str, user: str, after: int = 0) -> list[Any]:
        """Return some columns of a user's posts, or only of those after a sequence number."""
        query = f"SELECT {columns} FROM post WHERE namespace = ? AND owner = ? AND sequence > ?"
        return self.rows(query, long_hash(user), after)

    def posts_of(self, user: str) -> list[Post]:
        """Return one user's posts in the order of their ids."""
        rows = self.owned("short_id, stamp, first_time, post", user)
        return [_with_arrival(*post) for _, *post in sorted(rows, key=lambda row: row[0])]

    def fetch(self, ids: Collection[int], *, whole: bool = False) -> dict[int, Post]:
        """Return the summaries of some posts, or the `whole` posts, by their short ids."""
        if whole:
            return {id_: decode_post(post) for id_, post in self._by_short_id("short_id, post", ids)}
        with self.transaction() as connection:
            self._drop_changed_summaries(connection)
            found = {id_: post for id_ in ids if (post := self._summaries.get(id_)) is not None}
            if len(found) < len(ids):
                missing = [id_ for id_ in ids if id_ not in found]
                for id_, summary in self._by_short_id("short_id, coalesce(summary, post)", missing):
                    found[id_] = decode_post(summary)
                    if len(summary) <= _CACHED_SUMMARY_BYTES:
                        self._summaries[id_] = found[id_]
        return found

    def written_after(self, sequence: int) -> Iterator[tuple[int, str, IndexedPost | None]]:
        """Yield the sequence number, id and content of each later row, in order.

        A tombstone's content is None.

        Raises:
            ChangesExpiredError: Some of the later rows were tombstones that have expired.
        """
        # The plus keeps SQLite on the range of sequence numbers, and off the index by namespace.
        query = (
            "SELECT sequence, id, indexed_post FROM post "
            "WHERE +namespace = ? AND sequence > ? ORDER BY sequence"
        )
        while rows := self.page(query, sequence):
            for sequence, id_, indexed in rows:
                if id_ == _EXPIRED:
                    raise ChangesExpiredError
                yield sequence, id_, None if indexed is None else unpack(indexed)

    def _overridden(
        self, began: float, posts: Sequence[Post], prepared: Sequence[IndexedPost], stored: Container[str]
    ) -> set[str]:
        """Return the ids of those of some posts that a long write must leave alone.

        Without a later tombstone, only a stored post can override one: its own, or that of its shown link.
        """
        has_tombstones = self.has_tombstones_since(began)
        ids = {
            indexed.id: (indexed.id, *overriding_ids(post, indexed))
            for post, indexed in zip(posts, prepared, strict=True)
            if has_tombstones or indexed.id in stored or indexed.has_click_id
        }
        return self.overridden(began, ids)

    def _expire_tombstones(self, connection: sqlite3.Connection) -> None:
        """Delete the old tombstones, and leave one row in the feed that tells readers so."""
        old = "FROM post INDEXED BY tombstone WHERE namespace = ? AND post IS NULL AND requested_at < ?"
        values = self.id, time.time() - RETENTION
        if newest := connection.execute(f"SELECT max(sequence) {old}", values).fetchone()[0]:
            connection.execute(f"DELETE {old}", values)
            connection.execute(
                "INSERT INTO post (sequence, namespace, short_id, id) VALUES (?, ?, 0, ?) "
                "ON CONFLICT (namespace, short_id, id) "
                "DO UPDATE SET sequence = max(sequence, excluded.sequence)",
                (newest, self.id, _EXPIRED),
            )

    def _is_current(self, connection: sqlite3.Connection) -> bool:
        if not self.is_unchanged_since(self._current_at):
            query = "SELECT 1 FROM namespace WHERE id = ?"
            if (
                self._generation != self._database.generation
                or not connection.execute(query, (self.id,)).fetchall()
            ):
                return False
            self._current_at = self._database.version
        return True

    def _drop_changed_summaries(self, connection: sqlite3.Connection) -> None:
        """Drop the summaries of the posts written since the last fetch, or all if that is quicker."""
        query = "SELECT sequence, short_id FROM post WHERE sequence > ? ORDER BY sequence DESC LIMIT ?"
        changed = connection.execute(query, (self._summaries_sequence, _FEW_CHANGES)).fetchall()
        has_expired = any(id_ == short_id(_EXPIRED) for _, id_ in changed)
        if has_expired or len(changed) == _FEW_CHANGES or len(self._summaries) > _CACHED_SUMMARIES:
            self._summaries.clear()
        for _, id_ in changed:
            self._summaries.pop(id_, None)
        if changed:
            self._summaries_sequence = changed[0][0]

    def page(self, query: str, *values: object) -> list[Any]:
        """Return a query's first rows, bounded by their number and by the size of their last column."""
        rows, size = [], 0
        with self.transaction() as connection:
            cursor = connection.execute(f"{query} LIMIT {_PAGE_ROWS}", (self.id, *values))
            for row in cursor:
                rows.append(row)
                if (size := size + len(row[-1] or b"")) > _PAGE_BYTES:
                    break
            cursor.close()
        return rows

    def _row(self, post: Post, indexed: IndexedPost, vector: bytes | None) -> tuple[object, ...]:
        summary = summary_of(post)
        keys = (
            self.id,
            indexed.own.id,
            indexed.id,
            indexed.owner,
            indexed.exact_item,
            indexed.own.item,
            post.private,
            vector,
        )
        return *keys, _pack(indexed), None if summary is post else encode_post(summary), encode_post(post)

    def _by_short_id(self, columns: str, ids: Collection[int]) -> list[Any]:
        return self.rows(
            f"SELECT {columns} FROM post WHERE namespace = ? AND short_id {LISTED} AND post NOT NULL",
            listed(ids),
        )
