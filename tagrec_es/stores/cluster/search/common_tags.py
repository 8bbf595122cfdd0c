"""Finds the commonest tags that match a prefix, without visiting the prefix's posts on each call."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from typing import NamedTuple, TypeVar

from tagrec_es.concurrency.lockstep import together
from tagrec_es.schema.completion import MAX_WORDS, typed_form
from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.retrieval import CommonTags, TagCounts
from tagrec_es.stores.cluster import write_ids
from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.search.cache import ResultCache
from tagrec_es.stores.cluster.search.index import Index, Plan
from tagrec_es.stores.cluster.search.queries import (
    MAX_BUCKETS,
    aggregate,
    any_of,
    commonest,
    counting_people,
    either,
    in_sample,
    term,
    where,
)
from tagrec_es.stores.cluster.search.replies import SearchReply
from tagrec_es.stores.cluster.search.tag_statistics import TagStatisticsCache
from tagrec_es.stores.cluster.tag_fields import (
    FORM_LENGTH,
    PRIVATE_TAGS,
    PUBLIC_TAGS,
    TagFields,
    indexed_prefix,
    repeated,
)
from tagrec_es.stores.commonest import Commonest
from tagrec_es.stores.scoring import TagRank, popularity, rank_tags

T = TypeVar("T")

_SPARE = 20
"""A shortlist has this many more tags than are asked for, so that it outlasts some removals."""
_SHORTLIST_SECONDS = 3600
"""A shortlist is made again after this long, in case a request that was given up on has landed late."""
_SAMPLE = 2**12
"""A shortlist is first drawn from at most about this many posts."""
_CLEAR = 4
"""A tag with fewer posts or people in a sample may be there by chance."""
_MAX_RECENT_POSTS = 1_000
"""If more posts with a prefix have been written since, its shortlist is made again."""
_EXACT_PEOPLE = 100
_EVERYTHING: Json = {"match_all": {}}


class _Wanted(NamedTuple):
    """The part of a request on which the public tags depend."""

    typed: str
    limit: int
    by_people: bool

    @property
    def posts(self) -> Json:
        """A query for at least the posts that have a matching public tag."""
        return _with_prefix(PUBLIC_TAGS, self.typed)


class _Shortlist(NamedTuple):
    """The commonest tags of one prefix."""

    keys: list[str]
    cutoff: TagRank | None
    """No tag that is left out ranked above this. It is None if no tag was left out."""
    written_up_to: int
    """Every write with a lower id had been seen."""
    expires: float


class CommonTagFinder:
    """Answers `CommonTags` on one index.

    It visits the posts with a prefix once, and keeps a shortlist of their commonest tags. Another tag can
    overtake those only through a write. So later calls count just the shortlist and the tags of the posts
    that have been written since.
    """

    def __init__(self, index: Index, recent: ResultCache, statistics: TagStatisticsCache) -> None:
        self.shortlists = ResultCache(_SHORTLIST_SECONDS)
        self._index = index
        self._recent = recent
        self._statistics = statistics
        self._clock = write_ids.Clock(index.now, max_age=write_ids.OVERLAP)

    def common_tags(self, request: CommonTags) -> Plan[TagCounts]:
        """Return the commonest public tags and the user's own."""
        if not (limit := min(request.limit, MAX_BUCKETS - _SPARE)):
            return TagCounts()
        wanted = _Wanted(typed_form(request.prefix)[:FORM_LENGTH], limit, request.by_people)
        public = self._recent.get(wanted, self._public(wanted))
        (posts, people), own = yield from together(public, self._own(request.user, wanted))
        return TagCounts(posts, own, people)

    def _public(self, wanted: _Wanted) -> Plan[Commonest]:
        keep, size = self.shortlists.keeper(wanted), wanted.limit + _SPARE
        written_up_to = write_ids.write_id_before(self._clock.now(), write_ids.OVERLAP)
        ranks, cutoff, expires = None, None, 0.0
        if (shortlist := self.shortlists.peek(wanted)) and shortlist.expires > time.monotonic():
            cutoff, expires = shortlist.cutoff, shortlist.expires
            ranks = yield from self._caught_up(wanted, shortlist)
        if ranks is None or (cutoff and sum(rank <= cutoff for rank in ranks) < wanted.limit):
            expires = time.monotonic() + _SHORTLIST_SECONDS
            keys = yield from self._commonest_keys(wanted, size)
            ranks = yield from self._ranks(wanted, keys)
            cutoff = ranks[-1] if ranks and len(keys) >= size else None
        if len(ranks) > size:
            cutoff = min(cutoff or ranks[size], ranks[size])
        keep(_Shortlist([rank.key for rank in ranks[:size]], cutoff, written_up_to, expires))
        return Commonest.of(ranks[: wanted.limit])

    def _caught_up(self, wanted: _Wanted, shortlist: _Shortlist) -> Plan[list[TagRank] | None]:
        """Rank a shortlist together with the tags of later writes, or return None if those are too many."""
        written = where(wanted.posts, {"range": {"write_id": {"gte": shortlist.written_up_to}}})
        search = aggregate(written, {"tags": self._matching(PUBLIC_TAGS, wanted.typed, MAX_BUCKETS)})
        [reply], ranks = yield from together(
            _searched(search | {"terminate_after": _MAX_RECENT_POSTS, "track_total_hits": True}),
            self._ranks(wanted, shortlist.keys),
        )
        new = _by_key(reply.counts("tags"), wanted.typed).keys() - shortlist.keys
        if reply.count >= _MAX_RECENT_POSTS or len(new) > _MAX_RECENT_POSTS:
            return None
        return sorted(ranks + (yield from self._ranks(wanted, new)))

    def _commonest_keys(self, wanted: _Wanted, size: int) -> Plan[list[str]]:
        """Find the commonest tags on a sample of the posts.

        If it shows too few clearly, read the rest too.
        """
        [posts] = yield from self._index.count([wanted.posts])
        if not (bits := (posts // _SAMPLE).bit_length()):
            return list((yield from self._count_on(wanted.posts, wanted, size)))
        sample = yield from self._count_on(where(wanted.posts, in_sample(bits)), wanted, 2 * size)
        if sum((people or posts) >= _CLEAR for people, posts in sample.values()) >= wanted.limit:
            return list(sample)
        frequent = [key for key, (_, posts) in sample.items() if posts >= _CLEAR]
        rest = yield from self._count_on(_with_other_tags(wanted, frequent), wanted, size + len(frequent))
        return list(dict.fromkeys([*frequent, *rest]))

    def _count_on(self, query: Json, wanted: _Wanted, size: int) -> Plan[dict[str, tuple[int, int]]]:
        """Read each post that a query matches. Return the `popularity` of their commonest wanted tags."""
        tags = self._matching(PUBLIC_TAGS, wanted.typed, size)
        if query is _EVERYTHING:  # Over every post, it is several times quicker to number the tags first.
            del tags["terms"]["execution_hint"]
        if wanted.by_people:
            tags["terms"]["order"] = [{"people": "desc"}, {"_count": "desc"}, {"_key": "asc"}]
            tags |= counting_people(_EXACT_PEOPLE)
        [reply] = yield [aggregate(query, {"tags": tags})]
        counts = {
            bucket["key"]: (bucket["people"]["value"] if wanted.by_people else 0, bucket["doc_count"])
            for bucket in reply.buckets("tags")
        }
        return dict(islice(_by_key(counts, wanted.typed).items(), size))

    def _ranks(self, wanted: _Wanted, keys: Iterable[str]) -> Plan[list[TagRank]]:
        """Count some tags, and return those that still exist, commonest first."""
        stems = {key: self._index.metadata.analyzer.tag_stem(key) for key in keys}
        by_stem: dict[str, list[str]] = {}
        for key, stem in stems.items():
            by_stem.setdefault(stem, []).append(key)
        counts = yield from self._statistics.public(by_stem)
        tags = {key: popularity(key, counts[stem], by_people=wanted.by_people) for key, stem in stems.items()}
        return rank_tags(tags, wanted.typed, len(tags))

    def _own(self, user: str | None, wanted: _Wanted) -> Plan[Mapping[str, int]]:
        if user is None:
            return {}
        owner = long_hash(user)
        # A tag's uses may be split between the two objects, so neither list is cut.
        objects = PUBLIC_TAGS, PRIVATE_TAGS
        query = where(term("owner", owner), either(*(_with_prefix(tags, wanted.typed) for tags in objects)))
        [reply] = yield [
            aggregate(query, {tags.name: self._matching(tags, wanted.typed, MAX_BUCKETS) for tags in objects})
        ]
        posts: Counter[str] = Counter()
        for tags in objects:
            posts.update(_by_key(reply.counts(tags.name), wanted.typed))
        ranks = rank_tags({key: (0, count) for key, count in posts.items()}, wanted.typed, wanted.limit)
        return {rank.key: rank.posts for rank in ranks}

    def _matching(self, fields: TagFields, typed: str, size: int) -> Json:
        """Return an aggregation that has at least the `size` commonest tags that match a typed form."""
        if typed:
            literal = "".join(letter if letter.isalnum() else "\\" + letter for letter in typed)
            # A tag has a value for each of its words that matches.
            tags = commonest(fields.completions, min(size * MAX_WORDS, MAX_BUCKETS), f"{literal}.*")
        else:
            tags = commonest(fields.keys, min(size, MAX_BUCKETS))
        if self._index.shards > 1:  # Otherwise each shard would report only its own few commonest.
            tags["terms"]["shard_size"] = MAX_BUCKETS
        return tags


def _searched(search: Json) -> Plan[list[SearchReply]]:
    return (yield [search])


def _by_key(counts: Mapping[str, T], typed: str) -> Mapping[str, T]:
    """Convert the counts of a `_matching` aggregation to counts by tag key."""
    return {value.partition(" ")[2]: count for value, count in counts.items()} if typed else counts


def _with_prefix(fields: TagFields, typed: str) -> Json:
    return term(fields.prefixes, indexed_prefix(typed)) if typed else _EVERYTHING


def _with_other_tags(wanted: _Wanted, keys: Collection[str]) -> Json:
    """Return a query for at least the posts with a wanted tag that is not among some keys."""
    if not wanted.typed:
        return _EVERYTHING
    with_several = term(PUBLIC_TAGS.prefixes, repeated(indexed_prefix(wanted.typed)))
    return either(where(wanted.posts, without=[any_of(PUBLIC_TAGS.keys, keys)]), with_several)
