"""Finds how a word that two posts share is written. Scoring code knows only the hash of its stem."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import chain

import regex

from tagrec_es.items.vocabulary import HashedVocabulary
from tagrec_es.post import Post
from tagrec_es.schema.analysis import MAX_ANALYSED, Analyzer, words
from tagrec_es.schema.term_counts import term_hash

_WORD = regex.compile(r"(?V1)[A-Za-z]#|[\p{Latin}\p{N}\p{M}]+(?:\+\+)?|[[\p{L}\p{M}]--\p{Latin}]+")
_CHOICES = 3
"""A word is chosen among this many of the weightiest."""


class SharedWords:
    """Names the shared words in one list of results."""

    def __init__(self, analyzer: Analyzer, vocabulary: HashedVocabulary) -> None:
        self._analyzer, self._vocabulary = analyzer, vocabulary
        self._read: dict[str, dict[int, str]] = {}
        """The terms of each text that has been read, by their hashes."""

    def name(self, terms: Sequence[int], result: Post, given: Post) -> str:
        """Return one of some terms as a result's title writes it, or else as the given post does, or ""."""
        found = self._find(terms, result, given)
        first = next(found, "")
        return next((word for word in found if not word.isdigit()), first) if first.isdigit() else first

    def _find(self, terms: Sequence[int], result: Post, given: Post) -> Iterator[str]:
        if self._analyzer.problem:
            return
        for text in (
            result.title,
            given.title,
            given.text,
            " ".join(self._vocabulary.shown(given.public_tags)),
        ):
            if (stems := self._read.get(text)) is None:
                stems = self._read[text] = {term_hash(stem): stem for stem in self._stems(text)}
            for stem in filter(None, map(stems.get, terms[:_CHOICES])):
                yield self._as_written(stem, text, terms)

    def _as_written(self, stem: str, text: str, shared: Collection[int]) -> str:
        """Return the first word of a text that has a stem. Those that start as it does are tried first."""
        written: list[str] = _WORD.findall(text[:MAX_ANALYSED])
        for word in chain((word for word in written if word[:2].lower() == stem[:2]), written):
            if stem in (stems := self._stems(word)):
                return _widened(stem, word, shared) if len(stems) > 1 else word
        return stem

    def _stems(self, text: str) -> list[str]:
        return self._analyzer.terms(words(text))


def _widened(bigram: str, clause: str, shared: Collection[int]) -> str:
    """Return the shared bigrams around one of them, in a clause that is written without spaces."""
    if (start := clause.find(bigram)) < 0:
        return bigram
    stop = start + len(bigram)
    while stop < len(clause) and term_hash(clause[stop - 1 : stop + 1]) in shared:
        stop += 1
    while start and term_hash(clause[start - 1 : start + 1]) in shared:
        start -= 1
    return clause[start:stop]
