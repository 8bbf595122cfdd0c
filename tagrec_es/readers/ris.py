"""Read RIS bibliographies, as Zotero, EndNote, Mendeley and publishers write them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from tagrec_es.errors import InputError
from tagrec_es.readers.cleaning import work_item
from tagrec_es.readers.files import File
from tagrec_es.readers.markup import without_styles
from tagrec_es.readers.records import Entry, Options, Record
from tagrec_es.readers.tag_lists import split_tags

NAME = "RIS"

_START = re.compile(r"^TY\s{1,2}[-–]\s.*\n\s*[A-Z][A-Z\d]\s{1,2}[-–]", re.MULTILINE)
_FIELD = re.compile(r"\ufeff?([A-Z][A-Z\d])\s{1,2}[-–](?:\s(.*))?")
_TITLES, _ABSTRACTS, _YEARS = ("TI", "T1", "CT", "BT"), ("AB", "N2"), ("PY", "Y1", "DA")
_READ = {"TY", "KW", "DO", "UR", *_TITLES, *_ABSTRACTS, *_YEARS}


def recognises(head: str) -> bool:
    """Allow a publisher's preamble before the first record, but not a quote, which starts a table's cell."""
    start = _START.search(head)
    return start is not None and '"' not in head[: start.start()]


def read(file: File, options: Options) -> Iterator[Record]:
    fields: dict[str, list[str]] = {}  # Each field has a list of its lines.
    name, line, first_line, line_number = "", "", 0, 0
    for line_number, line in enumerate(map(str.strip, file.lines()), 1):
        match = _FIELD.fullmatch(line)
        if match and match[1] in ("TY", "ER") and fields:
            yield _entry(first_line, fields, options)
            fields = {}
        if match and match[1] != "ER" and (fields or match[1] == "TY"):
            name, first_line = match[1], first_line if fields else line_number
            fields.setdefault(name, []).append(match[2] or "")
        elif fields:  # A value may be wrapped, and EndNote gives each keyword or link a line of its own.
            fields[name].append(line)
    if fields:
        entry = _entry(first_line, fields, options)
        entry.fault = file.cut_short(first_line, "the last record has no ER line").reason
        yield entry
    elif line and "TY  -".startswith(line):
        yield file.cut_short(line_number, "the last record has only its first letters")


def _entry(line: int, fields: Mapping[str, list[str]], options: Options) -> Entry:
    def first(*names: str) -> str:
        return next(filter(None, (" ".join(fields.get(name, ())).strip() for name in names)), "")

    separator = ";" if options.tag_separator is None else options.tag_separator
    entry = Entry(
        line,
        "",
        tags=[tag for keywords in fields.get("KW", ()) for tag in split_tags(keywords, separator)],
        title=without_styles(first(*_TITLES)),
        text=without_styles(first(*_ABSTRACTS)),
        other=[(name, values) for name, values in fields.items() if name not in _READ],
    )
    try:
        entry.item = work_item(
            first("DO"), re.split(r";?\s|;(?=http)", first("UR"))[0], entry.title, first(*_YEARS)
        )
    except InputError as error:
        entry.fault = str(error)
    return entry
