"""Read BibTeX and BibLaTeX, as Zotero, JabRef, BibSonomy, Mendeley and people write them."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.readers.cleaning import work_item
from tagrec_es.readers.files import File
from tagrec_es.readers.latex import decode, literal
from tagrec_es.readers.privacy_words import mentions_privacy
from tagrec_es.readers.records import Entry, Options, Record, Rejected, Skipped, word_set
from tagrec_es.readers.tag_lists import KEYWORD_COMMA, split_tags

NAME = "BibTeX"

_BLOCK = re.compile(r"^[ \t]*+@[a-zA-Z]++\s*+(?:\{|\((?![^(),=\n]*+\)))", re.MULTILINE)
_BLOCK_ACROSS_LINES = re.compile(r"^([ \t]*+@[a-zA-Z]++)(\s++)([{(])", re.MULTILINE)
_COMMENT_LINE = re.compile(r"^[ \t]*+%.*", re.MULTILINE)
_MARK = re.compile(r'\\.|[{}"#,;]', re.DOTALL)
_KEYWORD_FIELDS = ("keywords", "keyword", "tags", "mendeley-tags")
_TIME_FIELDS = ("added-at", "posted-at", "date-added", "dateadded", "creationdate", "timestamp")
# JabRef copies the values of these fields into the keywords.
_JABREF_FIELDS = ("priority", "ranking", "readstatus", "printed", "relevance", "qualityassured")
_JABREF_STATE = re.compile(r"rank[1-5]|prio[1-3]|skimmed|qualityAssured")
_JABREF_WORDS = ("read", "printed", "relevant")  # In another program's file, these are ordinary tags.
# These fields are read, or describe the work and not who can see the post.
_KNOWN_FIELDS = word_set(
    "title subtitle year date doi url abstract groups howpublished pubstate privnote author editor journal "
    "booktitle publisher series type school institution organization address"
).union(_KEYWORD_FIELDS, _TIME_FIELDS, _JABREF_FIELDS)
_SIMPLE_FIELD = re.compile(r"""(?<![\w-])([\w-]++)\s*+=\s*+[{"]([^{}"]*+)[}"]""")
_KEYWORDS = re.compile(r"\bkeywords?\s*+=\s*+[{\"]([^{}\"]*+)", re.IGNORECASE)
_QUIET = logging.NullHandler()


def recognises(head: str) -> bool:
    """Allow any text before the first entry, but not a quote, which starts a table's cell."""
    block = _BLOCK.search(head)
    return block is not None and '"' not in _COMMENT_LINE.sub("", head[: block.start()])


def read(file: File, options: Options) -> Iterator[Record]:
    from bibtexparser import model
    from bibtexparser.entrypoint import parse_string

    logging.getLogger("bibtexparser").addHandler(_QUIET)  # What it would log is reported as rejections.
    text = _BLOCK_ACROSS_LINES.sub(r"\1\3\2", _COMMENT_LINE.sub(_blanked, file.text()))
    strings: dict[str, str] = {}
    style = _style_of(text)
    blocks = parse_string(text, parse_stack=[]).blocks
    for block in blocks:
        is_last = block is blocks[-1]
        line = (block.start_line or 0) + 1
        # A repeated key or field counts as a failure there, though the entry is whole.
        while isinstance(block, model.ParsingFailedBlock) and block.ignore_error_block:
            block = block.ignore_error_block
        try:
            if isinstance(block, model.ParsingFailedBlock):
                if is_last and block.raw and block.raw.count("{") > block.raw.count("}"):
                    raise InputError(file.cut_short(line, "the last entry is not closed").reason)
                raise InputError(
                    "the entry has a brace or quote that is not closed, or lacks a comma or an ="
                )
            if isinstance(block, model.String):
                strings[block.key.lower()] = _value(block.key, block.value, strings)
            elif isinstance(block, model.Entry) and block.entry_type in ("set", "xdata", "control"):
                yield Skipped("entries that are no works")
            elif isinstance(block, model.Entry):
                # A comment may come before a field's name.
                named = (
                    (field.key.rpartition("\n")[2].strip().lower(), field.value) for field in block.fields
                )
                yield _entry(
                    line, [(name, _value(name, raw, strings)) for name, raw in named], style, options
                )
        except InputError as error:
            yield _broken(file, line, block.raw or "", str(error))
    if re.search(r"\n@[a-zA-Z]*\Z", text[-30:]):
        yield file.cut_short(text.count("\n") + 1, "the last entry has only its first letters")


class _Style(NamedTuple):
    """What a whole file shows about how its keywords are written."""

    semicolons: bool
    jabref: bool


def _style_of(text: str) -> _Style:
    fields = _KEYWORDS.findall(text)
    semicolons = sum(";" in field for field in fields)
    commas = sum("," in field and ";" not in field for field in fields)
    return _Style(semicolons > 2 * commas, re.search(r"jabref-meta:|with JabRef", text) is not None)


def _broken(file: File, line: int, raw: str, reason: str) -> Record:
    """Reject an entry. If it may have had a privacy mark, other entries of the same work become private."""
    fields = {name.lower(): value for name, value in _SIMPLE_FIELD.findall(raw)}
    with suppress(InputError):
        hides = mentions_privacy(
            " ".join(re.findall(r"(?<![\w-])([\w-]++)\s*+=", raw)).replace("howpublished", "")
        )
        return Entry(line, _item(fields), private=hides, fault=reason)
    return Rejected(file.name, line, reason)


