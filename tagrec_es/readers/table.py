"""Read CSV and TSV whose columns have known names, or are named by the caller."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from tagrec_es.checks import shown
from tagrec_es.readers.columns import Columns
from tagrec_es.readers.files import File
from tagrec_es.readers.header import Header, body, find_header, wrong_width
from tagrec_es.readers.privacy import MarkReader
from tagrec_es.readers.reaction_columns import columns_of
from tagrec_es.readers.records import Entry, FileError, Options, Record, Rejected, plain_name
from tagrec_es.readers.tag_lists import ambiguous_tags, evident_separator

NAME = "table"

_TAG_SAMPLE_ROWS = 5_000
_NEEDED = ("user", "item", "kind", "rating")
_OWN_COLUMNS = {"user", "item", "url", "privatetags"}
# `export` puts an apostrophe before a cell that a spreadsheet could take for a formula.
_GUARD = re.compile(r"\A'(?=['\s=+\-@＝＋－＠])")
_IN_QUOTES = re.compile(r'\s*"([^"]*)"\s*')
# Neither a cut nor a longer word could have turned a private mark into one of these.
_WHOLE_MARKS = {"true", "false", "yes", "no", "0", "1", "private", "public", "unread", "archive", "published"}


def recognises(head: str) -> bool:
    return True


def read(file: File, options: Options) -> Iterator[Record]:
    header, columns = _find_columns(file, options)
    width = len(header.cells)
    file.producer, file.delimiter = columns.producer.name, header.delimiter
    own = set(map(plain_name, header.cells)) >= _OWN_COLUMNS
    quoted_twice = not own and "tags" in columns.positions and _settle_tag_lists(file, header, columns)
    ids = [position for position, name in enumerate(header.cells) if plain_name(name).endswith("id")]
    may_mark = MarkReader(options).may_mark
    marks = [position for position in columns.others if may_mark(header.cells[position])]
    marks += columns.positions.get("private_tags", [])
    # Some programs leave off a row's empty last cells. That is never taken to mean "public".
    needed = max(*marks, *(max(columns.positions.get(field, [0])) for field in _NEEDED)) + 1
    for line, cells, fault, open_ended in body(file, header):
        file.open_ended = open_ended and width - 1 not in marks  # A mark shows whether it is whole.
        if open_ended and len(cells) < width:
            fault = file.cut_short(line, "the last row ends early").reason
        elif open_ended and width - 1 in marks and cells[-1].strip().lower() not in _WHOLE_MARKS:
            sign = f"the last row has no line end after its {shown(header.cells[-1])} cell"
            fault = f"{file.cut_short(line, sign).reason}; if it is whole, add one"
        elif not fault and len(cells) < needed:
            fault = wrong_width(cells, header)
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


def _find_columns(file: File, options: Options) -> tuple[Header, Columns]:
    """Return the early row that names an item column and the most other fields, and its columns."""

    def score(cells: list[str]) -> tuple[bool, int, int]:
        columns = columns_of(file.name, cells, options)
        is_usable = "item" in columns.positions and not columns.missing
        return is_usable, len(columns.positions), 0 if is_usable else len(cells)

    header = find_header(file, options.columns, score)
    columns = columns_of(file.name, header.cells, options)
    if score(header.cells)[0]:
        return header, columns
    if file.head.lstrip().startswith("<") or (len(header.cells) < 2 and not options.columns):
        reason = "it is not bookmark HTML, JSON, a bibliography, a list of links, a known dump"
        reason = reason if options.noun == "post" else "it is not JSON"
        raise FileError(file.name, None, f"{reason} or a table with a header")
    found = ", ".join(map(shown, header.cells[:20]))
    if columns.missing:
        raise FileError(file.name, header.line, f"there is no column {columns.missing[0]!r} among {found}")
    reason = f"none of the columns {found} is known to hold the link or item; name it with --column item=NAME"
    raise FileError(file.name, header.line, reason)


def _settle_tag_lists(file: File, header: Header, columns: Columns) -> bool:
    """Set the tag separator if it is unknown, and return whether every list has extra quotes."""
    position = columns.positions["tags"][0]
    filled = (row for row in body(file, header) if not row.fault and any(row.cells[position : position + 1]))
    sample = {row.line: row.cells[position] for row in islice(filled, _TAG_SAMPLE_ROWS)}
    quoted_twice = bool(sample) and all(map(_IN_QUOTES.fullmatch, sample.values()))
    if columns.separator is None:
        columns.separator = evident_separator(list(sample.values()))
    if columns.separator is None:
        line, cell = next((line, cell) for line, cell in sample.items() if " " in cell.strip())
        raise FileError(file.name, line, ambiguous_tags(cell))
    return quoted_twice and columns.separator != " "
