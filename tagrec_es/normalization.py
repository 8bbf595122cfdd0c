"""Unicode normalisation whose time does not grow with the square of a run of combining marks.

`unicodedata.normalize` puts marks in their canonical order by an insertion sort. Here a long run is sorted
beforehand, which leaves the text equivalent and so changes no result.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from functools import partial
from typing import Literal

Form = Literal["NFC", "NFD", "NFKC", "NFKD"]

_LONG = 64
# No character that decomposes into marks alone is a letter or a digit, except two half-width Japanese marks.
_LONG_RUN = re.compile(rf"[\W\uff9e\uff9f]{{{_LONG},}}")
_MARKS = re.compile(rb"[^\0]{2,}")
"""Finds marks that follow each other, given each character's combining class as a byte."""


def normalize(form: Form, text: str, standard: Callable[[Form, str], str] = unicodedata.normalize) -> str:
    """Return `standard(form, text)`, where `standard` is the `normalize` of some version of Unicode."""
    if len(text) >= _LONG and not text.isascii():
        decompose = partial(standard, "NFKD" if "K" in form else "NFD")
        text = _LONG_RUN.sub(lambda run: _in_order(run[0], decompose), text)
    return standard(form, text)


def _in_order(run: str, decompose: Callable[[str], str]) -> str:
    """Decompose some characters a few at a time, and then sort the marks that follow each other."""
    characters = list("".join(decompose(run[start : start + _LONG]) for start in range(0, len(run), _LONG)))
    for marks in _MARKS.finditer(bytes(map(unicodedata.combining, characters))):
        span = slice(*marks.span())
        characters[span] = sorted(characters[span], key=unicodedata.combining)
    return "".join(characters)
