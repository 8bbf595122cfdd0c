"""The second stage, in which a small model corrects the ranker's log-odds with a list of tags or an encoder.

The ranker reads only posts' words and tags. So it serves a site in the same way whether an encoder is on or
off, and a list changes no score unless the post's words match it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tagrec_es.ranker.model import FeatureSet, Model, log_odds, probability
from tagrec_es.tags.learned.candidates import YOUNG_SITE, TagCandidates
from tagrec_es.tags.learned.features import FEATURES
from tagrec_es.tags.learned.listed import list_features, list_size
from tagrec_es.tags.learned.matrix import Floats
from tagrec_es.tags.learned.meaning import MEANING_FEATURES
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.statistics import UNUSED

_FROM_THE_RANKER = """
    tag_posts tag_share tag_own_posts tag_mention_rate tag_length user_posts hits_best_match
    hits_tags_per_post terms tags_mentioned in_title in_text in_link phrase_words word_count word_posts
    in_longer_tag parts_in_title parts_in_text first_stage hits_share_squared hits_votes hits_lift
    hits_per_tag_post own_hits_share_squared term_best phrase_tag_rate history_bll history_fast_decay
    item_share same_site_share chosen
"""
_FROM_A_LIST = """
    ranked site_posts listed_tags tag_words exact_mention others_in_title
    name_words_score name_words_of_best name_words_share name_words_terms name_words_in_title
    description_score description_of_best description_share description_terms description_in_title
"""
LIST_RERANKER_FEATURES = FeatureSet(version=2, names=tuple((_FROM_THE_RANKER + _FROM_A_LIST).split()))
MEANING_RERANKER_FEATURES = FeatureSet(version=2, names=(*LIST_RERANKER_FEATURES.names, *MEANING_FEATURES))

_RANKER_COLUMNS = [FEATURES.names.index(name) for name in _FROM_THE_RANKER.split()]
_UNRANKED_LOG_ODDS = -4.0
"""What the reranker starts from for a tag that the ranker has not scored."""


def reranker_features(*, has_vector: bool) -> FeatureSet:
    """Return the features of the reranker for a post that has a vector, or for any other."""
    return MEANING_RERANKER_FEATURES if has_vector else LIST_RERANKER_FEATURES


def shipped_reranker(*, has_vector: bool) -> Model:
    """Return one of the two rerankers that come with the package."""
    name = "tags-meaning" if has_vector else "tags-listed"
    return Model.shipped(name, reranker_features(has_vector=has_vector))


@dataclass(frozen=True, slots=True)
class StageInputs:
    """What both stages read for one query. The candidates that the ranker scores come first."""

    ranked: NDArray[np.float32]
    """A row for each of those candidates, with the columns of `FEATURES`."""
    priors: Floats
    """The probability of each added candidate, if it is not reranked."""
    rows: NDArray[np.intp]
    """The positions of the candidates that are reranked."""
    reranked: NDArray[np.float32]
    """A row for each of those, with the columns `names`."""
    has_vector: bool
    may_raise: bool
    """Whether the reranker may raise a score. It may not without a match, since some tag is the nearest
    even to "Untitled"."""

    @classmethod
    def of(cls, query: TagQuery, candidates: TagCandidates) -> StageInputs:
        """Compute the features of some candidates."""
        keys, ranked, meaning = candidates.all_keys, candidates.features(), candidates.meaning
        posts = [candidates.statistics.public.get(key, UNUSED).posts for key in candidates.added]
        site_posts, listed_tags = candidates.evidence.matches.visible.posts, list_size(query)
        priors = np.minimum((np.array(posts) + 0.5) / (site_posts + listed_tags + 10), 0.01)
        list_applies = site_posts < YOUNG_SITE and _list_applies(query, candidates)
        rows = list(range(len(keys))) if meaning or list_applies else _matched_by_list(candidates)
        names = reranker_features(has_vector=meaning is not None).names
        reranked = np.empty((len(keys) if rows else 0, len(names)), np.float32)
        if rows:
            all_ranked = np.concatenate([ranked, candidates.added_features()])
            reranked[:, : len(_RANKER_COLUMNS)] = all_ranked[:, _RANKER_COLUMNS]
            columns: dict[str, ArrayLike] = {
                "ranked": np.arange(len(keys)) < len(ranked),
                "site_posts": site_posts,
                "listed_tags": listed_tags if list_applies else 0,
                **dict(list_features(keys, candidates.listed, candidates.all_mentioned, candidates.text)),
                **dict(meaning.features() if meaning else ()),
            }
            for index in range(len(_RANKER_COLUMNS), len(names)):
                reranked[:, index] = columns[names[index]]
        positions = np.array(rows, np.intp)
        return cls(ranked, priors, positions, reranked[rows], meaning is not None, candidates.has_match())

    def probabilities(self, ranker: Model, reranker: Model | None, wanted: Sequence[bool] = ()) -> Floats:
        """Return the probability of each candidate. None stands for the shipped reranker.

        With `wanted`, which has a flag for each candidate, the values of the others mean nothing.
        """
        first = np.zeros(len(self.ranked))
        rows = np.flatnonzero(wanted[: len(first)]) if wanted else slice(None)
        first[rows] = ranker.predict(FEATURES.names, self.ranked[rows])
        probabilities = np.concatenate([first, self.priors])
        if len(self.rows):
            reranker = reranker or shipped_reranker(has_vector=self.has_vector)
            corrections = reranker.predict(self.names, self.reranked).clip(
                max=np.inf if self.may_raise else 0
            )
            probabilities[self.rows] = probability(self.offsets(first) + corrections)
        return probabilities

    def offsets(self, first: Floats) -> Floats:
        """Return the log-odds that the reranker corrects, given the ranker's probabilities."""
        return np.concatenate([log_odds(first), np.full(len(self.priors), _UNRANKED_LOG_ODDS)])[self.rows]

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the columns of `reranked`."""
        return reranker_features(has_vector=self.has_vector).names


def _list_applies(query: TagQuery, candidates: TagCandidates) -> bool:
    """Return whether the title names a saved tag, or a list adds a tag that has no public post.

    On a young site, that casts doubt on the other tags, which rest on a few posts.
    """
    saved, title = query.filters.vocabulary.tags, candidates.text.title_phrases
    named = (key in saved and how.stem in title for key, how in candidates.listed.mentioned.items())
    unused = (key not in candidates.statistics.public for key in candidates.added if query.is_listed(key))
    found = candidates.meaning or candidates.listed.keys()
    return any(named) or (bool(found) and any(unused))


def _matched_by_list(candidates: TagCandidates) -> list[int]:
    """Return the positions of the candidates that a list describes, or adds for the post's words."""
    listed = candidates.listed
    matched = set(listed.keys()).intersection(candidates.added).union(listed.by_description)
    return [row for row, key in enumerate(candidates.all_keys) if key in matched]
