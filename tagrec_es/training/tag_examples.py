"""Training examples, made by replaying posts through the serving code so that none sees its own answer."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tagrec_es.post import Post, tag_key
from tagrec_es.results import Progress
from tagrec_es.schema.analysis import Analyzer
from tagrec_es.settings import Settings
from tagrec_es.stores import open_store
from tagrec_es.stores.ingest import ingest
from tagrec_es.stores.protocol import Store
from tagrec_es.tags.filters import TagFilters
from tagrec_es.tags.learned.method import Learned, shipped
from tagrec_es.tags.method import TagQuery
from tagrec_es.tags.service import prepare

_LONGEST_BLOCK = 2_000
_VARIED = 0.25
"""The share of posts that are asked about once more, in one of the other ways that callers ask."""

Kind = Literal["fresh", "stale", "varied"]


@dataclass(frozen=True, slots=True)
class Example:
    position: int
    """The post's place among those replayed."""
    kind: Kind
    names: tuple[str, ...]
    features: NDArray[np.float32]
    right: NDArray[np.bool_]
    """Which candidates the post had."""
    wanted: int
    """How many tags there were to find."""


def replay(posts: Sequence[Post], count: int, settings: Settings, progress: Progress) -> list[Example]:
    """Examples from the last `count` of some posts, which come oldest first and are all tagged.

    Each post is asked about twice: seeing every post before it, and seeing only those before its block.
    So one model serves people who tagged a minute ago and people who have been away.
    """
    start = len(posts) - count
    block = max(min(len(posts) // 4, _LONGEST_BLOCK), 1)
    edges = sorted({start, *range(len(posts), start, -block)})
    chance = random.Random(0)
    examples: list[Example] = []
    with closing(open_store(":memory:", "scratch", Settings(language=settings.language))) as store:
        ingest(
            lambda: store, posts[:start], lambda _, done, __: progress("Indexing earlier posts", done, start)
        )
        catalog = store.open()
        assert catalog, "some posts come before the examples"
        asker = _Asker(store, catalog.analyzer, settings)
        for first, stop in pairwise(edges):
            for at in range(first, stop):
                examples += asker.ask(at - start, "stale", posts[at])
                progress("Replaying posts", first - start + (at - first) // 2, count)
            for at in range(first, stop):
                examples += asker.ask(at - start, "fresh", posts[at])
                if chance.random() < _VARIED:
                    examples += asker.ask_otherwise(at - start, posts[at], chance)
                ingest(lambda: store, [posts[at]], None)
                progress("Replaying posts", (stop + at + 1) // 2 - start, count)
    return examples


@dataclass(frozen=True)
class _Asker:
    store: Store
    analyzer: Analyzer
    settings: Settings

    def ask_otherwise(self, position: int, post: Post, chance: random.Random) -> Iterator[Example]:
        way = chance.random()
        if way < 0.55:  # With some tags chosen, or all.
            chosen = chance.sample(post.tags, chance.randint(1, len(post.tags)))
            return self.ask(position, "varied", post, chosen=chosen)
        if way < 0.8:
            return self.ask(position, "varied", post, new_tags=True)
        # With less to go on.
        user = post.user if chance.random() < 0.5 else "\0nobody"
        title = post.title if chance.random() < 0.7 else ""
        return self.ask(position, "varied", Post(user, "\0nothing", post.tags, title, time=post.time))

    def ask(
        self, position: int, kind: Kind, post: Post, chosen: Sequence[str] = (), new_tags: bool = False
    ) -> Iterator[Example]:
        now = post.time.timestamp() if post.time else 0  # Undated posts must look old, as when serving.
        keys = frozenset(map(tag_key, chosen))
        asked = post.user, post.item, post.title, post.text, now, keys
        query = TagQuery(*asked, TagFilters(new_tags=new_tags), self.settings, self.analyzer)
        method = Learned(query, shipped())
        [draft] = prepare(self.store, [method], 0)
        tags, names, features = method.examine(draft.glossary())
        wanted = set(map(tag_key, post.tags)) - keys
        yield Example(
            position, kind, names, features, np.array([tag in wanted for tag in tags], bool), len(wanted)
        )
