"""Split a field that holds several tags."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Sequence

from tagrec_es.checks import shown
from tagrec_es.errors import InputError

SPACE = " "
NONE = ""
_NAMED = {"space": SPACE, "none": NONE, "tab": "\t"}
_USUAL = (",", "|", ";", "\n")

KEYWORD_COMMA = re.compile(r"(?<![\d'′]),|,(?![\d,'′]{1,30}+-[^\W\d])")
"""Matches a comma between keywords, but not the one in a chemical's name such as 1,4-dioxane."""

_QUOTED = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
_LIST = re.compile(rf"\[\s*+(?:{_QUOTED}\s*+,?\s*+)*+\]")
_ANGLED = re.compile(r"(?:<[^<>]++>)++")
_HASHED = re.compile(r"#[^\s#,]++(?:\s++#[^\s#,]++)++")


def named_separator(name: str) -> str:
    """Return the separator that a caller means by `name`."""
    separator = _NAMED.get(name, name)
    if len(separator) > 1 or separator == '"':
        raise InputError(f"the tag separator must be one character, space, tab or none, not {name!r}")
    return separator


def evident_separator(fields: Sequence[str]) -> str | None:
    """Return the separator of a file's tag fields, or None if most hold spaces and nothing else tells."""
    filled = [field.strip() for field in fields if field.strip()]
    plain = [field for field in filled if _listed(field) is None]
    if any(map(_HASHED.fullmatch, filled)) and all(re.fullmatch(r"#[^\s#,]+", field) for field in plain):
        return "#"
    counts = {separator: sum(separator in field for field in plain) for separator in _USUAL}
    # Tags between semicolons or pipes often have commas in them, and the reverse is rare.
    likeliest = max(counts, key=lambda separator: counts[separator] * (2.1 if separator in "|;" else 1))
    spaced = sum(SPACE in field for field in plain)
    # A stray comma among many fields of words settles nothing.
    return None if spaced > max(1, len(plain) / 2, 10 * counts[likeliest]) else likeliest


def split_tags(field: str, separator: str) -> list[str]:
    """Return the tags in a field. One that holds the separator may be in double quotes, as in CSV."""
    if separator == NONE:
        return [field]
    if (listed := _listed(field.strip())) is not None:
        return listed
    if '"' in field and separator != "\n":
        try:
            return next(csv.reader([field], delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error:
            pass  # The quotes are part of a tag.
    return field.split() if separator == SPACE else [tag.strip() for tag in field.split(separator)]


def split_keywords(field: str) -> list[str]:
    """Return a work's keywords, which are separated by semicolons if there are any, and else by commas."""
    return re.split(r"[;\n]", field) if ";" in field else KEYWORD_COMMA.split(field)


def ambiguous_tags(field: str) -> str:
    return f"{shown(field)} could be one tag or several; settle it with --tag-separator space or none"


def _listed(field: str) -> list[str] | None:
    """Return the tags of a JSON, Python or PostgreSQL list, `<a><b>` or `#a #b`, and else None."""
    if not field.startswith(("[", "{", "<", "#")):
        return None
    if _LIST.fullmatch(field):
        return [_unquoted(tag) for tag in re.findall(_QUOTED, field)]
    if field.startswith("{") and field.endswith("}") and "{" not in field[1:]:
        return split_tags(field[1:-1], ",")
    if _ANGLED.fullmatch(field):
        return field[1:-1].split("><")
    return [tag[1:] for tag in field.split()] if _HASHED.fullmatch(field) else None


def _unquoted(literal: str) -> str:
    try:
        return str(json.loads(literal))
    except ValueError:
        return re.sub(r"\\(.)", r"\1", literal[1:-1])
