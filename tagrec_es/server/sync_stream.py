"""Reads a request for a sync, whose body is JSON lines: the posts or reactions, and then an end marker.

The other arguments are in the URL, so that the call can begin before the body does. A client may be slow to
find its first line, and what changes meanwhile must count as having changed during the sync.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, get_args, get_origin
from urllib.parse import parse_qs

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from tagrec_es.errors import InputError
from tagrec_es.server import wire
from tagrec_es.server.calls import CALLS, Call


class End(Struct, forbid_unknown_fields=True):
    """The last line of a stream. If it has a `count`, that many lines must have come before it."""

    end: Annotated[bool, Meta(extra_json_schema={"const": True})]
    count: int | UnsetType = UNSET


class _Line(Struct):
    """Any line, which is the end marker if it has this field."""

    end: bool | UnsetType = UNSET


class SyncStream:
    """The form of the requests for a call whose first argument is the stream.

    Attributes:
        line: The struct that each line must fit.
        options: The types of the arguments in the URL. `user` is always a name there, even if it is "null".
        required: Those of the options that must be given.
    """

    def __init__(self, call: Call) -> None:
        self._plural, *self.required = call.required
        [self.line] = get_args(call.types[self._plural])
        self.options = {name: hint for name, hint in call.types.items() if name != self._plural} | {
            "user": str
        }
        self._struct = wire.arguments_struct("SyncOptions", self.options, self.required, None)
        noun, names = self._plural.removesuffix("s"), ", ".join(self.options)
        self._form = (
            f'{call.name} takes JSON lines, a {noun} on each and then {{"end": true}}, and {names} in the URL'
        )

    def options_in(self, query: bytes) -> dict[str, Any]:
        """Return the keyword arguments that a URL's query gives. A list repeats its name, or has commas."""
        given: dict[str, object] = {}
        try:
            for name, values in parse_qs(query.decode(), keep_blank_values=True, errors="strict").items():
                is_list = get_origin(self.options.get(name)) is list
                if len(values) > 1 and not is_list:
                    raise ValueError("an argument is given twice")
                given[name] = ",".join(values).split(",") if is_list else values[0]
            options = msgspec.convert(given, self._struct, strict=False)
        except (ValueError, msgspec.ValidationError) as error:
            raise InputError(f"in the URL: {error}; {self._form}") from None
        return dict(msgspec.to_builtins(options))

    def values_in(self, lines: Iterable[bytes]) -> Iterator[Any]:
        """Yield what a stream holds. Raise `InputError` unless it ends with its marker and nothing else."""
        numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
        for count, (number, line) in enumerate(numbered):
            try:
                value = self._decode(number, line, self.line)
            except InputError:
                if (end := self._decode(number, line, _Line).get("end")) is None:
                    raise
            else:
                yield value
                continue
            if not end:
                raise InputError(f"line {number:,}: end must be true; {self._form}")
            if (expected := self._decode(number, line, End).get("count", count)) != count:
                raise InputError(f"the end marker counts {expected:,} {self._plural}, but {count:,} came")
            if following := next(numbered, None):
                raise InputError(f"line {following[0]:,} comes after the end marker")
            return
        raise InputError(f"the stream ended without its end marker; {self._form}")

    def _decode(self, number: int, line: bytes, struct: Any) -> Any:
        try:
            return wire.decode(line, struct)
        except InputError as error:
            raise type(error)(f"line {number:,}: {error}; {self._form}") from None


SYNCS = {name: SyncStream(CALLS[name]) for name in ("sync", "sync_reactions")}
