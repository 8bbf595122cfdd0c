"""The library's front door."""

from __future__ import annotations

import json
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack

from tagrec_es import checks, items, tags
from tagrec_es.errors import InputError, StoreError, StoreNotFoundError
from tagrec_es.identity import canonical_item, item_number, post_id
from tagrec_es.ingest import ingest
from tagrec_es.items.filters import ItemFilters, ItemOptions
from tagrec_es.items.method import ItemMethod
from tagrec_es.post import Post
from tagrec_es.results import AddResult, ItemRecommendation, Progress, Status, TagSuggestion
from tagrec_es.settings import SAVABLE, Settings
from tagrec_es.state import SETTINGS, State
from tagrec_es.stores import open_store
from tagrec_es.stores.protocol import StoreMovedError
from tagrec_es.tags.filters import TagFilters, TagOptions
from tagrec_es.tags.method import TagMethodType, TagQuery
from tagrec_es.tags.service import suggest

if TYPE_CHECKING:
    from elasticsearch import Elasticsearch
    from opensearchpy import OpenSearch

T = TypeVar("T")

_SUGGESTION_BATCH = 32

_Asked = tuple[str | None, str | None, str, str, float, Iterable[str]]
"""A tag query's user, item, title, text, time and chosen tags."""


class Recommender:
    """Suggests tags and recommends items from the posts in one namespace of a store.

    `store` is a cluster's URL or a list of them, your own client, the path of a SQLite file, or ":memory:".
    Nothing is contacted until the first call, and nothing is created until the first post is added. One
    recommender may be shared between threads, and goes on working after a fork.
    """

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
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Recommender: {self.location}>"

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
        return self._run(lambda state: state.settings, self._given)

    def exists(self) -> bool:
        """Whether a post was ever added to this namespace."""
        return self._current() is not None

    def status(self) -> Status:
        return self._run_existing(lambda state: state.store.status())

    def warm(self, *, items: bool = True) -> None:
        """Loads what the first call would. A process that only suggests tags passes `items=False`."""
        self._run(lambda state: state.warm(items), None)

    def save_settings(self, **values: float) -> None:
        """Keeps ranking settings in the store, for every process that is not given its own."""
        checks.options(values, SAVABLE)
        checked = Settings(**values).given()

        def save(state: State) -> None:
            state.store.save(SETTINGS, json.dumps(json.loads(state.store.load(SETTINGS) or "{}") | checked))

        self._run_existing(save)

    def add(self, posts: Iterable[Post], *, progress: Progress | None = None) -> AddResult:
        """Stores posts from any iterable. Each replaces the earlier one of the same user and item.

        Raises `PostsRefusedError`, after storing the rest, if any is refused.
        """
        self._current()
        return ingest(self._store, posts, progress)

    def remove(self, user: str, item: str) -> int:
        """Deletes one post. This and the next two return how many posts went."""
        id_ = post_id(_user(user), canonical_item(_item(item)))
        return self._run(lambda state: state.store.remove(id_), 0, repeatable=False)

    def remove_item(self, item: str) -> int:
        """Takes an item down for everybody."""
        id_ = item_number(_item(item))
        return self._run(lambda state: state.store.remove_item(id_), 0, repeatable=False)

    def forget(self, user: str) -> int:
        """Erases a user."""
        name = _user(user)
        removed = self._run(lambda state: state.store.forget(name), 0, repeatable=False)
        self._run(lambda state: state.items.purge(), None)
        return removed

    def posts(self, user: str | None = None) -> Iterator[Post]:
        """What is stored, private posts too: one user's oldest first, or everybody's in no useful order."""
        if user is None:
            return self._run(lambda state: state.store.posts(None), iter(()))
        name = _user(user)
        found: list[Post] = self._run(lambda state: list(state.store.posts(name)), [])
        return iter(sorted(found, key=lambda post: (post.time is not None, post.time)))

    def suggest_tags(
        self,
        *,
        user: str | None = None,
        item: str | None = None,
        title: str = "",
        text: str = "",
        tags: Iterable[str] = (),
        limit: int = 5,
        method: str | TagMethodType | None = None,
        now: datetime | float | None = None,
        **options: Unpack[TagOptions],
    ) -> list[TagSuggestion]:
        """Tags for a post, best first; perhaps fewer than `limit`. `tags` are those already chosen."""
        asked = (
            None if user is None else _user(user),
            None if item is None else _item(item),
            checks.text("title", title, checks.MAX_TITLE),
            checks.text("text", text, checks.MAX_TEXT),
            _seconds(now),
            checks.strings("tags", tags, checks.MAX_TAG)[: checks.MAX_TAGS],
        )
        return self._suggest([asked], limit, method, options)[0]

    def suggest_tags_many(
        self,
        posts: Iterable[Post],
        *,
        limit: int = 5,
        method: str | TagMethodType | None = None,
        **options: Unpack[TagOptions],
    ) -> list[list[TagSuggestion]]:
        """One list for each post, in order. A post's time is its `now`, and its tags are those chosen."""
        return self._suggest(map(_asked, checks.iterable("posts", posts)), limit, method, options)

    def recommend_items(
        self,
        user: str,
        *,
        limit: int = 10,
        method: str | ItemMethod | None = None,
        now: datetime | float | None = None,
        **options: Unpack[ItemOptions],
    ) -> list[ItemRecommendation]:
        """Items that the user has not saved, best first."""
        chosen = _method(method, items.METHODS)
        asked = _user(user), checks.count("limit", limit), _seconds(now), ItemFilters.of(options)
        return self._run(
            lambda state: state.items.recommend(chosen or state.default_items, *asked, state.settings), []
        )

    def similar_items(
        self,
        item: str,
        *,
        user: str | None = None,
        limit: int = 10,
        method: str | ItemMethod | None = None,
        now: datetime | float | None = None,
        **options: Unpack[ItemOptions],
    ) -> list[ItemRecommendation]:
        """Items like this one, best first. Given a `user`, it leaves out what they have saved."""
        chosen, like = _method(method, items.SIMILARITIES), item_number(_item(item))
        name = None if user is None else _user(user)
        asked = name, checks.count("limit", limit), _seconds(now), ItemFilters.of(options)
        return self._run(
            lambda state: state.items.recommend(
                chosen or state.default_similar, *asked, state.settings, like
            ),
            [],
        )

    def _suggest(
        self, posts: Iterable[_Asked], limit: int, method: str | TagMethodType | None, options: TagOptions
    ) -> list[list[TagSuggestion]]:
        chosen, filters = _method(method, tags.METHODS), TagFilters.of(options)
        limit = checks.count("limit", limit)

        def answer(state: State) -> list[list[TagSuggestion]]:
            shared = filters, state.settings, state.analyzer
            queries = (TagQuery(*post[:5], frozenset(map(filters.key, post[5])), *shared) for post in batch)
            return suggest(state.store, list(map(chosen or state.default_tags, queries)), limit)

        answers: list[list[TagSuggestion]] = []
        posts = iter(posts)
        while batch := list(islice(posts, _SUGGESTION_BATCH)):
            answers += self._run(answer, [[] for _ in batch])
        return answers

    def _current(self) -> State | None:
        if self._closed:
            raise StoreError("this recommender is closed")
        catalog, state = self._store.open(), self._state
        if catalog is None or (state and state.catalog is catalog):
            return state if catalog else None
        with self._lock:
            language = catalog.analyzer.analysis.language
            if self._state is None and self._given.given().get("language", language) != language:
                raise InputError(
                    f"{self.location} is analysed as {language}, not {self._given.language}: "
                    "leave the setting out, or run `tagrec-es reindex`"
                )
            if self._state is None or self._state.catalog is not catalog:
                self._state = State.read(self._store, catalog, self._given, self._state)
            return self._state

    def _run(self, call: Callable[[State], T], otherwise: T, *, repeatable: bool = True) -> T:
        """`call`, or `otherwise` if the namespace does not exist.

        A call that finds the namespace rebuilt, or its saved settings or rankers changed, starts again.
        """
        for _ in range(3):
            try:
                if (state := self._current()) is None:
                    return otherwise
                result = call(state)
                if not repeatable or self._store.seen() is state.catalog:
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


def _user(user: object) -> str:
    return checks.name("user", user, checks.MAX_USER)


def _item(item: object) -> str:
    return checks.name("item", item, checks.MAX_ITEM)


def _seconds(now: object) -> float:
    moment = checks.moment("now", now)
    return moment.timestamp() if moment else time.time()


def _asked(post: object) -> _Asked:
    if not isinstance(post, Post):
        raise InputError(f"each of posts must be a Post, not {type(post).__name__}")
    return post.user, post.item, post.title, post.text, _seconds(post.time), post.tags


def _method(method: str | T | None, table: Mapping[str, T]) -> T | None:
    """The method that a name stands for, the caller's own, or None for the default."""
    if isinstance(method, str) and method in table:
        return table[method]
    if not isinstance(method, str) and (method is None or callable(method)):
        return method
    raise InputError(f"unknown method {method!r}: choose from {', '.join(table)}, or None for the default")
