"""How the letters that a user has typed match a tag.

They match at the start of the tag or of one of its later words. Case, accents and the separators between
words are ignored, so "new y" and "york" both match "New-York". The snapshot's file holds these forms of each
tag, so raise its version after changing them.
"""

from __future__ import annotations

import re
from itertools import islice

import regex

from tagrec_es.normalization import normalize
from tagrec_es.schema.analysis import without_accents

MAX_WORDS = 8
"""A match may start at this many of a tag's words."""

# A separator at the very start is part of the tag, as in ".net".
_SEPARATORS = re.compile(r"(?<=[^\s\-_./:,'’])[\s\-_./:,'’]+|\s+")
_LATER_WORD = regex.compile(r"(?<=[^\p{L}\p{N}\p{M}])[\p{L}\p{N}]")
# Unicode does not take these letters apart, but people type them without their marks.
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})


def typed_form(key: str) -> str:
    """Return a tag's key, or the start of one, without accents and separators."""
    return _SEPARATORS.sub("", _plain(key))


def completion_forms(key: str) -> list[str]:
    """Return the typed form of a tag's key, and then that of the rest of it from each later word."""
    if key.isascii() and key.isalnum():
        return [key]
    plain = _plain(key)
    starts = [0, *(word.start() for word in islice(_LATER_WORD.finditer(plain), MAX_WORDS - 1))]
    return [_SEPARATORS.sub("", plain[start:]) for start in starts]


def spaced_forms(key: str) -> str:
    """Return a tag's forms with a space before each. None holds a space, so one search finds any start."""
    return " " + " ".join(completion_forms(key))


def matches_typed(key: str, typed: str) -> bool:
    """Return whether one of a tag's forms starts with a typed form."""
    if key.isascii() and key.isalnum():
        return key.startswith(typed)
    return any(form.startswith(typed) for form in completion_forms(key))


def _plain(key: str) -> str:
    return key if key.isascii() else without_accents(normalize("NFKD", key).lower()).translate(_PLAIN_LETTERS)
