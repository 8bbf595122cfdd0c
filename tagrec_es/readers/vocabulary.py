"""Read a site's list of tags from a table, a plain list of names, JSON, SKOS or Stack Exchange's XML."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice

import msgspec

from tagrec_es.checks import MAX_TAG, shown
from tagrec_es.errors import InputError
from tagrec_es.normalization import normalize
from tagrec_es.readers import skos
from tagrec_es.readers.encodings import check_encoding, undecodable, undecoded
from tagrec_es.readers.files import File
from tagrec_es.readers.header import (
    DECORATION,
    DELIMITERS,
    Header,
    body,
    early_rows,
    find_columns,
    find_header,
)
from tagrec_es.readers.markup import xml_rows
from tagrec_es.readers.privacy_words import yes_or_no
from tagrec_es.readers.records import FileError, Notice, plain_name
from tagrec_es.readers.sources import Source, name_of, open_files
from tagrec_es.readers.tag_lists import NONE, evident_separator, split_tags
from tagrec_es.readers.thesaurus import Concept, Draft, Text, fitted, in_language
from tagrec_es.vocabulary import MAX_LISTED, SavedTags

# These are the plain names that each column goes by, likeliest first.
_NAMES = {
    "tag": "tag tagname name tags label term keyword preflabel targettagname",
    "description": "description excerpt definition desc summary scopenote",
    "aliases": "aliases alias synonyms synonym altlabel sourcetagname",
    "blocked": "blocked block banned denied deny",
    "closed_list": "closedlist",
}
_COLUMNS = {field: names.split() for field, names in _NAMES.items()}

_ONE_ALIAS = ("alias", "synonym", "sourcetagname")
"""In a column of such a name, a comma is a part of the alias."""
_WIDE_COMMA = re.compile("[、，；]")
_JSON_START = re.compile(r'\s*(?:\{\s*"|\[\s*["{\]])')
_STACK_EXCHANGE = re.compile(r"\s*<.*?<row\s[^<]*?\bTagName\s*=", re.DOTALL)
_ANNIF_TSV = re.compile(r'\s*"?<\w+:[^<>\s]+> *"?[\t,;]')
_ANNIF_LABEL = re.compile(r"label[ _]([a-z]{2,3}(?:-\w+)*)")
_FORMULA = re.compile(r"['=+\-@＝＋－＠]")
_IN_QUOTES = re.compile(r'"((?:[^"]|"")*+)"')
# In a name, a space follows such a sign, except in a number or a chemical such as 1,4-dioxane.
_BETWEEN_CELLS = re.compile(r"\t|[;|](?! )|(?<![\d'′]),(?! )|,(?![ \d])")
_SYNTAX = re.compile(
    r"""
    </ | <[?!] | <\w+://                # an end tag, a declaration or an address in angle brackets
    | =\s*["'] | \s=\s                  # an attribute or an assignment
    | [{\[][^][{}]*$ | ^[][{}]+$        # a bracket that stays open, or nothing but brackets
    | [\s">][.;]$ | ^[^:]+:$            # the end of a statement, or a key without its value
    | (?:^|\s\s)[-*]\s                  # a bullet
    """,
    re.VERBOSE,
)
"""What marks a line as part of a structured document. Names such as `<canvas>` and `[solved]` have none."""
_KEYS_AND_VALUES = ".yaml", ".yml", ".obo"
"""Only its name tells such a file from a list of tags like `area: docs`."""
_ASK_FOR_COLUMN = "name the column of the tags with --column tag=NAME, or by its number if there is no header"


class _JsonList(msgspec.Struct, forbid_unknown_fields=True):
    tags: list[Draft | str]
    closed: bool | None = None


def read_vocabulary(
    source: Source,
    *,
    columns: Mapping[str, str] | None = None,
    language: str = "english",
    encoding: str | None = None,
    on_warning: Callable[[Notice], object] = lambda _: None,
) -> SavedTags:
    """Read a list of tags for `Recommender.save_vocabulary`.

    Args:
        source: A path or a binary stream. It holds one name on each line, a table, a SKOS thesaurus, Stack
            Exchange's Tags.xml, or what `tagrec-es vocabulary` prints.
        columns: The column that holds `tag`, `description`, `aliases` or `blocked`, as in `{"tag": "Word"}`.
            The columns of a table without a header go by their numbers, from "1".
        language: The language whose labels name the tags, as a store's setting or as a code such as "ja".
        encoding: The encoding of text that is not UTF-8.
        on_warning: A function that is told of each guess, and of whatever is joined, cut or left out.

    Returns:
        The tags in the file's order. Its attribute `closed` is what the file says, or None if it does not.

    Raises:
        InputError: Some part of the file cannot be read for certain. A list is read whole or not at all.
    """
    check_encoding(encoding)
    if unknown := [field for field in columns or () if field not in _COLUMNS]:
        raise InputError(f"a list has no field {unknown[0]!r}; columns can give {', '.join(_COLUMNS)}")
    with open_files(source, encoding) as files:
        if len(files) != 1:
            raise FileError(name_of(source), None, f"it holds {len(files):,} files; name the list of tags")
        [file] = files
        reader = _ListReader(file, columns or {}, language, on_warning)
        try:
            tags = fitted(reader.drafts(), reader.warn)
        except InputError as error:
            raise error if isinstance(error, FileError) else FileError(file.name, None, str(error)) from None
        file.check_whole(on_warning)
    if not tags:
        raise FileError(file.name, None, "it lists no tags; to delete the saved list, use --clear")
    return SavedTags(tags, closed=reader.closed)


def needs_guard(cell: str) -> bool:
    """Return whether a table must have an apostrophe before a cell, for a spreadsheet or this reader's sake.

    A spreadsheet could take the cell for a formula, or the reader would tidy it.
    """
    return bool(_FORMULA.match(cell)) or _tidied(cell) != cell


def _tidied(cell: str) -> str:
    return normalize("NFC", cell.replace("\xa0", " ").replace("\r\n", "\n").strip())


def _text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and needs_guard(cell[1:]) else _tidied(cell)


class _ListReader:
    """Reads one file. Afterwards, `closed` is what the file says about other tags."""

    def __init__(
        self, file: File, chosen: Mapping[str, str], language: str, on_warning: Callable[[Notice], object]
    ) -> None:
        self._file, self._chosen, self._language, self._on_warning = file, chosen, language, on_warning
        self.closed: bool | None = None

    def warn(self, reason: str, line: int | None = None) -> None:
        self._on_warning(Notice(self._file.name, line, reason))

    def drafts(self) -> Iterable[Draft]:
        file = self._file
        if _JSON_START.match(file.head):
            return self._json()
        if skos.recognises(file.head):
            return in_language(skos.read(file), self._language, self.warn)
        if _STACK_EXCHANGE.match(file.head):
            rows = xml_rows(file, "row")
            return (Draft(self._name(line, row.get("TagName", ""), fault)) for line, row, fault in rows)
        if file.name.lower().endswith(_KEYS_AND_VALUES):
            raise InputError("it is not a list of tags; give a table or one name on each line")
        if not self._chosen and _ANNIF_TSV.match(file.head):
            return self._annif(find_header(file, {"tag": "2"}, self._score), {1: ""})
        header = find_header(file, self._chosen, self._score)
        if header.line and not self._chosen and (languages := _label_columns(header.cells)):
            return self._annif(header, languages)
        found = self._columns(header.cells)
        if missing := [name for field, name in self._chosen.items() if name and field not in found]:
            names = ", ".join(map(shown, header.cells[:20]))
            raise InputError(f"there is no column {shown(missing[0])} among {names}")
        if self._chosen and "tag" not in found:
            raise InputError(_ASK_FOR_COLUMN)
        return self._table(header) if self._chosen or self._is_sure(header) else self._list()

    def _json(self) -> Iterable[Draft]:
        try:
            read = msgspec.json.decode(self._file.text(), type=_JsonList | list[Draft | str])
        except UnicodeError:
            raise InputError(undecodable(self._file.encoding)) from None
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"it is not a list of tags in JSON: {error}") from None
        listed = read if isinstance(read, _JsonList) else _JsonList(read)
        self.closed = listed.closed
        return (Draft(tag) if isinstance(tag, str) else tag for tag in listed.tags)

    def _columns(self, cells: list[str]) -> dict[str, int]:
        return {field: found[0] for field, found in find_columns(cells, _COLUMNS, self._chosen).items()}

    def _score(self, cells: list[str]) -> tuple[bool, int]:
        found = self._columns(cells)
        fields = len(found.keys() & self._chosen.keys()) if self._chosen else min(len(found), 2)
        return (True, 2) if _label_columns(cells) and not self._chosen else ("tag" in found, fields)

    def _is_sure(self, header: Header) -> bool:
        """Return whether a row can be nothing but the header, although a tag may be called like a column."""
        rows, fields = early_rows(self._file), self._columns(header.cells)
        if "tag" not in fields or len(header.cells) < 2:
            return False
        split = {row.line for row in rows if sum(map(bool, row.cells)) > 1}
        rivals = {row.line for row in rows if row.line in split and "tag" in self._columns(row.cells)}
        # The more a header names, the more may stand above it. A row that could be a header counts twice.
        if sum(line < header.line for line in (*split, *rivals)) >= len(fields):
            return False
        # With one known name, it must begin the file or follow a gap, and the next row must be no rival.
        lines = {row.line for row in rows if row.delimiter == header.delimiter}
        below = min((line for line in split if line > header.line), default=0)
        begins = header.line == min(lines) or (header.line - 1 not in lines and below == header.line + 1)
        return len(fields) > 1 or (begins and below not in rivals)

    def _rows(self, header: Header, used: Iterable[int]) -> Iterator[tuple[int, list[str]]]:
        """Yield the line and the cells of each row, and warn of what the table has besides."""
        width, used = len(header.cells), set(used)
        for row in early_rows(self._file):
            if row.line < header.line and row.delimiter == header.delimiter:
                self.warn(f"this line is skipped, since line {header.line} is the header", row.line)
        unused = [shown(name) for at, name in enumerate(header.cells) if name.strip() and at not in used]
        if unused and header.line:
            self.warn(f"these columns are not used: {', '.join(unused[:20])}", header.line)
        rows = body(self._file, header, ragged=not header.line and len(used) == 1)
        for count, (line, cells, fault, open_ended) in enumerate(rows):
            if count > 10 * MAX_LISTED:
                raise InputError(f"it has more than the limit of {10 * MAX_LISTED:,} rows")
            if fault := fault or undecoded(cells, self._file.encoding):
                raise FileError(self._file.name, line, fault)
            if open_ended and len(cells) < width:
                self.warn("the last row ends early, so the file may be cut short", line)
            yield line, [*map(_text, cells), *[""] * (width - len(cells))]

    def _table(self, header: Header) -> Iterable[Draft]:
        """Return the tags of a table. Rows that differ only in their aliases, as pairs do, are one tag."""
        at = self._columns(header.cells)
        rows = {
            line: dict.fromkeys(_COLUMNS, "") | {field: cells[position] for field, position in at.items()}
            for line, cells in self._rows(header, at.values())
        }
        separator = evident_separator([row["aliases"] for row in rows.values()]) or ","
        if separator == "," and "aliases" in at and plain_name(header.cells[at["aliases"]]) in _ONE_ALIAS:
            separator = NONE
        tags: dict[tuple[str, str, bool], list[str]] = {}
        for line, row in rows.items():
            tag = self._name(line, row["tag"]), row["description"], self._flag(line, "blocked", row)
            listed = _WIDE_COMMA.sub(",", row["aliases"]) if separator == "," else row["aliases"]
            tags.setdefault(tag, []).extend(split_tags(listed, separator))
            if row["closed_list"]:
                self.closed = self._flag(line, "closed_list", row) or bool(self.closed)
        return (Draft(name, about, aliases, blocked) for (name, about, blocked), aliases in tags.items())

    def _annif(self, header: Header, languages: Mapping[int, str]) -> Iterable[Draft]:
        """Return the tags of Annif's TSV or CSV, given the language of each column of labels."""
        concepts = []
        ids = [at for at, name in enumerate(header.cells) if plain_name(name) in ("uri", "notation")]
        for _, cells in self._rows(header, [*languages, *ids]):
            names = [Text(language, "".join(cells[at : at + 1])) for at, language in languages.items()]
            names = [name for name in names if name.text]
            concepts.append(Concept(cells[0], names, [Text("", name.text) for name in names]))
        return in_language(concepts, self._language, self.warn)

    def _list(self) -> Iterable[Draft]:
        """Return the names of a plain list, whose first line may be a header."""
        filled = ((line, text.strip()) for line, text in enumerate(self._file.lines(), 1) if text.strip())
        lines = dict(islice((pair for pair in filled if not DECORATION.fullmatch(pair[1])), MAX_LISTED + 2))
        names = {
            line: _text(quoted[1].replace('""', '"') if (quoted := _IN_QUOTES.fullmatch(text)) else text)
            for line, text in lines.items()
        }
        line, first = next(iter(names.items()), (0, ""))
        has_header = "tag" in self._columns([first])
        if first.lower() != "tag":
            self._refuse_other_than_names({n: t for n, t in lines.items() if not _IN_QUOTES.fullmatch(t)})
        if has_header:
            del names[line]
            if not plain_name(first).startswith("tag"):
                reason = f"{shown(first)} is taken for a header; if it is a tag, put the line 'tag' above it"
                self.warn(reason, line)
        return (Draft(self._name(line, name)) for line, name in names.items() if name)

    def _refuse_other_than_names(self, lines: dict[int, str]) -> None:
        """Raise FileError if the lines look like a document, or like the rows of a table."""
        escape = "If each line is a name, begin with the line 'tag'"
        code = [line for line, text in lines.items() if _SYNTAX.search(text)]
        if code and (code[0] == min(lines) or code[-1] == max(lines) or 3 * len(code) > len(lines)):
            reason = f"{shown(lines[code[0]])} looks like markup or code, and not like a list of tags"
            raise FileError(self._file.name, code[0], f"{reason}; give a table or a plain list. {escape}")
        marked = [line for line, text in lines.items() if any(mark in text for mark in DELIMITERS)]
        for line in marked:
            if 2 * len(marked) > len(lines) or _BETWEEN_CELLS.search(lines[line]):
                reason = f"{shown(lines[line])} could be one name or a row of a table"
                raise FileError(self._file.name, line, f"{reason}; {_ASK_FOR_COLUMN}. {escape}")

    def _name(self, line: int, name: str, fault: str = "") -> str:
        fault = fault or undecoded([name], self._file.encoding)
        if fault or not 0 < len(name) <= MAX_TAG:
            size = f"over the limit of {MAX_TAG:,} characters" if name else "empty"
            raise FileError(self._file.name, line, fault or f"a tag's name is {size}")
        return name

    def _flag(self, line: int, column: str, row: Mapping[str, str]) -> bool:
        if (word := yes_or_no(row[column].lower())) not in ("yes", "blocked", "no", "-", ""):
            raise FileError(self._file.name, line, f"{column} is {shown(row[column])}; write true or false")
        return word in ("yes", "blocked")


def _label_columns(cells: list[str]) -> dict[int, str]:
    """Return the language of each column such as `label_en`, if a row is the header of Annif's CSV."""
    labels = {at: _ANNIF_LABEL.fullmatch(name.strip().lower()) for at, name in enumerate(cells)}
    return {at: label[1] for at, label in labels.items() if label} if "uri" in map(plain_name, cells) else {}
