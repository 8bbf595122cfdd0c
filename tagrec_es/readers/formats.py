"""The table of formats, and the choice of a format for each file of a source."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from pathlib import PurePath
from typing import Protocol

from tagrec_es.readers import (
    bibsonomy,
    bibtex,
    bookmark_html,
    citeulike,
    delicious_xml,
    hetrec,
    json_document,
    json_lines,
    link_list,
    markdown,
    movielens,
    stack_exchange,
    table,
    tagged_records,
    wordpress,
)
from tagrec_es.readers.files import File
from tagrec_es.readers.markdown_folder import Folder, has_front_matter, is_note
from tagrec_es.readers.producers import ARCHIVES
from tagrec_es.readers.records import FileError, Options, Record, Rejected, Skipped, word_set


class Format(Protocol):
    """A module that reads one kind of file."""

    NAME: str

    def recognises(self, head: str) -> bool: ...

    def read(self, file: File, options: Options) -> Iterator[Record]: ...


class Dump(Format, Protocol):
    """A module that reads a data set of several files. It is given them by their names in lower case."""

    FILES: tuple[str, ...]

    def main_file(self, files: Mapping[str, File]) -> File | None: ...

    def read(self, file: File, options: Options, files: Mapping[str, File] = {}) -> Iterator[Record]: ...


# The first format that recognises a file reads it. Any text may be a table, so that comes last.
FORMATS: tuple[Format, ...] = (
    wordpress,
    stack_exchange,
    delicious_xml,
    bookmark_html,
    json_lines,
    json_document,
    movielens,
    citeulike,
    bibsonomy,
    hetrec,
    tagged_records,
    bibtex,
    link_list,
    table,
)
DUMPS: tuple[Dump, ...] = (hetrec, movielens, stack_exchange, bibsonomy)

_REACTION_FORMATS: tuple[Format, ...] = (json_lines, json_document, movielens, table)
_DATA_SUFFIXES = word_set(".bib .ciw .csv .enw .htm .html .json .jsonl .nbib .ndjson .ris .tsv .xml")
_SAVED_PAGE = Skipped("saved pages and other files that hold no posts")


@dataclass(frozen=True, slots=True)
class Part:
    """One file of a source, and the function that reads it."""

    format: str
    file: File
    reader: Callable[[File], Iterator[Record]]

    def read(self) -> Iterator[Record]:
        return self.reader(self.file)


def plan(files: Sequence[File], options: Options) -> Iterator[Part | Rejected | Skipped]:
    """Yield how each file is read. Among several files, one that holds no posts does not stop the others."""
    if options.noun == "reaction" and len(files) > 1:
        source = files[0].name.removesuffix(files[0].member).rstrip("/")
        raise FileError(source, None, "it holds several files; name those that have the reactions")
    if options.noun == "post" and _are_notes(files):
        yield from _notes(files, options)
        return
    if len(files) == 1:
        yield _part(files[0], options)
        return
    folders: dict[PurePath, dict[str, File]] = {}
    for file in files:
        folders.setdefault(PurePath(file.name).parent, {})[file.name] = file
    archives = {
        path: wanted
        for path, folder in folders.items()
        for signs, wanted in ARCHIVES
        if _has_all(folder.values(), signs)
    }
    for path, folder in folders.items():
        named = {file.base_name: file for file in folder.values()}
        for dump in DUMPS:
            if main := dump.main_file(named):
                yield Part(dump.NAME, main, partial(dump.read, options=options, files=named))
                unused = (name for name in named if name not in dump.FILES and _may_hold_posts(name))
                yield from (Skipped(f"other files beside the {dump.NAME} data") for _ in unused)
                break
        else:
            patterns = archives.get(path, () if archives.keys() & set(path.parents) else ("*",))
            for file in folder.values():
                is_wanted = any(fnmatch(file.base_name, pattern) for pattern in patterns)
                yield _member(file, options) if is_wanted else _SAVED_PAGE


def _has_all(files: Collection[File], patterns: Sequence[str]) -> bool:
    return all(any(fnmatch(file.base_name, pattern) for file in files) for pattern in patterns)


def _are_notes(files: Sequence[File]) -> bool:
    """Return whether a source has Markdown with front matter, or is a folder with more notes than data."""
    if not (notes := list(filter(is_note, files))):
        return False
    data = [file for file in files if _may_hold_posts(file.base_name)]
    if any(_has_all(data, signs) for signs, _ in ARCHIVES):
        return False
    return (bool(notes[0].member) and len(notes) > len(data)) or any(map(has_front_matter, notes))


def _notes(files: Sequence[File], options: Options) -> Iterator[Part | Rejected | Skipped]:
    folder = Folder(files)
    reader = partial(markdown.read, options=options, folder=folder)
    for file in files:
        if skipped := folder.skipped(file):
            yield skipped
            continue
        try:
            file.encoding  # noqa: B018 (A note that is not text costs only itself.)
        except FileError as error:
            yield error.rejected
        else:
            yield Part(markdown.NAME, file, reader)
        file.first_bytes = b""  # They would fill the memory, and a note cannot hold another post's privacy.


def _may_hold_posts(name: str) -> bool:
    return PurePath(name).suffix in _DATA_SUFFIXES


def _member(file: File, options: Options) -> Part | Rejected | Skipped:
    if not _may_hold_posts(file.base_name):
        return Skipped("files of other kinds", _unread(file))
    try:
        part = _part(file, options)
        if file.base_name.endswith((".htm", ".html")) and part.format != bookmark_html.NAME:
            return Skipped(_SAVED_PAGE.kind, _unread(file))
        next(part.read(), None)  # A table finds out here whether it has a header.
    except FileError as error:
        file.incomplete = True
        return error.rejected
    return part


def _unread(file: File) -> str:
    return f"{file.name} was not read, and may hold posts; name the files in place of their folder or zip"


def _part(file: File, options: Options) -> Part:
    if not file.head.strip():
        damage, file.damage = file.damage, None  # The damage is reported here, and so not again.
        raise FileError(file.name, None, f"it is damaged ({damage})" if damage else "it is empty")
    formats = FORMATS if options.noun == "post" else _REACTION_FORMATS
    reader = next(reader for reader in formats if reader.recognises(file.head))
    if reader is link_list and "item" in options.columns:
        reader = table
    return Part(reader.NAME, file, partial(reader.read, options=options))
