"""Finds synonyms among tags with a sentence encoder.

An encoder places related tags almost as close as synonyms: "kenya" and "nairobi" are closer than "car" and
"automobile". So closeness only nominates a pair, and rules turn down the kinds that are close and different.
"""

from __future__ import annotations

import heapq
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tagrec_es.curation.forms import spaced
from tagrec_es.curation.groups import Group, Link
from tagrec_es.curation.opposites import are_opposites
from tagrec_es.meaning.encoder import Encoder

MAX_COMPARED = 10_000
"""Synonyms are sought among this many tags: the vocabulary's, and then the commonest."""

_SYNONYM, _ABBREVIATION = 0.76, 0.67
"""The least closeness of each kind of pair, where unrelated words have 0 and equal ones 1."""
_PLACE = 0.65
"""A tag is taken for the name of a place if it lies this far on the way from `_THINGS` to `_PLACES`."""
_TRANSLATION = 0.5
_SURENESS = 0.75
_NEIGHBOURS = 3
_BLOCK_ROWS = 500
_LONGEST_NAME = 60

# The encoder is measured on these words, since each model has its own range of similarities.
_TRANSLATIONS = {"book": "книга", "music": "音楽", "dog": "Hund", "kitchen": "cocina", "water": "ماء"}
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
        self.is_multilingual = np.mean([self.between(*pair) for pair in _TRANSLATIONS.items()]) > _TRANSLATION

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


def synonym_links(groups: Iterable[Group], encoder: Encoder, language: str) -> Iterator[Link]:
    """Link each group to the commoner ones whose tags mean the same."""
    meanings = _Meanings(encoder)
    compared = [
        (group, name)
        for group in heapq.nsmallest(MAX_COMPARED, groups, key=Group.preference)
        if len(name := spaced(group.kept.tag)) <= _LONGEST_NAME and _WORD.search(name)
        # In a language that it does not know, a model compares letters and not meanings.
        if meanings.is_multilingual or (language in ("english", "none") and name.isascii())
    ]
    for later, earlier in meanings.close_pairs([name for _, name in compared], _ABBREVIATION):
        (variant, one), (base, other) = compared[later], compared[earlier]
        if closeness := _closeness_as_synonyms(one, other, meanings):
            yield Link(variant, base, _SURENESS * round(closeness, 3))


def _closeness_as_synonyms(one: str, other: str, meanings: _Meanings) -> float:
    """Return how close two names are, or 0 if they are probably no synonyms.

    Shared words make any two names close, so the words that differ must be synonyms by themselves.
    """
    if _NUMBER_OR_SIGN.findall(one) != _NUMBER_OR_SIGN.findall(other):
        return 0
    first, second = _WORD.findall(one), _WORD.findall(other)
    if first == second:
        return meanings.between(one, other)
    only_first = " ".join(word for word in first if word not in second)
    only_second = " ".join(word for word in second if word not in first)
    shorter, longer = sorted((only_first, only_second), key=len)
    if not shorter or _differ_in_kind(shorter, longer):  # Further words make a narrower tag.
        return 0
    closeness = min(meanings.between(one, other), meanings.between(shorter, longer))
    if _abbreviates(shorter, longer):
        return closeness * (closeness >= _ABBREVIATION)
    has_numeral = any(map(_NUMERAL.fullmatch, longer.split() + shorter.split()))
    if len(shorter) < 3 or has_numeral or (meanings.is_place(shorter) and meanings.is_place(longer)):
        return 0
    return closeness * (closeness >= _SYNONYM)


def _differ_in_kind(shorter: str, longer: str) -> bool:
    """Return whether two names are opposites, a field and its worker, or close only in their letters.

    Names that are one letter apart have already been judged as plurals and as slips.
    """
    start, end = _shared_start(shorter, longer), _shared_start(shorter[::-1], longer[::-1])
    return (
        start + end >= len(longer) - 1
        or (start >= 4 and bool(_PERSON.search(shorter)) != bool(_PERSON.search(longer)))
        or any(are_opposites(one, other) for one in shorter.split() for other in longer.split())
    )


def _shared_start(shorter: str, longer: str) -> int:
    return next((at for at, letter in enumerate(shorter) if letter != longer[at]), len(shorter))


def _abbreviates(shorter: str, longer: str) -> bool:
    """Return whether a name is another's initials, or two of its letters, as "js" is of "javascript"."""
    if " " in longer:
        initials = "".join(word if _NUMERAL.fullmatch(word) else word[0] for word in longer.split())
        # An abbreviation may stand for a last word that the name leaves off, as "usa" does.
        return initials in (shorter, shorter[:-1]) and not _NUMERAL.fullmatch(shorter[len(initials) :])
    return len(shorter) == 2 and len(longer) >= 8 and shorter[0] == longer[0] and shorter[1] in longer[1:]
