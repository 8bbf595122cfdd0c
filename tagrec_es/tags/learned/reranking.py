"""The second stage, in which a small model corrects the ranker's log-odds with a list of tags or an encoder.

The ranker reads only posts' words and tags. So it serves a site in the same way whether an encoder is on or
off, and a list changes only the scores of the tags that it says something about.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tagrec_es.ranker.model import FeatureSet, Model, log_odds, probability
from tagrec_es.tags.learned.candidates import TagCandidates
from tagrec_es.tags.learned.features import FEATURES
from tagrec_es.tags.learned.listed import list_features, list_size
from tagrec_es.tags.learned.matrix import Floats
from tagrec_es.tags.learned.meaning import MEANING_FEATURES
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.statistics import UNUSED

_OF_THE_RANKER = """
    tag_posts tag_share tag_own_posts tag_literal tag_length user_posts near_match near_size terms tags_named
    in_title in_text in_link phrase_words word_count word_posts in_longer_tag parts_in_title parts_in_text
    promise near_square near_mass near_lift near_of_tag own_square term_best word_led_to_tag
    history_bll history_recent item_share host_share chosen
"""
_OF_A_LIST = """
    ranked site_posts tag_words exact_mention
    name_words_score name_words_of_best name_words_share name_words_terms name_words_in_title
    description_score description_of_best description_share description_terms description_in_title
"""
LIST_FEATURES = FeatureSet(version=1, names=tuple((_OF_THE_RANKER + _OF_A_LIST).split()))
"""The features of the reranker that runs without an encoder."""
RERANKER_FEATURES = FeatureSet(version=1, names=(*LIST_FEATURES.names, *MEANING_FEATURES))

_COLUMNS = [FEATURES.names.index(name) for name in _OF_THE_RANKER.split()]
_UNRANKED_LOG_ODDS = -4.0
"""What the reranker starts from for a tag that the ranker has not scored."""


def shipped_reranker(*, by_meaning: bool) -> Model:
    """Return one of the two rerankers that come with the package."""
    if by_meaning:
        return Model.shipped("tags-meaning", RERANKER_FEATURES)
    return Model.shipped("tags-listed", LIST_FEATURES)


@dataclass(frozen=True, slots=True)
class StageInputs:
    """What both stages read for one query. The candidates that the ranker scores come first."""

    ranked: NDArray[np.float32]
    """A row for each of those candidates, with the columns of `FEATURES`."""
    priors: Floats
    """The probability of each further candidate, if it is not reranked."""
    rows: NDArray[np.intp]
    """The positions of the candidates that are reranked."""
    reranked: NDArray[np.float32]
    """A row for each of those, with the columns of `RERANKER_FEATURES` or of `LIST_FEATURES`."""
    by_meaning: bool

    @classmethod
    def of(cls, query: TagQuery, candidates: TagCandidates) -> StageInputs:
        """Compute the features. Without a vector, only the tags that a list matches are reranked."""
        keys, ranked, count = candidates.all_keys, candidates.features(), len(candidates.keys)
        posts = [candidates.statistics.public.get(key, UNUSED).posts for key in candidates.further]
        site_posts = candidates.evidence.matches.visible.posts
        priors = np.minimum((np.array(posts) + 0.5) / (site_posts + list_size(query) + 10), 0.01)
        listed, meaning = candidates.listed, candidates.meaning
        matched = listed.keys()
        rows = [
            row
            for row, key in enumerate(keys)
            if meaning or key in listed.by_description or (row >= count and key in matched)
        ]
        names = (RERANKER_FEATURES if meaning else LIST_FEATURES).names
        reranked = np.empty((len(keys) if rows else 0, len(names)), np.float32)
        if rows:
            reranked[:, : len(_COLUMNS)] = np.concatenate([ranked, candidates.further_features()])[
                :, _COLUMNS
            ]
            columns: dict[str, ArrayLike] = {"ranked": np.arange(len(keys)) < count, "site_posts": site_posts}
            columns.update(list_features(keys, listed, candidates.all_mentioned, candidates.text))
            columns.update(meaning.features() if meaning else ())
            for index in range(len(_COLUMNS), len(names)):
                reranked[:, index] = columns[names[index]]
        return cls(ranked, priors, np.array(rows, np.intp), reranked[rows], meaning is not None)

    def probabilities(self, ranker: Model, reranker: Model | None) -> Floats:
        """Return the probability of each candidate. None stands for the shipped reranker."""
        first = ranker.predict(FEATURES.names, self.ranked)
        probabilities = np.concatenate([first, self.priors])
        if len(self.rows):
            reranker = reranker or shipped_reranker(by_meaning=self.by_meaning)
            corrections = reranker.predict(self.names, self.reranked)
            probabilities[self.rows] = probability(self.offsets(first) + corrections)
        return probabilities

    def offsets(self, first: Floats) -> Floats:
        """Return the log-odds that the reranker corrects, given the ranker's probabilities."""
        return np.concatenate([log_odds(first), np.full(len(self.priors), _UNRANKED_LOG_ODDS)])[self.rows]

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the columns of `reranked`."""
        return (RERANKER_FEATURES if self.by_meaning else LIST_FEATURES).names
