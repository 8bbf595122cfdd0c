"""What a tag method may ask a store for, and what it gets. Neither side knows the other."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import msgspec
from numpy.typing import ArrayLike

from tagrec_es import ranking
from tagrec_es.schema.records import PostRecord

MAX_FETCH = 10_000
"""The longest list of posts that one lookup gets."""


class Hit(msgspec.Struct, frozen=True, gc=False):
    """A post that matches a query, with its BM25 score."""

    record: PostRecord
    score: float


def best_hits(records: Sequence[PostRecord], scores: ArrayLike, limit: int) -> list[Hit]:
    settled = ranking.round_scores(scores).tolist()
    hits = [Hit(record, score) for record, score in zip(records, settled, strict=True)]
    return sorted(hits, key=lambda hit: (-hit.score, -hit.record.time, hit.record.id))[:limit]


def newest(records: Iterable[PostRecord], limit: int) -> list[PostRecord]:
    """The newest of some records, each once."""
    return sorted(
        {record.id: record for record in records}.values(), key=lambda record: (-record.time, record.id)
    )[:limit]


class Uses(msgspec.Struct, frozen=True, gc=False):
    """How many posts carry a tag, and how many of those also mention it in their words."""

    posts: int
    mentions: int


Usage = dict[str, dict[str, Uses]]
"""By form, then by spelling."""


def count_uses(usage: Usage, form: str, spelling: str, mentioned: bool, posts: int) -> None:
    """Adds `posts` uses, which may be negative. A form's spellings are replaced, never changed in place."""
    spellings = dict(usage.get(form, ()))
    before = spellings.pop(spelling, None) or Uses(0, 0)
    if before.posts + posts > 0:
        spellings[spelling] = Uses(before.posts + posts, before.mentions + posts * mentioned)
    if spellings:
        usage[form] = spellings
    else:
        usage.pop(form, None)


@dataclass(frozen=True, slots=True)
class Frequencies:
    """A BM25 index's statistics for some terms: its number of posts, and how many hold each term."""

    posts: int = 0
    terms: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Lookup:
    """What to fetch for one suggestion. Each count says how many posts; untagged ones are passed over."""

    user: str | None = None
    terms: Mapping[str, float] = field(default_factory=dict)
    """The query, with each term's weight."""
    community: int = 0
    """The best hits among public posts."""
    personal: int = 0
    """The best hits among the user's posts, scored by the user's own word statistics."""
    pooled: int = 0
    """Search for this many of the weightiest terms, in both indices by the idf of all that the user sees."""
    history: int = 0
    """The user's newest posts."""
    item: int | None = None
    same_item: int = 0
    """The item's newest public posts."""
    host: str = ""
    same_host: int = 0
    """The newest posts from that site among those that the user can see."""
    tags: Collection[str] = ()
    same_tags: int = 0
    """The newest posts with any of those tag keys among those that the user can see."""
    others_only: bool = False
    """Leave the user's own posts out of `community`."""
    phrases: Collection[str] = ()
    """Forms that may be those of tags."""
    prefix: str = ""
    popular: int = 0
    """How many of the commonest tags whose keys start with `prefix`."""
    popular_as_last_resort: bool = False
    """Count those, which is dear, only if no post holds a term of the pooled query."""


@dataclass(slots=True)
class Evidence:
    """The answer to a `Lookup`. Hits are best first, and other lists of posts newest first."""

    user: str | None = None
    community: Sequence[Hit] = ()
    personal: Sequence[Hit] = ()
    history: Sequence[PostRecord] = ()
    same_item: Sequence[PostRecord] = ()
    same_host: Sequence[PostRecord] = ()
    same_tags: Sequence[PostRecord] = ()
    mentioned: Collection[str] = ()
    """Those of the phrases that may be the form of a public tag, or of one of the user's."""
    popular: Mapping[str, int] = field(default_factory=dict)
    """The commonest public tags' keys, with their numbers of posts."""
    own_popular: Mapping[str, int] = field(default_factory=dict)
    """The same for the user's tags."""
    visible: Frequencies = field(default_factory=Frequencies)
    """For a pooled query: the statistics of all that the user sees."""
    weights: Mapping[str, float] = field(default_factory=dict)
    """For a pooled query: the terms that were searched for, each with its weight times its idf."""

    # `Store.describe` fills these for the tags that it is asked about.
    own_usage: Usage = field(default_factory=dict)
    public_usage: Usage = field(default_factory=dict)
    users: dict[str, Collection[Hashable]] = field(default_factory=dict)
    """Some of the people behind each public tag, as opaque ids."""
    own_usage_is_whole: bool = False

    def records(self) -> Iterable[PostRecord]:
        yield from (hit.record for hits in (self.community, self.personal) for hit in hits)
        yield from chain(self.history, self.same_item, self.same_host, self.same_tags)


@dataclass(frozen=True, slots=True)
class Question:
    """Which tags `Store.describe` should add to some evidence."""

    evidence: Evidence
    forms: Collection[str]
    users: int = 0
    """How many of the people behind each of those tags to find."""
