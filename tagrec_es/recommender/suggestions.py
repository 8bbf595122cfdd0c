"""Turns the arguments of the tag calls into queries, and answers them in batches."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from tagrec_es import checks
from tagrec_es.concurrency.threads import overlapped
from tagrec_es.errors import InputError
from tagrec_es.post import Post
from tagrec_es.recommender.connection import Configuration, Connection
from tagrec_es.results import TagSuggestion
from tagrec_es.tags.learned import score_tags
from tagrec_es.tags.method import TagMethod
from tagrec_es.tags.query import TagFilters, TagQuery
from tagrec_es.tags.service import suggest

_BATCH_POSTS = 16


class PostToTag(NamedTuple):
    """The checked arguments that describe a post that needs tags.

    Unlike a `Post`, it may lack a user or an item.
    """

    user: str | None
    item: str | None
    title: str
    text: str
    now: float
    tags: Iterable[str]

    @classmethod
    def of(cls, post: object) -> PostToTag:
        """Describe a `Post`, whose time is the query's `now`."""
        if not isinstance(post, Post):
            raise InputError(f"each of posts must be a Post, not {type(post).__name__}")
        now = post.time.timestamp() if post.time else time.time()
        return cls(post.user, post.item, post.title, post.text, now, post.tags)


@dataclass(frozen=True)
class Suggester:
    """Suggests tags with one method, limit and set of filters. No method means the learned default."""

    connection: Connection
    method: TagMethod | None
    limit: int
    filters: TagFilters

    def for_batch(self, posts: list[PostToTag]) -> list[list[TagSuggestion]]:
        """Return a list of suggestions for each post. The posts share their round trips to the store."""
        return self.connection.read(partial(self._answer, posts), [[] for _ in posts])

    def for_posts(self, posts: Iterable[Post]) -> Iterator[list[TagSuggestion]]:
        """Yield a list of suggestions for each of any number of posts."""
        described = map(PostToTag.of, checks.iterable("posts", posts))
        batches = iter(lambda: list(islice(described, _BATCH_POSTS)), [])
        remote = self.connection.store.remote
        return chain.from_iterable(
            overlapped(self.for_batch, batches) if remote else map(self.for_batch, batches)
        )

    def _answer(self, posts: list[PostToTag], configuration: Configuration) -> list[list[TagSuggestion]]:
        queries = [
            TagQuery(
                user=post.user,
                item=post.item,
                title=post.title,
                text=post.text,
                now=post.now,
                chosen=frozenset(map(self.filters.key, post.tags)),
                filters=self.filters,
                settings=configuration.settings,
                analyzer=configuration.metadata.analyzer,
            )
            for post in posts
        ]
        method = self.method or partial(score_tags, configuration.rankers.tags)
        return suggest(self.connection.store, method, queries, self.limit)
