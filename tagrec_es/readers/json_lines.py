"""Read JSON Lines, which has one object on each line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import MISSING, fields
from datetime import datetime
from typing import Any, get_type_hints

import msgspec
from msgspec.structs import astuple

from tagrec_es.post import STORED_FIELDS, ImportedPost, Post
from tagrec_es.readers.backup import ARRIVAL
from tagrec_es.readers.files import File, too_long
from tagrec_es.readers.json_objects import Objects, invalid
from tagrec_es.readers.records import Options, Record, keep_repeats
from tagrec_es.schema.arrival import Arrival, with_arrival

NAME = "JSON Lines"

_OBJECT_LINE = re.compile(r'\s*\{\s*"\w.*\}\s*')
_LARGEST_SECONDS = 1e11  # A larger number counts a finer unit.

# A line that has only `Post`'s own fields and its arrival takes a fast path. It may give the time as a
# number, and its `private` is None if it does not say.
_TYPES = get_type_hints(Post) | {
    "time": datetime | float | None,
    "private": bool | None,
    ARRIVAL: Arrival | None,
}
_DEFAULTS = {field.name: field.default for field in fields(Post) if field.name in STORED_FIELDS}
_DEFAULTS |= {"time": None, "private": None, ARRIVAL: None}
_OwnForm: Any = msgspec.defstruct(
    "OwnForm",
    [
        (name, _TYPES[name], msgspec.NODEFAULT if value is MISSING else value)
        for name, value in _DEFAULTS.items()
    ],
    forbid_unknown_fields=True,
    gc=False,
)


def recognises(head: str) -> bool:
    first, line_end, rest = head.lstrip().partition("\n")
    if first.startswith("[") or (line_end and first.rstrip().endswith(("{", "["))):
        return False
    if first.startswith("{") and not rest.strip():
        # Many programs write a whole document on one line, and it may be over the limit on a line.
        return re.match(r'\{\s*"(?:user|item|url)"\s*:\s*["\d]', first) is not None
    if first.startswith("{") and first.rstrip().endswith("}"):
        return True
    # The first lines may be comments, or be damaged.
    return any(map(_OBJECT_LINE.fullmatch, rest.split("\n", 4)[:4])) and not first.rstrip().endswith(",")


def read(file: File, options: Options) -> Iterator[Record]:
    decode_own = msgspec.json.Decoder(_OwnForm).decode
    decode = json.JSONDecoder(strict=False, object_pairs_hook=keep_repeats).decode
    objects = Objects(file, options)
    allows_fast_path = options.noun == "post" and not (options.columns or options.records or options.privacy)
    for line_number, line in enumerate(file.lines(), 1):
        # msgspec keeps only the last value of a repeated key.
        if allows_fast_path and line.count('"private"') < 2 and line.count('"private_tags"') < 2:
            try:
                own = decode_own(line)
                if not isinstance(own.time, float) or abs(own.time) < _LARGEST_SECONDS:
                    kind, own.private = Post if own.private is False else ImportedPost, bool(own.private)
                    yield with_arrival(kind(*astuple(own)[:-1]), own.arrival)
                    continue
            except (ValueError, msgspec.DecodeError):
                pass  # The general path reads the line, or says what is wrong with it.
        if line_number in file.overlong:
            yield objects.broken(line_number, file.overlong.pop(line_number), too_long())
        # Files that were joined end to end have a byte-order mark at each seam.
        if not (text := line.strip().lstrip("\ufeff")):
            continue
        try:
            value = decode(text)
        except (ValueError, RecursionError) as error:
            reason = invalid(error)
            if not line.endswith(("\n", "\r")):
                reason = file.cut_short(line_number, reason).reason
            yield objects.broken(line_number, text, reason)
        else:
            yield from objects.read(line_number, value)
