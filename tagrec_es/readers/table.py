"""Read CSV and TSV whose columns have known names, or are named by the caller."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from tagrec_es.checks import shown
from tagrec_es.readers.columns import Columns
from tagrec_es.readers.files import File
from tagrec_es.readers.privacy import MarkReader
from tagrec_es.readers.reaction_columns import columns_of
from tagrec_es.readers.records import Entry, FileError, Options, Record, Rejected, plain_name
from tagrec_es.readers.rows import Row, quoted_rows
from tagrec_es.readers.tag_lists import ambiguous_tags, evident_separator

NAME = "table"

DELIMITERS = (",", "\t", ";", "|")
HEADER_WITHIN_ROWS = 30
_TAG_SAMPLE_ROWS = 5_000
_NEEDED = ("user", "item", "kind", "rating")
_OWN_COLUMNS = {"user", "item", "url", "privatetags"}
# `export` puts an apostrophe before a cell that a spreadsheet could take for a formula.
_GUARD = re.compile(r"\A'(?=['\s=+\-@＝＋－＠])")
_IN_QUOTES = re.compile(r'\s*"([^"]*)"\s*')
# Neither a cut nor a longer word could have turned a private mark into one of these.
_WHOLE_MARKS = {"true", "false", "yes", "no", "0", "1", "private", "public", "unread", "archive", "published"}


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
    file.producer, file.delimiter = columns.producer.name, header.delimiter
    own = set(map(plain_name, header.cells)) >= _OWN_COLUMNS
    quoted_twice = not own and "tags" in columns.positions and _settle_tag_lists(file, header)
    ids = [position for position, name in enumerate(header.cells) if plain_name(name).endswith("id")]
    may_mark = MarkReader(options).may_mark
    marks = [position for position in columns.others if may_mark(header.cells[position])]
    marks += columns.positions.get("private_tags", [])
    # Some programs leave off a row's empty last cells. That is never taken to mean "public".
    needed = max(*marks, *(max(columns.positions.get(field, [0])) for field in _NEEDED)) + 1
    for line, cells, fault, open_ended in _body(file, header):
        file.open_ended = open_ended and width - 1 not in marks  # A mark shows whether it is whole.
        if open_ended and len(cells) < width:
            fault = file.cut_short(line, "the last row ends early").reason
        elif open_ended and width - 1 in marks and cells[-1].strip().lower() not in _WHOLE_MARKS:
            sign = f"the last row has no line end after its {shown(header.cells[-1])} cell"
            fault = f"{file.cut_short(line, sign).reason}; if it is whole, add one"
        elif not fault and (len(cells) < needed or any(map(str.strip, cells[width:]))):
            fault = f"it has {len(cells):,} cells where the header has {width:,}"
        cells = cells[:width] + [""] * (width - len(cells))
        if quoted_twice:
            position = columns.positions["tags"][0]
            cells[position] = cells[position].strip().strip('"')
        entry = columns.entry(line, [_GUARD.sub("", cell) for cell in cells] if own else tidied(cells, ids))
        if isinstance(entry, Entry):
            entry.verbatim = own
            if entry.url == entry.item:  # `export` repeats a link there, for the sake of bookmark managers.
                entry.url = ""
            if own:  # A public post's private tags are only in their own column.
                entry.tags = [*entry.tags, *entry.private_tags]
            if fault:  # The cells may be missing or out of place, so any mark among them counts as private.
                entry.fault, entry.private, entry.other = fault, bool(marks), ()
        yield Rejected(file.name, line, fault) if fault and not isinstance(entry, Entry) else entry


def tidied(cells: list[str], ids: list[int]) -> list[str]:
    """Undo the no-break spaces of spreadsheets, and the ids that data frames write as `12.0`."""
    cells = [cell.replace("\xa0", " ") for cell in cells]
    for position in ids:
        if cells[position].endswith(".0") and cells[position][:-2].isdigit():
            cells[position] = cells[position][:-2]
    return cells


def _body(file: File, header: _Header) -> Iterator[Row]:
    """Yield the rows under the header, except its repeats in files that were joined end to end."""
    for row in quoted_rows(file, header.delimiter, file.lines(), len(header.cells)):
        if row.line > header.line and not _is_header(row.cells, header):
            yield row


def _is_header(cells: list[str], header: _Header) -> bool:
    # The first cell may start with a byte-order mark.
    same_rest = bool(header.line) and cells[1:] == header.cells[1:]
    return same_rest and plain_name(cells[0]) == plain_name(header.cells[0])


def _find_header(file: File, options: Options) -> _Header:
    """Return the early row, under any delimiter, that names an item column and the most other fields."""
    lines = re.findall(r".*\n|.+", file.head)
    candidates = [
        _Header(row.line, delimiter, row.cells, columns_of(file.name, row.cells, options))
        for delimiter in DELIMITERS
        for row in islice(quoted_rows(file, delimiter, lines), HEADER_WITHIN_ROWS)
        if not row.fault
    ]
    is_numbered = bool(options.columns) and all(map(str.isdecimal, options.columns.values()))
    # A row of reactions may hold any small numbers, and would then pass for a header that has those names.
    if not (is_numbered and options.noun == "reaction") and (usable := list(filter(_is_usable, candidates))):
        return max(
            usable, key=lambda header: (len(header.columns.positions), -header.line, len(header.cells))
        )
    if candidates and is_numbered:
        # Columns that are named by number belong to a table with no header.
        first = max(candidates, key=lambda header: (-header.line, len(header.cells)))
        names = [str(position) for position in range(1, len(first.cells) + 1)]
        candidates = [_Header(0, first.delimiter, names, columns_of(file.name, names, options))]
        if _is_usable(candidates[0]):
            return candidates[0]
    likeliest = max(
        candidates,
        key=lambda header: (len(header.columns.positions), len(header.cells), -header.line),
        default=None,
    )
    if (
        likeliest is None
        or file.head.lstrip().startswith("<")
        or (len(likeliest.cells) < 2 and not options.columns)
    ):
        reason = "it is not bookmark HTML, JSON, a bibliography, a list of links, a known dump"
        reason = reason if options.noun == "post" else "it is not JSON"
        raise FileError(file.name, None, f"{reason} or a table with a header")
    found = ", ".join(map(shown, likeliest.cells[:20]))
    if missing := likeliest.columns.missing:
        raise FileError(file.name, likeliest.line, f"there is no column {missing[0]!r} among {found}")
    reason = f"none of the columns {found} is known to hold the link or item; name it with --column item=NAME"
    raise FileError(file.name, likeliest.line, reason)


def _is_usable(header: _Header) -> bool:
    return "item" in header.columns.positions and not header.columns.missing


def _settle_tag_lists(file: File, header: _Header) -> bool:
    """Set the tag separator if it is unknown, and return whether every list has extra quotes."""
    columns, position = header.columns, header.columns.positions["tags"][0]
    filled = (row for row in _body(file, header) if not row.fault and any(row.cells[position : position + 1]))
    sample = {row.line: row.cells[position] for row in islice(filled, _TAG_SAMPLE_ROWS)}
    quoted_twice = bool(sample) and all(map(_IN_QUOTES.fullmatch, sample.values()))
    if columns.separator is None:
        columns.separator = evident_separator(list(sample.values()))
    if columns.separator is None:
        line, cell = next((line, cell) for line, cell in sample.items() if " " in cell.strip())
        raise FileError(file.name, line, ambiguous_tags(cell))
    return quoted_twice and columns.separator != " "
