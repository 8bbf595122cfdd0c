"""How the letters that a user has typed match a tag.

They match at the start of the tag or of one of its later words. Case, accents and the separators between
words are ignored, so "new y" and "york" both match "New-York". Japanese and Korean are spelt out in the order
of the keys that type them, so that what a keyboard shows on the way to a tag is a start of it. The snapshot's
file holds these forms of each tag, so raise its version after changing them.
"""

from __future__ import annotations

import re
import unicodedata
from itertools import islice

import regex

from tagrec_es.normalization import normalize
from tagrec_es.schema.analysis import without_accents

MAX_WORDS = 8
"""A match may start at this many of a tag's words."""

# A separator at the very start is part of the tag, as in ".net".
_SEPARATORS = re.compile(r"(?<=[^\s\-_./:,'’・])[\s\-_./:,'’・]+|\s+")
_LATER_WORD = regex.compile(
    r"""
    (?<=[^\p{L}\p{N}\p{M}]) [\p{L}\p{N}]
    # Without spaces, a word may start at any Chinese character, and where the script changes. Hiragana is
    # left out, because it mostly spells the ending of the word before it.
    | (?<=.) \p{Han}
    | (?<=[^\p{Katakana}ー\p{M}]\p{M}?) \p{Katakana}
    | (?<=\P{Hangul}) \p{Hangul}
    | (?<=[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}]\p{M}?) [a-z0-9]
    """,
    regex.VERBOSE,
)
# A Japanese keyboard shows the consonants of a kana in full width until its vowel is typed.
_UNFINISHED_KANA = re.compile(r"(?<=[ぁ-ー])[ｂ-ｄｆ-ｈｊ-ｎｐ-ｔｖ-ｚ]{1,3}\Z")
# Unicode does not take these letters apart, but people type them without their marks.
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})


def _kana_keys() -> dict[int, str]:
    """Return the hiragana of full size for each kana. A keyboard converts it or makes it small afterwards."""
    full_size = str.maketrans("ぁぃぅぇぉっゃゅょゎゕゖ", "あいうえおつやゆよわかけ")
    to_katakana = ord("ア") - ord("あ")
    hiragana = range(ord("ぁ"), ord("ゖ") + 1)
    return {
        point + shift: chr(point).translate(full_size) for point in hiragana for shift in (0, to_katakana)
    }


def _hangul_keys() -> dict[int, str]:
    """Return the keys of each Korean letter that ends a syllable or takes two keys.

    A keyboard puts a consonant at the end of a syllable until a vowel follows, so "갭" comes before "개발".
    """
    vowels = {
        "ㅘ": "ㅗㅏ",
        "ㅙ": "ㅗㅐ",
        "ㅚ": "ㅗㅣ",
        "ㅝ": "ㅜㅓ",
        "ㅞ": "ㅜㅔ",
        "ㅟ": "ㅜㅣ",
        "ㅢ": "ㅡㅣ",
    }
    keys = {ord(normalize("NFKD", vowel)): normalize("NFKD", parts) for vowel, parts in vowels.items()}
    for point in [*range(0x11A8, 0x11C3), *map(ord, normalize("NFKD", "ㅀㅄ"))]:
        consonants = unicodedata.name(chr(point)).split()[-1].split("-")
        keys[point] = "".join(unicodedata.lookup(f"HANGUL CHOSEONG {name}") for name in consonants)
    return keys


_KEYS = _PLAIN_LETTERS | _kana_keys() | _hangul_keys()


def typed_form(key: str) -> str:
    """Return a tag's key, or the start of one, as the keys that type it without accents and separators."""
    return _as_keys(_plain(_UNFINISHED_KANA.sub("", key)))


def completion_forms(key: str) -> list[str]:
    """Return the typed form of a tag's key, and then that of the rest of it from each later word."""
    if key.isascii() and key.isalnum():
        return [key]
    plain = _plain(key)
    starts = [0, *(word.start() for word in islice(_LATER_WORD.finditer(plain), MAX_WORDS - 1))]
    return [_as_keys(plain[start:]) for start in starts]


def spaced_forms(key: str) -> str:
    """Return a tag's forms with a space before each. None holds a space, so one search finds any start."""
    return " " + " ".join(completion_forms(key))


def matches_typed(key: str, typed: str) -> bool:
    """Return whether one of a tag's forms starts with a typed form."""
    if key.isascii() and key.isalnum():
        return key.startswith(typed)
    return any(form.startswith(typed) for form in completion_forms(key))


def _plain(key: str) -> str:
    """Return a key without accents, in full-width kana, and with voicing marks and syllables taken apart."""
    return key if key.isascii() else without_accents(normalize("NFKD", key).lower())


def _as_keys(plain: str) -> str:
    return _SEPARATORS.sub("", plain if plain.isascii() else plain.translate(_KEYS))
