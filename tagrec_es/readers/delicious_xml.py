"""Read the XML of Delicious's `posts/all`, which Pinboard also exports."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tagrec_es.readers.files import File
from tagrec_es.readers.json_objects import Objects
from tagrec_es.readers.markup import xml_rows
from tagrec_es.readers.records import Entry, Options, Record

NAME = "Delicious XML"

_POST = re.compile(r"<post\s[^<]*?\bhref\s*=")


def recognises(head: str) -> bool:
    return head.lstrip().startswith(("<?xml", "<posts")) and _POST.search(head) is not None


def read(file: File, options: Options) -> Iterator[Record]:
    """Read each `post` as a record of Pinboard's JSON, whose fields differ only in the name `tags`."""
    objects = Objects(file, options)
    for line, fields, fault in xml_rows(file, "post"):
        for record in objects.read(line, {"description": "", "tags": fields.pop("tag", ""), **fields}):
            if fault and isinstance(record, Entry):
                record.fault, record.private = fault, True
            yield record
