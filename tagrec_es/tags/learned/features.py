"""The tag ranker's list of features, and those features that come from a tag's own words and usage.

To add a feature, yield it from a function here or in `post_features.py`, and put its name in `FEATURES`.
Saved rankers go on working without it, and the next training uses it. After renaming or changing a feature,
raise the version, so that an upgrade trains them again.

Some features describe the site more than the tag. They let one model tell a site where tags are words of
the text from one where people copy each other, or keep to a vocabulary of their own.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from tagrec_es.ranker.model import FeatureSet
from tagrec_es.schema.analysis import words
from tagrec_es.schema.retrieval import TagCount, TermStatistics
from tagrec_es.tags.learned.matrix import Floats
from tagrec_es.tags.learned.post_features import NamedFeatures, PostFeatures
from tagrec_es.tags.learned.query_text import QueryText
from tagrec_es.tags.statistics import UNUSED, KeyStatistics

_NAMES = """
    hits_share hits_share_squared hits_share_fourth_power hits_share_by_rank hits_share_by_age
    hits_share_of_best hits_votes hits_best_similarity hits_with_tag hits_best_match hits_found
    hits_tags_per_post hits_best_share

    own_hits_share own_hits_share_squared own_hits_share_fourth_power own_hits_share_by_rank
    own_hits_share_by_age own_hits_share_of_best own_hits_votes own_hits_best_similarity own_hits_with_tag
    own_hits_best_match own_hits_found own_hits_tags_per_post own_hits_best_share

    term_best term_any term_mean term_count hits_share_by_coverage

    history_level history_bll history_share history_fast_decay history_slow_decay history_posts_since
    history_seconds_since user_posts user_idle user_tags_per_post user_novelty user_habit user_repeats

    item_share item_posts same_site_share same_site_posts with_chosen_share with_chosen_posts
    item_share_by_rank item_agreement hits_agreement same_site_own_share

    chosen first_stage hits_share_with_chosen hits_cooccurrence history_cooccurrence history_on_topic

    tag_posts tag_share tag_own_posts tag_ownership tag_mention_rate mean_mention_rate hits_per_tag_post
    hits_lift

    in_title in_text in_link phrase_words word_count word_posts in_longer_tag phrase_tag_rate
    mean_phrase_tag_rate tags_mentioned terms

    parts_in_title parts_in_text tag_length
