"""The words in which files say that a post is private."""

from __future__ import annotations

from tagrec_es.errors import InputError
from tagrec_es.readers.records import shown

_PRIVATE = {"private", "hidden", "secret", "unlisted", "friends", "draft"}
_YES = {"1", "1.0", "true", "t", "yes", "y", "on", "x", "ja", "oui", "sí", "si", "wahr", "vrai", "verdadero"}
_NO = {"0", "0.0", "false", "f", "no", "n", "off", "nein", "non", "falsch", "faux", "falso"}
_EMPTY = {"", "none", "null"}


def says_private(field: str, value: object) -> bool:
    """Whether a `private` or `public` field makes its post private. An empty one is a no."""
    word = _word(value)
    if word in _PRIVATE or word in ("public", "shared"):
        return word in _PRIVATE
    if word in _YES or word in _NO or word in _EMPTY:
        return (word in _YES) == (field == "private")
    raise InputError(f"{shown(value)} does not say whether the post is {field}; write yes or no")


def hints_private(field: str, value: object) -> bool:
    """The same for a field that may be about something else, so that only a clear word counts."""
    word = "" if isinstance(value, (list, dict)) else _word(value)
    return word in _PRIVATE or word in {"private": _YES, "public": _NO}.get(field, ())


def _word(value: object) -> str:
    return str(value).strip().casefold()
