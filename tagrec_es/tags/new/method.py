"""Scores each phrase of a post by the probability that the user makes a new tag of it."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from tagrec_es.post import tag_key
from tagrec_es.ranker.model import Model
from tagrec_es.results import Reason
from tagrec_es.schema.retrieval import CommonTags, Retrieval, SimilarPosts, UserPosts
from tagrec_es.tags.method import TagScores
from tagrec_es.tags.new.features import FEATURES, feature_matrix
from tagrec_es.tags.new.phrases import find_phrases
from tagrec_es.tags.new.style import Style
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.statistics import fetch_statistics

_COUNTED_TERMS = 150
_COMMON_TAGS, _HISTORY = 100, 60


@dataclass(frozen=True, slots=True)
class NewTags:
    """The phrases of a post that could be new tags."""

    spellings: Sequence[str]
    features: NDArray[np.float32]
    """A row for each of them, with the columns of `FEATURES`."""


def score_new_tags(query: TagQuery) -> Retrieval[TagScores]:
    """Score the post's phrases with the model that comes with the package."""
    found = yield from fetch_new_tags(query)
    keys = list(map(tag_key, found.spellings))
    probabilities = Model.shipped("new-tags", FEATURES).predict(FEATURES.names, found.features).tolist()
    return TagScores(
        dict(zip(keys, probabilities, strict=True)),
        explain=lambda _: [Reason("named"), Reason("new-tag")],
        spellings=dict(zip(keys, found.spellings, strict=True)),
    )


def fetch_new_tags(query: TagQuery) -> Retrieval[NewTags]:
    """Find the phrases that have the stem of no tag that the user can see, and compute their features."""
    phrases = find_phrases(query.analyzer, query.title, query.text)
    terms = list(dict.fromkeys(term for one in phrases.values() for word in one.words for term in word.terms))
    matches, common, history = yield [
        SimilarPosts(query.user, dict.fromkeys(terms[:_COUNTED_TERMS], 1), shared_idf=True),
        CommonTags(query.user, "", _COMMON_TAGS, by_people=True),
        UserPosts(query.user, _HISTORY),
    ]
    statistics = yield from fetch_statistics(query, [*common.own, *common.public], phrases)
    filters = query.filters
    named = query.analyzer.tag_stems([*query.chosen, *filters.deny, *filters.aliases.targets])
    blocked = query.blocked.by_stem if query.blocked else {}
    listed_stems = (index.by_stem for index in query.lists)
    known: list[Container[str]] = [statistics.keys_by_stem, set(named), blocked, *listed_stems]
    new = [phrase for stem, phrase in phrases.items() if not any(stem in stems for stems in known)]
    new = [one for one in new if not any(term in blocked for word in one.words for term in word.terms)]

    listed = [tag.name for tag in islice(filters.vocabulary.tags.values(), _COMMON_TAGS)]
    own, public = (
        [statistics.spellings.get(key, key) for key in keys] for keys in (common.own, common.public)
    )
    style = Style.of(own, public or listed, query.analyzer.analysis.language)
    return NewTags(
        [style.spell([word.written for word in phrase.words]) for phrase in new],
        feature_matrix(query, new, matches.visible, statistics, history, common.public),
    )
