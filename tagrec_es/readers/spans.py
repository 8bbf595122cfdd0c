"""Where a record's tags are written in its file, and how the file writes one more.

Positions count the characters of `File.text()`. `tagrec_es.writers.splicing` turns them into bytes.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple


class Written(NamedTuple):
    """One tag, and its place in the text of its list."""

    tag: str
    start: int
    end: int


class TagSpan(NamedTuple):
    """A part of a file that holds a list of tags, or that can take one."""

    start: int
    end: int
    text: str
    """The list, without whatever `enclose` puts around it."""
    tags: Sequence[Written]
    separator: str
    """What goes between two tags."""
    quote: Callable[[str], str]
    """Returns a tag in the list's syntax."""
    enclose: Callable[[str, Sequence[str]], str] = lambda text, _: text
    """Returns what replaces the span, given the list's new text and its tags."""
    spell: Callable[[str], str] = str
    """Returns a tag as it will read back, which differs if the list cannot hold it."""
    has_comments: bool = False
    """Whether there are `#` comments between the tags."""


def locate(text: str, tags: Iterable[tuple[str, str]]) -> list[Written]:
    """Find the tags in a list's text, given each in order as it is written and as it reads."""
    found, position = [], 0
    for piece, tag in tags:
        if written := piece.strip():
            position = (start := text.index(written, position)) + len(written)
            found.append(Written(tag, start, position))
    return found


def gaps(text: str, tags: Sequence[Written]) -> list[str]:
    """Return what lies between each two tags."""
    return [text[one.end : other.start] for one, other in pairwise(tags)]


def hyphenated(separators: str, tag: str) -> str:
    """Return a tag with a hyphen in place of any of some separators."""
    return re.sub(rf"\s*[{re.escape(separators)}]\s*", "-", tag)
