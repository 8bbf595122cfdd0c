"""Read the pairs of linked items on which related items are evaluated."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from tagrec_es.readers.encodings import undecodable
from tagrec_es.readers.files import File
from tagrec_es.readers.records import FileError, Rejected, plain_name
from tagrec_es.readers.rows import Row, quoted_rows
from tagrec_es.readers.sources import Source, open_files
from tagrec_es.readers.table import DELIMITERS, HEADER_WITHIN_ROWS, tidied

_COLUMNS = ("item", "linked")
_UNDECODED = re.compile("[\udc80-\udcff]")


def read_item_pairs(source: Source) -> Iterator[tuple[str, str]]:
    """Yield the pairs in a table with the columns `item` and `linked`. Any broken row raises `InputError`."""
    with open_files(source, None) as files:
        for file in files:
            yield from _pairs(file)
            for notice in file.notices():
                if isinstance(notice, Rejected):
                    raise FileError(notice.file, notice.line, notice.reason)


def _pairs(file: File) -> Iterator[tuple[str, str]]:
    delimiter, header = _find_header(file)
    names = list(map(plain_name, header.cells))
    positions, width = list(map(names.index, _COLUMNS)), len(names)
    for line, cells, fault, _ in quoted_rows(file, delimiter, file.lines(), width):
        if line <= header.line or list(map(plain_name, cells)) == names:
            continue
        padded = tidied(cells + [""] * width, positions)
        item, linked = (padded[position].strip() for position in positions)
        if any(map(str.strip, cells[width:])):
            fault = fault or f"it has {len(cells):,} cells where the header has {width:,}"
        elif not (item and linked):
            fault = fault or "it lacks one of its two items"
        elif _UNDECODED.search(item + linked):
            fault = undecodable(file.encoding)
        if fault:
            raise FileError(file.name, line, fault)
        yield item, linked


def _find_header(file: File) -> tuple[str, Row]:
    for delimiter in DELIMITERS:
        for row in islice(quoted_rows(file, delimiter, file.head.splitlines(True)), HEADER_WITHIN_ROWS):
            if set(_COLUMNS) <= set(map(plain_name, row.cells)):
                return delimiter, row
    raise FileError(file.name, None, "it must start with a line that names the columns item and linked")
