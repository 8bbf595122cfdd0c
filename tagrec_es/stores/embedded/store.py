"""The `Store` protocol on a SQLite file."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import msgspec

from tagrec_es.errors import StoreError
from tagrec_es.post import Post
from tagrec_es.results import Progress, Status
from tagrec_es.schema.analysis import Analysis, Analyzer
from tagrec_es.schema.ids import long_hash, short_id
from tagrec_es.schema.records import decode_post, encode_post, index_posts
from tagrec_es.settings import Settings
from tagrec_es.stores.embedded.database import Database, insert_posts
from tagrec_es.stores.embedded.log import PAGE, EmbeddedFeed, Log, confirm, rows_of, unpack
from tagrec_es.stores.embedded.rebuild import draft_of, rebuild
from tagrec_es.stores.embedded.tag_index import TagIndex
from tagrec_es.stores.evidence import Evidence, Lookup, Question, newest
from tagrec_es.stores.protocol import (
    FORMAT,
    UNFINISHED_REINDEX,
    Catalog,
    Outcome,
    Revision,
    StoreMovedError,
    UserRecords,
    being_reindexed,
)


class EmbeddedStore:
    """The file is the truth. The index in memory catches up with it before each lookup."""

    retries = 0  # SQLite does its own waiting.
    remote = False

    def __init__(self, path: str, namespace: str, settings: Settings) -> None:
        self._database = Database(path, settings.timeout)
        self._name = namespace
        self._settings = settings
        self._namespace = 0  # Its row. A rebuilt namespace has a new one.
        self._catalog: Catalog | None = None
        self._index, self._log = TagIndex(), Log(self._database, 0)

    @property
    def location(self) -> str:
        return f"namespace {self._name!r} in {self._database.name}"

    def open(self, *, ask: bool = False) -> Catalog | None:
        if not self._database.exists():
            return None
        with self._database.reading() as connection:
            rows = connection.execute(
                "SELECT n.id, a.name, a.revision FROM namespaces n LEFT JOIN assets a ON a.namespace = n.id "
                "WHERE n.name = ?",
                (self._name,),
            ).fetchall()
            if not rows:
                return None
            assets = {name: revision for _, name, revision in rows if name}
            if self._catalog is None or rows[0][0] != self._namespace:
                found = connection.execute(
                    "SELECT analysis FROM namespaces WHERE id = ?", rows[0][:1]
                ).fetchall()
                if not found:
                    return self.open()
                self._namespace = rows[0][0]
                self._catalog = Catalog(Analyzer(msgspec.json.decode(found[0][0], type=Analysis)), assets)
                self._index, self._log = TagIndex(), Log(self._database, self._namespace)
            elif assets != self._catalog.assets:
                self._catalog = Catalog(self._catalog.analyzer, assets)
            return self._catalog

    def seen(self) -> Catalog | None:
        return self._catalog

    def close(self) -> None:
        self._database.close()

    def warm(self) -> None:
        with self._database.lock:
            try:
                for post_id, entry in self._log.unread():
                    self._index.apply(post_id, entry)
            except BaseException as error:
                if not isinstance(error, StoreError):  # Such as Ctrl-C, with half of a post applied.
                    self._index, self._log = TagIndex(), Log(self._database, self._namespace)
                raise

    def status(self) -> Status:
        [counts] = self._rows(
            "SELECT count(owner), coalesce(sum(private), 0), count(DISTINCT owner), count(DISTINCT item) "
            "FROM posts WHERE namespace = ?"
        )
        problems = list(self._database.problems())
        with self._database.reading() as connection:
            if draft_of(connection, self._name):
                problems.append(f"writes are refused: {UNFINISHED_REINDEX}")
        server = f"embedded (SQLite {sqlite3.sqlite_version})"
        return replace(Status(server, FORMAT, self._language(), *counts), problems=tuple(problems))

    def put(self, batches: Iterable[Sequence[Post]]) -> Generator[list[Outcome | str], None, None]:
        for batch in batches:
            outcomes = None
            while outcomes is None:
                with suppress(StoreMovedError):
                    outcomes = self._put(batch, (self.open() or self._create()).analyzer)
            yield outcomes

    def remove(self, post_id: str) -> int:
        return self._bury("number = ? AND id = ?", short_id(post_id), post_id)

    def remove_item(self, item: int) -> int:
        return self._bury("item = ?", item)

    def forget(self, user: str) -> int:
        removed = self._bury("owner = ?", long_hash(user))
        self._database.scrub()
        if self._log.position:
            self.warm()
        return removed

    def reindex(self, changes: Mapping[str, Any], progress: Progress) -> int:
        language = changes.get("language") or self._language()
        return rebuild(self._database, self._name, language, self.posts(None), progress)

    def save(self, name: str, asset: str) -> None:
        with self._writing() as connection:
            connection.execute("REPLACE INTO assets VALUES (NULL, ?, ?, ?)", (self._namespace, name, asset))

    def load(self, name: str) -> str | None:
        rows = self._rows("SELECT value FROM assets WHERE namespace = ? AND name = ?", name)
        return rows[0][0] if rows else None

    def posts(self, user: str | None) -> Iterator[Post]:
        if user is not None:
            yield from (decode_post(post) for _, post in sorted(self._owned("number, post", user)))
            return
        # By name and in pages, so that it neither blocks writers nor minds a rebuild.
        page = (
            "SELECT number, post FROM posts WHERE namespace = (SELECT id FROM namespaces WHERE name = ?) "
            f"AND number > ? AND post NOT NULL ORDER BY number LIMIT {PAGE}"
        )
        last = -1
        while True:
            with self._database.reading() as connection:
                rows = connection.execute(page, (self._name, last)).fetchall()
            if not rows:
                return
            last = rows[-1][0]
            yield from (decode_post(post) for _, post in rows)

    def newest_public(self, limit: int) -> list[Post]:
        records = newest(self.feed().everything(), limit)
        posts = self.fetch([record.id for record in records])
        return [post for record in records if (post := posts.get(record.id)) and not post.private]

    def fetch(self, ids: Collection[int]) -> dict[int, Post]:
        return {id_: decode_post(post) for id_, _, post in self._stored(ids)}

    def gather(self, lookups: Sequence[Lookup]) -> list[Evidence]:
        with self._database.lock:
            self.warm()
            return [self._index.gather(lookup) for lookup in lookups]

    def describe(self, questions: Sequence[Question]) -> None:
        with self._database.lock:
            for question in questions:
                self._index.describe(question)

    def feed(self) -> EmbeddedFeed:
        return EmbeddedFeed(Log(self._database, self._namespace))

    def user_records(self, user: str, known: Revision | None) -> UserRecords:
        # Any write raises the highest seq or lowers the count.
        [(posts, latest)] = self._owned("count(*), max(seq)", user)
        if (revision := Revision(posts, latest or 0)) == known:
            return UserRecords(known, [], whole=False)
        if known and posts > known.posts:
            newer = self._owned("seq, entry", user, known.latest)
            if known.posts + len(newer) == posts and max(newer)[0] == latest:
                return UserRecords(revision, [unpack(entry).own for _, entry in newer], whole=False)
        return UserRecords.all(revision, [unpack(entry).own for (entry,) in self._owned("entry", user)])

    def _create(self) -> Catalog:
        analysis = msgspec.json.encode(Analysis.of(self._settings.language))
        self._database.create()
        with self._database.writing() as connection:
            connection.execute("INSERT OR IGNORE INTO namespaces VALUES (NULL, ?, ?)", (self._name, analysis))
        return self.open() or self._create()

    def _put(self, batch: Sequence[Post], analyzer: Analyzer) -> list[Outcome | str]:
        prepared = list(zip(index_posts(batch, analyzer), map(encode_post, batch), strict=True))
        with self._writing() as connection:
            if self._catalog is None or self._catalog.analyzer is not analyzer:
                raise StoreMovedError(f"{self.location} was rebuilt")  # As another thread found out.
            stored = {id_: post for _, id_, post in self._stored([entry.own.id for entry, _ in prepared])}
            outcomes: list[Outcome | str] = []
            changed = []
            for entry, post in prepared:
                before, stored[entry.id] = stored.get(entry.id), post
                if before == post:
                    outcomes.append(Outcome.UNCHANGED)
                else:
                    outcomes.append(Outcome.ADDED if before is None else Outcome.REPLACED)
                    changed.append((entry, post))
            insert_posts(connection, self._namespace, changed)
        return outcomes

    def _bury(self, condition: str, *values: object) -> int:
        """Puts tombstones in the place of the posts that meet the condition."""
        with self._writing() as connection:
            return connection.execute(
                "REPLACE INTO posts (namespace, number, id) SELECT namespace, number, id FROM posts "
                f"WHERE namespace = ? AND {condition} AND post NOT NULL",
                (self._namespace, *values),
            ).rowcount

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction on a namespace that is still the one last opened, and is not being rebuilt."""
        with self._database.writing() as connection:
            confirm(connection, self._namespace)
            if draft_of(connection, self._name):
                raise being_reindexed(self.location)
            yield connection

    def _stored(self, ids: Collection[int]) -> list[Any]:
        return self._rows(
            "SELECT number, id, post FROM posts "
            "WHERE namespace = ? AND number IN (SELECT value FROM json_each(?)) AND post NOT NULL",
            msgspec.json.encode(list(ids)).decode(),
        )

    def _owned(self, columns: str, user: str, after: int = 0) -> list[Any]:
        query = f"SELECT {columns} FROM posts WHERE namespace = ? AND owner = ? AND seq > ?"
        return self._rows(query, long_hash(user), after)

    def _rows(self, query: str, *values: object) -> list[Any]:
        return rows_of(self._database, self._namespace, query, *values)

    def _language(self) -> str:
        assert self._catalog, "`open` comes first"
        return self._catalog.analyzer.analysis.language
