"""Spells a new tag with the case and the separators of a user's other tags."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tagrec_es.schema.analysis import LONGEST_ACRONYM

_ENOUGH = 20
"""This many tags show a style. If the user has fewer, the site's tags fill in what theirs leave open."""
_SEPARATOR = re.compile(r"(?<=[^\W_])[ _-](?=[^\W_])")
_HUMP = re.compile(r"[a-z]{2}[A-Z][a-z]{2}")
_SOME, _MOST = 0.05, 0.8
"""The shares of the tags from which a trait is a habit, and from which it is a rule."""


class Style(NamedTuple):
    """How somebody writes tags."""

    separator: str
    case: str
    """One of "lower", "upper", "title", "sentence" and "written", which keeps the post's own capitals."""
    language: str

    @classmethod
    def of(cls, own: Sequence[str], others: Sequence[str], language: str) -> Style:
        """Infer a style from the user's tags, and from the site's where the user's do not show it."""
        is_camel_case = 2 * sum(bool(_HUMP.search(tag)) for tag in own) > len(own)
        own_suffice = len(own) >= _ENOUGH or is_camel_case or any(map(_SEPARATOR.search, own))
        shown = own if own_suffice else [*own, *others]
        separators = Counter(found[0] for found in map(_SEPARATOR.search, shown) if found)
        if separators.total() >= max(_SOME * len(shown), 1):
            separator = separators.most_common(1)[0][0]
        else:
            separator = "" if len(shown) >= _ENOUGH or is_camel_case else " "
        return cls(separator, _case([tag for tag in own or others if tag.lower() != tag.upper()]), language)

    def spell(self, words: Sequence[str]) -> str:
        """Return the tag of some words, which are given as the post writes them."""
        parts = [part for word in words for part in _SEPARATOR.split(word)]
        if self.case == "lower":
            small = {ord("İ"): "i"} | ({ord("I"): "ı"} if self.language == "turkish" else {})
            parts = [part.translate(small).lower() for part in parts]
        elif self.case == "upper":
            parts = list(map(str.upper, parts))
        elif self.case != "written":
            count = len(parts) if self.case == "title" or not self.separator else 1
            parts[:count] = (part.capitalize() if part.islower() else part for part in parts[:count])
        return self.separator.join(parts)


def _case(tags: Sequence[str]) -> str:
    def share(texts: Sequence[str], test: Callable[[str], bool]) -> float:
        return sum(map(test, texts)) / len(texts) if texts else 1

    if share(tags, str.islower) >= _MOST:
        return "lower"
    if share(tags, str.isupper) >= _MOST and max(map(len, tags)) > LONGEST_ACRONYM:
        return "upper"
    if share([tag[0] for tag in tags], str.isupper) < _MOST:
        return "written"
    later = [word[0] for tag in tags for word in _SEPARATOR.split(tag)[1:]]
    return "title" if share(later, str.isupper) > 0.5 else "sentence"
