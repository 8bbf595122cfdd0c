"""Read a JSON document, which is a list of records or an object that holds some."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from tagrec_es.readers.files import File
from tagrec_es.readers.json_objects import Objects, invalid
from tagrec_es.readers.records import Options, Record, keep_repeats

NAME = "JSON"

_COMMENT = r"(?://|#|```).*+"
_START = re.compile(rf'(?:\s|{_COMMENT})*+(?:\[\s*+(?:[\[\]{{"]|null|[\d.]+\s*[,\]]|$)|\{{\s*+["}}])')
_BETWEEN = re.compile(rf"(?:[\s,\[\]]++|{_COMMENT})*+")
_CONTINUED = re.compile(r".*[,\[{] *+\n")
_MOST_FAILURES = 1_000  # Each failure costs a pass over the text before it.


def recognises(head: str) -> bool:
    return _START.match(head) is not None


def read(file: File, options: Options) -> Iterator[Record]:
    """Decode the members of the outer list one by one, so that each has a line and fails alone."""
    text = file.text()
    if "x-moz-place" in file.head:  # Firefox 3 left a comma after the last folder of its backups.
        text = re.sub(r",\]\}\s*\Z", "]}", text)
    objects = Objects(file, options)
    decode = json.JSONDecoder(strict=False, object_pairs_hook=keep_repeats).raw_decode
    position, counted, line, open_lists, failures = 0, 0, 1, 0, 0
    while between := _BETWEEN.match(text, position):
        open_lists += between[0].count("[") - between[0].count("]")
        if (position := between.end()) == len(text):
            break
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = decode(text, position)
        except (ValueError, RecursionError) as error:
            failures += 1
            # Outside a list, only an object that has a line to itself can be stepped over.
            can_skip = open_lists or not _CONTINUED.match(text, position)
            following = _next_member(text, position) if can_skip and failures < _MOST_FAILURES else -1
            if following < 0:
                file.incomplete = True
                reason = f"{invalid(error)}; the file is damaged or cut short, and was read only this far"
                yield objects.broken(line, text[position:], reason)
                return
            yield objects.broken(line, text[position:following], invalid(error))
            position = following
        else:
            yield from objects.read(line, value)
    if open_lists > 0:
        yield file.cut_short(line, "the list is not closed")


def _next_member(text: str, position: int) -> int:
    """Return where the next object starts a line at the indentation of this one, or -1."""
    line_start = text[text.rfind("\n", 0, position) + 1 : position]
    indentation = line_start[: len(line_start) - len(line_start.lstrip())]
    return text.find(f"\n{indentation}{{", position)
