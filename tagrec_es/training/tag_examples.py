"""Makes the tag ranker's examples by replaying posts through the serving code, so none sees its answer."""

from __future__ import annotations

import random
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagrec_es.meaning import vectors
from tagrec_es.post import Post, tag_key
from tagrec_es.results import Progress
from tagrec_es.schema.changes import Change
from tagrec_es.schema.ids import post_id, short_id
from tagrec_es.schema.links import canonical_item
from tagrec_es.schema.retrieval import PostVectors, Request
from tagrec_es.settings import Settings
from tagrec_es.snapshot.live import SnapshotState
from tagrec_es.snapshot.views import Router, Views
from tagrec_es.stores import open_store
from tagrec_es.stores.ingest import ingest
from tagrec_es.stores.protocol import Store
from tagrec_es.tags.context import TagContext
from tagrec_es.tags.learned.candidates import fetch_candidates
from tagrec_es.tags.learned.reranking import StageInputs
from tagrec_es.tags.name_vectors import NameVectors
from tagrec_es.tags.query import TagFilters, TagQuery
from tagrec_es.tags.retrieval import run_together
from tagrec_es.vocabulary import NO_VOCABULARY, Vocabulary

_LONGEST_BLOCK = 2_000
_FEW_POSTS = 1_500
_SNAPSHOT_LAG = 20
"""The snapshot catches up after at most this many posts, as it does after a second on a busy site."""
_VARIED = 0.25
"""The share of fresh examples that give one more example, in one of the other ways in which callers ask."""

Kind = Literal["fresh", "stale", "varied"]
"""A fresh example sees every earlier post, and a stale one only the posts before its block."""


@dataclass(frozen=True, slots=True)
class Site:
    """What a replay needs of a site besides its posts."""

    vocabulary: Vocabulary = NO_VOCABULARY
    name_vectors: NameVectors | None = None
    post_vectors: Mapping[int, bytes] = field(default_factory=dict)
    """The posts' stored vectors by their short ids. A replay encodes no post."""


@dataclass(frozen=True, slots=True)
class TagExample:
    """The candidates of one query, and the tags that the post really got."""

    position: int
    """The post's position among the replayed posts."""
    kind: Kind
    candidates: Sequence[str]
    inputs: StageInputs
    answers: frozenset[str]
    """The keys of the post's tags, without those that the query gave as chosen."""

    @property
    def labels(self) -> NDArray[np.bool_]:
        """Whether each candidate is one of the answers."""
        return np.array([key in self.answers for key in self.candidates], bool)


class Variant(NamedTuple):
    """One way to ask for the tags of a post."""

    post: Post
    vector: bytes | None
    chosen: Sequence[str] = ()
    new_tags: bool = False


class Replay:
    """A scratch store that holds some of a site's posts, and makes examples of others."""

    def __init__(self, settings: Settings, site: Site) -> None:
        self._settings = settings
        self._site = site
        self._store = open_store(":memory:", "scratch", Settings(language=settings.language))
        self._store.create()
        metadata = self._store.open()
        assert metadata, "it has just been created"
        self._context = TagContext(metadata.analyzer, site.vocabulary, site.name_vectors)
        self._views = Views(self._store, None, metadata.analyzer.tag_stems)
        self._state: SnapshotState | None = None
        self._router = Router(self._views)

    def close(self) -> None:
        """Drop the scratch store."""
        self._views.live.close()
        self._store.close()

    def add(self, posts: Iterable[Post], progress: Progress | None = None) -> None:
        """Store some posts."""
        ingest(lambda: self._store, posts, progress)
        self._store.open()  # The feed learns of a write from this.
        self._state = self._views.current()
        self._router = Router(self._views, self._state)

    def add_unseen(self, post: Post) -> None:
        """Store a post that searches and its user see at once, and the snapshot only after the next `add`."""
        list(self._store.write([[Change(post)]]))
        self._router = Router(self._views, self._state)

    def as_it_is(self, post: Post) -> Variant:
        """Return the plain way to ask for a post's tags."""
        return Variant(post, self._site.post_vectors.get(post_hash(post)))

    def example(self, position: int, kind: Kind, variant: Variant) -> TagExample:
        """Ask for the candidates of a post that is not stored."""
        post, context = variant.post, self._context
        filters = TagFilters.of({"new_tags": variant.new_tags}).with_vocabulary(context.vocabulary)
        query = TagQuery(
            user=post.user,
            item=post.item,
            url=post.url,
            title=post.title,
            text=post.text,
            now=post.time.timestamp() if post.time else 0,  # Undated posts must look old, as in serving.
            chosen=frozenset(map(tag_key, variant.chosen)),
            filters=filters,
            settings=self._settings,
            analyzer=context.analyzer,
            lists=context.lists(filters),
            vectors=context.vectors,
        )
        vector = vectors.matrix([variant.vector])[0] if variant.vector else None
        [candidates] = run_together(self, [fetch_candidates(query, vector)])
        given = list(map(tag_key, post.tags))
        candidates.variants.add(given)
        answers = frozenset(map(candidates.variants.first, given)) - query.chosen
        return TagExample(position, kind, candidates.all_keys, StageInputs.of(query, candidates), answers)

    def retrieve(self, requests: Sequence[Request[Any]]) -> list[Any]:
        """Answer as the scratch store does, but with the site's stored vectors."""
        answers = iter(self._router.retrieve([one for one in requests if not isinstance(one, PostVectors)]))
        return [
            self._site.post_vectors if isinstance(one, PostVectors) else next(answers) for one in requests
        ]


