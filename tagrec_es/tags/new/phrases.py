"""Finds the phrases of a post that could be tags: up to three words, with no stop word at either end."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import regex

from tagrec_es.normalization import normalize
from tagrec_es.schema.analysis import MAX_ANALYSED, Analyzer, words

_TITLE_WORDS, _TEXT_WORDS = 50, 300
_PHRASE_WORDS = 3
_LONGEST = 40

_NOT_PROSE = regex.compile(r"https?://\S+|</?\w[^<>]{0,500}>|&#?\w{2,8};")
_APOSTROPHE = regex.compile(r"\b(\w+)['’](\w+)")
# Japanese has no spaces, but its words mostly end where the script changes.
_KANA, _HAN = r"\p{Katakana}ー", r"\p{Han}々"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_KANA}{_HAN}\p{{Hiragana}}]]"
_WORD = regex.compile(rf"(?V1)[{_KANA}]+|[{_HAN}]+|{_LETTER}+(?:[-.]{_LETTER}+)*(?:\+\+|#)?")
_CLAUSE = regex.compile(rf"(?V1)[{_HAN}]{{7}}|[\p{{Thai}}\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}]{{16}}")
"""A longer run without spaces is a clause and not a word."""
_SENTENCE_END = regex.compile(r"[.!?:\n]")


class Word(NamedTuple):
    """A word as the post writes it."""

    written: str
    terms: list[str]
    """Its search terms. A stop word has none."""
    follows_word: bool
    """Whether only spaces are between it and the word before."""
    starts_sentence: bool


class Occurrence(NamedTuple):
    """One place where the post has a phrase."""

    words: list[Word]
    in_title: bool
    position: int
    before: Word | None
    after: Word | None
    """The words on either side, unless a stop word or punctuation is there."""


class Phrase(NamedTuple):
    """All the places where the post has the phrases of one stem."""

    occurrences: list[Occurrence]

    @property
    def words(self) -> list[Word]:
        """The words as they are best written, which is within a sentence of the text if that has them."""
        return min(self.occurrences, key=lambda one: (one.in_title, one.words[0].starts_sentence)).words


def find_phrases(analyzer: Analyzer, title: str, text: str) -> dict[str, Phrase]:
    """Return the phrases of a title and a text by their stems."""
    found = [
        *_occurrences(_words(analyzer, title, _TITLE_WORDS), in_title=True),
        *_occurrences(_words(analyzer, text, _TEXT_WORDS), in_title=False),
    ]
    stems = analyzer.tag_stems([" ".join(word.written for word in one.words) for one in found])
    phrases: dict[str, Phrase] = {}
    for stem, occurrence in zip(stems, found, strict=True):
        phrases.setdefault(stem, Phrase([])).occurrences.append(occurrence)
    return phrases


def _words(analyzer: Analyzer, text: str, limit: int) -> list[Word]:
    text = normalize("NFKC", text[:MAX_ANALYSED]).replace("\N{SOFT HYPHEN}", "")
    text, found, end = _APOSTROPHE.sub(_longer_side, _NOT_PROSE.sub("|", text)), list[Word](), 0
    for match in islice(_WORD.finditer(text), limit):
        gap, end = text[end : match.start()], match.end()
        terms = [] if _CLAUSE.search(match[0]) else analyzer.terms(words(match[0]))
        found.append(
            Word(match[0], terms, bool(found) and gap == " ", not found or bool(_SENTENCE_END.search(gap)))
        )
    return found


def _longer_side(match: regex.Match[str]) -> str:
    """Keep the word at an apostrophe, as in "Ann's" and "l'histoire", and put punctuation for the rest."""
    return f"{match[1]}|" if len(match[1]) > len(match[2]) else f"|{match[2]}"


def _occurrences(all_words: list[Word], *, in_title: bool) -> Iterator[Occurrence]:
    for start, first in enumerate(all_words):
        before = all_words[start - 1] if first.follows_word and all_words[start - 1].terms else None
        for stop in range(start + 1, min(start + _PHRASE_WORDS, len(all_words)) + 1) if first.terms else ():
            some, rest = all_words[start:stop], all_words[stop : stop + 1]
            goes_on = bool(rest) and rest[0].follows_word
            letters = "".join(word.written for word in some)
            if some[-1].terms and 1 < len(letters) <= _LONGEST and any(map(str.isalpha, letters)):
                yield Occurrence(
                    some, in_title, start, before, rest[0] if goes_on and rest[0].terms else None
                )
            if not goes_on:
                break
