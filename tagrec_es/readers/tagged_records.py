"""Read the bibliographies in which a short code starts each field: RIS and the formats that resemble it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tagrec_es.errors import InputError
from tagrec_es.readers.cleaning import work_item
from tagrec_es.readers.files import File
from tagrec_es.readers.markup import without_styles
from tagrec_es.readers.records import Entry, Options, Record
from tagrec_es.readers.tag_lists import split_tags

NAME = "RIS"

# PubMed stars a major topic, and puts a heading's qualifiers after slashes.
_MESH_MARKS = re.compile(r"\A\*|/.*")


@dataclass(frozen=True)
class _Dialect:
    """One format. `codes` lists those of the title, text, tags, DOI, link and year, with commas between."""

    name: str
    field: str
    """The pattern of a field's first line, which captures its code and its value."""
    first: str
    last: str
    """The codes that begin and end a record. The last is empty if the format has none."""
    codes: str
    wraps_keywords: bool = False
    """Whether a further line of keywords continues the one above. EndNote gives each keyword a line."""


_DIALECTS = (
    _Dialect(
        NAME, r"([A-Z][A-Z\d]) {1,2}[-–](?:\s(.*))?", "TY", "ER", "TI T1 CT BT, AB N2, KW, DO, UR, PY Y1 DA"
    ),
    _Dialect(
        "PubMed", r"(?=[A-Z ]{4}-)([A-Z]+) *-(?: (.*))?", "PMID", "", "TI BTI, AB, MH OT, LID AID,, DP", True
    ),
    _Dialect("Web of Science", r"([A-Z][A-Z\d])(?: (.*))?", "PT", "ER", "TI, AB, DE ID, DI,, PY", True),
    _Dialect("EndNote", r"(%\S)(?: (.*))?", "%0", "", "%T, %X, %K, %R, %U, %D"),
)


def recognises(head: str) -> bool:
    return _dialect_of(head) is not None


def _dialect_of(head: str) -> _Dialect | None:
    """Allow a preamble before the first record, but no open quote, which starts a table's cell."""
    for dialect in _DIALECTS:
        pattern = rf"^[ \t]*+(?={dialect.first}[ -]){dialect.field}\n\s*+{dialect.field}$"
        if (start := re.search(pattern, head, re.MULTILINE)) and head.count('"', 0, start.start()) % 2 == 0:
            return dialect
    return None


def read(file: File, options: Options) -> Iterator[Record]:
    dialect = _dialect_of(file.head) or _DIALECTS[0]
    file.producer, field = dialect.name, re.compile(rf"\ufeff?{dialect.field}")
    fields: dict[str, list[str]] = {}  # Each code has a list of its values.
    code, line, first_line, line_number, has_sources = "", "", 0, 0, False
    for line_number, line in enumerate(file.lines(), 1):
        is_wrapped = dialect.wraps_keywords and line.startswith("  ")
        match = None if is_wrapped else field.fullmatch(line.strip())
        if match and match[1] in (dialect.first, dialect.last) and fields:
            yield _entry(first_line, fields, dialect, options)
            fields, has_sources = {}, "SO" in fields
        if match and (fields or match[1] == dialect.first):
            code, first_line = match[1], first_line if fields else line_number
            fields.setdefault(code, []).append(match[2] or "")
        elif fields:
            fields[code].append(" " * is_wrapped + line.strip())
    if fields:
        entry = _entry(first_line, fields, dialect, options)
        file.open_ended = not (dialect.last or line.endswith(("\n", "\r")))
        # PubMed ends each record with its source.
        if last := dialect.last or "SO" * (file.open_ended and has_sources and "SO" not in fields):
            entry.fault = file.cut_short(first_line, f"the last record has no {last} line").reason
        yield entry
    elif line.strip() and f"{dialect.first}  -".startswith(line.strip()):
        yield file.cut_short(line_number, "the last record has only its first letters")


def _entry(line: int, fields: Mapping[str, list[str]], dialect: _Dialect, options: Options) -> Entry:
    def values(code: str) -> list[str]:
        text = "\n".join(fields.get(code, ()))
        return (text.replace("\n ", " ") if dialect.wraps_keywords else text).split("\n")

    def first(codes: list[str]) -> str:
        return next(filter(None, (" ".join(values(code)).strip() for code in codes)), "")

    titles, texts, keywords, dois, links, years = map(str.split, dialect.codes.split(","))
    separator = ";" if options.tag_separator is None else options.tag_separator
    tags = [
        tag
        for code in keywords
        for value in values(code)
        for tag in split_tags(_MESH_MARKS.sub("", value) if code == "MH" else value, separator)
    ]
    read = {dialect.first, *titles, *texts, *keywords, *dois, *links, *years}
    entry = Entry(line, "", tags=tags, title=without_styles(first(titles)), text=without_styles(first(texts)))
    entry.other = [(code, lines) for code, lines in fields.items() if code not in read]
    link = re.split(r";?\s|;(?=http)", first(links))[0]
    if dialect.first == "PMID":
        link = f"https://pubmed.ncbi.nlm.nih.gov/{first(['PMID'])}/"
        entry.tags = [tag.removeprefix("*") for tag in tags]
    doi = " ".join(value for code in dois for value in values(code) if not value.endswith("[pii]"))
    try:
        entry.item = work_item(doi, link, entry.title, first(years))
    except InputError as error:
        entry.fault = str(error)
    return entry
