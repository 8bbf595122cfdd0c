"""Finds the commonest tags that match a prefix, without visiting every post of a common tag."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import islice

from tagrec_es.concurrency.lockstep import together
from tagrec_es.schema.completion import MAX_WORDS, matching_form, typed_form
from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.retrieval import CommonTags, TagCounts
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
from tagrec_es.stores.cluster.search.tag_statistics import COMMON_POSTS, COMMON_SECONDS
from tagrec_es.stores.cluster.tag_fields import (
    FORM_LENGTH,
    PRIVATE_TAGS,
    PUBLIC_TAGS,
    TagFields,
    indexed_prefix,
    repeated,
)
from tagrec_es.stores.scoring import Popularity, commonest_tags

_SAMPLE = 2**13
"""The common tags of a prefix are looked for on at most about this many posts."""
_SURE_POSTS = 8
"""A tag on fewer posts of a sample may be there by chance."""
_EXACT_PEOPLE = 100
"""Larger numbers of people are estimated. A tag needs this many to be common among tags ordered by people."""
_EVERYTHING: Json = {"match_all": {}}
_SPARE = 20
"""A tag may have overtaken another since the sample, so this many more are counted than are needed."""


class CommonTagFinder:
    """Answers `CommonTags` on one index.

    Once in five minutes it learns from a sample of the posts with a prefix which of their tags are common. It
    counts those tags in the term dictionary, and visits the posts of the others only if the common ones do
    not fill the list.
    """

    def __init__(self, index: Index, recent: ResultCache) -> None:
        self.common_keys = ResultCache(COMMON_SECONDS)
        self._index = index
        self._recent = recent

    def common_tags(self, request: CommonTags) -> Plan[TagCounts]:
        """Return the commonest public tags and the user's own."""
        if not (limit := min(request.limit, MAX_BUCKETS)):
            return TagCounts()
        typed, by_people = typed_form(request.prefix)[:FORM_LENGTH], request.by_people
        public = self._recent.get(
            ("common tags", typed, limit, by_people), self._public(typed, limit, by_people)
        )
        if request.user is None:
            return TagCounts((yield from public))
        return TagCounts(*(yield from together(public, self._own(long_hash(request.user), typed, limit))))

    def _public(self, typed: str, limit: int, by_people: bool) -> Plan[Mapping[str, int]]:
        start = indexed_prefix(typed)
        common = yield from self.common_keys.get((start, by_people), self._common_keys(start, by_people))
        matching = {key for key in common if matching_form(key, typed) is not None}
        leaders = list(islice(filter(matching.__contains__, common), limit + _SPARE))
        counts = yield from self._index.count([term(PUBLIC_TAGS.keys, key) for key in leaders])
        tags = {
            key: Popularity(min(common[key].people, posts), posts)
            for key, posts in zip(leaders, counts, strict=True)
            if posts
        }
        if sum(posts >= COMMON_POSTS for posts in counts) < limit:
            query = _with_other_tags(start, (common.keys() - matching).union(leaders))
            tags = (yield from self._visit(query, PUBLIC_TAGS, typed, limit + len(tags), by_people)) | tags
        return commonest_tags(tags, typed, limit)

    def _own(self, owner: str, typed: str, limit: int) -> Plan[Mapping[str, int]]:
        # A tag's uses may be split between the two objects, so neither list is cut.
        visits = (
            self._visit(
                where(term("owner", owner), _with_prefix(fields, indexed_prefix(typed))),
                fields,
                typed,
                MAX_BUCKETS,
            )
            for fields in (PUBLIC_TAGS, PRIVATE_TAGS)
        )
        posts: Counter[str] = Counter()
        for tags in (yield from together(*visits)):
            posts.update({key: tag.posts for key, tag in tags.items()})
        return commonest_tags({key: Popularity(0, count) for key, count in posts.items()}, typed, limit)

    def _common_keys(self, start: str, by_people: bool) -> Plan[dict[str, Popularity]]:
        """Estimate which public tags with an indexed prefix are common. Return them commonest first."""
        query = _with_prefix(PUBLIC_TAGS, start)
        [posts] = yield from self._index.count([query])
        if posts < COMMON_POSTS:
            return {}
        bits = (posts // _SAMPLE).bit_length()
        sample = yield from self._visit(where(query, in_sample(bits)), PUBLIC_TAGS, start, 1_000, by_people)
        return {
            key: Popularity(tag.people << bits, tag.posts << bits)
            for key, tag in sample.items()
            if tag.posts >= max(COMMON_POSTS >> bits, _SURE_POSTS)
            and (not by_people or tag.people >= max(_EXACT_PEOPLE >> bits, _SURE_POSTS))
        }

    def _visit(
        self, query: Json, fields: TagFields, typed: str, limit: int, by_people: bool = False
    ) -> Plan[dict[str, Popularity]]:
        """Visit each post that a query matches, and count the commonest of its tags that match a prefix."""
        if typed:
            literal = "".join(letter if letter.isalnum() else "\\" + letter for letter in typed)
            # A tag has a value for each of its words that matches.
            tags = commonest(fields.completions, min(limit * MAX_WORDS, MAX_BUCKETS), f"{literal}.*")
        else:
            tags = commonest(fields.keys, limit)
        if query is _EVERYTHING:  # Over every post, it is several times quicker to number the tags first.
            del tags["terms"]["execution_hint"]
        if self._index.shards > 1:  # Otherwise each shard would report only its own few commonest.
            tags["terms"]["shard_size"] = MAX_BUCKETS
        if by_people:
            tags["terms"]["order"] = [{"people": "desc"}, {"_count": "desc"}, {"_key": "asc"}]
            tags |= counting_people(_EXACT_PEOPLE)
        [reply] = yield [aggregate(query, {"tags": tags})]
        return {
            bucket["key"].partition(" ")[2] if typed else bucket["key"]: Popularity(
                bucket["people"]["value"] if by_people else 0, bucket["doc_count"]
            )
            for bucket in reply.buckets("tags")
        }


def _with_prefix(fields: TagFields, start: str) -> Json:
    return term(fields.prefixes, start) if start else _EVERYTHING


def _with_other_tags(start: str, keys: Collection[str]) -> Json:
    """Return a query for at least the posts with a public tag that has this start and is not in `keys`."""
    with_start = _with_prefix(PUBLIC_TAGS, start)
    if not start:
        return with_start
    without_them = where(with_start, without=[any_of(PUBLIC_TAGS.keys, sorted(keys))])
    return either(without_them, term(PUBLIC_TAGS.prefixes, repeated(start)))
