"""The XML of Delicious's `posts/all`, which Pinboard also exports."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tagrec_es.readers.files import File
from tagrec_es.readers.json_objects import Objects
from tagrec_es.readers.markup import xml_rows
from tagrec_es.readers.records import Options, Record, Rejected

NAME = "Delicious XML"

_POST = re.compile(r"<post\s[^<]*?\bhref\s*=")


def recognises(head: str) -> bool:
    return head.lstrip().startswith(("<?xml", "<posts")) and _POST.search(head) is not None


def read(file: File, options: Options) -> Iterator[Record]:
    """A `post` has the fields of Pinboard's JSON, but that its tags are called `tag`."""
    objects = Objects(file, options)
    for row in xml_rows(file, "post"):
        if isinstance(row, Rejected):
            yield row
        else:
            line, fields = row
            yield from objects.read(line, {"description": "", "tags": fields.pop("tag", ""), **fields})
