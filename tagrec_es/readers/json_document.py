"""A JSON document: a list of posts such as Pinboard's export, an object around one, or a browser's tree."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from tagrec_es.readers import limits
from tagrec_es.readers.files import File
from tagrec_es.readers.json_objects import TOO_DEEP, Objects
from tagrec_es.readers.records import Options, Record, Rejected

NAME = "JSON"

_START = re.compile(r'\s*+(?:\[\s*+(?:[\[\]{"]|null|[\d.]+\s*,|$)|\{\s*+["}])')
_BETWEEN = re.compile(r"[\s,\[\]]*+")
_MOST_FAILURES = 1_000  # Each costs a pass over the text before it.


def recognises(head: str) -> bool:
    return _START.match(head) is not None


def read(file: File, options: Options) -> Iterator[Record]:
    """Decodes the members of the outer list one by one, so that each has a line and fails alone."""
    text = file.text()
    objects = Objects(file, options)
    decode = json.JSONDecoder(strict=False).raw_decode
    position, counted, line, open_lists = 0, 0, 1, 0
    opening, failures = None, 0
    while True:
        between = _BETWEEN.match(text, position)
        assert between is not None
        open_lists += between[0].count("[") - between[0].count("]")
        if open_lists > limits.MAX_NESTING:
            yield Rejected(file.name, line, TOO_DEEP)
            return
        if (position := between.end()) == len(text):
            break
        line, counted = line + text.count("\n", counted, position), position
        if opening is None and (first_key := re.compile(r'\{\s*"\w+"').match(text, position)):
            opening = re.compile(re.escape(first_key[0]))
        try:
            value, position = decode(text, position)
        except (ValueError, RecursionError) as error:
            cause = f"it is not valid JSON ({getattr(error, 'msg', error)})"
            reason = TOO_DEEP if isinstance(error, RecursionError) else cause
            # The next member is the next thing that starts as the first one did.
            failures += 1
            hopeless = failures >= _MOST_FAILURES or isinstance(error, RecursionError)
            following = None if hopeless or not opening else opening.search(text, position + 1)
            if not following:
                rest = "" if text.find("{", position + 1) < 0 else "; nothing after it could be read"
                yield Rejected(file.name, getattr(error, "lineno", line) if rest else line, reason + rest)
                return
            yield Rejected(file.name, line, reason)
            position = following.start()
        else:
            yield from objects.read(line, value)
    if open_lists > 0:
        yield Rejected(file.name, line, "the list is not closed, so the file may be cut short")
