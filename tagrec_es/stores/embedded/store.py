"""The `Store` protocol on a SQLite file."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from typing import Any

from tagrec_es.post import Post
from tagrec_es.reaction import Kind
from tagrec_es.results import Progress, Status, UserInfo
from tagrec_es.schema.analysis import Analysis
from tagrec_es.schema.artifacts import ON_DEMAND
from tagrec_es.schema.changes import Change, Outcome
from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.migration import FORMAT, check_readable
from tagrec_es.schema.reactions import Effect, ReactionChange, StoredReaction
from tagrec_es.schema.records import decode_post
from tagrec_es.schema.retrieval import OwnTaggedPosts, PostVectors, Request, SimilarPosts
from tagrec_es.schema.search import PostSearch
from tagrec_es.settings import Settings
from tagrec_es.stores.embedded import reactions, tables
from tagrec_es.stores.embedded.database import Database
from tagrec_es.stores.embedded.feed import EmbeddedFeed
from tagrec_es.stores.embedded.long_write import EmbeddedLongWrite
from tagrec_es.stores.embedded.namespace import EmbeddedNamespace
from tagrec_es.stores.embedded.own_records import own_records
from tagrec_es.stores.embedded.rebuild import rebuild, upgrade
from tagrec_es.stores.embedded.search import search_posts
from tagrec_es.stores.embedded.tagged import own_tagged_posts, posts_with_tags
from tagrec_es.stores.protocol import (
    UNFINISHED_REINDEX,
    LongWrite,
    Metadata,
    Moment,
    OwnRecords,
    StoreMovedError,
    gone,
)
from tagrec_es.stores.scoring import newest
from tagrec_es.stores.vectorizer import Vectorizer, analysis_after, model_named, vectors_missing


class EmbeddedStore:
    """A namespace in a SQLite file, which holds both the posts and their text index.

    A file in an older format is upgraded by the first call that writes or ranks. Any earlier call, such as
    `status` or an export, reads an upgraded copy and leaves the file as it is.
    """

    retries = 0  # SQLite does its own waiting.
    remote = False

    def __init__(self, path: str, namespace: str, settings: Settings) -> None:
        self.location = f"namespace {namespace!r} in {path}"
        self._database = Database(path, settings.timeout)
        self.address = self._database.address
        self._name = namespace
        self._settings = settings
        self._opened: EmbeddedNamespace | None = None
        self._was_found = False
        self._metadata: Metadata | None = None
        self._read_at: int | None = None
        """The version of the file from which the metadata was read."""

    def open(self, *, ask: bool = False) -> Metadata | None:
        return self._open(upgrades=False)

    def last_metadata(self) -> Metadata | None:
        return self._metadata

    def upgrades_itself(self) -> bool:
        return self._database.is_writable()

    def close(self) -> None:
        self._database.close()

    def warm(self) -> None:
        with self._database.lock():
            self._leave_copy()

    def status(self) -> Status:
        namespace = self._namespace
        [counts] = namespace.rows(
            "SELECT count(owner), coalesce(sum(private), 0), count(DISTINCT owner), count(DISTINCT item) "
            "FROM post WHERE namespace = ?"
        )
        problems = list(self._database.problems())
        if old_format := self._database.copied_layout:
            problems.append(
                f"the file is in format {old_format}: its next write or suggestion, or `tagrec-es reindex`, "
                f"upgrades it to format {FORMAT} for good"
            )
        if namespace.analyzer.problem:
            problems.append(namespace.analyzer.problem)
        if namespace.is_being_rebuilt():
            problems.append(f"writes are refused: {UNFINISHED_REINDEX}")
        analysis = namespace.analyzer.analysis
        if analysis.encoder:
            [(lacking,)] = namespace.rows("SELECT count(*) FROM post WHERE namespace = ? AND vector = x''")
            problems += vectors_missing(lacking)
        server = f"embedded (SQLite {sqlite3.sqlite_version})"
        status = Status(server, old_format or namespace.format, analysis.language, *counts)
        [(reacted,)] = namespace.rows("SELECT count(*) FROM reaction WHERE namespace = ?")
        encoder = analysis.encoder.name if analysis.encoder else None
        return replace(status, problems=tuple(problems), encoder=encoder, reactions=reacted)

    def create(self) -> None:
        while not self._open(upgrades=True):
            analysis = Analysis.of(self._settings.language, model_named(self._settings.encoder))
            with suppress(StoreMovedError):
                self._database.create()
                EmbeddedNamespace.create(self._database, self._name, analysis)

    def write(
        self, batches: Iterable[Sequence[Change]], vectorizer: Vectorizer | None = None
    ) -> Generator[list[Outcome | str], None, None]:
        stamp = None
        for batch in batches:
            outcomes = None
            while outcomes is None:
                self.create()
                with suppress(StoreMovedError):
                    namespace = self._namespace
                    stamp = stamp or namespace.next_stamp()
                    outcomes = namespace.write(batch, namespace.vectors_for(batch, vectorizer), stamp)
            yield list(outcomes)

    def long_write(self, began: Moment, /) -> AbstractContextManager[LongWrite]:
        return nullcontext(EmbeddedLongWrite(self._namespace, began.wall))

    def react(self, batches: Iterable[Sequence[ReactionChange]]) -> Generator[list[Effect], None, None]:
        for batch in batches:
            effects = None
            while effects is None:
                self.create()
                with suppress(StoreMovedError):
                    effects = reactions.write(self._namespace, batch)
            yield effects

    def reactions(self, user: str | None, kinds: Collection[Kind]) -> Iterator[StoredReaction]:
        return reactions.stored(self._namespace, user, kinds)

    def users(self, limit: int, offset: int = 0) -> list[UserInfo]:
        rows = self._namespace.rows(
            "SELECT coalesce(summary, post), posts FROM post JOIN ("
            "SELECT owner, max(sequence) AS sequence, count(*) AS posts FROM post "
            "WHERE namespace = ? AND owner NOT NULL GROUP BY owner "
            "ORDER BY posts DESC, owner LIMIT ? OFFSET ?"
            ") AS most USING (sequence) ORDER BY posts DESC, most.owner",
            limit,
            offset,
        )
        return [UserInfo(decode_post(post).user, posts) for post, posts in rows]

    def remove(self, id_: str) -> int:
        return self._namespace.delete([id_])

    def remove_item(self, item: int) -> int:
        namespace = self._namespace
        with namespace.transaction(write=True):
            for column in ("item", "shown_item"):
                reactions.erase(namespace, column, item)
            return namespace.erase("? IN (item, shown_item)", item)

    def forget(self, user: str) -> int:
        namespace = self._namespace
        with namespace.transaction(write=True):
            reactions.erase(namespace, "owner", reactions.owner_key(user))
            removed = namespace.erase("owner = ?", long_hash(user))
        self._database.vacuum()
        return removed

    def reindex(self, layout: Mapping[str, Any], progress: Progress) -> int:
        self.create()
        namespace = self._namespace
        analysis = analysis_after(namespace.analyzer.analysis, layout)
        return rebuild(self._database, namespace, analysis, progress)

    def save(self, name: str, artifact: str) -> None:
        self._namespace.save(name, artifact)

    def update(self, name: str, change: Callable[[str], str]) -> None:
        namespace = self._namespace
        with namespace.transaction(write=True):
            if artifact := change(self.load(name) or ""):
                namespace.save(name, artifact)
            else:
                namespace.rows("DELETE FROM artifact WHERE namespace = ? AND name = ?", name)

    def load(self, name: str) -> str | None:
        rows = self._namespace.rows("SELECT value FROM artifact WHERE namespace = ? AND name = ?", name)
        return rows[0][0] if rows else None

    def posts(self, user: str | None) -> Iterator[Post]:
        if user is not None:
            yield from self._namespace.posts_of(user)
            return
        last = -1
        while self.open():
            with suppress(StoreMovedError):  # Ids outlast a rebuild, so the export goes on where it was.
                for id_, post in self._namespace.posts(after=last):
                    yield post
                    last = id_
                return

    def search_posts(self, search: PostSearch) -> list[Post]:
        return search_posts(self._namespace, search)

    def with_click_ids(self, users: Collection[str], shown: Collection[int]) -> list[Post]:
        return self._namespace.with_click_ids(users, shown)

    def posts_with_tags(self, user: str | None, keys: Collection[str], children: bool) -> Iterator[Post]:
        return posts_with_tags(self._namespace, user, keys)

    def newest_public(self, limit: int) -> list[Post]:
        records = newest(self.feed().everything(), limit)
        posts = self._namespace.fetch([record.id for record in records], whole=True)
        return [post for record in records if (post := posts.get(record.id)) and not post.private]

    def fetch(self, ids: Collection[int], *, whole: bool = False) -> dict[int, Post]:
        return self._namespace.fetch(ids, whole=whole)

    def retrieve(self, requests: Sequence[Request[Any]]) -> list[Any]:
        with self._database.lock():
            self._leave_copy()
            return list(map(self._answer, requests))

    def feed(self) -> EmbeddedFeed:
        self._leave_copy()
        return EmbeddedFeed(self._namespace)

    @property
    def _namespace(self) -> EmbeddedNamespace:
        if opened := self._opened:
            return opened
        raise StoreMovedError(f"{self.location} is gone")

    def _open(self, *, upgrades: bool) -> Metadata | None:
        database = self._database
        with database.lock():
            if upgrades and database.copied_layout and database.is_writable():
                database.close()
            while database.has_file():
                with suppress(StoreMovedError):
                    if self._read_metadata():
                        break
                    if upgrades and database.is_writable():
                        upgrade(database)
                    else:
                        database.read_from_copy(upgrade)
            else:
                self._opened, self._metadata = None, None
            if self._metadata:
                self._was_found = True
            elif self._was_found:
                raise gone(self.location)
            return self._metadata

    def _leave_copy(self) -> None:
        """Upgrade the file if a copy is read in its place, so that no later process need make another."""
        if self._database.copied_layout and self._database.is_writable():
            self.create()
            raise StoreMovedError(f"{self.location} was upgraded")

    def _read_metadata(self) -> bool:
        """Find the namespace and read its metadata. Return False if the file must be upgraded first."""
        database = self._database
        with database.transaction():
            if self._metadata and database.is_unchanged_since(self._read_at):
                return True
            if 0 < database.layout < tables.LAYOUT:
                return False
            if not (self._opened and self._opened.is_current()):
                found = EmbeddedNamespace.find(database, self._name) if database.layout else None
                if found and check_readable(self.location, found.format) < FORMAT:
                    return False
                self._opened, self._metadata = found, None
            if namespace := self._opened:
                followed = "SELECT name, revision FROM artifact WHERE namespace = ? AND name < ?"
                artifacts = dict(namespace.rows(followed, ON_DEMAND))
                if self._metadata is None or self._metadata.artifacts != artifacts:
                    self._metadata = Metadata(namespace.analyzer, artifacts)
                self._read_at = database.version
        return True

    def _answer(self, request: Request[Any]) -> Any:
        namespace = self._namespace
        match request:
            case SimilarPosts():
                with namespace.transaction() as connection:
                    return namespace.postings(connection).search(request)
            case OwnRecords():
                return own_records(namespace, request)
            case OwnTaggedPosts():
                return own_tagged_posts(namespace, request)
            case PostVectors():
                return namespace.visible_vectors(request)
        raise TypeError(f"a store does not answer {type(request).__name__}")
