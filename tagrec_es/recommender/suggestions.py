"""Turns the arguments of the tag calls into queries, and answers them in batches."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, islice
from typing import NamedTuple

from tagrec_es import checks
from tagrec_es.concurrency.threads import overlapped
from tagrec_es.errors import InputError
from tagrec_es.meaning.encoder import Encoder
from tagrec_es.post import Post
from tagrec_es.recommender.connection import Configuration, Connection
from tagrec_es.results import TagSuggestion
from tagrec_es.settings import Settings
from tagrec_es.snapshot.views import Router, Views
from tagrec_es.stores import open_store
from tagrec_es.tags.context import TagContext
from tagrec_es.tags.learned import score_tags, shipped
from tagrec_es.tags.list_index import ListIndex
from tagrec_es.tags.method import TagMethod
from tagrec_es.tags.new import score_new_tags
from tagrec_es.tags.query import TagFilters, TagQuery
from tagrec_es.tags.service import suggest
from tagrec_es.vocabulary import NO_VOCABULARY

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
    url: str = ""

    @classmethod
    def checked(
        cls, user: object, item: object, url: object, title: object, text: object, tags: object, now: float
    ) -> PostToTag:
        """Check a caller's arguments. Raise `InputError` if one has the wrong type or is past its limit."""
        return cls(
            None if user is None else checks.user(user),
            None if item is None else checks.item(item),
            checks.text("title", title, checks.MAX_TITLE),
            checks.text("text", text, checks.MAX_TEXT),
            now,
            checks.strings("tags", tags, checks.MAX_TAG, checks.MAX_TAGS),
            checks.text("url", url, checks.MAX_ITEM),
        )

    @classmethod
    def of(cls, post: object) -> PostToTag:
        """Describe a `Post`, whose time is the query's `now`."""
        if not isinstance(post, Post):
            raise InputError(f"each of posts must be a Post, not {type(post).__name__}")
        now = post.time.timestamp() if post.time else time.time()
        return cls(post.user, post.item, post.title, post.text, now, post.tags, post.url)


class Suggester:
    """Suggests tags with one method, limit and set of filters. No method means the learned default."""

    def __init__(
        self, connection: Connection, method: TagMethod | None, limit: int, filters: TagFilters
    ) -> None:
        self._connection = connection
        self._method = method
        self._limit = limit
        self._filters = filters
        self._prepared = lru_cache(1)(partial(_prepare, filters))

    def for_batch(self, posts: list[PostToTag]) -> list[list[TagSuggestion]]:
        """Return a list of suggestions for each post. The posts share their round trips to the store."""
        found = self._connection.read(partial(self._from_store, posts), None)
        return self._from_nothing(posts) if found is None else found

    def for_posts(self, posts: Iterable[Post]) -> Iterator[list[TagSuggestion]]:
        """Yield a list of suggestions for each of any number of posts."""
        described = map(PostToTag.of, checks.iterable("posts", posts))
        batches = iter(lambda: list(islice(described, _BATCH_POSTS)), [])
        remote = self._connection.store.remote
        return chain.from_iterable(
            overlapped(self.for_batch, batches) if remote else map(self.for_batch, batches)
        )

    def filters(self) -> TagFilters:
        """Return the caller's filters together with the saved list."""
        return self._connection.read(lambda loaded: self._prepared(loaded.tag_context)[0], self._filters)

    def _from_store(self, posts: list[PostToTag], loaded: Configuration) -> list[list[TagSuggestion]]:
        rankers = loaded.rankers
        method = self._method or (
            lambda query: score_tags(rankers.personal(query.user) or rankers.tags, query)
        )
        queries = self._queries(posts, loaded.settings, loaded.tag_context)
        if self._filters.prefix and len(posts) == 1 and not self._method:
            router = loaded.views.while_typing(posts[0].user)
            return suggest(router, method, [replace(queries[0], cached_call=router.call)])
        return suggest(Router(loaded.views), method, queries)

    def _from_nothing(self, posts: list[PostToTag]) -> list[list[TagSuggestion]]:
        """Answer for a namespace that does not exist as an empty one would, with allowed or new tags."""
        filters, method = self._filters, self._method or partial(score_tags, shipped())
        if not (method is score_new_tags or (not self._method and (filters.allow or filters.new_tags))):
            return [[] for _ in posts]
        settings = self._connection.given
        with closing(open_store(":memory:", "empty", settings)) as store:
            store.create()
            metadata = store.open()
            assert metadata, "it has just been created"
            model = metadata.analyzer.analysis.encoder
            encoder = Encoder(model, settings.encoder) if model else None
            context = TagContext.reusing(None, metadata.analyzer, NO_VOCABULARY, encoder)
            queries = self._queries(posts, settings, context)
            router = Router(Views(store, None, metadata.analyzer.tag_stems))
            return suggest(router, method, queries)

    def _queries(self, posts: list[PostToTag], settings: Settings, context: TagContext) -> list[TagQuery]:
        filters, lists = self._prepared(context)
        return [
            TagQuery(
                user=post.user,
                item=post.item,
                url=post.url,
                title=post.title,
                text=post.text,
                now=post.now,
                chosen=frozenset(map(filters.key, post.tags)),
                filters=filters,
                settings=settings,
                analyzer=context.analyzer,
                limit=self._limit,
                lists=lists,
                blocked=context.blocked,
                vectors=context.vectors,
            )
            for post in posts
        ]


def warm_tags(connection: Connection, loaded: Configuration) -> None:
    """Load the tag ranker, index the saved list, and encode the tags that every post is compared with."""
    rankers, lists = loaded.rankers, loaded.tag_context.lists(TagFilters.of({}))
    rankers.tags.load()
    for index in lists:
        index.warm()
    if loaded.encoder:
        Suggester(connection, None, 1, TagFilters.of({})).for_batch(
            [PostToTag(None, None, "A title", "", 0, ())]
        )


def _prepare(filters: TagFilters, context: TagContext) -> tuple[TagFilters, list[ListIndex]]:
    merged = filters.with_vocabulary(context.vocabulary) if context.vocabulary else filters
    return merged, context.lists(merged)
