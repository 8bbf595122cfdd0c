"""The forms under which two ways of writing one tag are equal."""

from __future__ import annotations

import re

from tagrec_es.normalization import normalize
from tagrec_es.post import tag_key
from tagrec_es.schema.analysis import without_accents

# Punctuation separates only between two letters or digits. So "c--", ".net" and "c++" keep theirs.
# Between two digits it tells "1.2" from "12", and a point before a digit may be a decimal point.
_SEPARATOR = re.compile(r"(?<=[^\W_]|[+#])(?:[\s_\-‐‑–/:'’]|\.(?!\d))++(?=[^\W_])")
# This is the mark of a hashtag, or what a list or a sentence has left after a word.
_STRAY = re.compile(r"\A#(?=[^\W\d_]{2})|(?<=[^\W_]{2})[,;.!_]\Z")
_BETWEEN_DIGITS = re.compile(r"(?<=\d) (?=\d)")
_SHORTEST_UNACCENTED = 4
"""In a shorter tag, such as "año", an accent likely makes another word."""
_LONG_WORD = 7
# These find marks in decomposed text. The first is an acute or a grave accent that is not on a word's ending.
_INNER_ACCENT = re.compile("[\u0300\u0301](?!s?$)")
_LETTER_OF_ITS_OWN = re.compile("[\u0308\u030a]|n\u0303")


def spaced(tag: str) -> str:
    """Return a tag's words with single spaces between them, and with case and width folded."""
    key = tag_key(normalize("NFKC", tag))
    return key if key.isalnum() else _SEPARATOR.sub(" ", _STRAY.sub("", key.strip())) or key


def joined(words: str) -> str:
    """Return spaced words run together. Numbers stay apart."""
    return _BETWEEN_DIGITS.sub("-", words).replace(" ", "") or words if " " in words else words


def with_turkish_case(tag: str) -> str:
    """Return a tag's joined form where "I" is the capital of the dotless i, and "İ" that of "i"."""
    return joined(spaced(normalize("NFC", tag).replace("İ", "i").replace("I", "\u0131")))


def unaccented(form: str) -> str:
    """Return a form without its accents, unless it is so short that an accent likely makes another word."""
    if form.isascii() or len(form) < _SHORTEST_UNACCENTED:
        return form
    return normalize("NFC", without_accents(normalize("NFD", form)))


def is_same_word_unaccented(form: str, is_commoner: bool) -> bool:
    """Return whether a form probably stays the same word without its accents, in a language that has them.

    An acute or a grave accent inside a word seldom tells it from another. Other accents often do, as in
    "tâche" and "marché", so they may be left out only of a long word that `is_commoner` with them. An umlaut,
    a ring and "ñ" make letters of their own, as in "Förderung" and "campaña".
    """
    decomposed = normalize("NFD", form)
    if _INNER_ACCENT.search(decomposed):
        return True
    return is_commoner and len(form) >= _LONG_WORD and not _LETTER_OF_ITS_OWN.search(decomposed)
