"""Read the pairs of linked items on which related items are evaluated."""

from __future__ import annotations

from collections.abc import Iterator

from tagrec_es.readers.encodings import undecoded
from tagrec_es.readers.files import File
from tagrec_es.readers.header import body, find_columns, find_header
from tagrec_es.readers.records import FileError
from tagrec_es.readers.sources import Source, open_files
from tagrec_es.readers.table import tidied

_COLUMNS = {"item": ["item"], "linked": ["linked"]}


def read_item_pairs(source: Source) -> Iterator[tuple[str, str]]:
    """Yield the pairs in a table with the columns `item` and `linked`. Any broken row raises `InputError`."""
    with open_files(source, None) as files:
        for file in files:
            yield from _pairs(file)
            file.check_whole()


def _pairs(file: File) -> Iterator[tuple[str, str]]:
    header = find_header(file, {}, lambda cells: [len(find_columns(cells, _COLUMNS, {}))])
    positions = [found[0] for found in find_columns(header.cells, _COLUMNS, {}).values()]
    if len(positions) < 2:
        raise FileError(file.name, None, "it must start with a line that names the columns item and linked")
    for line, cells, fault, _ in body(file, header):
        padded = tidied(cells + [""] * len(header.cells), positions)
        item, linked = (padded[position].strip() for position in positions)
        if (fault := fault or undecoded([item, linked], file.encoding)) or not (item and linked):
            raise FileError(file.name, line, fault or "it lacks one of its two items")
        yield item, linked
