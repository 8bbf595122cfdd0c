"""Reads a request for `sync`, whose body is JSON lines: the posts, and then an end marker.

The other arguments are in the URL, so that the call can begin before the body does. A client may be slow to
find its first post, and what changes meanwhile must count as having changed during the sync.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Annotated, Any
from urllib.parse import parse_qsl

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from tagrec_es.errors import InputError
from tagrec_es.post import Post
from tagrec_es.server import wire
from tagrec_es.server.calls import CALLS

OPTIONS = {name: hint for name, hint in CALLS["sync"].types.items() if name != "posts"} | {"user": str}
"""The types of the arguments in the URL. `user` is always a name there, even if it reads "null"."""

_OPTIONS_STRUCT = wire.arguments_struct("SyncOptions", OPTIONS, (), None)
_POST = wire.input_type(Post)
_FORM = f'sync takes JSON lines, a post on each and then {{"end": true}}, and {", ".join(OPTIONS)} in the URL'


class End(Struct, forbid_unknown_fields=True):
    """The last line of a stream. If it has a `count`, that many lines of posts must have come before it."""

    end: Annotated[bool, Meta(extra_json_schema={"const": True})]
    count: int | UnsetType = UNSET


class _Line(Struct):
    """Any line, which is the end marker if it has this field."""

    end: bool | UnsetType = UNSET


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
        except InputError:
            if (end := _decode(number, line, _Line).get("end")) is None:
                raise
        else:
            yield post
            continue
        if not end:
            raise InputError(f"line {number:,}: end must be true; {_FORM}")
        if (expected := _decode(number, line, End).get("count", count)) != count:
            raise InputError(f"the end marker counts {expected:,} posts, but {count:,} came")
        if following := next(numbered, None):
            raise InputError(f"line {following[0]:,} comes after the end marker")
        return
    raise InputError(f"the stream ended without its end marker; {_FORM}")


def _decode(number: int, line: bytes, struct: Any) -> Any:
    try:
        return wire.decode(line, struct)
    except InputError as error:
        raise type(error)(f"line {number:,}: {error}; {_FORM}") from None
