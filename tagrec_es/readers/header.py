"""Find a table's header, its columns and its rows. Posts, reactions, pairs and lists of tags share this."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from tagrec_es.readers.files import File
from tagrec_es.readers.records import plain_name
from tagrec_es.readers.rows import Row, quoted_rows

DELIMITERS = ",\t;|"
DECORATION = re.compile(r"```\w*|(?=[-:| ]*---)[-: ]*\|[-:| ]*|sep=.?")
"""Markdown has a fence around a table and a rule under its header, and Excel may name the delimiter."""
_WITHIN_ROWS = 30
"""The header is sought in this many rows, since a spreadsheet may have a title and notes above it."""


class Header(NamedTuple):
    """The names of a table's columns. In a table without a header they are numbers, and `line` is 0."""

    line: int
    delimiter: str
    cells: list[str]


def early_rows(file: File) -> list[Header]:
    """Return the rows that could be the header, as each delimiter splits them."""
    lines = re.findall(r".*\n|.+", file.head)
    return [
        Header(row.line, delimiter, row.cells)
        for delimiter in DELIMITERS
        for row in islice(quoted_rows(file, delimiter, lines), _WITHIN_ROWS)
        if not row.fault and not DECORATION.fullmatch(delimiter.join(row.cells))
    ]


def find_header(file: File, chosen: Mapping[str, str], score: Callable[[list[str]], Sequence[int]]) -> Header:
    """Return the earliest row with the best score, or numbers if the caller has chosen columns by number."""
    rows = early_rows(file) or [Header(1, ",", [])]
    if not "".join(chosen.values()).isdecimal():
        return max(rows, key=lambda row: (*score(row.cells), -row.line, len(row.cells)))
    first = max(rows, key=lambda row: (-row.line, len(row.cells), file.head.count(row.delimiter)))
    return Header(0, first.delimiter, [str(number) for number in range(1, len(first.cells) + 1)])


def find_columns(
    names: Sequence[str], known: Mapping[str, Sequence[str]], chosen: Mapping[str, str]
) -> dict[str, list[int]]:
    """Return the positions of the columns that may hold each field, the likeliest first.

    `known` has the plain names that each field goes by, and `chosen` has the caller's own.
    """
    plain, taken = list(map(plain_name, names)), set(map(plain_name, chosen.values()))
    found = {}
    for field, usual in known.items():
        wanted = [plain_name(chosen[field])] if field in chosen else [n for n in usual if n not in taken]
        if positions := [
            at for name in wanted if name and name in plain for at, other in enumerate(plain) if other == name
        ]:
            found[field] = positions
    return found


def body(file: File, header: Header, *, ragged: bool = False) -> Iterator[Row]:
    """Yield the rows under the header. One with too many cells has a fault, unless the table is `ragged`."""
    width = len(header.cells)
    for row in quoted_rows(file, header.delimiter, file.lines(), width):
        # Files that were joined end to end repeat the header, perhaps after a byte-order mark.
        same_rest = header.line and row.cells[1:] == header.cells[1:]
        if row.line <= header.line or (same_rest and plain_name(row.cells[0]) == plain_name(header.cells[0])):
            continue
        if row.cells[0][:1] in "`-:s" and DECORATION.fullmatch(header.delimiter.join(row.cells)):
            continue
        is_wide = not (row.fault or ragged) and any(map(str.strip, row.cells[width:]))
        yield row._replace(fault=wrong_width(row.cells, header)) if is_wide else row


def wrong_width(cells: Sequence[str], header: Header) -> str:
    return f"it has {len(cells):,} cells where the header has {len(header.cells):,}"
