"""Read CiteULike's who-posted-what file, which has a row of `article|user|time|tag` for each tag."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tagrec_es.readers.files import File
from tagrec_es.readers.records import Entry, Options, Record, Rejected
from tagrec_es.readers.rows import plain_rows

NAME = "CiteULike"

_ROW = re.compile(r"\s*\d+\|\w+\|\d{4}-\d\d-\d\d[ T][^|\n]+\|")
_NO_TAG = "no-tag"  # The site wrote this for a post that had no tags.


def recognises(head: str) -> bool:
    return _ROW.match(head) is not None


def read(file: File, options: Options) -> Iterator[Record]:
    for line, cells in plain_rows(file, "|"):
        if len(cells) < 4:
            yield Rejected(file.name, line, "it is not article|user|time|tag")
        else:
            tag = "|".join(cells[3:]).strip()
            yield Entry(line, cells[0], cells[1], [] if tag == _NO_TAG else [tag], time=cells[2])
