"""The features by which a phrase is judged as a new tag."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from tagrec_es.ranker.model import FeatureSet
from tagrec_es.schema.analysis import joined_words, words
from tagrec_es.schema.links import host_of
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import TermStatistics
from tagrec_es.tags.new.phrases import Occurrence, Phrase
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.statistics import KeyStatistics

_NAMES = """
    in_title in_text first_in_title first_in_text bounded_before bounded_after cuts_a_name capitals
    inner_capitals words stop_words letters digits symbols ending rarest_term commonest_term
    words_that_are_tags in_host in_path letters_to_usual

    phrases title_capitals site_posts novelty tags_per_post
"""
FEATURES = FeatureSet(version=1, names=tuple(_NAMES.split()))

_ENDINGS = "ing", "ed", "ly", "s", "ion", "er", "al"
"""These endings tell English nouns from other words. The model gets an ending's position."""


def feature_matrix(
    query: TagQuery,
    phrases: Sequence[Phrase],
    terms: TermStatistics,
    statistics: KeyStatistics,
    history: Sequence[PostRecord],
    common_tags: Collection[str],
) -> NDArray[np.float32]:
    """Return a row for each phrase, with the columns of `FEATURES`."""
    link = query.url or query.item or ""
    host, path = ("".join(words(unquote(part))) if host_of(link) else "" for part in (host_of(link), link))
    uses = Counter(key for post in history for key in post.tags)
    usual_letters = _mean(len(joined_words(key)) for key in uses or common_tags)
    of_the_post = (
        len(phrases),
        _mean(word[0].isupper() for word in query.title.split()),
        terms.posts,
        _mean(count == 1 for count in map(uses.get, uses.elements())),
        _mean(len(post.tags) for post in history),
    )

    def describe(phrase: Phrase) -> tuple[float, ...]:
        its_words, places = phrase.words, phrase.occurrences
        written = "".join(word.written for word in its_words)
        joined, its_terms = joined_words(written), [term for word in its_words for term in word.terms]
        frequencies = [terms.frequencies[term] for term in its_terms if term in terms.frequencies]
        in_title, in_text = (
            [one.position for one in places if one.in_title == is_title] for is_title in (True, False)
        )
        within = [word for one in places for word in one.words if word.terms and not word.starts_sentence]
        return (
            len(in_title),
            len(in_text),
            min(in_title, default=math.nan),
            min(in_text, default=math.nan),
            _mean(not one.before for one in places),
            _mean(not one.after for one in places),
            _mean(map(_cuts_a_name, places)),
            _mean(word.written[0].isupper() for word in within),
            _mean(not word.written[1:].islower() for word in its_words),
            len(its_words),
            sum(not word.terms for word in its_words),
            len(joined),
            sum(map(str.isdigit, written)),
            len(written) - sum(map(str.isalnum, written)),
            next((place for place, ending in enumerate(_ENDINGS) if joined.endswith(ending)), len(_ENDINGS)),
            min(frequencies, default=math.nan),
            max(frequencies, default=math.nan) / (terms.posts + 20),
            _mean(term in statistics.keys_by_stem for term in its_terms),
            joined in host if host else math.nan,
            joined in path if host else math.nan,
            len(joined) / (usual_letters or 1),
            *of_the_post,
        )

    return np.array(list(map(describe, phrases)), np.float32).reshape(-1, len(FEATURES.names))


def _cuts_a_name(place: Occurrence) -> bool:
    """Return whether a phrase is only a part of a run of words with capitals."""
    ends = (place.before, place.words[0]), (place.after, place.words[-1])
    return any(other and other.written[0].isupper() and own.written[0].isupper() for other, own in ends)


def _mean(values: Iterable[float]) -> float:
    listed = list(values)
    return sum(listed) / len(listed) if listed else math.nan
