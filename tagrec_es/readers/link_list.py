"""Read a list of links, one on each line, with or without their titles."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator

from tagrec_es.readers.files import File
from tagrec_es.readers.records import Entry, Options, Record, Rejected

NAME = "list of links"

_LINK = r"(?P<link>(?:https?://|www\.)[^\s<>\"]++)"
_BULLET = r"(?:(?:[-*+•]|\d++[.)])\s++)?"
_FORMS = [
    re.compile(_BULLET + form, re.IGNORECASE)
    for form in (
        r"\[(?P<title>.{0,2000}?)\]\((?P<link>https?://(?:[^\s()]|\([^\s()]*+\))++)\).*",
        rf"<?{_LINK}>?(?:\s++(?:[-|–—]\s++)?(?P<title>[^\t]*+))?",
        rf"(?P<title>[^\t]{{1,2000}}?)(?::|\s[-|–—])?\s<?{_LINK}>?",
    )
]
_COMMENT = ("#", "//", "```", "sep=")


def recognises(head: str) -> bool:
    lines = _sample(head)
    cells = _cells(lines)
    if cells and len(cells[0][1]) > 2:
        return False  # A table with no header may have a privacy mark among its cells.
    found = [_parse(line, cells[0][0] if cells else "") is not None for line in lines]
    titles_alternate = len(found) >= 4 and all(found[1::2]) and not any(found[::2])
    return titles_alternate or (bool(found) and found[0] and sum(found) >= len(found) / 2)


def read(file: File, options: Options) -> Iterator[Record]:
    sample = _sample(file.head)
    delimiter = cells[0][0] if (cells := _cells(sample)) else ""
    titles_alternate = _parse(sample[0], delimiter) is None
    previous = ""
    for line_number, whole_line in enumerate(file.lines(), 1):
        file.open_ended = not whole_line.endswith(("\n", "\r"))
        if not (line := whole_line.strip()) or line.startswith(_COMMENT):
            continue
        if found := _parse(line, delimiter):
            yield Entry(line_number, found[0], title=found[1] or previous, link=True)
            previous = ""
        elif titles_alternate and not previous:
            previous = line
        elif re.match(r"[a-z][a-z\d+.-]*+:\S|\S++$", line):  # Cleaning skips or completes other addresses.
            yield Entry(line_number, line.split()[0], link=True)
        else:
            yield Rejected(file.name, line_number, "the line has no link at its start or its end")


def _sample(head: str) -> list[str]:
    lines = map(str.strip, head.split("\n"))
    return [line for line in lines if line and not line.startswith(_COMMENT)][:50]


def _cells(lines: list[str]) -> list[tuple[str, list[str]]]:
    """Return each delimiter under which most lines are rows of one width, with the first row's cells."""
    found = []
    for delimiter in ",;\t":
        rows = [_split(line, delimiter) for line in lines]
        alike = [row for row in rows if len(row) == len(rows[0]) > 1 and any(map(_is_link, row))]
        if len(alike) > len(rows) / 2:
            found.append((delimiter, rows[0]))
    return found


def _parse(line: str, delimiter: str) -> tuple[str, str] | None:
    """Return the link and the title on a line, or None if it has no link."""
    cells = _split(line, delimiter or ",") if delimiter or line.startswith('"') else []
    if 0 < len(cells) <= 2 and (link := next(filter(_is_link, cells), None)):
        return link, "".join(cell for cell in cells if cell != link)
    match = next(filter(None, (form.fullmatch(line) for form in _FORMS)), None)
    return (match["link"], match["title"] or "") if match else None


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error:
        return [line]


def _is_link(cell: str) -> bool:
    return re.fullmatch(_LINK, cell, re.IGNORECASE) is not None