def _blanked(comment: re.Match[str]) -> str:
    """Drop a comment line, unless it ends a wrapped field, where `%` is a character."""
    closes = comment[0].count("}") > comment[0].count("{")
    return comment[0] if closes and comment[0].strip("%}, \t") else ""


def _title(fields: Mapping[str, str]) -> str:
    return ": ".join(filter(None, (decode(fields.get(name, "")) for name in ("title", "subtitle"))))


def _item(fields: Mapping[str, str]) -> str:
    year = fields.get("year") or fields.get("date", "")
    return work_item(literal(fields.get("doi", "")), _link(fields), _title(fields), year)


def _entry(line: int, pairs: list[tuple[str, str]], style: _Style, options: Options) -> Entry:
    fields: dict[str, str] = {}
    for name, value in pairs:
        if name in _KEYWORD_FIELDS and name in fields:
            fields[name] += f"{';' if ';' in fields[name] + value else ','} {value}"
        elif value.strip():
            fields.setdefault(name, value)
    # In an entry copied from dblp, the timestamp is that of dblp's own record.
    saved = (name for name in _TIME_FIELDS if name != "timestamp" or "bibsource" not in fields)
    return Entry(
        line,
        item=_item(fields),
        tags=[tag for name in _KEYWORD_FIELDS for tag in _keywords(fields, name, style, options)],
        title=_title(fields),
        text=decode(fields.get("abstract", "")),
        time=next((fields[name] for name in saved if name in fields), None),
        folders=[decode(group) for group in _split(fields.get("groups", ""), ",")],
        other=[
            (name, value.strip("{}")) for name, value in pairs if value.strip() and name not in _KNOWN_FIELDS
        ],
        mixed_dates=True,
    )


def _link(fields: Mapping[str, str]) -> str:
    """Return the first web address in `url`, or in `howpublished`, where plain BibTeX styles want it."""
    for name in ("url", "howpublished"):
        if found := re.search(r"(https?://|^www\.)\S+", literal(fields.get(name, "")), re.IGNORECASE):
            return found[0] if "://" in found[1] else f"https://{found[0]}"
    return ""


def _keywords(fields: Mapping[str, str], name: str, style: _Style, options: Options) -> list[str]:
    field = fields.get(name, "")
    if options.tag_separator is not None:
        return split_tags(decode(field), options.tag_separator)
    # Between semicolons, a comma is part of a keyword, as in "Cells, Cultured".
    semicolons = (
        style.semicolons or len(_split(field.strip("; "), ";")) > 1
    ) and not field.rstrip().endswith(",")
    tags = _split(field, ";" if semicolons else ",;")
    # BibSonomy writes its tags in order with spaces between. A comma there is part of what someone typed.
    words = field.split()
    if fields.keys() & {"interhash", "intrahash"} and (len(tags) == 1 or words == sorted(words)):
        tags = [word.strip(",;") for word in words]
    elif len(tags) == 1:  # EndNote gives each a line.
        tags = field.splitlines()
    if len(tags) > 2 * checks.MAX_TAGS:
        raise InputError(f"a post has {len(tags):,} tags; the limit is {checks.MAX_TAGS:,}")
    states = {fields.get(name) for name in _JABREF_FIELDS}.union(_JABREF_WORDS if style.jabref else ())
    tags = list(map(decode, tags))
    return [tag for tag in tags if tag.isdigit() or not (tag in states or _JABREF_STATE.fullmatch(tag))]


def _value(name: str, raw: str, strings: Mapping[str, str]) -> str:
    """Return a field's LaTeX without its outer braces or quotes, and resolve `@string` names and `#`."""
    parts = []
    for part in map(str.strip, _split(raw, "#", quotes=True)):
        if not part.startswith(("{", '"')):
            parts.append(strings.get(part.lower(), part))
            continue
        closers = (index for index, mark in _outer_marks(part, quotes=True) if mark in '}"' and index)
        end = next(closers, len(part) - 1)
        if re.match(r"\s*[\w-]+\s*=", part[end + 1 :]):
            raise InputError(f"a comma is missing after the field {name[:40]!r}")
        parts.append(part[1:end] if not part[end + 1 :].strip() or "%" in part[end + 1 :] else part)
    # A string may be made of others, and so double in length with every line.
    if sum(map(len, parts)) > max(len(raw), checks.MAX_TEXT):
        raise InputError(f"the field {name[:40]!r} is over the limit of {checks.MAX_TEXT:,} characters")
    return "".join(parts)


def _split(latex: str, separators: str, *, quotes: bool = False) -> list[str]:
    if not any(separator in latex for separator in separators):
        return [latex]
    marks = (mark for mark in _outer_marks(latex, quotes=quotes) if mark[1] in separators)
    cuts = [
        -1,
        *(index for index, mark in marks if mark != "," or KEYWORD_COMMA.match(latex, index)),
        len(latex),
    ]
    return [latex[start + 1 : end] for start, end in pairwise(cuts)]


def _outer_marks(latex: str, *, quotes: bool) -> Iterator[tuple[int, str]]:
    """Yield the punctuation after which no brace is open, nor any quote if `quotes` count."""
    depth, quoted = 0, False
    for match in _MARK.finditer(latex):
        mark = match[0]
        depth += (mark == "{") - (mark == "}")
        quoted ^= quotes and mark == '"' and depth == 0
        if depth == 0 and not quoted and len(mark) == 1:
            yield match.start(), mark
