"""Decides which tags are misspellings of others.

One letter also tells "string" from "spring", and the package has no dictionary. So the site's own titles and
texts serve as one: a word that they use is a word.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from tagrec_es.curation.edits import Edit, are_neighbours, one_edit_apart
from tagrec_es.curation.groups import Group, Link
from tagrec_es.curation.opposites import are_opposites

WordCounter = Callable[[Collection[str]], Mapping[str, int]]
"""Returns how many posts have each of some words in their title or text."""

_SHORTEST_WORD = 6
"""Among shorter words, such as "pypi" and "pypy", one letter usually makes another word."""
_LONG_TAG = 9
"""Few words of this many letters are one letter away from another."""
_TEXT_RATIO = 10
"""Texts have slips too. A word still counts as one if the right word is this many times as common in them."""
_RARE = 3
"""A tag on more posts than this is a slip only if the other tag is far more common."""
_LIKELY, _POSSIBLE = 0.8, 0.6
_WORD = re.compile(r"[^\W\d_]+")


class _Spelling(NamedTuple):
    """One side of an edit."""

    group: Group
    word: str
    """The word of the tag in which the edit is."""
    position: int


def slip_links(by_form: Mapping[str, Group], count_words: WordCounter) -> Iterator[Link]:
    """Link each tag that is probably misspelt to the tag that was meant."""
    pairs = []
    for edit in one_edit_apart(by_form):
        first, second = (_spelling(by_form[form], form, edit.position) for form in (edit.first, edit.second))
        if _could_be_slip(edit, first, second):
            pairs.append((edit, first, second))
    mentions = count_words({side.word for _, *sides in pairs for side in sides})
    for edit, *sides in pairs:
        meant, typed = sorted(sides, key=lambda side: _likeliest_first(side, mentions))
        if confidence := _confidence(edit, meant, typed, mentions):
            yield Link(typed.group, meant.group, confidence, is_error=True)


def _spelling(group: Group, form: str, position: int) -> _Spelling:
    """Find the word at a position of a joined form."""
    letters = sum(map(len, _WORD.findall(form[:position])))
    word = ""
    for word in _WORD.findall(group.forms[form]):
        if letters < len(word):
            return _Spelling(group, word, letters)
        letters -= len(word)
    return _Spelling(group, word, len(word))


def _could_be_slip(edit: Edit, first: _Spelling, second: _Spelling) -> bool:
    """Return whether an edit is of a kind that seldom makes another word.

    The first letter tells "sync" from "async" and "python" from "cython", and the last tells "german" from
    "germany". A doubled "i" or "x" makes another Roman numeral.
    """
    if first.group is second.group or are_opposites(first.word, second.word):
        return False
    if not (first.position and second.position) or len(second.word) < _SHORTEST_WORD - 2:
        return False
    if edit.is_typical:
        return len(first.word) >= _SHORTEST_WORD - 1 and not first.word.endswith(("ii", "xx"))
    return len(first.word) >= _SHORTEST_WORD and first.position < len(first.word) - 1


def _likeliest_first(side: _Spelling, mentions: Mapping[str, int]) -> tuple[object, ...]:
    """Order two spellings by which was meant. Between tags that are used alike, the texts decide.

    Failing that, the commonest slip is to leave a letter out.
    """
    unlisted, (*counts, tag) = side.group.preference()
    return unlisted, counts, -mentions[side.word], -len(side.word), tag


def _confidence(edit: Edit, meant: _Spelling, typed: _Spelling, mentions: Mapping[str, int]) -> float:
    """Return how sure it is that one spelling is a slip for another, or 0 if it is probably a word too."""
    in_text, is_rare = mentions[typed.word], typed.group.posts <= _RARE
    if in_text * _TEXT_RATIO > mentions[meant.word]:
        return 0
    if len(edit.first) >= _LONG_TAG or (edit.is_typical and len(edit.first) >= _SHORTEST_WORD):
        if is_rare or _is_rarer(typed.group, meant.group, 3):
            return _POSSIBLE if in_text else _LIKELY
        return 0
    # A further letter comes from a finger that hit two keys. Any other makes "auction" of "action".
    word, at = typed.word, typed.position
    if len(word) > len(meant.word) and not any(
        are_neighbours(word[at], key) for key in word[at - 1 : at + 2 : 2]
    ):
        return 0
    return _POSSIBLE * (not in_text and _is_rarer(typed.group, meant.group, 3 if is_rare else 10))


def _is_rarer(typed: Group, meant: Group, times: int) -> bool:
    """Return whether a tag has so many times fewer people or posts than another, or only that is listed."""
    if meant.is_listed and typed.posts <= _RARE:
        return True
    return typed.kept.users * times <= meant.kept.users or typed.posts * times <= meant.posts
