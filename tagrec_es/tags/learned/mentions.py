"""Finds the tags that a post's own words name, and how clearly they do."""

from __future__ import annotations

import heapq
from collections.abc import Collection, Iterable, Mapping
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

from tagrec_es.post import tag_key
from tagrec_es.schema.analysis import LONGEST_ACRONYM, joined_words
from tagrec_es.schema.completion import typed_form
from tagrec_es.tags.learned.query_text import QueryText
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.statistics import UNUSED, KeyStatistics

_TAGS_OF_A_PHRASE = 20
"""How many of the tags that share the stem of one phrase are candidates."""
_SHORTEST_INFLECTED = 3


class Mention(NamedTuple):
    """How a post mentions a tag."""

    stem: str
    """The stem of the phrase."""
    form: str
    """The phrase's words, run together."""
    name: str
    """The key of the tag or of its alias, whichever the phrase matches."""


class Clarity(IntEnum):
    """How clearly a mention means its tag."""

    DOUBTFUL = 1
    """It is a part of a word or of another tag's mention, or it lacks a short tag's capitals or accents."""
    INFLECTED = 2
    EXACT = 3


def mentioned_names(text: QueryText, by_stem: Mapping[str, Mapping[str, str]]) -> dict[str, Mention]:
    """Return the tags that the post mentions, given the names that have each stem, each with its tag."""
    mentioned: dict[str, Mention] = {}
    for stem in sorted(by_stem.keys() & text.stems):
        names = [name for name in islice(by_stem[stem], _TAGS_OF_A_PHRASE) if _has_the_symbols(text, name)]
        joined = list(map(joined_words, names))
        phrases = [phrase for phrase in text.forms(stem) if _is_meant(text, phrase)]
        for name, tag in zip(names, joined, strict=True):
            inflected = (phrase for phrase in phrases if _is_inflected(phrase, tag, joined))
            form, key = tag if tag in phrases else next(inflected, ""), by_stem[stem][name]
            if form and (name == key or key not in mentioned):
                mentioned[key] = Mention(stem, form, name)
    return mentioned


def mentioned_in_use(text: QueryText, statistics: KeyStatistics) -> dict[str, Mention]:
    """Return the tags of any post that this post mentions."""
    by_stem = {}
    for stem in statistics.keys_by_stem.keys() & text.stems:
        keys = statistics.keys_by_stem[stem]
        commonest = heapq.nsmallest(_TAGS_OF_A_PHRASE, keys, lambda key: _commonest_first(statistics, key))
        by_stem[stem] = {key: key for key in commonest}
    return mentioned_names(text, by_stem)


def clarities(
    query: TagQuery, text: QueryText, mentioned: Mapping[str, Mention], statistics: KeyStatistics
) -> dict[str, Clarity]:
    """Return how clear each mention is.

    Where mentions overlap, the letters go to the longest, then to the last, and then to the commonest tag.
    One other person's tag takes no letters from the rest.
    """
    spans = [
        (-len(span), -span.start, _commonest_first(statistics, key), key, span)
        for key, mention in mentioned.items()
        if all(_is_written_as(text, name) for name in _spellings(query, statistics, key, mention.name))
        for span, is_whole in text.spans(mention.stem)
        if is_whole
    ]
    found, taken = dict.fromkeys(mentioned, Clarity.DOUBTFUL), set[int]()
    for *_, key, span in sorted(spans, key=lambda entry: entry[:3]):
        if taken.isdisjoint(span):
            is_exact = mentioned[key].form == joined_words(mentioned[key].name)
            found[key] = Clarity.EXACT if is_exact else Clarity.INFLECTED
            if key in statistics.own or statistics.public.get(key, UNUSED).people != 1:
                taken.update(span)
    return found


def _commonest_first(statistics: KeyStatistics, key: str) -> tuple[int, int, int, str]:
    own, public = statistics.own.get(key, UNUSED), statistics.public.get(key, UNUSED)
    return -own.posts, -public.people, -public.posts, key


def _spellings(query: TagQuery, statistics: KeyStatistics, key: str, name: str) -> Iterable[str]:
    """Return how a tag is spelt, or how its alias is spelt on the saved list."""
    if name == key:
        return [statistics.spellings.get(key) or query.filters.spelling(key)]
    listed = query.filters.vocabulary.tags.get(key)
    return (alias for alias in (listed.aliases if listed else ()) if tag_key(alias) == name)


def _is_written_as(text: QueryText, name: str) -> bool:
    """Return whether the post has the capitals of an acronym, or the accents of a very short Latin word."""
    if name.isupper() and len(name) <= LONGEST_ACRONYM:
        return name in text.written
    needs_accents = len(name) <= _SHORTEST_INFLECTED and not name.isascii() and joined_words(name).isascii()
    return not needs_accents or tag_key(name) in tag_key(text.written)


def _has_the_symbols(text: QueryText, key: str) -> bool:
    """Return whether a post has whatever a tag has besides its words, as the dot of ".net"."""
    name = key.lstrip("#")
    return name.isalnum() or typed_form(name) == typed_form(joined_words(name)) or name in text.folded


def _is_meant(text: QueryText, phrase: str) -> bool:
    """Return whether a phrase is more than a stop word. One in capitals, such as "IT", is."""
    return bool(text.analyzer.terms([phrase])) or (len(phrase) > 1 and phrase.upper() in text.title.split())


def _is_inflected(phrase: str, tag: str, tags: Collection[str]) -> bool:
    """Return whether a phrase is a form of a tag that has the same stem. `tags` are all that have it.

    A stemmer also joins words that mean different things. So if the phrase is a tag itself, as "universe" may
    be, it names besides only its singular or plural, and not "university".
    """
    shorter, longer = sorted((phrase, tag), key=len)
    plurals = f"{shorter}s", f"{shorter}es", f"{shorter.removesuffix('y')}ies"
    return len(shorter) >= _SHORTEST_INFLECTED and (phrase not in tags or longer in plurals)
