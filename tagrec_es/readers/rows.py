"""Split delimited text into rows of cells. A broken row costs only itself."""

from __future__ import annotations

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tagrec_es import checks
from tagrec_es.readers import limits
from tagrec_es.readers.files import File
from tagrec_es.readers.records import FileError

# The longest cell of a sound post is a full list of tags. The csv module keeps one limit for the process.
_LARGEST_CELL = 2 * checks.MAX_TAGS * (checks.MAX_TAG + 2)
# This limit on the lines that are parsed again keeps recovery from taking quadratic time.
_MOST_REREAD = 1_000_000

_MYSQL_CELL = re.compile(r"\t((?:[^\t\\]++|\\.?)*+)", re.DOTALL)
_MYSQL_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_MYSQL_ESCAPED = {"N": "", "0": "", "n": "\n", "r": "\r", "t": "\t"}


class Row(NamedTuple):
    """A row of a table. A broken one has a `fault`, and those of its cells that can still be made out."""

    line: int
    cells: list[str]
    fault: str = ""
    open_ended: bool = False
    """Whether the text ends in this row's last cell, with no line end or closing quote after it."""


def quoted_rows(file: File, delimiter: str, lines: Iterable[str], width: int = 0) -> Iterator[Row]:
    """Yield each row that is not blank, under the quoting rules of CSV. `width` is that of the header."""
    csv.field_size_limit(max(csv.field_size_limit(), _LARGEST_CELL))
    source = iter(lines)
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        size = 0
        while (line := again.popleft() if again else next(source, None)) is not None:
            size = size + len(line) if taken else len(line)
            taken.append(line)
            if size > limits.MAX_RECORD:
                raise csv.Error
            yield line

    line_number, reread = 1, 0
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True):
                if (
                    delimiter == "\t"
                    and taken[1:]
                    and all(line.count("\t") == width - 1 > 0 for line in taken)
                ):
                    raise csv.Error  # These are whole rows between two unrelated quotes.
                if any(map(str.strip, cells)):
                    ends = ("\n", "\r") if len(cells) < width else ("\n", "\r", '"')
                    yield Row(line_number, cells, open_ended=not taken[-1].endswith(ends))
                line_number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            # An unclosed quote has swallowed the lines after it: they get their own turn.
            line, *swallowed = taken
            again.extendleft(reversed(swallowed))
            taken.clear()
            if (reread := reread + len(swallowed)) > _MOST_REREAD + 10 * line_number:
                raise FileError(file.name, line_number, "quotes are left open in row after row") from None
            if len(line) > _LARGEST_CELL or ("field limit" in str(error) and not swallowed):
                reason = f"a cell is over the limit of {_LARGEST_CELL:,} characters"
                yield Row(line_number, _lenient_cells(line[:_LARGEST_CELL], delimiter), reason)
            elif delimiter == "\t":  # Much tab-separated text has no quoting, so a quote is a character.
                yield Row(
                    line_number, line.rstrip("\r\n").split("\t"), open_ended=not line.endswith(("\n", "\r"))
                )
            elif line.count('"') % 2 == 0:  # Text or a space follows a closing quote.
                yield Row(
                    line_number, _lenient_cells(line, delimiter), open_ended=not line.endswith(("\n", "\r"))
                )
            else:
                reason = "a quote is opened and not closed"
                if width and not swallowed and not line.endswith(("\n", "\r")):
                    reason = file.cut_short(line_number, reason).reason
                yield Row(line_number, _lenient_cells(line, delimiter), reason)
            line_number += 1


def _lenient_cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def plain_rows(file: File, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and cells of each row of a research dump, which quotes nothing."""
    for line_number, line in enumerate(file.lines(), 1):
        if line.strip():
            file.open_ended = not line.endswith(("\n", "\r"))
            yield line_number, line.rstrip("\r\n").split(delimiter)


def mysql_rows(file: File) -> Iterator[tuple[int, list[str]]]:
    r"""Yield the rows of a MySQL dump, where a backslash escapes a tab or a line feed and `\N` is null."""
    pieces: list[str] = []
    size, line_number = 0, 1
    for line in file.lines():
        pieces.append(line)
        if (size := size + len(line)) > limits.MAX_RECORD:
            raise FileError(
                file.name, line_number, f"the row is over the limit of {limits.MAX_RECORD:,} characters"
            )
        # MySQL leaves a carriage return bare, and ends rows with a line feed alone.
        body = line.removesuffix("\n")
        if body != line and (len(body) - len(body.rstrip("\\"))) % 2 == 0:
            if (row := "".join(pieces)).strip():
                yield line_number, _mysql_cells(row)
            line_number += row.count("\n")
            pieces, size = [], 0
    if (row := "".join(pieces)).strip():
        file.open_ended = True
        yield line_number, _mysql_cells(row)


def _mysql_cells(row: str) -> list[str]:
    row = row.rstrip("\r\n")
    if "\\" not in row:
        return row.split("\t")
    cells = _MYSQL_CELL.findall(f"\t{row}")
    return [_MYSQL_ESCAPE.sub(lambda match: _MYSQL_ESCAPED.get(match[1], match[1]), cell) for cell in cells]
