"""The table of formats, and which files of a source are read as which."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath
from typing import Protocol

from tagrec_es.readers import (
    bibsonomy,
    bibtex,
    bookmark_html,
    citeulike,
    delicious_xml,
    json_document,
    json_lines,
    movielens,
    stack_exchange,
    table,
)
from tagrec_es.readers.files import File
from tagrec_es.readers.records import FileError, Options, Record, Rejected, Skipped


class Format(Protocol):
    """A module that reads one kind of file."""

    NAME: str

    def recognises(self, head: str) -> bool: ...

    def read(self, file: File, options: Options) -> Iterator[Record]: ...


class Dump(Protocol):
    """A module that reads a data set of several files, which it is given by their names in lower case."""

    NAME: str
    FILES: tuple[str, ...]

    def main_file(self, files: Mapping[str, File]) -> File | None: ...

    def read_dump(self, main: File, files: Mapping[str, File], options: Options) -> Iterator[Record]: ...


# The first that recognises a file reads it. Any text may be a table, so that comes last.
FORMATS: tuple[Format, ...] = (
    stack_exchange,
    delicious_xml,
    bookmark_html,
    json_lines,
    json_document,
    movielens,
    citeulike,
    bibsonomy,
    bibtex,
    table,
)
DUMPS: tuple[Dump, ...] = (movielens, stack_exchange, bibsonomy)

_DATA_SUFFIXES = {".bib", ".csv", ".htm", ".html", ".json", ".jsonl", ".ndjson", ".tsv", ".xml"}
_NOT_TEXT = {
    "7z": "a 7-Zip archive; unpack it first",
    "Rar!": "a RAR archive; unpack it first",
    "PK\x03\x04": "a zip inside another packing; unpack it first",
    "mozLz40": "a packed Firefox backup; export the bookmarks as HTML",
    "SQLite format": "a database; export its posts as CSV or JSON Lines",
}


@dataclass(frozen=True, slots=True)
class Part:
    """One file of a source, and how to read it."""

    format: str
    file: File
    read: Callable[[], Iterator[Record]]


def plan(files: Sequence[File], options: Options) -> Iterator[Part | Rejected | Skipped]:
    """How each of `files` is read. Among several, one that holds no posts does not stop the others."""
    if len(files) == 1:
        yield _part(files[0], options)
        return
    folders: dict[PurePath, list[File]] = {}
    for file in files:
        folders.setdefault(PurePath(file.name).parent, []).append(file)
    for folder in folders.values():
        named = {file.base_name: file for file in folder}
        for dump in DUMPS:
            if main := dump.main_file(named):
                yield Part(dump.NAME, main, partial(dump.read_dump, main, named, options))
                unused = (name for name in named if name not in dump.FILES and _may_hold_posts(name))
                yield from (Skipped(f"other files beside the {dump.NAME} data") for _ in unused)
                break
        else:
            yield from (_member(file, options) for file in folder)


def _may_hold_posts(name: str) -> bool:
    return PurePath(name).suffix in _DATA_SUFFIXES


def _member(file: File, options: Options) -> Part | Rejected | Skipped:
    if not _may_hold_posts(file.base_name):
        return Skipped("files of other kinds")
    try:
        part = _part(file, options)
        next(part.read(), None)  # A table finds out here whether it has a header.
    except FileError as error:
        return error.rejected
    return part


def _part(file: File, options: Options) -> Part:
    head = file.head
    if not head.strip():
        damage, file.damage = file.damage, None  # It is reported here, and so not again.
        raise FileError(file.name, None, f"it is damaged ({damage})" if damage else "it is empty")
    if head.count("\x00") > len(head) / 20 or "\x00" in head[:16]:
        kind = next((kind for magic, kind in _NOT_TEXT.items() if head.startswith(magic)), None)
        if "ustar" in head[240:270]:
            kind = "a tar archive; unpack it first"
        raise FileError(file.name, None, f"it is {kind or 'not text, or --encoding must name its encoding'}")
    reader = next(each for each in FORMATS if each.recognises(head))
    return Part(reader.NAME, file, partial(reader.read, file, options))
