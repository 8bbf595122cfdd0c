"""The BM25 searches of the community index and of a user's personal index.

The server's own scores cannot be used. Its statistics count deleted and overwritten posts until their
segments merge, which would let a removed post's words change other people's scores. In the personal field
they also count every user's posts. So the server only picks candidates, and they are scored here with counts
of live posts.
"""

from __future__ import annotations

import time
from binascii import a2b_base64
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagrec_es import bm25, ranking
from tagrec_es.concurrency.lockstep import together
from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.retrieval import Hit, Matches, SimilarPosts, TermStatistics
from tagrec_es.schema.term_counts import HIT_TERMS, TERM_COUNT, term_hash
from tagrec_es.stores.cluster import documents
from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.documents import (
    NO_PUBLIC_TAGS,
    NO_PUBLIC_WORDS,
    OWNERS_RECORD,
    UNTAGGED,
)
from tagrec_es.stores.cluster.search.index import FRESH, Index, Plan
from tagrec_es.stores.cluster.search.queries import (
    NEWEST,
    aggregate,
    counting,
    exists,
    in_sample,
    posts_by,
    term,
    top,
    where,
)
from tagrec_es.stores.cluster.search.replies import SearchHit, records_of
from tagrec_es.stores.scoring import best_hits, query_weights

_SPARE_CANDIDATES = 25
"""How many more candidates are fetched than hits are wanted."""
_LENGTH_SAMPLE = 2**14
"""The mean length of the public posts is taken over at most about this many of them."""
_BASE64_PER_TERM = TERM_COUNT.itemsize * 4 // 3
_BEST = ["_score", *NEWEST]


class _Statistics(NamedTuple):
    terms: TermStatistics
    mean_length: float


_NO_POSTS = _Statistics(TermStatistics(), 1)


class _Field(NamedTuple):
    """Where one of the two searches looks, and what it fetches."""

    name: str
    prefix: str
    within: list[Json]
    left_out: list[Json]
    record: tuple[str, ...]
    limit: int

    def candidates(self, boosts: Mapping[str, float]) -> Plan[list[SearchHit]]:
        if not (self.limit and boosts):
            return []
        clauses = [
            term(self.name, {"value": self.prefix + word, "boost": boost}) for word, boost in boosts.items()
        ]
        query = {"bool": {"should": clauses, "minimum_should_match": 1, "filter": self.within}}
        search = top(query, _BEST, self.limit + _SPARE_CANDIDATES, *self.record, "term_counts")
        # Within the query, an exclusion would cost Lucene its fastest way of skipping weak matches.
        [reply] = yield [search | {"post_filter": where(without=self.left_out)} if self.left_out else search]
        return reply.hits

    def was_cut(self, candidates: list[SearchHit]) -> bool:
        return len(candidates) == self.limit + _SPARE_CANDIDATES


class Matcher:
    """Answers `SimilarPosts` on one index."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._mean_lengths: dict[int, tuple[float, float]] = {}
        """For each size of sample, the mean length and the time until which it may be used."""
        self._public_posts = 0
        """The last count, from which the next search chooses its sample of lengths."""
        self._has_few_posts = False
        """Whether most documents were no public posts at the last count, as on a site with many reactions."""

    def drop_cached(self) -> None:
        """Forget the mean length, also one that is still being fetched."""
        self._mean_lengths = {}

    def similar_posts(self, request: SimilarPosts) -> Plan[Matches]:
        """Fetch the statistics and the candidates, usually in one round trip.

        A short query is sent at once, and again only if the statistics may change its candidates. A long one
        waits for the statistics, so that its weakest terms can be dropped.
        """
        if not (request.terms or request.shared_idf):
            return Matches()
        owner = "" if request.user is None else long_hash(request.user)
        left_out = [term("flags", NO_PUBLIC_TAGS)] * (not request.untagged)
        left_out += posts_by(owner if request.others_only else "", request.without)
        own_left_out = [term("flags", UNTAGGED)] * (not request.untagged)
        community = _Field("community", "", [], left_out, ("public_record",), request.community)
        personal = _Field(
            "personal",
            documents.personal_prefix(owner),
            [term("owner", owner)],
            own_left_out,
            OWNERS_RECORD,
            request.personal if owner else 0,
        )
        sent = {} if request.shared_idf and len(request.terms) > request.max_terms else request.terms
        their_candidates, (public, all_documents), own, own_candidates = yield from together(
            community.candidates(sent),  # The server starts its searches in order, and this takes longest.
            self._public_statistics(request.terms),
            self._own_statistics(owner if request.personal or request.shared_idf else "", request.terms),
            personal.candidates(sent),
        )
        weights = query_weights(request, public.terms, own.terms)
        hits = yield from together(
            _best(community, weights.community, public, public.terms.posts, sent, their_candidates),
            _best(personal, weights.personal, own, all_documents, sent, own_candidates),
        )
        return weights.matches(*hits)

    def _public_statistics(self, terms: Mapping[str, float]) -> Plan[tuple[_Statistics, int]]:
        """Count the live public posts, and also return about how many posts there are in all."""
        sample, has_few_posts = _sample_bits(self._public_posts), self._has_few_posts
        # A count visits its documents. So the posts are counted, or the others if they are fewer.
        queries = [
            {"match_all": {}},
            *(
                [exists("community"), exists("personal")]
                if has_few_posts
                else [term("flags", NO_PUBLIC_WORDS)]
            ),
        ]
        counts, mean_length = yield from together(
            self._index.count(queries + [term("community", word) for word in terms]),
            self._mean_length(sample),
        )
        (documents, *totals), frequencies = counts[: len(queries)], counts[len(queries) :]
        posts, everything = totals if has_few_posts else (documents - totals[0], documents)
        self._public_posts, self._has_few_posts = posts, 3 * posts < documents
        if _sample_bits(posts) != sample:
            mean_length = yield from self._mean_length(_sample_bits(posts))
        return _Statistics(
            TermStatistics(posts, dict(zip(terms, frequencies, strict=True))), mean_length
        ), everything

    def _own_statistics(self, owner: str, terms: Mapping[str, float]) -> Plan[_Statistics]:
        """Count an owner's posts and terms."""
        if not owner:
            return _NO_POSTS
        prefix = documents.personal_prefix(owner)
        aggregations: Json = {"lengths": {"stats": {"field": "length"}}}
        if terms:
            aggregations["counts"] = counting(term("personal", prefix + word) for word in terms)
        [reply] = yield [aggregate(term("owner", owner), aggregations)]
        frequencies = [bucket["doc_count"] for bucket in reply.buckets("counts")] if terms else []
        lengths = reply.aggregations["lengths"]
        return _Statistics(
            TermStatistics(lengths["count"], dict(zip(terms, frequencies, strict=True))), lengths["avg"] or 1
        )

    def _mean_length(self, sample_bits: int) -> Plan[float]:
        cached, now = self._mean_lengths, time.monotonic()
        mean, expires = cached.get(sample_bits, (0, now))
        if expires <= now:
            mean = yield from _mean_length(sample_bits)
            cached[sample_bits] = mean, now + FRESH
        return mean


