"""Delimited text as rows of cells. A broken row costs only itself."""

from __future__ import annotations

import csv
from collections import deque
from collections.abc import Iterable, Iterator

from tagrec_es import checks
from tagrec_es.readers.files import File
from tagrec_es.readers.records import Rejected

# The longest cell of a sound post is a full list of tags. The csv module keeps one limit for the process.
_LARGEST_CELL = 2 * checks.MAX_TAGS * (checks.MAX_TAG + 2)


def quoted_rows(
    file: File, delimiter: str, lines: Iterable[str] | None = None
) -> Iterator[tuple[int, list[str]] | Rejected]:
    """Each row that is not blank, with its first line's number, under the quoting rules of CSV."""
    csv.field_size_limit(max(csv.field_size_limit(), _LARGEST_CELL))
    source = iter(file.lines() if lines is None else lines)
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while (line := again.popleft() if again else next(source, None)) is not None:
            taken.append(line)
            yield line

    number = 1
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True):
                if any(map(str.strip, cells)):
                    yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            # An unclosed quote has swallowed the lines after it: they get their own turn.
            line, *swallowed = taken
            again.extendleft(reversed(swallowed))
            taken.clear()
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
