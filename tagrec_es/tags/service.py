"""Runs a tag method for a batch of queries, and turns its scores into suggestions."""

from __future__ import annotations

import heapq
import math
from collections.abc import Mapping, Sequence

from tagrec_es import ranking
from tagrec_es.results import TagSuggestion
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import Retrieval
from tagrec_es.tags.method import TagMethod, TagScores
from tagrec_es.tags.query import TagFilters, TagQuery
from tagrec_es.tags.retrieval import Retriever, filtered, run_together
from tagrec_es.tags.spelling import spellings_of_hits
from tagrec_es.tags.statistics import KeyStatistics, fetch_statistics, used_by_enough

MAX_CHECKED = 1_000
"""How many of a method's tags are checked against `only_mine` and `min_users`, unless `limit` is larger."""

_SCORE_DIGITS = 6
"""A cluster's scores have single precision, so any finer difference between two scores is noise."""


def suggest(
    retriever: Retriever, method: TagMethod, queries: Sequence[TagQuery]
) -> list[list[TagSuggestion]]:
    """Return each query's suggestions, best first."""
    return run_together(retriever, [_suggest(method, query) for query in queries])


def rank(
    query: TagQuery, scores: Mapping[str, float], posts: Sequence[PostRecord], limit: int
) -> dict[str, float]:
    """Return the best `limit` tags that pass the filters which need no store, with their rounded scores.

    A tie goes to the tag that is on the newest of the fetched `posts`.
    """
    filters = query.filters
    rounded = ranking.round_scores(list(scores.values()), _SCORE_DIGITS).tolist()
    admitted = [
        (key, score)
        for key, score in zip(scores, rounded, strict=True)
        if score >= filters.min_score and key not in query.chosen and filters.admits(key)
    ]
    admitted.sort(key=lambda pair: -pair[1])
    best = admitted[: limit + 1]
    if len({score for _, score in best}) < len(best):
        last_used = {
            key: post.time for post in sorted(posts, key=lambda post: post.time) for key in post.tags
        }
        admitted.sort(key=lambda pair: (-pair[1], -last_used.get(pair[0], -math.inf), short_hash(pair[0])))
    return dict(admitted[:limit])


def _suggest(method: TagMethod, query: TagQuery) -> Retrieval[list[TagSuggestion]]:
    filters, limit = query.filters, query.limit
    answer, posts = yield from filtered(_scores(method, query), filters)
    checks_use = filters.only_mine or filters.min_users
    ranked = rank(query, answer.scores, posts, len(answer.scores) if checks_use or answer.reserved else limit)
    keys = _worth_checking(list(ranked), posts, max(limit, MAX_CHECKED))
    statistics = answer.statistics
    if checks_use:
        statistics = statistics or (yield from fetch_statistics(query, keys))
        keys = yield from _used_enough(keys, statistics, filters)
    reserved = next(filter(keys.__contains__, answer.reserved), None)
    keys = keys[: limit if filters.fill else answer.length([ranked[key] for key in keys[:limit]])]
    if limit and reserved is not None and reserved not in keys:
        keys = [*keys[: limit - 1], reserved]
    spellings: Mapping[str, str]
    if answer.is_spelt_by_hits:
        spellings = yield from spellings_of_hits(query, keys, posts, statistics)
    else:
        spellings = (statistics or (yield from fetch_statistics(query, keys))).spellings
    return [
        TagSuggestion(
            spellings.get(key) or answer.spellings.get(key) or filters.spelling(key),
            ranked[key],
            tuple(answer.explain(key)),
        )
        for key in keys
    ]


def _scores(method: TagMethod, query: TagQuery) -> Retrieval[TagScores]:
    answer = method(query)
    return answer if isinstance(answer, TagScores) else (yield from answer)


def _worth_checking(keys: list[str], posts: Sequence[PostRecord], most: int) -> list[str]:
    """Return at most `most` of some ranked keys, in the same order.

    The tags of the posts with the fewest tags are kept. So posts with a thousand tags each cannot make the
    check expensive, and cannot push out the tags of ordinary posts.
    """
    if len(keys) <= most:
        return keys
    largest_first = sorted(posts, key=lambda post: -len(post.tags))
    smallest_post = {key: len(post.tags) for post in largest_first for key in post.tags}
    kept = set(heapq.nsmallest(most, keys, key=lambda key: smallest_post.get(key, 0)))
    return [key for key in keys if key in kept]


def _used_enough(keys: list[str], statistics: KeyStatistics, filters: TagFilters) -> Retrieval[list[str]]:
    """Return the tags that pass `only_mine` and `min_users`."""
    others = [key for key in keys if key not in statistics.own and not filters.only_mine]
    admitted = yield from used_by_enough(others, statistics, filters.min_users)
    return [key for key in keys if key in statistics.own or key in admitted]
