"""Read the HetRec 2011 data sets of Last.fm, Delicious and MovieLens, whose tables are joined by ids."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from tagrec_es.readers.files import File
from tagrec_es.readers.records import Entry, FileError, Options, Record, Rejected
from tagrec_es.readers.rows import plain_rows

NAME = "HetRec 2011"
_KINDS = ("artists", "bookmarks", "movies")
FILES: tuple[str, ...] = tuple(
    f"user_tagged{kind}{suffix}.dat" for suffix in ("-timestamps", "") for kind in _KINDS
)

_HEADER = re.compile(r"\s*userID\t(?:artist|bookmark|movie)ID\ttagID\t")
_NEEDS_FOLDER = "HetRec's taggings need tags.dat beside them; name the folder or zip that holds both"


def recognises(head: str) -> bool:
    return _HEADER.match(head) is not None


def main_file(files: Mapping[str, File]) -> File | None:
    return next((files[name] for name in FILES if name in files), None)


def read(file: File, options: Options, files: Mapping[str, File] = {}) -> Iterator[Record]:
    if "tags.dat" not in files:
        raise FileError(file.name, None, _NEEDS_FOLDER)
    kind = next(kind for kind in _KINDS if kind in file.base_name)
    tags = dict(list(row.values())[:2] for _, row in _rows(files["tags.dat"]) if len(row) > 1)
    items = {row.get("id"): row for _, row in _rows(files[f"{kind}.dat"])} if f"{kind}.dat" in files else {}
    for line, row in _rows(file):
        if len(row) < 4:
            yield Rejected(file.name, line, "it is not a user, an item, a tag and a time")
            continue
        user, item_id, tag_id, *time = row.values()
        item = items.get(item_id, {})
        # The tables without timestamps give the day, month and year, and may add the time of day.
        date = time[0] if len(time) < 3 else f"{'-'.join(time[2::-1])} {':'.join(time[3:6])}"
        title = item.get("name") or item.get("title", "")
        fault = "" if tag_id in tags else f"tags.dat has no tag {tag_id[:20]!r}"
        yield Entry(
            line, item.get("url") or item_id, user, [tags.get(tag_id, "")], title, time=date, fault=fault
        )


def _rows(file: File) -> Iterator[tuple[int, dict[str, str]]]:
    file.prescribed_encoding = "latin_1"  # Some of the tables are not UTF-8.
    rows = plain_rows(file, "\t")
    _, header = next(rows, (0, []))
    return ((line, dict(zip(header, map(str.strip, cells), strict=False))) for line, cells in rows)
