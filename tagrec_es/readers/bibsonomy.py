"""Read BibSonomy's research dump, which has the tables `tas`, `bookmark` and `bibtex` as MySQL writes them.

Each row of `tas` is one tag on a content id, which the other two tables describe. A bookmark's item is its
link. A publication's is `bibsonomy:` and its inter-hash, the site's own name for a work.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import closing

import msgspec

from tagrec_es.errors import InputError
from tagrec_es.readers.encodings import undecodable
from tagrec_es.readers.files import File
from tagrec_es.readers.latex import decode
from tagrec_es.readers.records import Entry, FileError, Options, Record, Rejected, Skipped
from tagrec_es.readers.rows import mysql_rows
from tagrec_es.stores.scratch import Scratch

NAME = "BibSonomy"
FILES: tuple[str, ...] = ("tas", "bookmark", "bibtex")

_TAS_ROW = re.compile(r"\s*\d+\t[^\t\n]*\t\d+\t[12]\t\d{4}-\d\d-\d\d")
_TABLES = {"1": "bookmark", "2": "bibtex"}  # The key is the content type in `tas`.
_WIDTHS = {"tas": 5, "bookmark": 6, "bibtex": 35}
_DESCRIPTION, _ABSTRACT, _INTER_HASH, _TITLE = 18, 26, 28, 31  # These are columns of `bibtex`.
_NEEDS_FOLDER = "BibSonomy's tas table needs bookmark or bibtex beside it; name the folder that holds them"


def recognises(head: str) -> bool:
    return _TAS_ROW.match(head) is not None


def main_file(files: Mapping[str, File]) -> File | None:
    return files.get("tas") if "bookmark" in files or "bibtex" in files else None


def read(file: File, options: Options, files: Mapping[str, File] = {}) -> Iterator[Record]:
    if not files:
        raise FileError(file.name, None, _NEEDS_FOLDER)
    with closing(Scratch("CREATE TABLE contents (id TEXT PRIMARY KEY, fields BLOB)")) as db:
        for kind, table in _TABLES.items():
            for row in _rows(files[table], table) if table in files else ():
                if isinstance(row, Rejected):
                    yield row
                    continue
                line, cells = row
                try:
                    fields = msgspec.msgpack.encode(
                        cells[2:5] if table == "bookmark" else _publication(cells)
                    )
                    db.run("REPLACE INTO contents VALUES (?, ?)", f"{kind}:{cells[0]}", fields)
                except UnicodeError:
                    yield Rejected(files[table].name, line, undecodable(files[table].encoding))
                except InputError as error:
                    yield Rejected(files[table].name, line, str(error))
        for row in _rows(file, "tas"):
            if isinstance(row, Rejected):
                yield row
                continue
            line, (user, tag, content, kind, time, *_) = row
            if kind not in _TABLES or not content.isdecimal():
                yield Rejected(file.name, line, "it is not user, tag, content id, content type 1 or 2, date")
            elif _TABLES[kind] not in files:
                absent = f"{_TABLES[kind]} table is absent"
                yield Skipped(f"tags whose {absent}", f"BibSonomy's {absent}")
            elif found := next(
                db.rows("SELECT fields FROM contents WHERE id = ?", f"{kind}:{content}"), None
            ):
                item, title, text = msgspec.msgpack.decode(found[0])
                yield Entry(line, item, user, [tag], title, text, time, link=kind == "1")
            else:
                yield Rejected(file.name, line, f"the {_TABLES[kind]} table has no content id {content}")


def _rows(file: File, table: str) -> Iterator[tuple[int, list[str]] | Rejected]:
    for line, cells in mysql_rows(file):
        if len(cells) < _WIDTHS[table]:
            yield Rejected(file.name, line, f"it has {len(cells)} cells where {table} has {_WIDTHS[table]}")
        else:
            yield line, cells


def _publication(cells: list[str]) -> tuple[str, str, str]:
    if not cells[_INTER_HASH]:
        raise InputError("it has no inter-hash (simhash1)")
    return (
        f"bibsonomy:{cells[_INTER_HASH]}",
        decode(cells[_TITLE]),
        decode(cells[_ABSTRACT] or cells[_DESCRIPTION]),
    )
