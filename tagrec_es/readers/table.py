"""CSV and TSV with a header: Raindrop's, Pocket's, our own, or any whose columns are known or named."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from tagrec_es.errors import InputError
from tagrec_es.readers.columns import Columns, plain_name
from tagrec_es.readers.files import File
from tagrec_es.readers.records import Entry, FileError, Options, Record, Rejected, shown
from tagrec_es.readers.rows import quoted_rows
from tagrec_es.readers.tag_lists import evident_separator

NAME = "table"

_DELIMITERS = (",", "\t", ";", "|")
_HEADER_WITHIN = 30  # Rows.
_TAG_SAMPLE = 5_000  # Rows.
_OWN_COLUMNS = {"user", "item", "url", "privatetags"}
# The apostrophe with which `export` keeps a cell from being a formula.
_GUARD = re.compile(r"\A'(?=['\s=+\-@＝＋－＠])")


@dataclass(frozen=True, slots=True)
class _Header:
    line: int
    delimiter: str
    cells: list[str]
    columns: Columns


def recognises(head: str) -> bool:
    return True


def read(file: File, options: Options) -> Iterator[Record]:
    header = _find_header(file, options)
    columns, width = header.columns, len(header.cells)
    if columns.separator is None and "tags" in columns.at:
        columns.separator = _find_separator(file, header)
    own = columns.names >= _OWN_COLUMNS
    file.unread = columns.unread if header.line and not own else []
    ids = [at for at, name in enumerate(header.cells) if plain_name(name).endswith("id")]
    # Some programs leave off a row's empty last cells. That is never taken to mean "public".
    needed = (
        max(at for field in ("user", "item", "private", "private_tags") for at in columns.at.get(field, [0]))
        + 1
    )
    for row in _body(file, header):
        if isinstance(row, Rejected):
            yield row
            continue
        line, cells = row
        if len(cells) < needed or any(map(str.strip, cells[width:])):
            yield Rejected(file.name, line, f"it has {len(cells):,} cells where the header has {width:,}")
            continue
        cells += [""] * (width - len(cells))
        try:
            entry = columns.entry(
                line, [_GUARD.sub("", cell) for cell in cells] if own else _tidied(cells, ids)
            )
        except InputError as error:
            yield Rejected(file.name, line, str(error))
        else:
            if isinstance(entry, Entry):
                entry.verbatim = own
            yield entry


def _tidied(cells: list[str], ids: list[int]) -> list[str]:
    """Undoes what spreadsheets and data frames do: no-break spaces, and ids written as `12.0`."""
    cells = [cell.replace("\xa0", " ") for cell in cells]
    for at in ids:
        if cells[at].endswith(".0") and cells[at][:-2].isdigit():
            cells[at] = cells[at][:-2]
    return cells


def _body(file: File, header: _Header) -> Iterator[tuple[int, list[str]] | Rejected]:
    """The rows under the header, less its repeats in files that were joined end to end."""
    for row in quoted_rows(file, header.delimiter, file.lines(), len(header.cells)):
        if isinstance(row, Rejected):
            if row.line and row.line > header.line:
                yield row
        elif row[0] > header.line and not _repeats(row[1], header):
            yield row


def _repeats(cells: list[str], header: _Header) -> bool:
    """The first cell may start with a byte-order mark."""
    return (
        bool(header.line)
        and cells[1:] == header.cells[1:]
        and plain_name(cells[0]) == plain_name(header.cells[0])
    )


def _find_header(file: File, options: Options) -> _Header:
    """The early row, under any delimiter, that names an item column and the most other fields."""
    lines = re.findall(r".*\n|.+", file.head)
    candidates = [
        _Header(row[0], delimiter, row[1], Columns(row[1], options))
        for delimiter in _DELIMITERS
        for row in islice(quoted_rows(file, delimiter, lines), _HEADER_WITHIN)
        if not isinstance(row, Rejected)
    ]
    usable = [each for each in candidates if "item" in each.columns.at and not each.columns.missing]
    if usable:
        return max(usable, key=lambda each: (len(each.columns.at), -each.line))
    if candidates and options.columns and all(map(str.isdecimal, options.columns.values())):
        # Columns that are named by number are those of a table with no header.
        first = max(candidates, key=lambda each: (-each.line, len(each.cells)))
        numbers = [str(at) for at in range(1, len(first.cells) + 1)]
        candidates = [_Header(0, first.delimiter, numbers, Columns(numbers, options))]
        if "item" in candidates[0].columns.at and not candidates[0].columns.missing:
            return candidates[0]
    likeliest = max(
        candidates, key=lambda each: (len(each.columns.at), len(each.cells), -each.line), default=None
    )
    if (
        likeliest is None
        or file.head.lstrip().startswith("<")
        or (len(likeliest.cells) < 2 and not options.columns)
    ):
        raise FileError(
            file.name, None, "it is not bookmark HTML, JSON, BibTeX, a known dump or a table with a header"
        )
    found = ", ".join(map(shown, likeliest.cells[:20]))
    if missing := likeliest.columns.missing:
        raise FileError(file.name, likeliest.line, f"there is no column {missing[0]!r} among {found}")
    reason = f"none of the columns {found} is known to hold the link or item; name it with --column item=NAME"
    raise FileError(file.name, likeliest.line, reason)


def _find_separator(file: File, header: _Header) -> str:
    at = header.columns.at["tags"][0]
    rows = (row for row in _body(file, header) if not isinstance(row, Rejected))
    sample = list(islice(((line, cells[at]) for line, cells in rows if any(cells[at : at + 1])), _TAG_SAMPLE))
    if (separator := evident_separator([cell for _, cell in sample])) is not None:
        return separator
    line, cell = next(each for each in sample if " " in each[1].strip())
    reason = f"{shown(cell)} could be one tag or several; settle it with --tag-separator space or none"
    raise FileError(file.name, line, reason)
