"""The tag ranker's list of features, and those features that come from a tag's own words and usage.

To add a feature, yield it from a function here, in `post_features.py` or in `meaning.py`, and put its name
in `FEATURES`. Saved rankers go on working without it, and the next training uses it. After renaming or
changing a feature, raise the version, so that an upgrade trains them again.

A feature is NaN where its evidence is absent. Some features describe the site more than the tag. They let one
model tell a site where tags are words of the text from one where people copy each other.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from tagrec_es.ranker.model import FeatureSet
from tagrec_es.schema.analysis import words
from tagrec_es.schema.retrieval import TagCount
from tagrec_es.tags.learned.candidates import TagCandidates
from tagrec_es.tags.learned.matrix import Floats
from tagrec_es.tags.learned.mentions import Clarity
from tagrec_es.tags.learned.post_features import NamedFeatures
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.statistics import UNUSED

_NAMES = """
    hits_share hits_share_by_age own_hits_share hits_cooccurrence hits_per_tag_post
    hits_people hits_agreement ridge cosine_vote cosine_best term_best term_mean

    history_bll history_fast_decay history_seconds_since history_on_topic
    user_tags_per_post user_novelty user_repeats

    item_share item_share_by_rank item_posts same_site_share with_chosen_share first_stage

    site_posts tag_posts tag_share tag_ownership tag_people tag_posts_per_person tag_mention_rate tag_length

    mention in_title in_text word_count word_posts phrase_tag_rate mean_phrase_tag_rate others_in_title
    parts_in_text

    listed_tags name_words_score description_score

    name_deviations name_rank name_over_posts name_fits_posts meaning_ridge
"""
FEATURES = FeatureSet(version=3, names=tuple(_NAMES.split()))

_OF_A_PHRASE = "mention", "in_title", "in_text", "word_count", "word_posts", "phrase_tag_rate"
_UNMENTIONED = 0, 0, 0, np.nan, np.nan, np.nan
_TYPICAL = 20
"""A tag's people are compared with those of this many of the tags with the best first-stage scores."""


def feature_matrix(query: TagQuery, candidates: TagCandidates, keys: Sequence[str]) -> NDArray[np.float32]:
    """Return a row for each of some candidates, with the columns of `FEATURES`.

    A row does not depend on which other candidates are asked for.
    """
    matrix, from_posts = np.empty((len(keys), len(FEATURES.names)), np.float32), candidates.from_posts
    if not keys:
        return matrix
    rows = from_posts.rows.take([from_posts.positions.get(key, -1) for key in keys], axis=1)
    of_posts = dict(zip(from_posts.names, rows, strict=True))
    values = dict(
        chain(
            of_posts.items(),
            _usage_features(candidates, keys, of_posts),
            _mention_features(candidates, keys) if candidates.text.stems else (),
            _word_features(candidates, keys),
            _list_features(query, candidates, keys) if query.lists else (),
            candidates.meaning.features(keys) if candidates.meaning else (),
        )
    )
    for column, name in enumerate(FEATURES.names):
        matrix[:, column] = values.get(name, np.nan)
    return matrix


def _counts(keys: Sequence[str], by_key: Mapping[str, TagCount]) -> Floats:
    """Return three rows: each tag's number of posts, of those that mention it, and of people."""
    counts = (by_key.get(key, UNUSED) for key in keys)
    return np.array([(count.posts, count.mentions, count.people) for count in counts], np.float64).T


def _usage_features(
    candidates: TagCandidates, keys: Sequence[str], of_posts: Mapping[str, Floats]
) -> NamedFeatures:
    """Yield how common each tag is, and whose it is."""
    statistics, all_posts = candidates.statistics, candidates.evidence.matches.visible.posts
    own = _counts(keys, statistics.own)
    posts, mentions, people = np.maximum(own, _counts(keys, statistics.public))
    share, people = posts / (np.maximum(all_posts, posts) + 1), np.where(posts > 0, people, np.nan)
    yield "site_posts", all_posts
    yield "tag_posts", posts
    yield "tag_share", share
    yield "tag_ownership", own[0] / (posts + 1)
    yield "tag_posts_per_person", posts / people
    yield "tag_mention_rate", (mentions + 0.3) / (posts + 1)
    if typical := candidates.from_posts.best_first[:_TYPICAL]:
        yield "tag_people", people / (max(statistics.public.get(key, UNUSED).people for key in typical) or 1)
    if "hits_with_tag" in of_posts:
        yield "hits_per_tag_post", of_posts["hits_with_tag"] / (posts + 1)
        # The weight that the regression gives to no hit goes to the whole site.
        yield "ridge", of_posts["ridge_vote"] + of_posts["ridge_rest"] * share


def _mention_features(candidates: TagCandidates, keys: Sequence[str]) -> NamedFeatures:
    """Yield where the post mentions each tag, and how often such a mention has led to the tag."""
    text, mentioned, statistics = candidates.text, candidates.mentioned, candidates.statistics
    frequencies = candidates.evidence.matches.visible.frequencies
    clarity, described, rates = candidates.clarity, {}, []
    for key, (stem, form, _) in mentioned.items():
        mentions = max(statistics.public.get(key, UNUSED).mentions, statistics.own.get(key, UNUSED).mentions)
        terms = [stem] if form.isascii() else text.analyzer.terms([form])  # These may be bigrams.
        frequency = min((frequencies[term] for term in terms if term in frequencies), default=np.nan)
        rate = (mentions + 0.2) / (frequency + 1)
        described[key] = clarity[key], *text.earliness(stem), text.count(stem), frequency, rate
        if frequency > 0:
            rates.append(min(mentions / frequency, 1))
    rows = np.array([described.get(key, _UNMENTIONED) for key in keys], np.float64).T
    yield from zip(_OF_A_PHRASE, rows, strict=True)
    if rates:  # The mean over the post's phrases stands in for a phrase that is too rare to judge by itself.
        yield "mean_phrase_tag_rate", sum(rates) / len(rates)
    # A tag that only the user's habits speak for is less likely if the title names another one.
    named = sum(mention > Clarity.DOUBTFUL and early > 0 for mention, early, *_ in described.values())
    yield "others_in_title", named - (rows[0] > Clarity.DOUBTFUL) * np.sign(rows[1])


def _word_features(candidates: TagCandidates, keys: Sequence[str]) -> NamedFeatures:
    """Yield each tag's length and, for a tag of several words, the share of them that the post has."""
    text, shares = candidates.text, np.full(len(keys), np.nan)
    for index, key in enumerate(keys):
        if not key.isalnum() and len(terms := text.analyzer.terms(words(key))) > 1:
            shares[index] = sum(term in text.term_counts for term in terms) / len(terms)
    yield "parts_in_text", shares
    yield "tag_length", np.array(list(map(len, keys)), np.float64)


def _list_features(query: TagQuery, candidates: TagCandidates, keys: Sequence[str]) -> NamedFeatures:
    """Yield how well the post's words match each listed tag's name and description."""
    listed, size = candidates.listed, sum(len(index.tags) for index in query.lists)
    yield "listed_tags", np.array([np.nan if candidates.statistics.posts(key) else size for key in keys])
    for name, by_key in (
        ("name_words_score", listed.by_name_words),
        ("description_score", listed.by_description),
    ):
        yield name, np.array([by_key[key].score if key in by_key else np.nan for key in keys])
