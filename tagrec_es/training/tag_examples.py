"""Makes the tag ranker's examples by replaying posts through the serving code, so none sees its answer."""

from __future__ import annotations

import random
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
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
from tagrec_es.stores.adding import add
from tagrec_es.stores.protocol import Store
from tagrec_es.tags.context import TagContext
from tagrec_es.tags.learned.candidates import fetch_candidates
from tagrec_es.tags.learned.features import feature_matrix
from tagrec_es.tags.name_vectors import NameVectors
from tagrec_es.tags.query import TagFilters, TagQuery
from tagrec_es.tags.retrieval import run_together
from tagrec_es.vocabulary import NO_VOCABULARY, Vocabulary

_LONGEST_BLOCK = 2_000
"""An example sees either every earlier post, or only those before its block of at most this many.

So one model serves both the people who tagged a minute ago and those who have been away.
"""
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
    features: NDArray[np.float32]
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
    fill: bool = False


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
        add(lambda: self._store, posts, progress)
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

    def query(self, variant: Variant) -> TagQuery:
        """Return the query for a post's tags."""
        post, context = variant.post, self._context
        filters = TagFilters.of({"fill": variant.fill}).with_vocabulary(context.vocabulary)
        return TagQuery(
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

    def example(self, position: int, kind: Kind, variant: Variant) -> TagExample:
        """Ask for the candidates of a post that is not stored."""
        post, query = variant.post, self.query(variant)
        vector = vectors.matrix([variant.vector])[0] if variant.vector else None
        [candidates] = run_together(self, [fetch_candidates(query, vector)])
        given = list(map(tag_key, post.tags))
        candidates.variants.add(given)
        answers = frozenset(map(candidates.variants.first, given)) - query.chosen
        outvoted, _ = candidates.of_one_account(query)
        keys = [key for key in candidates.keys if key not in outvoted]
        return TagExample(position, kind, keys, feature_matrix(query, candidates, keys), answers)

    def retrieve(self, requests: Sequence[Request[Any]]) -> list[Any]:
        """Answer as the scratch store does, but with the site's stored vectors."""
        answers = iter(self._router.retrieve([one for one in requests if not isinstance(one, PostVectors)]))
        return [
            self._site.post_vectors if isinstance(one, PostVectors) else next(answers) for one in requests
        ]


def replay(
    posts: Sequence[Post],
    asked: Sequence[int],
    settings: Settings,
    progress: Progress,
    site: Site | None = None,
) -> list[TagExample]:
    """Return examples from the posts at some ascending positions. The posts are tagged, and oldest first.

    A post gives a fresh or a stale example, so that one model serves both people who tagged a minute ago and
    people who have been away. Where there are few posts, each gives both. The site's list must already have
    been applied to the posts.
    """
    count, start, stops = len(asked), asked[0], [*asked[1:], asked[-1] + 1]
    block = max(min(count * len(posts) // (len(posts) - start) // 4, _LONGEST_BLOCK), 1)
    rng, lag = random.Random(0), min(len(posts) // 100 + 1, _SNAPSHOT_LAG)
    examples: list[TagExample] = []
    with closing(Replay(settings, site or Site())) as scratch:
        scratch.add(posts[:start], lambda _, done, __: progress("Indexing earlier posts", done, start))
        for first, stop in pairwise(sorted({0, *range(count, 0, -block)})):
            plain = {index: scratch.as_it_is(posts[asked[index]]) for index in range(first, stop)}
            stale = {index for index in plain if count <= _FEW_POSTS or rng.random() < 0.5}
            for index in sorted(stale):
                examples.append(scratch.example(index, "stale", plain[index]))
                progress("Replaying posts", (first + index) // 2, count)
            for index, variant in plain.items():
                if count <= _FEW_POSTS or index not in stale:
                    examples.append(scratch.example(index, "fresh", variant))
                    if rng.random() < _VARIED:
                        examples.append(scratch.example(index, "varied", varied(variant, rng)))
                if index % lag and index < stop - 1 and stops[index] == asked[index] + 1:
                    scratch.add_unseen(variant.post)
                else:
                    scratch.add(posts[asked[index] : stops[index]])
                progress("Replaying posts", (stop + index + 1) // 2, count)
    return examples


def stored_vectors(store: Store, posts: Iterable[Post], user: str | None) -> Mapping[int, bytes]:
    """Read from their store the vectors of some posts, which are public or the user's."""
    found: Mapping[int, bytes] = store.retrieve([PostVectors(user, list(map(post_hash, posts)))])[0]
    return found


def post_hash(post: Post) -> int:
    """Return a post's short id."""
    return short_id(post_id(post.user, canonical_item(post.item)))


def varied(plain: Variant, rng: random.Random) -> Variant:
    """Return another way in which callers ask: with tags chosen, for a filled list, or with less to go on."""
    post = plain.post
    chosen = rng.sample(post.tags, rng.randint(1, len(post.tags))) if rng.random() < 0.5 else ()
    less: list[dict[str, Any]] = [
        {"user": "\0nobody"},
        {"item": "\0nothing", "url": ""},
        {"text": ""},
        {"title": "", "text": ""},
    ]
    for fields in less:
        post = replace(post, **fields) if rng.random() < 0.2 else post
    # A site may drop its encoder and keep its ranker, so some examples go without their vectors.
    has_vector = (post.title, post.text) == (plain.post.title, plain.post.text) and rng.random() < 0.5
    return Variant(post, plain.vector if has_vector else None, chosen, fill=rng.random() < 0.3)
