"""The parts of a search that both stores share: weighing the query's terms, and cutting lists."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tagrec_es import bm25, ranking
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import Hit, Matches, OwnTaggedPosts, SimilarPosts, TermStatistics


class QueryWeights(NamedTuple):
    """Each term's query weight times its idf, for each index. A term that an index lacks is left out."""

    community: dict[str, float]
    personal: dict[str, float]
    visible: TermStatistics
    """With a shared idf: the statistics that it comes from."""

    def matches(self, community: Sequence[Hit], personal: Sequence[Hit]) -> Matches:
        """Return the result of the search that used these weights."""
        shared = self.community | self.personal
        in_query_order = {term: shared[term] for term in self.visible.frequencies if term in shared}
        heaviest_first = dict(sorted(in_query_order.items(), key=lambda pair: -pair[1]))
        return Matches(community, personal, self.visible, heaviest_first)


def query_weights(request: SimilarPosts, community: TermStatistics, own: TermStatistics) -> QueryWeights:
    """Weigh a query's terms, given the statistics of the public posts and of the user's own.

    A shared idf takes the larger of the two counts, so that a user's private posts count as public ones
    would.
    """
    if not request.shared_idf:
        return QueryWeights(
            _times_idf(request.terms, community), _times_idf(request.terms, own), TermStatistics()
        )
    frequencies = {
        term: max(community.frequencies.get(term, 0), own.frequencies.get(term, 0)) for term in request.terms
    }
    visible = TermStatistics(max(community.posts, own.posts), frequencies)
    heaviest = sorted(_times_idf(request.terms, visible).items(), key=lambda pair: -pair[1])[
        : request.max_terms
    ]
    return QueryWeights(
        {term: weight for term, weight in heaviest if community.frequencies.get(term)},
        {term: weight for term, weight in heaviest if own.frequencies.get(term)},
        visible,
    )


def _times_idf(query: Mapping[str, float], index: TermStatistics) -> dict[str, float]:
    terms = [term for term in query if index.frequencies.get(term)]
    frequencies = [index.frequencies[term] for term in terms]
    # A cluster counts posts and terms in separate searches, between which a write can land.
    idf = bm25.idf(frequencies, max([index.posts, *frequencies]))
    return dict(zip(terms, (idf * [query[term] for term in terms]).tolist(), strict=True))


def best_hits(
    records: Sequence[PostRecord], terms: Sequence[bytes], scores: ArrayLike, limit: int
) -> list[Hit]:
    """Return the `limit` best of some scored posts, best first."""
    rounded = ranking.round_scores(scores)
    times, ids = np.array([record.time for record in records]), np.array([record.id for record in records])
    best = ranking.order(rounded, times, ids)[:limit]
    return [
        Hit(records[index], score, terms[index])
        for index, score in zip(best.tolist(), rounded[best].tolist(), strict=True)
    ]


def newest(records: Iterable[PostRecord], limit: int) -> list[PostRecord]:
    """Return the `limit` newest of some posts, without repeats."""
    distinct = {record.id: record for record in records}
    return sorted(distinct.values(), key=lambda record: (-record.time, record.id))[:limit]


def newest_of_each_tag(records: Sequence[PostRecord], request: OwnTaggedPosts) -> list[PostRecord]:
    """Return those of a user's posts that a request asks for."""
    lists = (newest((post for post in records if key in post.tags), request.limit) for key in request.keys)
    return newest(chain.from_iterable(lists), len(records))
