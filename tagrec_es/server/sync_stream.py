"""Reads a request for `sync`, whose body is JSON lines: the posts, and then an end marker.

The other arguments are in the URL, so that the call can begin before the body does. A client may be slow to
find its first post, and what changes meanwhile must count as having changed during the sync.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Literal
from urllib.parse import parse_qsl

import msgspec
from msgspec import UNSET, Struct, UnsetType

from tagrec_es.errors import InputError
from tagrec_es.post import Post
from tagrec_es.server import wire
from tagrec_es.server.calls import CALLS

OPTIONS = {name: hint for name, hint in CALLS["sync"].types.items() if name != "posts"} | {"user": str}
"""The types of the arguments in the URL. It has no null, or a user of that name would stand for everybody."""

_OPTIONS_STRUCT = wire.arguments_struct("SyncOptions", OPTIONS, (), None)
_POST = wire.input_type(Post)
_FORM = f'sync takes JSON lines, a post on each and then {{"end": true}}, and {", ".join(OPTIONS)} in the URL'


class End(Struct, forbid_unknown_fields=True):
    """The last line of a stream. If it has a `count`, that many lines of posts must have come before it."""

    end: Literal[True]
    count: int | UnsetType = UNSET


class _Keys(Struct):
    """The keys that tell what a line is meant to be."""

    end: Any = UNSET
    item: Any = UNSET


def options_in(query: bytes) -> dict[str, Any]:
    """Return the keyword arguments that a URL's query gives."""
    try:
        pairs = parse_qsl(query.decode(), keep_blank_values=True, errors="strict")
        if len(dict(pairs)) < len(pairs):
            raise ValueError("an argument is given twice")
        options = msgspec.convert(dict(pairs), _OPTIONS_STRUCT, strict=False)
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"in the URL: {error}; {_FORM}") from None
    return dict(msgspec.to_builtins(options))


def posts_in(lines: Iterable[bytes]) -> Iterator[Post]:
    """Yield the posts of a stream. Raise `InputError` unless it ends with its marker and nothing else."""
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    for count, (number, line) in enumerate(numbered):
        try:
            post = _decode(number, line, _POST)
        except InputError as error:
            if "item" in (keys := _keys(line)):
                raise
            if "end" not in keys:
                raise type(error)(f"{error}; {_FORM}") from None
            expected = _decode(number, line, End).get("count", count)
            if expected != count:
                raise InputError(f"the end marker counts {expected:,} posts, but {count:,} came") from None
            if following := next(numbered, None):
                raise InputError(f"line {following[0]:,} comes after the end marker") from None
            return
        yield post
    raise InputError(f"the stream ended without its end marker; {_FORM}")


def _decode(number: int, line: bytes, struct: Any) -> Any:
    try:
        return wire.decode(line, struct)
    except InputError as error:
        raise type(error)(f"line {number:,}: {error}") from None


def _keys(line: bytes) -> set[str]:
    with suppress(InputError, RecursionError):
        return set(wire.decode(line, _Keys))
    return set()