def _sample_bits(posts: int) -> int:
    """Return how many leading bits of a post's id must be zero for it to be in the sample of lengths."""
    return (max(posts, 0) // _LENGTH_SAMPLE).bit_length()


def _mean_length(sample_bits: int) -> Plan[float]:
    """Average the lengths in a sample that depends on nothing but the live public posts."""
    mean = {"mean": {"avg": {"field": "length"}}}
    [reply] = yield [aggregate(where(in_sample(sample_bits), exists("community")), mean)]
    return float(reply.aggregations["mean"]["value"] or 1)


def _best(
    field: _Field,
    weights: Mapping[str, float],
    live: _Statistics,
    server_posts: int,
    sent: Mapping[str, float],
    candidates: list[SearchHit],
) -> Plan[list[Hit]]:
    """Return one field's best hits, given the candidates that the query `sent` has found."""
    if not (field.limit and weights):
        return []
    terms, weight = list(weights), np.array(list(weights.values()))
    frequency = np.array([live.terms.frequencies[word] for word in terms])
    # These boosts cancel the idf that the server applies, and put ours in its place.
    boost = weight / bm25.idf(frequency, max(server_posts, frequency.max()))
    boosts = dict(zip(terms, boost.tolist(), strict=True))
    if not sent or (field.was_cut(candidates) and not _proportional(boost, [sent[word] for word in terms])):
        candidates = yield from field.candidates(boosts)
    counts, scores = _rescore(candidates, terms, weight, live.mean_length)
    if field.was_cut(candidates):
        # Many deleted posts with one term make the server think it common. Its posts should then have made
        # the cut on that term alone, but are missing.
        usual_score = weight * bm25.saturation(1, live.mean_length, live.mean_length)
        missing = 2 * np.count_nonzero(counts, axis=0) < np.minimum(frequency, field.limit)
        if underrated := np.flatnonzero(missing & (usual_score > np.sort(scores)[-field.limit])).tolist():
            more = yield from field.candidates({terms[index]: boosts[terms[index]] for index in underrated})
            candidates = list({hit.sort[-1]: hit for hit in candidates + more}.values())
            _, scores = _rescore(candidates, terms, weight, live.mean_length)
    kept = ranking.shortlist(scores, field.limit)
    kept = kept[scores[kept] > 0]
    best = list(map(candidates.__getitem__, kept.tolist()))
    their_terms = [a2b_base64(hit.fields.term_counts[0][: HIT_TERMS * _BASE64_PER_TERM]) for hit in best]
    return best_hits(records_of(best), their_terms, scores[kept], field.limit)


def _proportional(first: NDArray[np.float64], second: list[float]) -> bool:
    ratios = first / second
    return bool(ratios.max() < 1.05 * ratios.min())


def _rescore(
    candidates: list[SearchHit], terms: list[str], weights: NDArray[np.float64], mean_length: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the candidates × terms matrix of counts, and each candidate's BM25 score."""
    packed = [hit.fields.term_counts[0] for hit in candidates]
    entries = np.frombuffer(a2b_base64("".join(packed)), TERM_COUNT)
    rows = np.arange(len(packed)).repeat([len(text) // _BASE64_PER_TERM for text in packed])
    hashes = np.array(list(map(term_hash, terms)), np.uint32)
    columns, matched = (hashes[:, None] == entries["term"].copy()).nonzero()
    counts = np.zeros((len(candidates), len(terms)))
    counts[rows[matched], columns] = entries["count"][matched]
    lengths = np.bincount(rows, entries["count"], len(packed))
    return counts, bm25.saturation(counts, lengths[:, None], mean_length) @ weights
