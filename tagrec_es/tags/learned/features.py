"""The table that the model reads: the ballot's features, and those of the tags' own words and usage.

Some features describe the site more than the tag. They let one model tell a site where tags are words of
the text from one where people copy each other, or keep to a vocabulary of their own.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from tagrec_es.ranker.model import FeatureSet
from tagrec_es.schema.analysis import words
from tagrec_es.stores.evidence import Frequencies, Uses
from tagrec_es.tags.glossary import UNUSED, Glossary
from tagrec_es.tags.learned.ballot import Ballot, Features
from tagrec_es.tags.learned.reading import Reading
from tagrec_es.tags.learned.votes import Floats

_NAMES = """
    near_share near_square near_sharp near_ranked near_recent near_of_best near_mass near_best near_count
    near_match near_hits near_size near_peak own_share own_square own_sharp own_ranked own_recent
    own_of_best own_mass own_best own_count own_match own_hits own_size own_peak term_best term_any
    term_mean term_count near_covered history_level history_bll history_share history_recent history_lately
    history_posts_since history_seconds_since user_posts user_idle user_size user_novelty user_habit
    user_repeats item_share item_posts host_share host_posts alike_share alike_posts item_recent
    item_agreement near_agreement host_own_share chosen promise near_with_chosen near_company
    history_company history_on_topic tag_posts tag_share tag_own_posts tag_ownership tag_literal
    site_literal near_of_tag near_lift in_title in_text in_link phrase_words word_count word_posts
    in_longer_tag word_led_to_tag words_led_to_tags tags_named terms parts_in_title parts_in_text tag_length
"""
FEATURES = FeatureSet(version=1, names=tuple(_NAMES.split()))

_MENTION = "in_title", "in_text", "in_link", "phrase_words", "word_count", "word_posts", "in_longer_tag"


def table(
    tags: Sequence[str], forms: Mapping[str, str], ballot: Ballot, reading: Reading, glossary: Glossary
) -> tuple[tuple[str, ...], NDArray[np.float32]]:
    """The features' names, and a row for each tag. `forms` has the phrase of each that the post mentions."""
    places = np.array([ballot.numbers.get(tag, -1) for tag in tags], np.intp)
    columns = {
        name: values.take(places) if isinstance(values, np.ndarray) else values
        for name, values in ballot.features.items()
    }
    own, public = (_usage(tags, each) for each in (glossary.own, glossary.public))
    posts, mentions = np.maximum(own, public)
    columns.update(
        chain(
            _of_usage(posts, mentions, own[0], np.asarray(columns["near_count"]), ballot),
            _of_mentions(tags, forms, mentions, reading, ballot.visible),
            _of_parts(tags, reading),
        )
    )
    rows = np.empty((len(tags), len(columns)), np.float32)
    for at, values in enumerate(columns.values()):
        rows[:, at] = values
    return tuple(columns), rows


def _usage(tags: Sequence[str], usage: Mapping[str, Uses]) -> Floats:
    uses = [usage.get(tag, UNUSED) for tag in tags]
    return np.array([[each.posts for each in uses], [each.mentions for each in uses]], np.float64)


def _of_usage(posts: Floats, mentions: Floats, own: Floats, near: Floats, ballot: Ballot) -> Features:
    smoothed, everything = posts + 1, ballot.visible.posts + 1
    yield "tag_posts", posts
    yield "tag_share", posts / everything
    yield "tag_own_posts", own
    yield "tag_ownership", own / smoothed
    yield "tag_literal", (mentions + 0.3) / smoothed
    yield "site_literal", float((mentions / smoothed).sum()) / len(posts)
    yield "near_of_tag", near / smoothed
    yield "near_lift", near * (everything / (len(ballot.near) + 1)) / (posts + 3)


def _of_mentions(
    tags: Sequence[str], forms: Mapping[str, str], mentions: Floats, reading: Reading, visible: Frequencies
) -> Features:
    named = np.zeros((len(_MENTION), len(tags)))
    for at, tag in enumerate(tags):
        if form := forms.get(tag):
            places = [part.get(form) for part in (reading.title, reading.text, reading.link)]
            named[:, at] = (
                *(1 / (1 + place[0] / 10) if place else 0 for place in places),
                next(place[1] for place in places if place),
                reading.counts.get(form, 0),
                visible.terms.get(form, -1),
                any(form != other and form[:-1] in other for other in forms.values()),
            )
    yield from zip(_MENTION, named, strict=True)
    # How often the word, once in a post, became its tag; and how often such words do, for a rare one.
    holders = named[_MENTION.index("word_posts")]
    known = holders > 0
    led = np.minimum(mentions[known] / holders[known], 1)
    yield "word_led_to_tag", np.where(known, (mentions + 0.2) / (np.abs(holders) + 1), -1)
    yield "words_led_to_tags", float(led.sum()) / len(led) if len(led) else -1
    yield "tags_named", len(forms)
    yield "terms", len(reading.counts)


def _of_parts(tags: Sequence[str], reading: Reading) -> Features:
    """For a tag of several words, the share of them that the post has."""
    shares = np.zeros((2, len(tags)))
    for at, tag in enumerate(tags):
        if not tag.isalnum() and len(terms := reading.analyzer.terms(words(tag))) > 1:
            shares[:, at] = [
                sum(t in part for t in terms) / len(terms) for part in (reading.title_terms, reading.counts)
            ]
    yield "parts_in_title", shares[0]
    yield "parts_in_text", shares[1]
    yield "tag_length", np.array(list(map(len, tags)), np.float64)
