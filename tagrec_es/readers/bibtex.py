"""Read BibTeX and BibLaTeX, as Zotero, JabRef, BibSonomy, Mendeley and people write them."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.readers.bibtex_keywords import KEYWORD_FIELDS, STATE_FIELDS, Field, Keywords
from tagrec_es.readers.cleaning import work_item
from tagrec_es.readers.files import File
from tagrec_es.readers.latex import decode, literal, outer_marks, split
from tagrec_es.readers.privacy_words import mentions_privacy
from tagrec_es.readers.records import Entry, Options, Record, Rejected, Skipped, word_set

NAME = "BibTeX"

_BLOCK = re.compile(r"^[ \t]*+@[a-zA-Z]++\s*+(?:\{|\((?![^(),=\n]*+\)))", re.MULTILINE)
_BLOCK_ACROSS_LINES = re.compile(r"^([ \t]*+@[a-zA-Z]++)(\s++)([{(])", re.MULTILINE)
_COMMENT_LINE = re.compile(r"^[ \t]*+%.*", re.MULTILINE)
_TIME_FIELDS = ("added-at", "posted-at", "date-added", "dateadded", "creationdate", "timestamp")
# These fields are read, or describe the work and not who can see the post.
_KNOWN_FIELDS = word_set(
    "title subtitle year date doi url abstract groups howpublished pubstate privnote author editor journal "
    "booktitle publisher series type school institution organization address"
).union(KEYWORD_FIELDS, _TIME_FIELDS, STATE_FIELDS)
_SIMPLE_FIELD = re.compile(r"""(?<![\w-])([\w-]++)\s*+=\s*+[{"]([^{}"]*+)[}"]""")


def recognises(head: str) -> bool:
    """Allow any text before the first entry, but not a quote, which starts a table's cell."""
    block = _BLOCK.search(head)
    return block is not None and '"' not in _COMMENT_LINE.sub("", head[: block.start()])


def read(file: File, options: Options) -> Iterator[Record]:
    from bibtexparser import model
    from bibtexparser.entrypoint import parse_string

    # Its warnings would quote the person's file, and the rejections say the same.
    logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)
    original = file.text()
    # The parser is given a text in which everything keeps its position.
    text = _BLOCK_ACROSS_LINES.sub(r"\1\3\2", _COMMENT_LINE.sub(_blanked, original))
    strings: dict[str, str] = {}
    keywords, end = Keywords(text, original, file.encoding, options.tag_separator), 0
    blocks = parse_string(text, parse_stack=[]).blocks
    for block in blocks:
        is_last = block is blocks[-1]
        line = (block.start_line or 0) + 1
        start = text.index(block.raw or "", end)
        end = start + len(block.raw or "")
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
                pairs = [(field.key, field.value) for field in block.fields]
                yield _entry(line, list(_fields(text, start, pairs, strings)), keywords)
        except InputError as error:
            yield _broken(file, line, block.raw or "", str(error))
    if re.search(r"\n@[a-zA-Z]*\Z", text[-30:]):
        yield file.cut_short(text.count("\n") + 1, "the last entry has only its first letters")


def _fields(
    text: str, position: int, pairs: Sequence[tuple[str, str]], strings: Mapping[str, str]
) -> Iterator[Field]:
    """Yield the fields of the entry at a position, given their names and values as they are written."""
    for key, raw in pairs:
        name = key.rpartition("\n")[2].strip()  # A comment may come before it.
        name_end = text.index(key, text.index(",", position)) + len(key)
        start = text.index(raw, text.index("=", name_end) + 1)
        position = start + len(raw)
        yield Field(name.lower(), _value(name.lower(), raw, strings), name_end - len(name), start, position)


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
    """Blank a comment line, unless it ends a wrapped field, where `%` is a character."""
    closes = comment[0].count("}") > comment[0].count("{")
    return comment[0] if closes and comment[0].strip("%}, \t") else " " * len(comment[0])


def _title(fields: Mapping[str, str]) -> str:
    return ": ".join(filter(None, (decode(fields.get(name, "")) for name in ("title", "subtitle"))))


def _item(fields: Mapping[str, str]) -> str:
    year = fields.get("year") or fields.get("date", "")
    return work_item(literal(fields.get("doi", "")), _link(fields), _title(fields), year)


def _entry(line: int, written: list[Field], keywords: Keywords) -> Entry:
    pairs = [(field.name, field.value) for field in written if field.value.strip()]
    fields = dict(reversed(pairs))
    # In an entry copied from dblp, the timestamp is that of dblp's own record.
    saved = (name for name in _TIME_FIELDS if name != "timestamp" or "bibsource" not in fields)
    return Entry(
        line,
        item=_item(fields),
        tags=keywords.tags(written),
        title=_title(fields),
        text=decode(fields.get("abstract", "")),
        time=next((fields[name] for name in saved if name in fields), None),
        folders=[decode(group) for group in split(fields.get("groups", ""), ",")],
        other=[(name, value.strip("{}")) for name, value in pairs if name not in _KNOWN_FIELDS],
        mixed_dates=True,
        spans=partial(keywords.spans, written),
    )


def _link(fields: Mapping[str, str]) -> str:
    """Return the first web address in `url`, or in `howpublished`, where plain BibTeX styles want it."""
    for name in ("url", "howpublished"):
        if found := re.search(r"(https?://|^www\.)\S+", literal(fields.get(name, "")), re.IGNORECASE):
            return found[0] if "://" in found[1] else f"https://{found[0]}"
    return ""


def _value(name: str, raw: str, strings: Mapping[str, str]) -> str:
    """Return a field's LaTeX without its outer braces or quotes, and resolve `@string` names and `#`."""
    parts = []
    for part in map(str.strip, split(raw, "#", quotes=True)):
        if not part.startswith(("{", '"')):
            parts.append(strings.get(part.lower(), part))
            continue
        closers = (index for index, mark in outer_marks(part, quotes=True) if mark in '}"' and index)
        end = next(closers, len(part) - 1)
        if re.match(r"\s*[\w-]+\s*=", part[end + 1 :]):
            raise InputError(f"a comma is missing after the field {name[:40]!r}")
        parts.append(part[1:end] if not part[end + 1 :].strip() or "%" in part[end + 1 :] else part)
    # A string may be made of others, and so double in length with every line.
    if sum(map(len, parts)) > max(len(raw), checks.MAX_TEXT):
        raise InputError(f"the field {name[:40]!r} is over the limit of {checks.MAX_TEXT:,} characters")
    return "".join(parts)
