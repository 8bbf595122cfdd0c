"""The table of formats, and which files of a source are read as which."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath
from typing import Protocol

from tagrec_es.readers import json_document, json_lines, movielens, table
from tagrec_es.readers.files import File
from tagrec_es.readers.records import FileError, Options, Record, Rejected, Skipped


class Format(Protocol):
    """A module that reads one kind of file."""

    NAME: str

    def recognises(self, head: str) -> bool: ...

    def read(self, file: File, options: Options) -> Iterator[Record]: ...


class Dump(Protocol):
    """A module that reads a data set of several files, known by their names. `MAIN` ones hold the posts."""

    NAME: str
    MAIN: tuple[str, ...]

    def read_dump(self, main: File, others: Mapping[str, File], options: Options) -> Iterator[Record]: ...


# The first that recognises a file reads it. Any text may be a table, so that comes last.
FORMATS: tuple[Format, ...] = (json_lines, json_document, movielens, table)
DUMPS: tuple[Dump, ...] = (movielens,)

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
    folders: dict[PurePath, dict[str, File]] = {}
    for file in files:
        folders.setdefault(PurePath(file.name).parent, {})[file.base_name] = file
    dumps = {folder: part for folder, named in folders.items() if (part := _dump(named, options))}
    yield from dumps.values()
    for file in files:
        if PurePath(file.name).parent in dumps:
            continue
        if PurePath(file.base_name).suffix not in _DATA_SUFFIXES:
            yield Skipped("files of other kinds")
            continue
        try:
            part = _part(file, options)
            next(part.read(), None)
        except FileError as error:
            yield error.rejected
        else:
            yield part


def _dump(named: Mapping[str, File], options: Options) -> Part | None:
    for dump in DUMPS:
        for main in (named[name] for name in dump.MAIN if name in named):
            if len(named) > 1 and (main.base_name != "tags.csv" or "movies.csv" in named):
                return Part(dump.NAME, main, partial(dump.read_dump, main, named, options))
    return None


def _part(file: File, options: Options) -> Part:
    head = file.head
    if not head.strip():
        raise FileError(file.name, None, f"it is damaged ({file.damage})" if file.damage else "it is empty")
    if head.count("\x00") > len(head) / 20 or "\x00" in head[:16]:
        kind = next((kind for magic, kind in _NOT_TEXT.items() if head.startswith(magic)), None)
        if "ustar" in head[240:270]:
            kind = "a tar archive; unpack it first"
        raise FileError(file.name, None, f"it is {kind or 'not text, or --encoding must name its encoding'}")
    reader = next(each for each in FORMATS if each.recognises(head))
    return Part(reader.NAME, file, partial(reader.read, file, options))
