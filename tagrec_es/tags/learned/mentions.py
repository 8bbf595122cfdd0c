"""Finds the existing tags that a post's own words name."""

from __future__ import annotations

import heapq
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from tagrec_es.schema.analysis import joined_words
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
    is_alias: bool = False
    """Whether the phrase is an alias from a list, and not the tag's own name."""


def mentioned_tags(text: QueryText, statistics: KeyStatistics) -> dict[str, Mention]:
    """Return the existing tags that one of the post's phrases names, as they are or in another form."""

    def commonest_first(key: str) -> tuple[int, int, int, str]:
        own, public = statistics.own.get(key, UNUSED), statistics.public.get(key, UNUSED)
        return -own.posts, -public.people, -public.posts, key

    mentioned: dict[str, Mention] = {}
    for stem in sorted(statistics.keys_by_stem.keys() & text.stems):
        keys = sorted(heapq.nsmallest(_TAGS_OF_A_PHRASE, statistics.keys_by_stem[stem], commonest_first))
        mentioned |= {key: Mention(stem, form) for key, form in _named_by_stem(text, stem, keys)}
    return mentioned


def mentioned_names(text: QueryText, by_stem: Mapping[str, Mapping[str, str]]) -> dict[str, Mention]:
    """Return the listed tags that the post mentions, given the tag of each name and alias by its stem."""
    mentioned: dict[str, Mention] = {}
    for stem in filter(by_stem.__contains__, text.stems):
        for name, form in _named_by_stem(text, stem, list(islice(by_stem[stem], _TAGS_OF_A_PHRASE))):
            key = by_stem[stem][name]
            if name == key or key not in mentioned:
                mentioned[key] = Mention(stem, form, is_alias=name != key)
    return mentioned


def mentioned_by_alias(query: TagQuery, text: QueryText) -> dict[str, Mention]:
    """Return the tags whose aliases the post mentions, also if nobody has used the alias as a tag."""
    aliases = query.filters.aliases
    return {
        aliases.resolve(alias): Mention(stem, form)
        for alias, stem in aliases.stems(query.analyzer).items()
        if stem in text.stems
        for form in text.forms(stem)
        if _names(form, joined_words(alias), stem, ())
    }


def new_tags(query: TagQuery, text: QueryText, statistics: KeyStatistics) -> Iterator[tuple[str, Mention]]:
    """Yield the words of the title that are nobody's tag yet."""
    for word in text.title_words:
        if len(word) > 1 and query.analyzer.terms([word]):
            stem = query.analyzer.tag_stem(word)
            if stem in text.title_phrases and stem not in statistics.keys_by_stem:
                yield query.filters.key(word), Mention(stem, word)


def _named_by_stem(text: QueryText, stem: str, keys: list[str]) -> Iterator[tuple[str, str]]:
    """Yield those of some keys with one stem that the post names, each with the phrase that names it."""
    keys = [key for key in keys if _has_the_symbols(text, key)]
    tags = list(map(joined_words, keys))
    phrases = [phrase for phrase in text.forms(stem) if _is_meant(text, phrase)]
    for key, tag in zip(keys, tags, strict=True):
        naming = (phrase for phrase in phrases if _names(phrase, tag, stem, tags))
        if form := tag if tag in phrases else next(naming, ""):
            yield key, form


def _plurals(word: str) -> tuple[str, ...]:
    """Return what a word's regular plural may be. A very short word is taken for an abbreviation."""
    if len(word) < _SHORTEST_INFLECTED:
        return ()
    return f"{word}s", f"{word}es", f"{word.removesuffix('y')}ies"


def _is_meant(text: QueryText, phrase: str) -> bool:
    """Return whether a phrase is more than a stop word. One in capitals, such as "IT", is."""
    return bool(text.analyzer.terms([phrase])) or (len(phrase) > 1 and phrase.upper() in text.title.split())


def _has_the_symbols(text: QueryText, key: str) -> bool:
    """Return whether a post has whatever a tag has besides its words, as the dot of ".net"."""
    name = key.lstrip("#")
    return name.isalnum() or typed_form(name) == typed_form(joined_words(name)) or name in text.written


def _names(phrase: str, tag: str, stem: str, tags: Collection[str]) -> bool:
    """Return whether a phrase names a tag that has the same stem. `tags` are all the tags with that stem.

    A stemmer also joins words that mean different things. If the phrase is a tag itself, as "universe" may
    be, it names besides only its singular or plural, and not "university". And a word that merely equals the
    stem of another, as "pypi" is the stem of "pypy", is not a form of it.
    """
    shorter, longer = sorted((phrase, tag), key=len)
    if phrase in tags or len(shorter) < _SHORTEST_INFLECTED:
        return phrase == tag or longer in _plurals(shorter)
    return stem not in (phrase, tag) or longer.startswith(shorter)
