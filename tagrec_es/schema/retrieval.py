"""The requests that a tag method can make, and their results.

A request is a small immutable value, and `Request[T]` says that its result is a `T`. The store answers a
`StoreRequest`, and `snapshot/view.py` answers the others without it. The posts that those give have no
keywords, url, spellings, mentions or facets.

A request that has a `user` sees that user's private posts and tags, and nobody else's. A post with no tags
is returned only if the request asks for that. Hits are ordered best first, and other posts newest first.
"""

from __future__ import annotations

from collections.abc import Collection, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import msgspec

from tagrec_es.schema.records import PostRecord

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Request(Generic[T_co]):
    """The base of every request. The type parameter is the type of its result."""

    __slots__ = ()


Retrieval = Generator[Sequence[Request[Any]], list[Any], T]
"""A generator that yields lists of requests, is sent their results, and returns a `T`."""


class StoreRequest(Request[T_co]):
    """A request that the store answers, so that it needs no snapshot."""

    __slots__ = ()


class Hit(msgspec.Struct, frozen=True, gc=False):
    """A post that matches a query, with its BM25 score."""

    record: PostRecord
    score: float
    terms: bytes = b""
    """The post's first terms, as `term_counts.packed` gives them."""


@dataclass(frozen=True, slots=True)
class TermStatistics:
    """The number of posts in a BM25 index, and the document frequency of some terms in it."""

    posts: int = 0
    frequencies: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Matches:
    """The result of `SimilarPosts`."""

    community: Sequence[Hit] = ()
    personal: Sequence[Hit] = ()
    visible: TermStatistics = field(default_factory=TermStatistics)
    """With `shared_idf`: the statistics of all the posts that the user can see."""
    weights: Mapping[str, float] = field(default_factory=dict)
    """With `shared_idf`: each term that was searched for, with its query weight times its idf."""


@dataclass(frozen=True, slots=True)
class SimilarPosts(StoreRequest[Matches]):
    """Search the community index and the user's personal index with BM25."""

    user: str | None
    terms: Mapping[str, float]
    """The query's terms, each with its weight."""
    community: int = 0
    """How many of the best public posts to return."""
    personal: int = 0
    """How many of the best of the user's own posts to return."""
    others_only: bool = False
    """Whether to leave the user's own posts out of the community's hits."""
    without: frozenset[int] = frozenset()
    """The hashes of further users whose posts are left out of the community's hits."""
    shared_idf: bool = False
    """Whether both searches use the idf of all that the user can see, and not each index's own."""
    max_terms: int = 64
    """With `shared_idf`, only this many terms are searched for: those of the highest weight times idf."""
    untagged: bool = False
    """Whether posts without tags may be hits too."""


@dataclass(frozen=True, slots=True)
class OwnTaggedPosts(StoreRequest[Sequence[PostRecord]]):
    """Fetch, for each of some tag keys, the user's `limit` newest posts that have it."""

    user: str
    keys: Collection[str]
    limit: int


@dataclass(frozen=True, slots=True)
class UserPosts(Request[Sequence[PostRecord]]):
    """Fetch the user's newest posts."""

    user: str | None
    limit: int


@dataclass(frozen=True, slots=True)
class ItemPosts(Request[Sequence[PostRecord]]):
    """Fetch the newest public posts of an item, which is given by its `item_hash`.

    A post also counts if its url has that hash, or its item does without a click id. `link` is a second hash.
    """

    item: int | None
    limit: int
    link: int | None = None

    @property
    def hashes(self) -> set[int]:
        """The hashes that are given."""
        return {hashed for hashed in (self.item, self.link) if hashed is not None}


@dataclass(frozen=True, slots=True)
class PostVectors(StoreRequest[Mapping[int, bytes]]):
    """Fetch the stored vectors of some posts by their ids, among the posts that the user can see.

    A post that has no vector is left out. `meaning.vectors.matrix` reads the values.
    """

    user: str | None
    ids: Collection[int]


@dataclass(frozen=True, slots=True)
class SiteMatches:
    """The result of `SitePosts`."""

    posts: Sequence[PostRecord] = ()
    sites: Sequence[str] = ()
    """For each post, the narrowest of the request's sites that it belongs to."""


@dataclass(frozen=True, slots=True)
class SitePosts(Request[SiteMatches]):
    """Fetch posts of links to some sites, among the posts that the user can see.

    The sites come widest first, as `sites_of` gives them. The posts of the narrowest site come first, and
    those of one site newest first.
    """

    user: str | None
    sites: Sequence[str]
    limit: int
    without: frozenset[int] = frozenset()
    """The hashes of other users whose posts are left out."""


@dataclass(frozen=True, slots=True)
class TaggedPosts(Request[Sequence[PostRecord]]):
    """Fetch the newest posts that have any of some tag keys, among the posts that the user can see."""

    user: str | None
    keys: Sequence[str]
    limit: int
    without: frozenset[int] = frozenset()
    """The hashes of other users whose posts are left out."""


@dataclass(frozen=True, slots=True)
class TagCounts:
    """The result of `CommonTags`: tag keys with their numbers of posts, commonest first."""

    public: Mapping[str, int] = field(default_factory=dict)
    own: Mapping[str, int] = field(default_factory=dict)
    people: Mapping[str, int] = field(default_factory=dict)
    """With `by_people`: the number of people who use each of the public tags."""


@dataclass(frozen=True, slots=True)
class CommonTags(Request[TagCounts]):
    """Count the commonest public tags, and the user's own, that match what a user has typed."""

    user: str | None
    prefix: str
    limit: int
    by_people: bool = False
    """Whether the commonest public tags are those of the most people, and not those on the most posts."""


class TagCount(msgspec.Struct, frozen=True, gc=False):
    """How many posts carry a tag, how many of those mention it, and how many people they belong to."""

    posts: int
    mentions: int
    people: int


Spellings = Mapping[str, TagCount]
"""The counts of the tags that share a stem, by each tag's exact spelling."""


@dataclass(frozen=True, slots=True)
class TagUsage:
    """The result of `TagStatistics`. Each mapping has the stems that are in use, with their spellings."""

    public: Mapping[str, Spellings] = field(default_factory=dict)
    own: Mapping[str, Spellings] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class TagStatistics(Request[TagUsage]):
    """Count how the public and the user use and spell the tags that have some stems."""

    user: str | None
    stems: Collection[str]


@dataclass(frozen=True, slots=True)
class TagUsers(Request[int]):
    """Count the people who use any of some tag keys in public."""

    keys: Collection[str]
