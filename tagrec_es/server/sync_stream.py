"""Reads the JSON lines of `sync`: its arguments if it has any, the posts, and an end marker."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType

from tagrec_es.errors import InputError
from tagrec_es.post import Post
from tagrec_es.server import wire
from tagrec_es.server.calls import CALLS

_FORM = 'sync takes JSON lines: {"arguments": {...}} if it has any, one post on each line, and {"end": true}'

POST = wire.input_type(Post)
_OPTIONS = {name: hint for name, hint in CALLS["sync"].types.items() if name != "posts"}
START = wire.arguments_struct(
    "SyncStart",
    {"arguments": wire.arguments_struct("SyncOptions", _OPTIONS, (), None)},
    ["arguments"],
    "The first line of a stream, which is needed only to give arguments.",
)


class End(Struct, forbid_unknown_fields=True):
    """The last line of a stream. If it has a `count`, that many lines of posts must have come before it."""

    end: Literal[True]
    count: int | UnsetType = UNSET


class _Keys(Struct):
    """The keys that tell what a line is meant to be."""

    arguments: Any = UNSET
    end: Any = UNSET
    item: Any = UNSET


def read(lines: Iterable[bytes]) -> dict[str, Any]:
    """Return the keyword arguments of `sync`. Their posts raise `InputError` unless the stream ends well."""
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    first = next(numbered, None)
    if first is None:
        raise InputError(f"the body is empty; {_FORM}")
    if "arguments" in _keys(first[1]):
        return {**_decode(*first, START)["arguments"], "posts": _posts(numbered)}
    return {"posts": _posts(chain([first], numbered))}


def _posts(lines: Iterator[tuple[int, bytes]]) -> Iterator[Post]:
    for count, (number, line) in enumerate(lines):
        try:
            post = _decode(number, line, POST)
        except InputError as error:
            if "item" in (keys := _keys(line)):
                raise
            if "end" not in keys:
                raise type(error)(f"{error}; {_FORM}") from None
            expected = _decode(number, line, End).get("count", count)
            if expected != count:
                raise InputError(f"the end marker counts {expected:,} posts, but {count:,} came") from None
            if following := next(lines, None):
                raise InputError(f"line {following[0]:,} comes after the end marker") from None
            return
        yield post
    raise InputError('the stream ended without the end marker {"end": true}, so nothing was removed')


def _decode(number: int, line: bytes, struct: Any) -> Any:
    try:
        return wire.decode(line, struct)
    except InputError as error:
        raise type(error)(f"line {number:,}: {error}") from None


def _keys(line: bytes) -> set[str]:
    with suppress(InputError, RecursionError):
        return set(wire.decode(line, _Keys))
    return set()
