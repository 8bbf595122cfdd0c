"""Finds synonyms among tags with a sentence encoder.

An encoder places related tags almost as close as synonyms: "kenya" and "nairobi" are closer than "car" and
"automobile". So closeness only nominates a pair, and rules turn down the kinds that are close and different.
The thresholds were chosen with `Xenova/all-MiniLM-L6-v2`, and no other model has been measured.
"""

from __future__ import annotations

import heapq
import math
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from tagrec_es.curation.forms import spaced
from tagrec_es.curation.groups import Group, Link
from tagrec_es.curation.opposites import are_opposites
from tagrec_es.curation.slips import WordCounter
from tagrec_es.meaning.encoder import Encoder
from tagrec_es.schema.analysis import Analyzer

MAX_COMPARED = 10_000
"""Synonyms are sought among this many tags: the vocabulary's, and then the commonest."""

_ABBREVIATION, _SYNONYM, _SHORTENING = 0.67, 0.76, 0.84
"""The least closeness of each kind of pair, where unrelated words have 0 and equal ones 1.

A shortening is one end of the other name, as "math" is of "mathematics".
"""
_PLACE = 0.65
"""A tag is taken for the name of a place if it lies this far on the way from `_THINGS` to `_PLACES`."""
_CONFIDENCE = 0.75
_NEIGHBOURS = 3
_BLOCK_ROWS = 500
_LONGEST_NAME = 60
_SHARED_LETTERS = 3

# The encoder is measured on these words, since each model has its own range of similarities.
_THINGS = (
    "invoice glacier trumpet algebra sandwich passport compiler elephant surgery poetry tractor election"
)
_PLACES = (
    "norway peru ghana vietnam canada jordan madrid chicago mumbai lagos prague seoul ohio bavaria riyadh"
)

_WORD = re.compile(r"[^\W\d_]+")
_NUMBER_OR_SIGN = re.compile(r"""\d+|\A\.|[^\w\s.,!&"'()]""")
_NUMERAL = re.compile(r"[ivx]+")
_PERSON = re.compile(r"(?:er|or|ist|ian)s?\Z")