"""
FEATURES = FeatureSet(version=2, names=tuple(_NAMES.split()))

_OF_A_PHRASE = "in_title", "in_text", "in_link", "phrase_words", "word_count", "word_posts", "in_longer_tag"


def feature_matrix(
    keys: Sequence[str],
    mentioned: Mapping[str, str],
    from_posts: PostFeatures,
    text: QueryText,
    terms: TermStatistics,
    statistics: KeyStatistics,
) -> NDArray[np.float32]:
    """Return a row for each tag, with the columns of `FEATURES`.

    `mentioned` has the tags that the post mentions, each with the stem of the phrase that mentions it.
    """
    matrix = np.empty((len(FEATURES.names), len(keys)), np.float32)
    if not keys:
        return matrix.T
    of_posts = from_posts.rows.take([from_posts.positions.get(key, -1) for key in keys], axis=1)
    matrix[_positions(from_posts.names)] = of_posts
    own, public = _counts(keys, statistics.own), _counts(keys, statistics.public)
    posts, mentions = np.maximum(own, public)
    with_tag, found = (of_posts[from_posts.names.index(name)] for name in ("hits_with_tag", "hits_found"))
    others = dict(
        chain(
            _usage_features(posts, mentions, own[0], terms.posts, with_tag, found),
            _mention_features(keys, mentioned, mentions, text, terms),
            _word_features(keys, text),
        )
    )
    for row, values in zip(_positions(tuple(others)).tolist(), others.values(), strict=True):
        matrix[row] = values
    assert len(from_posts.names) + len(others) == len(matrix), "FEATURES lists a feature that nothing yields"
    return np.ascontiguousarray(matrix.T)


@cache
def _positions(names: tuple[str, ...]) -> NDArray[np.intp]:
    return np.array(list(map(FEATURES.names.index, names)))


def _counts(keys: Sequence[str], by_key: Mapping[str, TagCount]) -> Floats:
    """Return two rows: the number of posts with each tag, and how many of those posts mention it."""
    counts = [by_key.get(key, UNUSED) for key in keys]
    return np.array([[count.posts for count in counts], [count.mentions for count in counts]], np.float64)


def _usage_features(
    posts: Floats, mentions: Floats, own_posts: Floats, all_posts: int, hits_with_tag: Floats, hits: Floats
) -> NamedFeatures:
    """Yield how common each tag is, and how much commoner it is among the hits."""
    smoothed = posts + 1
    yield "tag_posts", posts
    yield "tag_share", posts / (all_posts + 1)
    yield "tag_own_posts", own_posts
    yield "tag_ownership", own_posts / smoothed
    yield "tag_mention_rate", (mentions + 0.3) / smoothed
    yield "mean_mention_rate", float((mentions / smoothed).sum()) / len(posts)
    yield "hits_per_tag_post", hits_with_tag / smoothed
    yield "hits_lift", hits_with_tag * ((all_posts + 1) / (hits + 1)) / (posts + 3)


def _mention_features(
    keys: Sequence[str],
    mentioned: Mapping[str, str],
    mentions: Floats,
    text: QueryText,
    terms: TermStatistics,
) -> NamedFeatures:
    """Yield where the post mentions each tag, and how often such a mention has led to the tag."""
    stems = set(mentioned.values())
    by_stem = {stem: _describe_phrase(stem, stems, text, terms) for stem in stems}
    values = np.zeros((len(_OF_A_PHRASE), len(keys)))
    for index, key in enumerate(keys):
        if key in mentioned:
            values[:, index] = by_stem[mentioned[key]]
    yield from zip(_OF_A_PHRASE, values, strict=True)
    frequencies = values[_OF_A_PHRASE.index("word_posts")]
    known = frequencies > 0
    yield "phrase_tag_rate", np.where(known, (mentions + 0.2) / (np.abs(frequencies) + 1), -1)
    # The mean over the post's phrases stands in for a phrase that is too rare to judge by itself.
    rates = np.minimum(mentions[known] / frequencies[known], 1)
    yield "mean_phrase_tag_rate", float(rates.sum()) / len(rates) if len(rates) else -1
    yield "tags_mentioned", len(mentioned)
    yield "terms", len(text.term_counts)


def _describe_phrase(stem: str, stems: set[str], text: QueryText, terms: TermStatistics) -> tuple[float, ...]:
    """Return the features in `_OF_A_PHRASE` for one of the mentioned stems."""
    occurrences = [part[stem][0] if stem in part else None for part in text.phrases]
    start = stem[:-1]
    return (
        *(1 / (1 + occurrence[1] / 10) if occurrence else 0 for occurrence in occurrences),
        next(length for _, _, length in filter(None, occurrences)),
        text.term_counts.get(stem, 0),
        terms.frequencies.get(stem, -1),
        any(start in other and other != stem for other in stems),
    )


def _word_features(keys: Sequence[str], text: QueryText) -> NamedFeatures:
    """Yield each tag's length and, for a tag of several words, the share of them that the post has."""
    shares = np.zeros((2, len(keys)))
    for index, key in enumerate(keys):
        if not key.isalnum() and len(terms := text.analyzer.terms(words(key))) > 1:
            shares[:, index] = [
                sum(term in part for term in terms) / len(terms)
                for part in (text.title_terms, text.term_counts)
            ]
    yield "parts_in_title", shares[0]
    yield "parts_in_text", shares[1]
    yield "tag_length", np.array(list(map(len, keys)), np.float64)
