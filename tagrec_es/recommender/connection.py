"""The part of a recommender that holds its namespace: opening it, following it, and looking after it."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self, TypeVar

from tagrec_es.errors import InputError, StoreError, StoreNotFoundError
from tagrec_es.recommender.configuration import State
from tagrec_es.results import Progress, Status
from tagrec_es.settings import LAYOUT, Settings
from tagrec_es.stores import open_store
from tagrec_es.stores.protocol import Metadata, Store, StoreMovedError
from tagrec_es.stores.retrying import retrying

if TYPE_CHECKING:
    from elasticsearch import Elasticsearch
    from opensearchpy import OpenSearch

T = TypeVar("T")


class Handle:
    def __init__(
        self,
        store: str | Sequence[str] | os.PathLike[str] | Elasticsearch | OpenSearch,
        *,
        namespace: str = "tagrec",
        settings: Settings | Mapping[str, Any] | None = None,
    ) -> None:
        self._given = Settings.of(settings)
        self._store = open_store(store, namespace, self._given)
        self._lock = threading.Lock()
        self._state: State | None = None
        self._language: str | None = self._given.given().get("language")  # Until the store has agreed.
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.location}>"

    def close(self) -> None:
        """Closes the connection, unless the client is your own."""
        self._closed, self._state = True, None
        self._store.close()

    @property
    def location(self) -> str:
        """The store and namespace, without any secret."""
        return self._store.location

    @property
    def settings(self) -> Settings:
        """The settings in force: those given, over those saved in the store, over the defaults."""
        self._open(ask=True)
        return self._run(lambda state: state.settings, self._given)

    def exists(self) -> bool:
        """Whether a post was ever added to this namespace."""
        return self._open(ask=True) is not None

    def status(self) -> Status:
        """The server, the counts, the rankers in use, and anything unhealthy."""
        self._open(ask=True)

        def report(state: State) -> Status:
            status, rankers = state.store.status(), state.rankers
            return replace(
                status,
                tag_ranker=rankers.tags.origin,
                item_ranker=rankers.items.origin,
                problems=status.problems + rankers.problems,
            )

        return self._run_existing(report)

    def reindex(
        self,
        *,
        language: str | None = None,
        shards: int | None = None,
        replicas: int | None = None,
        progress: Progress | None = None,
    ) -> int:
        """Rebuilds the namespace, and returns the number of posts. `shards` and `replicas` are a cluster's.

        What is named neither here nor in this recommender's settings stays as it is, as do saved settings
        and rankers. Reads go on meanwhile, and writes raise `ReindexingError`.
        """
        named = {"language": language, "shards": shards, "replicas": replicas}
        changes = {name: value for name, value in self._given.given().items() if name in LAYOUT}
        changes |= Settings(**{name: value for name, value in named.items() if value is not None}).given()
        if not retrying(self._store.retries, self.exists):
            raise StoreNotFoundError(f"{self.location} does not exist")
        copied = self._store.reindex(changes, progress or (lambda *_: None))
        self._given, self._language = self._given.model_copy(update=changes), None
        return copied

    def _open(self, *, ask: bool = False) -> Metadata | None:
        if self._closed:
            raise StoreError("this recommender is closed")
        return self._store.open(ask=ask)

    def _current(self) -> State | None:
        metadata, state = self._open(), self._state
        if metadata is None or (state and state.metadata is metadata):
            return state if metadata else None
        with self._lock:
            metadata = (
                self._store.last_metadata() or metadata
            )  # Another thread may have seen a later one by now.
            if self._language not in (None, language := metadata.analyzer.analysis.language):
                raise InputError(
                    f"{self.location} is analysed as {language}, not {self._language}: "
                    "leave the setting out, or run `tagrec-es reindex`"
                )
            self._language = None
            if self._state is None or self._state.metadata is not metadata:
                self._state = State.read(self._store, metadata, self._given, self._state)
            return self._state

    def _reach(self) -> Store:
        """The store, once it answers. Writers wait for one that is away, where readers fail at once."""
        retrying(self._store.retries, lambda: self._run(lambda _: None, None))
        return self._store

    def _run(self, call: Callable[[State], T], otherwise: T, *, repeatable: bool = True) -> T:
        """`call`, or `otherwise` if the namespace does not exist.

        A call that finds the namespace rebuilt, or its saved settings or rankers changed, starts again.
        """
        for _ in range(3):
            try:
                if (state := self._current()) is None:
                    return otherwise
                result = call(state)
                if not repeatable or self._store.last_metadata() is state.metadata:
                    return result
            except StoreMovedError:
                continue
        state = self._current()
        return otherwise if state is None else call(state)

    def _run_existing(self, call: Callable[[State], T]) -> T:
        done: list[T] = self._run(lambda state: [call(state)], [], repeatable=False)
        if done:
            return done[0]
        raise StoreNotFoundError(f"{self.location} does not exist")

    def _delete(self, call: Callable[[Store], int]) -> int:
        self._reach()
        return self._run(lambda state: call(state.store), 0, repeatable=False)
