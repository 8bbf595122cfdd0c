"""Read a JSON document, which is a list of records or an object that holds some."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import chain

from tagrec_es.readers.files import File
from tagrec_es.readers.json_objects import Objects, invalid
from tagrec_es.readers.records import Options, Record, keep_repeats

NAME = "JSON"

_COMMENT = r"(?://|#|```).*+"
_START = re.compile(rf'(?:\s|{_COMMENT})*+(?:\[\s*+(?:[\[\]{{"]|null|[\d.]+\s*[,\]]|$)|\{{\s*+["}}])')
_BETWEEN = re.compile(rf"(?:[\s,\[\]]++|{_COMMENT})*+")
_CONTINUED = re.compile(r".*[,\[{] *+\n")
_MOST_FAILURES = 1_000  # Each failure costs a pass over the text before it.
_LOOKAHEAD = 2_000_000
"""A member of up to this many characters is decoded without the rest of the file in memory."""


def recognises(head: str) -> bool:
    return _START.match(head) is not None


def read(file: File, options: Options) -> Iterator[Record]:
    """Decode the members of the outer list one by one, so that each has a line and fails alone."""
    window, objects = _Window(file), Objects(file, options)
    decode = json.JSONDecoder(strict=False, object_pairs_hook=keep_repeats).raw_decode
    position, open_lists, failures = 0, 0, 0
    while between := _BETWEEN.match(text := window.text, position):
        start, value, fault = between.end(), None, ""
        try:
            value, end = decode(text, start)
        except (ValueError, RecursionError) as error:
            fault, end = invalid(error), len(text)
        if end == len(text) and not window.has_all:  # The window may be all that is wrong with the member.
            window.take_the_rest()
            continue
        open_lists += between[0].count("[") - between[0].count("]")
        if start == len(text):
            break
        line = window.line_at(start)
        if not fault:
            yield from objects.read(line, value)
            position = window.slide(end)
            continue
        failures += 1
        # Outside a list, only an object that has a line to itself can be stepped over.
        can_skip = open_lists or not _CONTINUED.match(text, start)
        position = _next_member(text, start) if can_skip and failures < _MOST_FAILURES else -1
        if position < 0:
            file.incomplete = True
            reason = f"{fault}; the file is damaged or cut short, and was read only this far"
            yield objects.broken(line, text[start:], reason)
            return
        yield objects.broken(line, text[start:position], fault)
    if open_lists > 0:
        yield file.cut_short(window.line, "the list is not closed")


class _Window:
    """The part of a document that is in memory. It slides along a list of small members that are sound."""

    def __init__(self, file: File) -> None:
        self.text = ""
        self.has_all = False
        """Whether the text runs to the end of the file."""
        self.line = 1
        self._counted = 0
        self._file = file
        self._chunks = file.chunks()
        self._fill("")

    def line_at(self, position: int) -> int:
        """Return the number of the line that a position is on. Positions must not go backward."""
        self.line += self.text.count("\n", self._counted, position)
        self._counted = position
        return self.line

    def slide(self, end: int) -> int:
        """Drop the text before the end of a member if little is left after it, and return that end again."""
        if self.has_all or len(self.text) - end > _LOOKAHEAD:
            return end
        self.line_at(end)
        kept = _indentation(self.text, end) + self.text[end - 1]  # `_next_member` needs the line's start.
        self._fill(kept + self.text[end:])
        self._counted = len(kept)
        return len(kept)

    def take_the_rest(self) -> None:
        """Extend the text to the end of the file."""
        self.text, self.has_all = self._file.text(chain([self.text], self._chunks)), True
        if "x-moz-place" in self._file.head:  # Firefox 3 left a comma after the last folder of its backups.
            self.text = re.sub(r",\]\}\s*\Z", "]}", self.text)

    def _fill(self, start: str) -> None:
        pieces, size = [start], len(start)
        for chunk in self._chunks:
            pieces.append(chunk)
            if (size := size + len(chunk)) > 2 * _LOOKAHEAD:
                break
        self.text = "".join(pieces)
        if size <= 2 * _LOOKAHEAD:
            self.take_the_rest()


def _next_member(text: str, position: int) -> int:
    """Return where the next object starts a line at the indentation of this one, or -1."""
    return text.find(f"\n{_indentation(text, position)}{{", position)


def _indentation(text: str, position: int) -> str:
    line_start = text[text.rfind("\n", 0, position) + 1 : position]
    return line_start[: len(line_start) - len(line_start.lstrip())]
