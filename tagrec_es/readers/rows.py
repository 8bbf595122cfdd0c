"""Delimited text as rows of cells. A broken row costs only itself."""

from __future__ import annotations

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator

from tagrec_es import checks
from tagrec_es.readers import limits
from tagrec_es.readers.files import File
from tagrec_es.readers.records import FileError, Rejected

# The longest cell of a sound post is a full list of tags. The csv module keeps one limit for the process.
_LARGEST_CELL = 2 * checks.MAX_TAGS * (checks.MAX_TAG + 2)
_MOST_REREAD = 1_000_000  # Lines, beyond ten times those read. It keeps recovery from taking quadratic time.

_MYSQL_CELL = re.compile(r"\t((?:[^\t\\]++|\\.?)*+)", re.DOTALL)
_MYSQL_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_MYSQL_ESCAPED = {"N": "", "0": "", "n": "\n", "r": "\r", "t": "\t"}


def quoted_rows(
    file: File, delimiter: str, lines: Iterable[str], width: int = 0
) -> Iterator[tuple[int, list[str]] | Rejected]:
    """Each row that is not blank, with its first line's number, under the quoting rules of CSV.

    A last row with no line end and fewer than `width` cells was cut short.
    """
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

    number, reread = 1, 0
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True):
                if (
                    delimiter == "\t"
                    and taken[1:]
                    and all(each.count("\t") == width - 1 > 0 for each in taken)
                ):
                    raise csv.Error  # Whole rows, between two quotes that have nothing to do with each other.
                if any(map(str.strip, cells)):
                    cut = len(cells) < width and not taken[-1].endswith(("\n", "\r"))
                    yield Rejected(file.name, number, "the file ends in mid-row") if cut else (number, cells)
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            # An unclosed quote has swallowed the lines after it: they get their own turn.
            line, *swallowed = taken
            again.extendleft(reversed(swallowed))
            taken.clear()
            if (reread := reread + len(swallowed)) > _MOST_REREAD + 10 * number:
                raise FileError(file.name, number, "quotes are left open in row after row") from None
            if len(line) > _LARGEST_CELL or ("field limit" in str(error) and not swallowed):
                yield Rejected(file.name, number, f"a cell is over the limit of {_LARGEST_CELL:,} characters")
            elif delimiter == "\t":  # Much tab-separated text has no quoting, so a quote is a character.
                yield number, line.rstrip("\r\n").split("\t")
            elif line.count('"') % 2 == 0:  # Text or a space follows a closing quote.
                yield number, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            else:
                yield Rejected(file.name, number, "a quote is opened and not closed")
            number += 1


def plain_rows(file: File, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The same for the research dumps, which quote nothing."""
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            yield number, line.rstrip("\r\n").split(delimiter)


def mysql_rows(file: File) -> Iterator[tuple[int, list[str]]]:
    r"""The same for MySQL's dumps, where a backslash escapes a tab or a line feed and `\N` is null."""
    pieces: list[str] = []
    size, number = 0, 1
    for line in file.lines():
        pieces.append(line)
        if (size := size + len(line)) > limits.MAX_RECORD:
            raise FileError(
                file.name, number, f"the row is over the limit of {limits.MAX_RECORD:,} characters"
            )
        # MySQL leaves a carriage return bare, and ends rows with a line feed alone.
        body = line.removesuffix("\n")
        if body != line and (len(body) - len(body.rstrip("\\"))) % 2 == 0:
            if (row := "".join(pieces)).strip():
                yield number, _mysql_cells(row)
            number += row.count("\n")
            pieces, size = [], 0
    if (row := "".join(pieces)).strip():
        yield number, _mysql_cells(row)


def _mysql_cells(row: str) -> list[str]:
    row = row.rstrip("\r\n")
    if "\\" not in row:
        return row.split("\t")
    cells = _MYSQL_CELL.findall(f"\t{row}")
    return [_MYSQL_ESCAPE.sub(lambda match: _MYSQL_ESCAPED.get(match[1], match[1]), cell) for cell in cells]
