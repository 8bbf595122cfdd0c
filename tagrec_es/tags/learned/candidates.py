"""Picks the tags that the model scores, and computes their features. Serving and training both start here."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from tagrec_es.tags.learned.evidence import TagEvidence, fetch_evidence
from tagrec_es.tags.learned.features import feature_matrix
from tagrec_es.tags.learned.post_features import PostFeatures, post_features
from tagrec_es.tags.learned.query_text import QueryText
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.retrieval import Retrieval
from tagrec_es.tags.statistics import UNUSED, KeyStatistics, arrange_by_key, fetch_statistics

_FROM_POSTS = 36
_FROM_A_FILTER = 200
"""How many of the allowed tags, and how many completions through aliases, are candidates in any case."""
_FROM_A_PHRASE = 20
"""How many of the tags that share the stem of one phrase are candidates."""
_NEW_TAGS = 8


@dataclass(frozen=True, slots=True)
class TagCandidates:
    """The tags that are worth scoring for one query, and all that is known about them."""

    keys: Sequence[str]
    features: NDArray[np.float32]
    """A row for each key, with the columns of `FEATURES`."""
    mentioned: Mapping[str, str]
    """The tags that the post mentions, each with the stem of the phrase that mentions it."""
    evidence: TagEvidence
    statistics: KeyStatistics


def fetch_candidates(query: TagQuery) -> Retrieval[TagCandidates]:
    """Fetch the evidence for a query, and then the statistics of the tags that the evidence points to."""
    text = QueryText(query)
    evidence = yield from fetch_evidence(query, text)
    from_posts = post_features(query, evidence)
    by_alias = _mentioned_by_alias(query, text)
    picked = [
        *_best_of_posts(query, evidence, from_posts),
        *evidence.common_tags.public,
        *evidence.common_tags.own,
        *islice(query.filters.allow or (), _FROM_A_FILTER),
        *by_alias,
        *islice(query.filters.completions, _FROM_A_FILTER),
    ]
    statistics = yield from fetch_statistics(
        query,
        picked,
        [*(key for post in evidence.posts() for key in post.tags), *evidence.common_tags.public],
        other_stems=evidence.known_stems,
        other_keys=_mentioned(text, arrange_by_key(evidence.phrase_tags, query.filters.aliases, users={})),
    )

    def exists(key: str) -> bool:
        return key in from_posts.positions or key in statistics.public or key in statistics.own

    mentioned = {key: stem for key, stem in by_alias.items() if exists(key)} | _mentioned(text, statistics)
    if query.filters.new_tags:
        mentioned |= islice(_new_tags(query, text, statistics), _NEW_TAGS)
    keys = [key for key in dict.fromkeys([*filter(exists, picked), *mentioned]) if key not in query.chosen]
    features = feature_matrix(keys, mentioned, from_posts, text, evidence.matches.visible, statistics)
    return TagCandidates(keys, features, mentioned, evidence, statistics)


def _best_of_posts(query: TagQuery, evidence: TagEvidence, from_posts: PostFeatures) -> list[str]:
    """Return the tags with the best first-stage scores, and the best of those that pass the filters.

    The unfiltered best are always included, so that a filter does not change the score of a tag it keeps.
    """
    ordered = [key for key in from_posts.best_first() if key not in query.chosen]
    admitted = filter(query.filters.admits, ordered)
    if query.filters.only_mine:
        own_posts = [*(hit.record for hit in evidence.matches.personal), *evidence.history]
        own_keys = {key for post in own_posts for key in post.tags}
        admitted = filter(own_keys.__contains__, admitted)
    return [*ordered[:_FROM_POSTS], *islice(admitted, _FROM_POSTS)]


def _mentioned_by_alias(query: TagQuery, text: QueryText) -> dict[str, str]:
    """Return the tags whose aliases the post mentions, also if nobody has used the alias as a tag."""
    aliases, phrases = query.filters.aliases, set(text.stems)
    stems = aliases.stems(query.analyzer)
    return {aliases.resolve(alias): stem for alias, stem in stems.items() if stem in phrases}


def _mentioned(text: QueryText, statistics: KeyStatistics) -> dict[str, str]:
    """Return the existing tags that have the stem of one of the post's phrases."""

    def commonest_first(key: str) -> tuple[int, int, str]:
        return -statistics.own.get(key, UNUSED).posts, -statistics.public.get(key, UNUSED).posts, key

    return {
        key: stem
        for stem in text.stems
        if stem in statistics.keys_by_stem
        for key in sorted(heapq.nsmallest(_FROM_A_PHRASE, statistics.keys_by_stem[stem], commonest_first))
    }


def _new_tags(query: TagQuery, text: QueryText, statistics: KeyStatistics) -> Iterator[tuple[str, str]]:
    """Yield the words of the title that are nobody's tag yet, each with its stem."""
    for word in text.title_words:
        if len(word) > 1 and query.analyzer.terms([word]):
            stem = query.analyzer.tag_stem(word)
            if stem in text.title_phrases and stem not in statistics.keys_by_stem:
                yield query.filters.key(word), stem
