"""JSON Lines: one object a line. Lines in the form that `export` writes take a short way to a post."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from datetime import datetime

import msgspec

from tagrec_es.post import Post
from tagrec_es.readers.files import File
from tagrec_es.readers.json_objects import TOO_DEEP, Objects, invalid
from tagrec_es.readers.records import Options, Record, Rejected

NAME = "JSON Lines"

_OBJECT_LINE = re.compile(r'\s*\{\s*"\w.*\}\s*')
_LARGEST_SECONDS = 1e11  # Past this, a number counts a finer unit.


class _Own(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    user: str
    item: str
    tags: tuple[str, ...] = ()
    title: str = ""
    text: str = ""
    time: datetime | float | None = None
    private: bool = False
    private_tags: tuple[str, ...] = ()


def recognises(head: str) -> bool:
    first, line_end, rest = head.lstrip().partition("\n")
    if first.startswith("[") or (line_end and first.rstrip().endswith(("{", "["))):
        return False
    if first.startswith("{") and (not rest.strip() or first.rstrip().endswith("}")):
        return True
    # The first lines may be damaged ones, or comments.
    return any(map(_OBJECT_LINE.fullmatch, rest.split("\n", 4)[:4])) and not first.rstrip().endswith(",")


def read(file: File, options: Options) -> Iterator[Record]:
    decode_own = msgspec.json.Decoder(_Own).decode
    objects = Objects(file, options)
    for number, line in enumerate(file.lines(), 1):
        if not options.columns:
            try:
                own = decode_own(line)
                if not isinstance(time := own.time, float) or abs(time) < _LARGEST_SECONDS:
                    yield Post(
                        own.user, own.item, own.tags, own.title, own.text, time, own.private, own.private_tags
                    )
                    continue
            except (ValueError, msgspec.DecodeError):
                pass  # The long way reads it, or says what is wrong.
        # Files that were joined end to end have a byte-order mark at each seam.
        if not (line := line.strip().lstrip("\ufeff")):
            continue
        try:
            value = json.loads(line, strict=False)
        except ValueError as error:
            yield Rejected(file.name, number, invalid(error))
        except RecursionError:
            yield Rejected(file.name, number, TOO_DEEP)
        else:
            yield from objects.read(number, value)
