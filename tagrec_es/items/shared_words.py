"""Finds how a word that two posts share is written. Scoring code knows only the hash of its stem."""

from __future__ import annotations

from collections.abc import Collection, Sequence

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
        self._read: dict[str, dict[int, tuple[str, str]]] = {}

    def name(self, terms: Sequence[int], result: Post, given: Post) -> str:
        """Return one of some terms as a result's title writes it, or else as the given post does, or ""."""
        tags = " ".join(self._vocabulary.shown(given.public_tags))
        number = ""
        for text in () if self._analyzer.problem else (result.title, given.title, given.text, tags):
            written = self._written(text)
            for stem, word in (written[term] for term in terms[:_CHOICES] if term in written):
                if not word.isdigit():
                    return _widened(stem, word, terms) if len(self._stems(word)) > 1 else word
                number = number or word
        return number

    def _written(self, text: str) -> dict[int, tuple[str, str]]:
        """Return each term of a text and the first word that has it, by the term's hash."""
        if text not in self._read:
            distinct = reversed(dict.fromkeys(_WORD.findall(text[:MAX_ANALYSED])))
            self._read[text] = {
                term_hash(stem): (stem, word) for word in distinct for stem in self._stems(word)
            }
        return self._read[text]

    def _stems(self, word: str) -> list[str]:
        return self._analyzer.terms(words(word))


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
