"""Split the keywords of a BibTeX file as its producer meant them, and note where they are written."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.readers import latex
from tagrec_es.readers.spans import TagSpan, gaps, hyphenated, locate
from tagrec_es.readers.tag_lists import SPACE

KEYWORD_FIELDS = ("keywords", "keyword", "tags", "mendeley-tags")
STATE_FIELDS = ("priority", "ranking", "readstatus", "printed", "relevance", "qualityassured")
"""JabRef copies the values of these fields into the keywords."""
_JABREF_STATE = re.compile(r"rank[1-5]|prio[1-3]|skimmed|qualityAssured")
_JABREF_WORDS = ("read", "printed", "relevant")  # In another program's file, these are ordinary tags.
_KEYWORDS = re.compile(r"\bkeywords?\s*+=\s*+[{\"]([^{}\"]*+)", re.IGNORECASE)


class Field(NamedTuple):
    """A field of an entry. `start` and `end` are those of its value, with the braces or quotes."""

    name: str
    value: str
    name_start: int
    start: int
    end: int


class Keywords:
    """The keywords of one file. `text` is the `original` with its comments blanked."""

    def __init__(self, text: str, original: str, encoding: str, separator: str | None) -> None:
        self._text, self._original, self._encoding, self._given = text, original, encoding, separator
        fields = _KEYWORDS.findall(text)
        semicolons = sum(";" in field for field in fields)
        commas = sum("," in field and ";" not in field for field in fields)
        self._semicolons = semicolons > 2 * commas
        usual = separator or (";" if self._semicolons else ",")
        listed = "\n".join(fields)
        self._usual = usual + SPACE * (
            usual != SPACE and 2 * listed.count(usual + SPACE) >= listed.count(usual)
        )
        self._state_words = _JABREF_WORDS if re.search(r"jabref-meta:|with JabRef", text) else ()
        self._spellings: dict[str, str] = {}

    def tags(self, entry: Sequence[Field]) -> list[str]:
        """Return an entry's tags."""
        states = {field.value for field in entry if field.name in STATE_FIELDS}.union(self._state_words)
        tags = (tag for field in _lists(entry) for _, tag in self._split(field, entry))
        return [tag for tag in tags if tag.isdigit() or not (tag in states or _JABREF_STATE.fullmatch(tag))]

    def spans(self, entry: Sequence[Field]) -> list[TagSpan]:
        """Return the spans of an entry's fields of keywords, or one for a new field."""
        usual = SPACE if self._given is None and _is_from_bibsonomy(entry) else self._usual
        return [self._span(field, entry, usual) for field in _lists(entry)] or [self._new(entry[-1], usual)]

    def _split(self, field: Field, entry: Sequence[Field]) -> list[tuple[str, str]]:
        """Return each keyword as it is written, and as text."""
        value = field.value
        if self._given is not None:
            pieces = latex.split(value, " \t\n" if self._given == SPACE else self._given)
        else:
            # Between semicolons, a comma is part of a keyword, as in "Cells, Cultured".
            semicolons = self._semicolons or len(latex.split(value.strip("; "), ";")) > 1
            pieces = latex.split(value, ";" if semicolons and not value.rstrip().endswith(",") else ",;")
            # BibSonomy writes its tags in order with spaces between. A comma there is part of what was typed.
            words = value.split()
            if _is_from_bibsonomy(entry) and (len(pieces) == 1 or words == sorted(words)):
                pieces = [word.strip(",;") for word in words]
            elif len(pieces) == 1:  # EndNote gives each a line.
                pieces = value.splitlines()
        if len(pieces) > 2 * checks.MAX_TAGS:
            raise InputError(f"a post has {len(pieces):,} tags; the limit is {checks.MAX_TAGS:,}")
        tags = [(piece, latex.decode(piece)) for piece in pieces]
        # To JabRef, `to\_read` and `to_read` are two keywords, so a tag is written as the file has it.
        self._spellings.update((tag, piece.strip()) for piece, tag in tags if "\n" not in piece)
        return tags

    def _span(self, field: Field, entry: Sequence[Field], usual: str) -> TagSpan:
        start, end = field.start + 1, field.start + 1 + len(field.value)
        tags = locate(field.value, self._split(field, entry))
        between = [gap for gap in gaps(field.value, tags) if re.fullmatch(r" ?\S? ?|\n\s*", gap)]
        span = self._empty(start, between[-1] if between else usual, quoted=self._text[field.start] == '"')
        if self._text[start:end] != field.value or self._text[field.start] not in '{"':
            return self._shared(
                field, span._replace(start=field.start, end=field.end, text=field.value, tags=tags)
            )
        return span._replace(end=end, text=self._original[start:end], tags=tags)

    def _shared(self, field: Field, span: TagSpan) -> TagSpan:
        """Return the span of a value that has `@string` names, whose definitions other entries may share."""

        def enclose(text: str, tags: Sequence[str]) -> str:
            if text.startswith(span.text + span.separator):
                return f"{self._original[field.start : field.end]} # {{{text.removeprefix(span.text)}}}"
            return f"{{{span.enclose(text, tags)}}}"  # A keyword has to go, so the others are spelt out.

        return span._replace(enclose=enclose)

    def _new(self, last: Field, separator: str) -> TagSpan:
        """Return the span of a field that is laid out as the last one is, and changes no other line."""
        before = self._text[max(0, last.name_start - 200) : last.name_start]
        lead = re.split(r"\S|\s(?=\s*\n)", before)[-1]
        name, _, after = self._text[last.name_start : last.start].partition("=")
        new = "Keywords" if name.istitle() else "keywords"
        new = new.upper() if name.isupper() and len(last.name) > 4 else new  # DOI and ISBN say nothing.
        new = f"{new} ".ljust(len(name)) if name.endswith("  ") else new + name[len(name.rstrip()) :]
        if self._text.startswith(",", last.end):
            return self._empty(last.end, separator, f",{lead}{new}={after}{{", "}")
        return self._empty(last.name_start, separator, f"{new}={after}{{", f"}},{lead}")

    def _empty(
        self, position: int, separator: str, before: str = "", after: str = "", *, quoted: bool = False
    ) -> TagSpan:
        def quote(tag: str) -> str:
            known = self._spellings.get(tag)
            written = known if known and not (quoted and '"' in known) else latex.encode(tag, self._encoding)
            splitting = ";" if self._semicolons and ";" in separator else f",;{separator.strip()}"
            return f"{{{written}}}" if latex.split(written, splitting)[1:] else written

        def spell(tag: str) -> str:
            tag = " ".join(tag.split())
            return hyphenated(" ,;", tag) if separator == SPACE else tag

        def enclose(text: str, tags: Sequence[str]) -> str:
            # No semicolon is left to show that the comma is part of the keyword.
            is_unclear = len(tags) == 1 and ";" in separator and latex.split(text, ",")[1:]
            return before + (f"{{{text}}}" if is_unclear else text) + after

        return TagSpan(position, position, "", (), separator, quote, enclose, spell)


def _lists(entry: Sequence[Field]) -> list[Field]:
    return [field for name in KEYWORD_FIELDS for field in entry if field.name == name]


def _is_from_bibsonomy(entry: Sequence[Field]) -> bool:
    return any(field.name in ("interhash", "intrahash") for field in entry)
