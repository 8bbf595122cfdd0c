"""Finds the commonest tags with a prefix, without visiting every post of a common tag each time."""

from __future__ import annotations

from collections.abc import Mapping

from tagrec_es.concurrency.lockstep import together
from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.retrieval import CommonTags, TagCounts
from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.documents import PREFIX_LENGTH, repeated_prefix
from tagrec_es.stores.cluster.search.cache import ResultCache
from tagrec_es.stores.cluster.search.index import Index, Plan
from tagrec_es.stores.cluster.search.queries import MAX_BUCKETS, aggregate, any_of, commonest, term, where
from tagrec_es.stores.cluster.search.tag_statistics import COMMON_POSTS, COMMON_SECONDS

_MAX_PREFIX = 200
"""A server limits the length of a pattern, so only this much of a prefix is sent."""
_EVERYTHING: Json = {"match_all": {}}


class CommonTagFinder:
    """Answers `CommonTags` on one index.

    Once in five minutes it visits all the posts with a prefix, to learn which of their tags are common. In
    between it counts those tags through the term dictionary, and visits only the posts of the others.
    """

    def __init__(self, index: Index, recent: ResultCache) -> None:
        self.common_keys = ResultCache(COMMON_SECONDS)
        self._index = index
        self._recent = recent

    def common_tags(self, request: CommonTags) -> Plan[TagCounts]:
        """Return the commonest public tags and the user's own."""
        if not (limit := min(request.limit, MAX_BUCKETS)):
            return TagCounts()
        prefix = request.prefix[:_MAX_PREFIX]
        public = self._recent.get(("common tags", prefix, limit), self._public(prefix, limit))
        if request.user is None:
            return TagCounts((yield from public))
        own = self._count(term("owner", long_hash(request.user)), "own_tags", prefix, limit)
        return TagCounts(*(yield from together(public, own)))

    def _public(self, prefix: str, limit: int) -> Plan[Mapping[str, int]]:
        start = prefix[:PREFIX_LENGTH]
        common = yield from self.common_keys.get(start, self._common_keys(start))
        # A tag may have overtaken another since, so a few more are counted than are needed.
        leaders = [key for key in common if key.startswith(prefix)][: limit + 10]
        counts = dict(
            zip(leaders, (yield from self._index.count([term("tags", key) for key in leaders])), strict=True)
        )
        if sum(posts >= COMMON_POSTS for posts in counts.values()) < limit:
            counted = [key for key in common if key in counts or not key.startswith(prefix)]
            counts = (
                yield from self._count(_with_other_tags(start, counted), "tags", prefix, limit + len(counts))
            ) | counts
        ordered = sorted((-posts, key) for key, posts in counts.items() if posts)
        return {key: -negated for negated, key in ordered[:limit]}

    def _common_keys(self, start: str) -> Plan[list[str]]:
        """List the common public tags that start with a short prefix, commonest first."""
        query = term("tag_prefixes", start) if start else _EVERYTHING
        return list((yield from self._count(query, "tags", start, MAX_BUCKETS, least=COMMON_POSTS)))

    def _count(
        self, query: Json, field: str, prefix: str, limit: int, least: int = 1
    ) -> Plan[dict[str, int]]:
        """Visit each post that a query matches, and count the commonest of its tags that have a prefix."""
        literal = "".join(letter if letter.isalnum() else "\\" + letter for letter in prefix)
        terms = commonest(field, limit, f"{literal}.*" if prefix else None)["terms"] | {
            "min_doc_count": least
        }
        if query is _EVERYTHING:  # Over every post, it is several times quicker to number the tags first.
            del terms["execution_hint"]
        if self._index.shards > 1:  # Otherwise each shard would report only its own few commonest.
            terms["shard_size"] = MAX_BUCKETS
        [reply] = yield [aggregate(query, {"tags": {"terms": terms}})]
        return reply.counts("tags")


def _with_other_tags(start: str, keys: list[str]) -> Json:
    """Return a query that matches every post with a tag that has this start and is not among the keys."""
    if not start:
        return _EVERYTHING
    without_them = where(term("tag_prefixes", start), without=[any_of("tags", keys)])
    return {"bool": {"should": [without_them, term("tag_prefixes", repeated_prefix(start))]}}
