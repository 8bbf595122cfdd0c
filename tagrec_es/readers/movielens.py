"""Read MovieLens in its `::` and CSV editions. A post is one user's tags on one film, in the order given.

Its time is its earliest tag's, and its text the film's genres. Ratings are not posts, and are read only
as reactions.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import groupby

from tagrec_es.readers import table
from tagrec_es.readers.files import File
from tagrec_es.readers.records import Entry, FileError, Options, Record, Rejected
from tagrec_es.readers.rows import plain_rows

NAME = "MovieLens"
FILES: tuple[str, ...] = ("tags.dat", "movies.dat", "tags.csv", "movies.csv")

_ROW = re.compile(r"\s*\d+::\d+::.*::\d+\s*$", re.MULTILINE)
_RATINGS = re.compile(r"(?:\d+::\d+::[\d.]{1,3}::\d+\n){20}")
_FILM_COLUMNS = Options(columns={"text": "genres"})


def recognises(head: str) -> bool:
    return _ROW.match(head) is not None


def main_file(files: Mapping[str, File]) -> File | None:
    if "movies.csv" in files and "tags.csv" in files:
        return files["tags.csv"]
    return files.get("tags.dat") or files.get("ratings.dat")


def read(file: File, options: Options, files: Mapping[str, File] = {}) -> Iterator[Record]:
    if options.noun == "reaction":
        yield from _ratings(file)
        return
    if file.base_name == "ratings.dat" or _RATINGS.match(file.head):
        reason = "it holds ratings, not tags; MovieLens has tags from its 10M edition on"
        raise FileError(file.name, None, f"{reason}, and `tagrec-es react` or read_reactions reads ratings")
    films: dict[str, tuple[str, str]] = {}
    if film_file := files.get("movies.dat") or files.get("movies.csv"):
        for film in _films(film_file):
            if not isinstance(film, Entry):
                yield film
            elif film.fault:
                yield Rejected(film_file.name, film.line, film.fault)
            else:
                films[film.item.strip()] = film.title, film.text.replace("|", " ")
    records = table.read(file, options) if file.base_name == "tags.csv" else _taggings(file)
    for _, run in groupby(records, _post_of):
        for record in sorted(run, key=_time_of):
            if isinstance(record, Entry):
                record.title, record.text = films.get(record.item.strip(), ("", ""))
            yield record


def _post_of(record: Record) -> object:
    return (record.user, record.item) if isinstance(record, Entry) else record


def _time_of(record: Record) -> tuple[int, str]:
    """Order Unix seconds, and the ISO dates of the 20M edition's copies, as they are written."""
    time = str(record.time) if isinstance(record, Entry) else ""
    return len(time), time


def _taggings(file: File) -> Iterator[Record]:
    for line, cells in plain_rows(file, "::"):
        if len(cells) < 4:
            yield Rejected(file.name, line, "it is not UserID::MovieID::Tag::Timestamp")
        else:  # A tag may hold or end in colons.
            tag, _, time = "::".join(cells[2:]).rpartition("::")
            yield Entry(line, cells[1], cells[0], [tag], time=time)


def _ratings(file: File) -> Iterator[Record]:
    for line, cells in plain_rows(file, "::"):
        if len(cells) != 4:
            yield Rejected(file.name, line, "it is not UserID::MovieID::Rating::Timestamp")
        else:
            yield Entry(line, cells[1], cells[0], time=cells[3], rating=cells[2])


def _films(file: File) -> Iterator[Record]:
    if file.base_name == "movies.csv":
        yield from table.read(file, _FILM_COLUMNS)
        return
    for line, cells in plain_rows(file, "::"):
        if len(cells) < 3:
            yield Rejected(file.name, line, "it is not MovieID::Title::Genres")
        else:
            yield Entry(line, cells[0], title="::".join(cells[1:-1]), text=cells[-1])
