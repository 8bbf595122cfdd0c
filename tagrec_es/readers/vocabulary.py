"""Read a site's list of tags from a table, from a plain list of names, or from JSON."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, takewhile

import msgspec

from tagrec_es.checks import shown
from tagrec_es.errors import InputError
from tagrec_es.normalization import normalize
from tagrec_es.readers.encodings import check_encoding, undecodable
from tagrec_es.readers.files import File
from tagrec_es.readers.records import FileError, Notice, Rejected, plain_name
from tagrec_es.readers.rows import quoted_rows
from tagrec_es.readers.sources import Source, name_of, open_files
from tagrec_es.readers.tag_lists import evident_separator, split_tags
from tagrec_es.readers.vocabulary_header import COLUMNS, DELIMITERS, Header, find_header
from tagrec_es.vocabulary import MAX_LISTED, SavedTags, Tag

_YES = {"true", "t", "yes", "y", "1", "1.0", "x", "blocked", "wahr", "vrai", "verdadero"}
_NO = {"", "false", "f", "no", "n", "0", "0.0", "-", "falsch", "faux", "falso"}

_JSON_START = re.compile(r'\s*(?:\{\s*"|\[\s*["{\]])')
_FORMULA = re.compile(r"['=+\-@＝＋－＠]")
_IN_QUOTES = re.compile(r'"((?:[^"]|"")*+)"')
_FENCE = re.compile(r"```\w*")  # A list that was pasted from Markdown has this above and below it.
_RULE = re.compile(r"(?=.*---)[-: ]*\|[-:| ]*")  # A table in Markdown has this under its header.
_PREAMBLE = re.compile(rf"{_FENCE.pattern}|sep=")  # Excel's first line may name the delimiter.
_SYNTAX = re.compile(
    r"""
    </ | <[?!] | <\w+://                # an end tag, a declaration or an address in angle brackets
    | =\s*["'] | \s=\s                  # an attribute or an assignment
    | [{\[][^][{}]*$ | ^[][{}]+$        # a bracket that stays open, or nothing but brackets
    | ;$ | [\s">]\.$ | ^[^:]+:$         # the end of a statement, or a key without its value
    | (?:^|\s\s)[-*]\s                  # a bullet
    """,
    re.VERBOSE,
)
"""What marks a line as part of a structured document. Names such as `<canvas>` and `[solved]` have none."""
_KEYS_AND_VALUES = ".yaml", ".yml", ".obo"
"""Only its name tells such a file from a list of tags like `area: docs`."""
_UNDECODED = re.compile("[\udc80-\udcff]")


class _JsonTag(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    description: str = ""
    aliases: tuple[str, ...] = ()
    blocked: bool = False


class _JsonList(msgspec.Struct, forbid_unknown_fields=True):
    tags: list[_JsonTag | str]
    closed: bool | None = None


def read_vocabulary(
    source: Source, *, encoding: str | None = None, on_warning: Callable[[Notice], object] = lambda _: None
) -> SavedTags:
    """Read a list of tags for `Recommender.save_vocabulary`.

    Args:
        source: A path or a binary stream. It holds one name on each line, or a table with the column `tag`
            and any of `description`, `aliases` and `blocked`, or what `tagrec-es vocabulary` prints.
        encoding: The encoding of text that is not UTF-8.
        on_warning: A function that is told of each guess, and of the columns that are not used.

    Returns:
        The tags in the file's order. Its attribute `closed` is what the file says, or None if it does not.

    Raises:
        InputError: Some part of the file cannot be read. A list is read whole or not at all.
    """
    check_encoding(encoding)
    with open_files(source, encoding) as files:
        if len(files) != 1:
            raise FileError(name_of(source), None, f"it holds {len(files):,} files; name the list of tags")
        [file] = files
        if _JSON_START.match(file.head):
            tags = _from_json(file)
        elif file.name.lower().endswith(_KEYS_AND_VALUES):
            raise FileError(
                file.name, None, "it is not a list of tags; give a table or one name on each line"
            )
        elif header := find_header(file):
            tags = _from_table(file, header, on_warning)
        else:
            tags = _from_names(file)
        for notice in file.notices():
            if isinstance(notice, Rejected):
                raise FileError(notice.file, notice.line, notice.reason)
            on_warning(notice)
        if not tags:
            raise FileError(file.name, None, "it lists no tags; to delete the saved list, use --clear")
    return tags


def needs_guard(cell: str) -> bool:
    """Return whether a table must have an apostrophe before a cell, for a spreadsheet or this reader's sake.

    A spreadsheet could take the cell for a formula, or the reader would tidy it.
    """
    return bool(_FORMULA.match(cell)) or _tidied(cell) != cell


def _tidied(cell: str) -> str:
    return normalize("NFC", cell.replace("\xa0", " ").replace("\r\n", "\n").strip())


def _text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and needs_guard(cell[1:]) else _tidied(cell)


def _from_json(file: File) -> SavedTags:
    try:
        read = msgspec.json.decode(file.text(), type=_JsonList | list[_JsonTag | str])
    except UnicodeError:
        raise FileError(file.name, None, undecodable(file.encoding)) from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise FileError(file.name, None, f"it is not a list of tags in JSON: {error}") from None
    listed = read if isinstance(read, _JsonList) else _JsonList(read)
    tags = (Tag(tag) if isinstance(tag, str) else Tag(*msgspec.structs.astuple(tag)) for tag in listed.tags)
    return SavedTags(tags, closed=listed.closed)


def _from_table(file: File, header: Header, on_warning: Callable[[Notice], object]) -> SavedTags:
    names, first_line = header.row.cells, header.row.line
    if len(names) == 1:
        if not plain_name(names[0]).startswith("tag"):
            reason = f"{shown(names[0])} is taken for a header; if it is a tag, put the line 'tag' above it"
            on_warning(Notice(file.name, first_line, reason))
        below = [(line, name) for line, name in _names(file) if line > first_line]
        if names[0].strip().lower() != "tag":  # The first line of XML or YAML may be "<tags>" or "tags:".
            _refuse_syntax(file, below)
        return _named_tags(file, below)
    above = takewhile(lambda row: row.line < first_line, quoted_rows(file, header.delimiter, file.lines()))
    for row in above:
        if not _PREAMBLE.fullmatch(row.cells[0]):
            reason = f"this line is skipped, since line {first_line} is the header"
            on_warning(Notice(file.name, row.line, reason))
    used = header.positions.values()
    if unused := [
        shown(name) for position, name in enumerate(names) if name.strip() and position not in used
    ]:
        on_warning(Notice(file.name, first_line, f"these columns are not used: {', '.join(unused[:20])}"))
    rows = dict(islice(_cells(file, header, on_warning), MAX_LISTED + 1))
    _check_count(file, len(rows))
    separator = evident_separator([cells["aliases"] for cells in rows.values()]) or ","
    tags = SavedTags()
    for line, cells in rows.items():
        aliases, blocked = split_tags(cells["aliases"], separator), _flag(file, line, "blocked", cells)
        tags.append(_tag(file, line, cells["tag"], cells["description"], aliases, blocked))
        if cells["closed_list"]:
            tags.closed = _flag(file, line, "closed_list", cells) or bool(tags.closed)
    return tags


def _cells(
    file: File, header: Header, on_warning: Callable[[Notice], object]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the line of each row under the header, and its text in each known column."""
    width = len(header.row.cells)
    names = list(map(plain_name, header.row.cells))
    for line, cells, fault, open_ended in quoted_rows(file, header.delimiter, file.lines(), width):
        is_markup = any(markup.fullmatch(header.delimiter.join(cells)) for markup in (_FENCE, _RULE))
        if line <= header.row.line or is_markup or list(map(plain_name, cells)) == names:
            continue
        if open_ended and len(cells) < width:
            on_warning(Notice(file.name, line, "the last row ends early, so the file may be cut short"))
        if any(map(str.strip, cells[width:])):
            fault = f"it has {len(cells):,} cells where the header has {width:,}; a cell may need quotes"
        if fault:
            raise FileError(file.name, line, fault)
        known = {column: _text(cells[at]) for column, at in header.positions.items() if at < len(cells)}
        yield line, dict.fromkeys(COLUMNS, "") | known


def _flag(file: File, line: int, column: str, cells: dict[str, str]) -> bool:
    if (value := cells[column].lower()) in _YES or value in _NO:
        return value in _YES
    raise FileError(file.name, line, f"{column} is {shown(cells[column])}; write true or false")


def _from_names(file: File) -> SavedTags:
    names = _names(file)
    if not names:
        return SavedTags()
    _refuse_syntax(file, names)
    line, first = names[0]
    # A few names may hold a comma, but where most do, the file is a table.
    if any(2 * sum(mark in name for _, name in names) > len(names) for mark in DELIMITERS):
        reason = f"{shown(first)} is neither one name nor a header with a column called 'tag'"
        raise FileError(file.name, line, f"{reason}; give one name on each line, or begin with such a header")
    return _named_tags(file, names)


def _refuse_syntax(file: File, names: list[tuple[int, str]]) -> None:
    """Raise FileError if the first line, the last line or over a third of the lines are markup or code."""
    found = [(line, name) for line, name in names if _SYNTAX.search(name)]
    if found and (found[0] == names[0] or found[-1] == names[-1] or 3 * len(found) > len(names)):
        line, text = found[0]
        raise FileError(
            file.name,
            line,
            f"{shown(text)} looks like markup or code, such as XML, Turtle or YAML, and not like a list of "
            "tags; give a table or one name on each line. If it is a name, begin with the line 'tag'",
        )


def _named_tags(file: File, names: list[tuple[int, str]]) -> SavedTags:
    _check_count(file, len(names))
    return SavedTags(_tag(file, line, name) for line, name in names)


def _names(file: File) -> list[tuple[int, str]]:
    """Return each line that is not blank, with its number, and without the quotes that CSV may add."""
    filled = ((line, text.strip()) for line, text in enumerate(file.lines(), 1) if text.strip())
    unquoted = (
        (line, _text(quoted[1].replace('""', '"') if (quoted := _IN_QUOTES.fullmatch(text)) else text))
        for line, text in filled
        if not _FENCE.fullmatch(text)
    )
    named = ((line, name) for line, name in unquoted if name)
    return list(islice(named, MAX_LISTED + 2))  # That is over the limit, even if one line is a header.


def _check_count(file: File, tags: int) -> None:
    if tags > MAX_LISTED:
        raise FileError(file.name, None, f"it has more than the limit of {MAX_LISTED:,} tags")


def _tag(
    file: File,
    line: int,
    name: str,
    description: str = "",
    aliases: Iterable[str] = (),
    blocked: bool = False,
) -> Tag:
    try:
        return Tag(name, description, aliases, blocked)
    except InputError as error:
        is_undecoded = any(map(_UNDECODED.search, (name, description, *aliases)))
        raise FileError(file.name, line, undecodable(file.encoding) if is_undecoded else str(error)) from None
