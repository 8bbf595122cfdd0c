"""A lookup's two BM25 searches: the community's index, and the user's own."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from tagrec_es import bm25
from tagrec_es.stores.cluster import documents
from tagrec_es.stores.cluster.documents import NO_PUBLIC_TAGS, NO_PUBLIC_WORDS, UNTAGGED, records_of
from tagrec_es.stores.cluster.queries import NEWEST, aggregate, counting, term, top
from tagrec_es.stores.cluster.replies import Found
from tagrec_es.stores.cluster.transport import Json, Transport
from tagrec_es.stores.evidence import Evidence, Frequencies, Hit, Lookup, best_hits
from tagrec_es.stores.weights import Weights, pooled

Searches = Iterator[tuple[str, Json]]
"""Each has a name, under which its reply comes back."""
Replies = Mapping[str, Found]

_CANDIDATES = 100
"""The least number of a user's matches that are rescored."""
_BEST = ["_score", *NEWEST]


class Matches:
    """The right weights depend on word counts, which come back with the first searches.

    So a short query is sent at once, unweighed, and again only if the counts may change its hits. A long
    pooled one waits for them, to drop its weakest terms.
    """

    def __init__(self, lookup: Lookup, owner: str, transport: Transport) -> None:
        self._lookup = lookup
        self._owner = owner
        self._prefix = documents.personal_prefix(owner)
        self._transport = transport
        self._candidates = max(_CANDIDATES, 2 * lookup.personal)
        self._short = not lookup.pooled or len(lookup.terms) <= lookup.pooled
        self._searches_own = bool(lookup.personal and owner and lookup.terms)
        self.weights: Weights | None = None
        """Known once `second` has run, for a pooled lookup."""

    def about_user(self) -> Json:
        """The aggregations that the search named "user" must run on the user's posts."""
        if not (self._lookup.pooled or self._searches_own):
            return {}
        holders = {"holders": counting(term("personal", self._prefix + each) for each in self._lookup.terms)}
        return {"lengths": {"stats": {"field": "length"}}} | (holders if self._lookup.terms else {})

    def first(self) -> Searches:
        if self._short:
            yield from self._community(self._lookup.terms)
            yield from self._personal(self._lookup.terms)
        if self._lookup.pooled:
            yield from self._counts()
        elif self._searches_own:
            yield "count 0", _count({"match_all": {}})

    def second(self, replies: Replies) -> Searches:
        lookup = self._lookup
        if lookup.pooled:
            self.weights = pooled(lookup.terms, lookup.pooled, self._public(replies), self._own(replies))
            if not self._short or not self.weights.community.items() <= lookup.terms.items():
                yield from self._community(self.weights.community)
        if self._searches_own and (not self._short or len(replies["personal"].hits) == self._candidates):
            yield from self._personal(self._own_boosts(replies))

    def fill(self, evidence: Evidence, replies: Replies) -> None:
        if self.weights:
            evidence.visible, evidence.weights = self.weights.visible, self.weights.terms
        if "community" in replies:
            found, scale = replies["community"].hits, self._transport.score_scale
            records = records_of(found)
            evidence.community = [
                Hit(record, hit.sort[0] / scale) for record, hit in zip(records, found, strict=True)
            ]
        if "personal" in replies and replies["personal"].hits:
            evidence.personal = self._rescored(replies)

    def _community(self, terms: Mapping[str, float]) -> Searches:
        if self._lookup.community and terms:
            without = [term("flags", NO_PUBLIC_TAGS)]
            if self._lookup.others_only and self._owner:
                without.append(term("owner", self._owner))
            query = _matching("community", "", terms) | {"must_not": without}
            yield "community", top({"bool": query}, _BEST, self._lookup.community, "shared")

    def _personal(self, terms: Mapping[str, float]) -> Searches:
        if self._searches_own and terms:
            query = _matching("personal", self._prefix, terms)
            query |= {"filter": term("owner", self._owner), "must_not": term("flags", UNTAGGED)}
            yield "personal", top({"bool": query}, _BEST, self._candidates, "own", "terms")

    def _counts(self) -> Searches:
        """Exact counts, without deleted posts. To count the posts that have words would visit each."""
        queries: list[Json] = [{"match_all": {}}, term("flags", NO_PUBLIC_WORDS)]
        queries += (term("community", each) for each in self._lookup.terms)
        # Elasticsearch answers an aggregation of filters from its term dictionary. OpenSearch tries each
        # filter on every post, but has that shortcut for the hit count of a lone query.
        if self._transport.server.startswith("OpenSearch"):
            for at, query in enumerate(queries):
                yield f"count {at}", _count(query)
        else:
            yield "counts", aggregate({"match_all": {}}, {"holders": counting(queries)})

    def _public(self, replies: Replies) -> Frequencies:
        terms = self._lookup.terms
        everything, wordless, *holders = _counted(replies, 2 + len(terms))
        return Frequencies(everything - wordless, dict(zip(terms, holders, strict=True)))

    def _own(self, replies: Replies) -> Frequencies:
        if not self._owner:
            return Frequencies()
        terms, user = self._lookup.terms, replies["user"]
        holders = dict(zip(terms, _holders(user), strict=True)) if terms else {}
        return Frequencies(user.aggregations["lengths"]["count"], holders)

    def _own_weights(self, own: Frequencies) -> dict[str, float]:
        """What each term is worth in an index of the user's posts alone."""
        query = self.weights.personal if self.weights else self._lookup.terms
        held = [each for each in query if own.terms[each]]
        idf = bm25.idf([own.terms[each] for each in held], own.posts).tolist()
        return {each: query[each] * its for each, its in zip(held, idf, strict=True)}

    def _own_boosts(self, replies: Replies) -> dict[str, float]:
        """Boosts that put the user's idf in the place of the server's, which counts everybody's posts."""
        own = self._own(replies)
        weights, everything = self._own_weights(own), max(_counted(replies, 1)[0], own.posts)
        return {
            each: weight / float(bm25.idf(own.terms[each], everything)) for each, weight in weights.items()
        }

    def _rescored(self, replies: Replies) -> list[Hit]:
        """The server scored with the whole field's post count and mean length. These are the user's own."""
        query, candidates = self._own_weights(self._own(replies)), replies["personal"].hits
        if not query:  # The posts came between two searches.
            return []
        width, columns = len(query), {each: column for column, each in enumerate(query)}
        posts = [documents.terms_of(hit) for hit in candidates]
        cells = [row * width + columns[t] for row, terms in enumerate(posts) for t in terms if t in columns]
        counts = np.bincount(np.array(cells, np.intp), minlength=len(posts) * width).reshape(-1, width)
        weights = np.array(list(query.values()))
        mean_length = replies["user"].aggregations["lengths"]["avg"]
        scores = bm25.saturation(counts, [[len(terms)] for terms in posts], mean_length) @ weights
        return best_hits(records_of(candidates), scores, self._lookup.personal)


def _matching(field: str, prefix: str, terms: Mapping[str, float]) -> Json:
    clauses = [term(field, {"value": prefix + each, "boost": weight}) for each, weight in terms.items()]
    return {"should": clauses, "minimum_should_match": 1}


def _count(query: Json) -> Json:
    return {"query": query, "size": 0, "track_total_hits": True}


def _counted(replies: Replies, first: int) -> list[int]:
    """The first few counts, of which the very first is that of all documents."""
    if "counts" in replies:
        return _holders(replies["counts"])[:first]
    return [replies[f"count {at}"].count for at in range(first)]


def _holders(reply: Found) -> list[int]:
    return [bucket["doc_count"] for bucket in reply.buckets("holders")]