def replay(
    posts: Sequence[Post], count: int, settings: Settings, progress: Progress, site: Site | None = None
) -> list[TagExample]:
    """Return examples from the last `count` of some posts, which are all tagged and come oldest first.

    A post gives a fresh or a stale example, so that one model serves both people who tagged a minute ago and
    people who have been away. Where there are few posts, each gives both. The site's list must already have
    been applied to the posts.
    """
    start = len(posts) - count
    block = max(min(len(posts) // 4, _LONGEST_BLOCK), 1)
    edges = sorted({start, *range(len(posts), start, -block)})
    rng, lag = random.Random(0), min(len(posts) // 100 + 1, _SNAPSHOT_LAG)
    examples: list[TagExample] = []
    with closing(Replay(settings, site or Site())) as scratch:
        scratch.add(posts[:start], lambda _, done, __: progress("Indexing earlier posts", done, start))
        for first, stop in pairwise(edges):
            plain = {index: scratch.as_it_is(posts[index]) for index in range(first, stop)}
            stale = {index for index in plain if count <= _FEW_POSTS or rng.random() < 0.5}
            for index in sorted(stale):
                examples.append(scratch.example(index - start, "stale", plain[index]))
                progress("Replaying posts", first - start + (index - first) // 2, count)
            for index, variant in plain.items():
                if count <= _FEW_POSTS or index not in stale:
                    examples.append(scratch.example(index - start, "fresh", variant))
                    if rng.random() < _VARIED:
                        examples.append(scratch.example(index - start, "varied", _varied(variant, rng)))
                if index % lag and index < stop - 1:
                    scratch.add_unseen(posts[index])
                else:
                    scratch.add([posts[index]])
                progress("Replaying posts", (stop + index + 1) // 2 - start, count)
    return examples


def stored_vectors(store: Store, posts: Iterable[Post]) -> Mapping[int, bytes]:
    """Read the vectors of some public posts from their store."""
    found: Mapping[int, bytes] = store.retrieve([PostVectors(None, list(map(post_hash, posts)))])[0]
    return found


def post_hash(post: Post) -> int:
    """Return a post's short id."""
    return short_id(post_id(post.user, canonical_item(post.item)))


def _varied(plain: Variant, rng: random.Random) -> Variant:
    """Return the post with some or all of its tags chosen, with `new_tags`, or with less to go on."""
    post, draw = plain.post, rng.random()
    if draw < 0.55:
        return plain._replace(chosen=rng.sample(post.tags, rng.randint(1, len(post.tags))))
    if draw < 0.8:
        return plain._replace(new_tags=True)
    user = post.user if rng.random() < 0.5 else "\0nobody"
    title = post.title if rng.random() < 0.7 else ""
    has_same_text = title == post.title and not post.text
    return Variant(
        Post(user, "\0nothing", post.tags, title, time=post.time), plain.vector if has_same_text else None
    )
