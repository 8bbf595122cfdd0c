"""A JSON document: a list of posts such as Pinboard's export, an object around one, or a browser's tree."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from tagrec_es.readers import limits
from tagrec_es.readers.files import File
from tagrec_es.readers.json_objects import TOO_DEEP, Objects, invalid
from tagrec_es.readers.records import Options, Record, Rejected

NAME = "JSON"

_COMMENT = r"(?://|#|```).*+"
_START = re.compile(rf'(?:\s|{_COMMENT})*+(?:\[\s*+(?:[\[\]{{"]|null|[\d.]+\s*[,\]]|$)|\{{\s*+["}}])')
_BETWEEN = re.compile(rf"(?:[\s,\[\]]++|{_COMMENT})*+")
_ENVELOPE = re.compile(r'\{\s*+"[^{}\[]*+(?=\[\s*+\{)')
_BEFORE_NEXT = re.compile(r"\}\s*+,\s*+(?=\{)|\n(?=\{)")
_MOST_FAILURES = 1_000  # Each costs a pass over the text before it.


def recognises(head: str) -> bool:
    return _START.match(head) is not None


def read(file: File, options: Options) -> Iterator[Record]:
    """Decodes the members of the outer list one by one, so that each has a line and fails alone."""
    text = file.text()
    objects = Objects(file, options)
    decode = json.JSONDecoder(strict=False).raw_decode
    position, counted, line, open_lists, failures = 0, 0, 1, 0, 0
    while between := _BETWEEN.match(text, position):
        open_lists += between[0].count("[") - between[0].count("]")
        if (position := between.end()) == len(text):
            break
        line, counted = line + text.count("\n", counted, position), position
        try:
            if open_lists > limits.MAX_NESTING:
                raise RecursionError
            value, position = decode(text, position)
        except RecursionError:
            yield Rejected(file.name, line, f"{TOO_DEEP}; nothing after it was read")
            return
        except ValueError as error:
            if not open_lists and (envelope := _ENVELOPE.match(text, position)):
                position = envelope.end()  # The fault is somewhere in the list that this object wraps.
                continue
            failures += 1
            following = _BEFORE_NEXT.search(text, position)
            if following is None or failures == _MOST_FAILURES:
                unread = text.find("{", position + 1) >= 0
                yield Rejected(file.name, line, invalid(error) + "; nothing after it was read" * unread)
                return
            yield Rejected(file.name, line, invalid(error))
            position = following.end()
        else:
            yield from objects.read(line, value)
    if open_lists > 0:
        yield Rejected(file.name, line, "the list is not closed, so the file may be cut short")
