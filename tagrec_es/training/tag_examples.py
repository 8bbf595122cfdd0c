"""Makes the tag ranker's examples by replaying posts through the serving code, so none sees its answer."""

from __future__ import annotations

import random
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagrec_es.post import Post, tag_key
from tagrec_es.results import Progress
from tagrec_es.settings import Settings
from tagrec_es.stores import open_store
from tagrec_es.stores.ingest import ingest
from tagrec_es.tags.learned.candidates import fetch_candidates
from tagrec_es.tags.query import TagFilters, TagQuery
from tagrec_es.tags.retrieval import run_together

_LONGEST_BLOCK = 2_000
_VARIED = 0.25
"""The share of posts that give one more example, in one of the other ways in which callers ask."""

Kind = Literal["fresh", "stale", "varied"]
"""A fresh example sees every earlier post, and a stale one only the posts before its block."""


@dataclass(frozen=True, slots=True)
class TagExample:
    """The candidates of one query, and the tags that the post really got."""

    position: int
    """The post's position among the replayed posts."""
    kind: Kind
    candidates: Sequence[str]
    features: NDArray[np.float32]
    """A row for each candidate, with the columns of `FEATURES`."""
    answers: frozenset[str]
    """The keys of the post's tags, without those that the query gave as chosen."""

    @property
    def labels(self) -> NDArray[np.bool_]:
        """Whether each candidate is one of the answers."""
        return np.array([key in self.answers for key in self.candidates], bool)


class _Variant(NamedTuple):
    """One way to ask for the tags of a post."""

    post: Post
    chosen: Sequence[str] = ()
    new_tags: bool = False


def replay(posts: Sequence[Post], count: int, settings: Settings, progress: Progress) -> list[TagExample]:
    """Return examples from the last `count` of some posts, which are all tagged and come oldest first.

    Each post gives a fresh and a stale example, so that one model serves both people who tagged a minute
    ago and people who have been away.
    """
    start = len(posts) - count
    block = max(min(len(posts) // 4, _LONGEST_BLOCK), 1)
    edges = sorted({start, *range(len(posts), start, -block)})
    rng = random.Random(0)
    examples: list[TagExample] = []
    with closing(open_store(":memory:", "scratch", Settings(language=settings.language))) as store:
        ingest(
            lambda: store, posts[:start], lambda _, done, __: progress("Indexing earlier posts", done, start)
        )
        metadata = store.open()
        assert metadata, "some posts come before the examples"

        def example(index: int, kind: Kind, variant: _Variant) -> TagExample:
            post = variant.post
            query = TagQuery(
                user=post.user,
                item=post.item,
                title=post.title,
                text=post.text,
                now=post.time.timestamp() if post.time else 0,  # Undated posts must look old, as in serving.
                chosen=frozenset(map(tag_key, variant.chosen)),
                filters=TagFilters.of({"new_tags": variant.new_tags}),
                settings=settings,
                analyzer=metadata.analyzer,
            )
            [candidates] = run_together(store, [fetch_candidates(query)])
            given = list(map(tag_key, post.tags))
            candidates.variants.add(given)
            answers = frozenset(map(candidates.variants.first, given)) - query.chosen
            return TagExample(index - start, kind, candidates.keys, candidates.features(), answers)

        for first, stop in pairwise(edges):
            for index in range(first, stop):
                examples.append(example(index, "stale", _Variant(posts[index])))
                progress("Replaying posts", first - start + (index - first) // 2, count)
            for index in range(first, stop):
                examples.append(example(index, "fresh", _Variant(posts[index])))
                if rng.random() < _VARIED:
                    examples.append(example(index, "varied", _random_variant(posts[index], rng)))
                ingest(lambda: store, [posts[index]], None)
                progress("Replaying posts", (stop + index + 1) // 2 - start, count)
    return examples


def _random_variant(post: Post, rng: random.Random) -> _Variant:
    """Return the post with some or all of its tags chosen, with `new_tags`, or with less to go on."""
    draw = rng.random()
    if draw < 0.55:
        return _Variant(post, chosen=rng.sample(post.tags, rng.randint(1, len(post.tags))))
    if draw < 0.8:
        return _Variant(post, new_tags=True)
    user = post.user if rng.random() < 0.5 else "\0nobody"
    title = post.title if rng.random() < 0.7 else ""
    return _Variant(Post(user, "\0nothing", post.tags, title, time=post.time))