class _Meanings:
    """Measures how close texts are in meaning, and encodes each of them only once."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._vectors: dict[str, NDArray[np.float32]] = {}
        things, places = self.vectors(_THINGS.split()), self.vectors(_PLACES.split())
        self._unrelated = float((things @ things.T)[np.triu_indices(len(things), 1)].mean())
        self._thing, self._way_to_place = things.mean(axis=0), places.mean(axis=0) - things.mean(axis=0)

    def vectors(self, texts: Sequence[str]) -> NDArray[np.float32]:
        new = [text for text in dict.fromkeys(texts) if text not in self._vectors]
        self._vectors.update(zip(new, self._encoder.encode(new), strict=True))
        return np.array([self._vectors[text] for text in texts])

    def between(self, one: str, other: str) -> float:
        first, second = self.vectors([one, other])
        return (float(first @ second) - self._unrelated) / (1 - self._unrelated)

    def is_place(self, text: str) -> bool:
        [vector], way = self.vectors([text]), self._way_to_place
        return bool((vector - self._thing) @ way >= _PLACE * (way @ way))

    def close_pairs(self, texts: Sequence[str], least: float) -> Iterator[tuple[int, int]]:
        """Yield the position of each text with those of its few closest earlier ones."""
        vectors = self.vectors(texts)
        least_cosine = self._unrelated + least * (1 - self._unrelated)
        for start in range(0, len(texts), _BLOCK_ROWS):
            block = vectors[start : start + _BLOCK_ROWS] @ vectors[: start + _BLOCK_ROWS].T
            for later, cosines in enumerate(block, start):
                close = np.flatnonzero(cosines[:later] >= least_cosine)
                for earlier in close[np.argsort(-cosines[close], kind="stable")[:_NEIGHBOURS]].tolist():
                    yield later, earlier


def synonym_links(
    groups: Iterable[Group], encoder: Encoder, analyzer: Analyzer, count_words: WordCounter
) -> Iterator[Link]:
    """Link each group to the commoner ones whose tags mean the same."""
    meanings, is_multilingual = _Meanings(encoder), encoder.reads_other_scripts
    knows_language = is_multilingual or analyzer.analysis.language in ("english", "none")
    compared = [
        (group, name)
        for group in heapq.nsmallest(MAX_COMPARED * knows_language, groups, key=Group.preference)
        if len(name := spaced(group.kept.tag)) <= _LONGEST_NAME and _WORD.search(name)
        # In a language or a script that it does not know, a model compares letters and not meanings.
        if is_multilingual or name.isascii()
    ]
    names = [name for _, name in compared]
    pairs = {
        (later, earlier): differing
        for later, earlier in meanings.close_pairs(names, _ABBREVIATION)
        if (differing := _differing_words(names[later], names[earlier]))
    }
    in_texts = count_words({_without_shared_end(*differing)[1] for differing in pairs.values()})
    known_words = {*names, *filter(in_texts.__getitem__, in_texts)}
    for (later, earlier), (shorter, longer) in pairs.items():
        closeness = min(meanings.between(names[later], names[earlier]), meanings.between(shorter, longer))
        if closeness >= _least_closeness(shorter, longer, meanings, analyzer, known_words):
            yield Link(compared[later][0], compared[earlier][0], _CONFIDENCE * round(closeness, 3))


def _differing_words(one: str, other: str) -> tuple[str, str] | None:
    """Return two names without the words that they share, the shorter first, unless they cannot be synonyms.

    Shared words make any two names close, so the words that differ must be synonyms by themselves. Another
    number or sign names another thing, and further words name a narrower one.
    """
    if _NUMBER_OR_SIGN.findall(one) != _NUMBER_OR_SIGN.findall(other):
        return None
    first, second = _WORD.findall(one), _WORD.findall(other)
    only_first = [word for word in first if word not in second]
    only_second = [word for word in second if word not in first]
    if any(are_opposites(*pair) for pair in product(only_first, only_second)):
        return None
    shorter, longer = sorted((" ".join(only_first), " ".join(only_second)), key=len)
    return (shorter, longer) if shorter else None


def _least_closeness(
    shorter: str, longer: str, meanings: _Meanings, analyzer: Analyzer, known_words: Container[str]
) -> float:
    """Return how close two names must be to count as synonyms, which is infinite if they never do."""
    if _abbreviates(shorter, longer):
        return _ABBREVIATION
    short_rest, long_rest = _without_shared_end(shorter, longer)
    if (
        len(shorter) < _SHARED_LETTERS
        or len(long_rest) < 2  # Names that are one letter apart have been judged as plurals and as slips.
        or any(map(_NUMERAL.fullmatch, f"{shorter} {longer}".split()))
        or (meanings.is_place(shorter) and meanings.is_place(longer))
    ):
        return math.inf
    if long_rest == longer:
        return _SYNONYM
    if analyzer.tag_stem(shorter) == analyzer.tag_stem(longer):
        return _SYNONYM if bool(_PERSON.search(shorter)) == bool(_PERSON.search(longer)) else math.inf
    # Words that are run together share letters where spaced ones would share words.
    if short_rest:
        return _SYNONYM if meanings.between(short_rest, long_rest) >= _SYNONYM else math.inf
    return math.inf if long_rest in known_words else _SHORTENING


def _without_shared_end(shorter: str, longer: str) -> tuple[str, str]:
    """Return two names without the letters that they share at either end, if those could be a word."""
    start, end = _shared_start(shorter, longer), _shared_start(shorter[::-1], longer[::-1])
    if max(start, end) < _SHARED_LETTERS:
        return shorter, longer
    return (shorter[start:], longer[start:]) if start >= end else (shorter[:-end], longer[:-end])


def _shared_start(shorter: str, longer: str) -> int:
    return next((at for at, letter in enumerate(shorter) if letter != longer[at]), len(shorter))


def _abbreviates(shorter: str, longer: str) -> bool:
    """Return whether a name is another's initials, or two of its letters, as "js" is of "javascript"."""
    if " " in longer:
        initials = "".join(word if _NUMERAL.fullmatch(word) else word[0] for word in longer.split())
        # An abbreviation may stand for a last word that the name leaves off, as "usa" does.
        return initials in (shorter, shorter[:-1]) and not _NUMERAL.fullmatch(shorter[len(initials) :])
    return len(shorter) == 2 and len(longer) >= 8 and shorter[0] == longer[0] and shorter[1] in longer[1:]
