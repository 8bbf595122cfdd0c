"""The library's front door."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from functools import partial
from itertools import chain, islice
from typing import NamedTuple, TypeVar, Unpack

from tagrec_es import checks, tags
from tagrec_es.concurrency.forks import release_openmp_threads
from tagrec_es.concurrency.threads import overlapped
from tagrec_es.errors import InputError
from tagrec_es.items import METHODS as ITEM_METHODS
from tagrec_es.items import SIMILARITIES
from tagrec_es.items.method import ItemMethod
from tagrec_es.items.request import ItemOptions, ItemRequest, Seeds
from tagrec_es.post import Post
from tagrec_es.recommender import backlog
from tagrec_es.recommender.configuration import State
from tagrec_es.recommender.connection import Handle
from tagrec_es.results import AddResult, ItemRecommendation, Progress, Proposal, TagSuggestion, TrainReport
from tagrec_es.schema.artifacts import SETTING_PREFIX
from tagrec_es.schema.ids import item_hash, post_id
from tagrec_es.schema.links import canonical_item
from tagrec_es.settings import SAVABLE, Settings
from tagrec_es.stores.ingest import ingest
from tagrec_es.tags.method import TagMethod
from tagrec_es.tags.query import TagFilters, TagOptions, TagQuery
from tagrec_es.tags.service import suggest
from tagrec_es.training.saved_rankers import delete_rankers

T = TypeVar("T")

_SUGGESTION_BATCH = 32


class _PostToTag(NamedTuple):
    """The checked arguments that describe a post that needs tags."""

    user: str | None
    item: str | None
    title: str
    text: str
    now: float
    tags: Iterable[str]

    def query(self, filters: TagFilters, state: State) -> TagQuery:
        return TagQuery(
            user=self.user,
            item=self.item,
            title=self.title,
            text=self.text,
            now=self.now,
            chosen=frozenset(map(filters.key, self.tags)),
            filters=filters,
            settings=state.settings,
            analyzer=state.analyzer,
        )


class Recommender(Handle):
    """Suggests tags and recommends items from the posts in one namespace of a store.

    `store` is a cluster's URL or a list of them, your own client, the path of a SQLite file, or ":memory:".
    Nothing is contacted until the first call, and nothing is created until the first post is added. One
    recommender may be shared between threads, and goes on working after a fork.
    """

    def warm(self, *, items: bool = True) -> None:
        """Loads what the first call would. A process that only suggests tags passes `items=False`."""
        self._run(lambda state: state.warm(items), None)
        release_openmp_threads()  # A server that forks in C, as uWSGI does, runs none of Python's fork hooks.

    def train(self, *, progress: Progress | None = None) -> TrainReport:
        """Fits the default rankers to the newest public posts, and saves each that beats the current one."""
        from tagrec_es.training.train import UNTRAINED, train

        def fit(state: State) -> TrainReport:
            return train(state.store, state.rankers, state.settings, progress or (lambda *_: None))

        self._open(ask=True)
        return self._run(fit, UNTRAINED, repeatable=False)

    def reset_rankers(self) -> None:
        """Delete the rankers that `train` saved, so that every process uses the shipped ones again.

        Posts and saved settings stay as they are.

        Raises:
            StoreNotFoundError: The namespace does not exist.
        """
        self._run_existing(lambda state: delete_rankers(state.store))

    def save_settings(self, **values: float) -> None:
        """Keeps ranking settings in the store, for every process that is not given its own."""
        checks.options(values, SAVABLE)
        checked = Settings(**values).given()

        def save(state: State) -> None:
            for name, value in checked.items():  # One by one, so that no writer undoes another's.
                state.store.save(SETTING_PREFIX + name, json.dumps(value))

        self._run_existing(save)

    def add(self, posts: Iterable[Post], *, progress: Progress | None = None) -> AddResult:
        """Stores posts from any iterable. Each replaces the earlier one of the same user and item.

        Raises `PostsRefusedError`, after storing the rest, if any is refused.
        """
        return ingest(self._reach, posts, progress)

    def remove(self, user: str, item: str) -> int:
        """Deletes one post. This and the next two return how many posts went."""
        id_ = post_id(_user(user), canonical_item(_item(item)))
        return self._delete(lambda store: store.remove(id_))

    def remove_item(self, item: str) -> int:
        """Takes an item down for everybody."""
        id_ = item_hash(_item(item))
        return self._delete(lambda store: store.remove_item(id_))

    def forget(self, user: str) -> int:
        """Erases a user."""
        name = _user(user)
        removed = self._delete(lambda store: store.forget(name))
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
        method: str | TagMethod | None = None,
        now: datetime | float | None = None,
        **options: Unpack[TagOptions],
    ) -> list[TagSuggestion]:
        """Tags for a post, best first; perhaps fewer than `limit`. `tags` are those already chosen."""
        asked = _PostToTag(
            None if user is None else _user(user),
            None if item is None else _item(item),
            checks.text("title", title, checks.MAX_TITLE),
            checks.text("text", text, checks.MAX_TEXT),
            _seconds(now),
            checks.strings("tags", tags, checks.MAX_TAG, checks.MAX_TAGS),
        )
        return self._suggester(limit, method, TagFilters.of(options))([asked])[0]

    def suggest_tags_many(
        self,
        posts: Iterable[Post],
        *,
        limit: int = 5,
        method: str | TagMethod | None = None,
        **options: Unpack[TagOptions],
    ) -> list[list[TagSuggestion]]:
        """One list for each post, in order. A post's time is its `now`, and its tags are those chosen."""
        return list(self._suggestions(posts, limit, method, TagFilters.of(options)))

    def tag_backlog(
        self,
        user: str,
        *,
        apply: bool = False,
        limit: int = 5,
        method: str | TagMethod | None = None,
        progress: Progress | None = None,
        **options: Unpack[TagOptions],
    ) -> list[Proposal]:
        """Proposals for a user's untagged posts. `apply` stores those that score 0.5 or more."""
        if checks.flag("apply", apply):
            options.setdefault("min_score", backlog.SURE_ENOUGH)
        filters = TagFilters.of(options)
        posts = [post for post in self.posts(_user(user)) if not post.tags]
        proposals: list[Proposal] = []
        for post, found in zip(posts, self._suggestions(posts, limit, method, filters), strict=True):
            proposals.append(Proposal(post, tuple(found)))
            if progress:
                progress("Suggesting tags", len(proposals), len(posts))
        return backlog.apply(self, user, proposals, filters) if apply else proposals

    def recommend_items(
        self,
        user: str | None = None,
        *,
        tags: Iterable[str] = (),
        items: Iterable[str] = (),
        limit: int = 10,
        method: str | ItemMethod | None = None,
        now: datetime | float | None = None,
        **options: Unpack[ItemOptions],
    ) -> list[ItemRecommendation]:
        """Items that the user has not saved, best first.

        `tags` and `items` are things that they like: a start for someone with few posts, or with no `user`.
        """
        chosen, seeds = _method(method, ITEM_METHODS), Seeds.of(tags, items)
        if isinstance(method, str) and seeds:
            raise InputError(f"the method {method!r} cannot start from tags or items: leave method out")
        request = ItemRequest.of(user, limit, _seconds(now), options)._replace(seeds=seeds)
        return self._run(
            lambda state: state.items.recommend(chosen or state.default_items, request, state.settings), []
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
        chosen, like = _method(method, SIMILARITIES), item_hash(_item(item))
        request = ItemRequest.of(user, limit, _seconds(now), options)._replace(similar_to=like)
        return self._run(
            lambda state: state.items.recommend(chosen or state.default_similar, request, state.settings), []
        )

    def _suggestions(
        self, posts: Iterable[Post], limit: int, method: str | TagMethod | None, filters: TagFilters
    ) -> Iterator[list[TagSuggestion]]:
        asked = map(_asked, checks.iterable("posts", posts))
        batches = iter(lambda: list(islice(asked, _SUGGESTION_BATCH)), [])
        answer = self._suggester(limit, method, filters)
        return chain.from_iterable(
            overlapped(answer, batches) if self._store.remote else map(answer, batches)
        )

    def _suggester(
        self, limit: int, method: str | TagMethod | None, filters: TagFilters
    ) -> Callable[[list[_PostToTag]], list[list[TagSuggestion]]]:
        chosen, limit = _method(method, tags.METHODS), checks.count("limit", limit)

        def answer(batch: list[_PostToTag], state: State) -> list[list[TagSuggestion]]:
            queries = [post.query(filters, state) for post in batch]
            return suggest(state.store, chosen or state.default_tags, queries, limit)

        return lambda batch: self._run(partial(answer, batch), [[] for _ in batch])


def _user(user: object) -> str:
    return checks.user(user)


def _item(item: object) -> str:
    return checks.item(item)


def _seconds(now: object) -> float:
    moment = checks.moment("now", now)
    return moment.timestamp() if moment else time.time()


def _asked(post: object) -> _PostToTag:
    if not isinstance(post, Post):
        raise InputError(f"each of posts must be a Post, not {type(post).__name__}")
    return _PostToTag(post.user, post.item, post.title, post.text, _seconds(post.time), post.tags)


def _method(method: str | T | None, table: Mapping[str, T]) -> T | None:
    """The method that a name stands for, the caller's own, or None for the default."""
    if isinstance(method, str) and method in table:
        return table[method]
    if not isinstance(method, str) and (method is None or callable(method)):
        return method
    raise InputError(f"unknown method {method!r}: choose from {', '.join(table)}, or None for the default")
