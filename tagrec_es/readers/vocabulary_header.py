"""Find the header of a table of tags, which may stand below a title or be missing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from tagrec_es.readers.files import File
from tagrec_es.readers.records import plain_name
from tagrec_es.readers.rows import Row, quoted_rows

DELIMITERS = ",\t;|"
_HEADER_WITHIN_ROWS = 30
COLUMNS = {
    "tag": ("tag", "tagname", "name", "tags", "label", "term", "keyword"),
    "description": ("description", "excerpt", "definition", "desc", "summary"),
    "aliases": ("aliases", "alias", "synonyms", "synonym"),
    "blocked": ("blocked", "block", "banned", "denied", "deny"),
    "closed_list": ("closedlist",),
}
"""The names that each column may have, the likeliest first."""


class Header(NamedTuple):
    """A row that names the tag's column, with the position of each known column in it."""

    row: Row
    delimiter: str
    positions: dict[str, int]
    begins_table: bool


def find_header(file: File) -> Header | None:
    """Return the earliest header that begins a table, or else the first row if it names the tag's column."""
    lines = re.findall(r".*\n|.+", file.head)
    headers = (header for delimiter in DELIMITERS for header in _possible_headers(file, delimiter, lines))
    return max(
        headers, key=lambda h: (h.begins_table, -h.row.line, len(h.positions), len(h.row.cells)), default=None
    )


def _possible_headers(file: File, delimiter: str, lines: list[str]) -> Iterator[Header]:
    rows = list(islice(quoted_rows(file, delimiter, lines), _HEADER_WITHIN_ROWS))
    for index, row in enumerate(rows):
        positions = _positions(row.cells)
        if "tag" not in positions:
            continue
        begins_table = _begins_table(rows[:index], row, rows[index + 1 :])
        if begins_table or index == 0:
            yield Header(row, delimiter, positions, begins_table)


def _begins_table(above: list[Row], row: Row, below: list[Row]) -> bool:
    """Return whether a row can be a table's header. One that names a single known column may be a tag."""
    if not _is_wide(row) or any(mark in row.cells[0] for mark in DELIMITERS) or _is_title(row, below):
        return False
    if len(_positions(row.cells)) > 1:
        return True
    is_set_apart = not above or _has_gap(above[-1], row)
    if not is_set_apart and _is_wide(above[-1]):
        return False  # The row continues a table.
    # In a plain list, few of the other rows hold a delimiter.
    split_rows = sum(len(later.cells) > 1 for later in below)
    most_are_split = 2 * split_rows >= len(below) + (1 if is_set_apart else len(above))
    return most_are_split or plain_name(row.cells[0]) == "tag"


def _is_title(row: Row, below: list[Row]) -> bool:
    """Return whether a row such as "Tags, exported today" has a clearer header below it."""
    columns = len(_positions(row.cells))
    for previous, later in pairwise([row, *below]):
        positions, is_next, has_gap = _positions(later.cells), previous is row, _has_gap(previous, later)
        if "tag" not in positions:
            continue
        # A row of data may happen to name two columns, as "term,definition" does, but hardly three.
        by_chance = 1 if is_next or has_gap else 2
        if len(positions) > max(columns, by_chance):
            return True
        if is_next and has_gap and plain_name(row.cells[0]) == "tags":
            return True
    return False


def _has_gap(row: Row, next_row: Row) -> bool:
    """Return whether a blank line parts two rows."""
    return next_row.line > row.line + sum(cell.count("\n") for cell in row.cells) + 1


def _is_wide(row: Row) -> bool:
    """Return whether a row has text in several cells."""
    return sum(bool(cell.strip()) for cell in row.cells) > 1


def _positions(cells: list[str]) -> dict[str, int]:
    names = list(map(plain_name, cells))
    return {
        column: names.index(found[0])
        for column, known in COLUMNS.items()
        if (found := [name for name in known if name in names])
    }
