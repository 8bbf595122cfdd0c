"""Read the tags in front matter, and note where and in which style they are written."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

import yaml

from tagrec_es.errors import InputError
from tagrec_es.readers.encodings import can_encode
from tagrec_es.readers.front_matter import JSON, TOML, YAML, FrontMatter
from tagrec_es.readers.markdown_folder import Folder, Style
from tagrec_es.readers.spans import TagSpan, Written, gaps, locate
from tagrec_es.readers.tag_lists import NONE, SPACE

_NESTED = ("taxonomies", "tags")
_PATHS = (("tags",), ("tag",), ("params", "tags"), _NESTED)
_COMMAS = ",、，"
# This captures a key's indentation and spelling, any indentation of its dashes, and the first tag's quote.
_LIST = re.compile(r"""(?im)^( *+)(tags?) *+[:=](?:\s*+\[| *+(?:#.*+)?\n( *+)-)\s*+(["']?+)(?!\])""")
# A table's header, with the comments and blank lines above it, ends the fields at the top level of TOML.
_TABLE = re.compile(r"""(?m)^(?:[ \t]*+(?:#.*+)?\n){0,50}+(?:[ \t]*+\[++[\w. "'-]++\]++[ \t]*+[#\n]|\Z)""")
# YAML reads such a word as text wherever it stands, unless it is one of the words for true, false and null.
_PLAIN = re.compile(
    r"(?!(?i:y|n|yes|no|on|off|true|false|null)\Z)[^\W\d_](?:[\w.+/#()&-]|[^\0-\x7f]| (?![# ]|\Z))*+"
)


class FrontMatterTags:
    """The tags of one note."""

    def __init__(self, front: FrontMatter, folder: Folder, encoding: str, separator: str | None) -> None:
        self._front, self._text, self._folder, self._encoding = front, front.text, folder, encoding
        self._syntax, self._given = front.syntax or YAML, separator
        self._paths = [
            path for path in _PATHS[:: -1 if folder.is_zola else 1] if front.get(*path) is not None
        ]

    def read(self) -> list[str]:
        """Return the tags, and tell the folder how they are written."""
        if self._paths and (found := _LIST.search(self._text)):
            indent = None if found[3] is None else len(found[3]) - len(found[1])
            self._folder.styles[self._syntax][Style(found[2], found[4], indent, _NESTED in self._paths)] += 1
        tags: list[str] = []
        for path in self._paths:
            if isinstance(value := self._front.get(*path), str):
                tags += (tag for _, tag in self._split(value, path[-1]))
            elif isinstance(value, list) and all(isinstance(member, str) for member in value):
                tags += map(self._folder.bare, value)
            else:
                raise InputError(f"its field {path[-1]!r} is neither a text nor a list of texts")
        return tags

    def spans(self) -> list[TagSpan]:
        """Return the span of each list, or one for a new key. A YAML alias or `? key` has none."""
        spans = filter(None, map(self._span, self._paths)) if self._paths else [self._new_key()]
        return [span._replace(spell=self._folder.spell) for span in spans]

    def _split(self, text: str, key: str) -> list[tuple[str, str]]:
        """Return each tag of a string as it is written, and as it reads."""
        if self._given is None and re.fullmatch(r"\s*(?:#[^\s,#]++[\s,]*+)++", text):
            return [(piece, piece[1:]) for piece in re.findall(r"[^\s,]+", text)]
        separators = self._given
        if separators is None:
            is_whole = self._syntax != YAML or self._folder.is_hugo or key == "tag"
            separators = _COMMAS if any(comma in text for comma in _COMMAS) else NONE if is_whole else SPACE
        pattern = r"\s" if separators == SPACE else f"[{re.escape(separators)}]"
        pieces = re.split(pattern, text) if separators else [text]
        return [(piece, self._folder.bare(piece.strip())) for piece in pieces if piece.strip()]

    def _quoted(self, text: str, quote: str, *, in_list: bool = True) -> str:
        """Return a text in a style of quotes, or else in the double quotes that all three syntaxes share."""
        if self._needs_no_escape(text):
            if (
                not quote
                and self._syntax == YAML
                and _PLAIN.fullmatch(text if in_list else text.replace(",", ""))
            ):
                return text
            if quote == "'" and "'" not in text:
                return f"'{text}'"
        return "".join(map(self._escaped, json.dumps(text, ensure_ascii=False)))

    def _needs_no_escape(self, text: str) -> bool:
        return text.replace("\N{IDEOGRAPHIC SPACE}", " ").isprintable() and can_encode(text, self._encoding)

    def _escaped(self, sign: str) -> str:
        if self._needs_no_escape(sign):
            return sign
        return f"\\u{ord(sign):04X}" if ord(sign) < 0x10000 else f"\\U{ord(sign):08X}"

    def _quote_at(self, position: int) -> str:
        return self._text[position] if self._text[position] in "'\"" else ""

    def _span(self, path: Sequence[str]) -> TagSpan | None:
        if not (key := self._front.key(*path)):
            return None
        value, column = self._front.get(*path), key.start() - self._text.rfind("\n", 0, key.start()) - 1
        if not (places := self._places(key.end(), column, len(value) + 2 if isinstance(value, list) else 1)):
            return None
        if isinstance(value, list):
            return self._list(value, key.end(), places)
        [(start, end)] = places
        if value.strip() or self._syntax != YAML:
            return self._string(value.strip(), path[-1], start, end)
        # The key has no value. A comment after it stays on its line.
        line_end, style = self._text.index("\n", end), self._folder.usual_style(YAML)
        comment = self._text[end:line_end].rstrip()
        before, after = (" ", comment) if style.indent is None else (comment, "")
        return self._new_list(key.end(), line_end, style, column, before, after)

    def _places(self, position: int, column: int, count: int) -> list[tuple[int, int]]:
        """Return where a key's text lies, or its list's opening, members and closing.

        The YAML parser finds them in any syntax, because YAML can write a list as TOML and JSON do.
        """
        key = "k: [" if self._syntax == JSON else SPACE * column + "k: "
        text, shift = key + self._text[position:].replace("\\u", "_u"), position - len(key)
        try:
            events: list[Any] = list(
                islice(yaml.parse(text, yaml.CBaseLoader), (n := 4 + key.count("[")), n + count)
            )
        except yaml.YAMLError:
            return []
        if len(events) < count or isinstance(events[0], yaml.AliasEvent):
            return []
        marks = [(event.start_mark.index, event.end_mark.index) for event in events]
        return [
            (max(position, shift + a), max(position, shift + a + len(text[a:b].rstrip()))) for a, b in marks
        ]

    def _list(self, members: list[str], after_key: int, places: list[tuple[int, int]]) -> TagSpan:
        (opened, start), *inner, (end, _) = places
        if not (is_flow := self._text[opened:start].endswith("[")):
            start, end = after_key, self._text.index("\n", inner[-1][1])
        text = self._text[start:end]
        tags = [
            Written(self._folder.bare(tag), a - start, b - start)
            for tag, (a, b) in zip(members, inner, strict=True)
        ]
        between = gaps(text, [Written("", 0, 0), *tags, Written("", len(text), 0)])
        quotes = [self._quote_at(a) for a, b in inner if a < b] or [
            self._folder.usual_style(self._syntax).quote
        ]
        if not is_flow:
            separator = re.findall(r"\n *(?=-)", text)[0] + "- "
        elif tags and (own_line := re.search(r"\n[ \t]*\Z", between[-2])):
            separator = f",{own_line[0]}"
        else:
            separator = "," if set(between[1:-1]) == {","} else ", "

        def enclose(listed: str, left: Sequence[str]) -> str:
            return listed if left or is_flow else f" []{listed}"

        span = TagSpan(start, end, text, tags, separator, lambda tag: self._quoted(tag, min(quotes)), enclose)
        return span._replace(has_comments=any("#" in gap for gap in between))

    def _string(self, text: str, key: str, start: int, end: int) -> TagSpan:
        """Return the span of a string of tags. It becomes a list if it cannot hold its new tags."""
        tags, quote = locate(text, self._split(text, key)), self._quote_at(start)
        between = gaps(text, tags)
        # Of the programs that keep such folders, only Jekyll is sure to split a string.
        separator = between[-1] if between else self._given or (SPACE if self._folder.is_jekyll else NONE)
        sign = "#" if tags and text.startswith("#") and not tags[0].tag.startswith("#") else ""

        def enclose(listed: str, left: Sequence[str]) -> str:
            if left and [tag for _, tag in self._split(listed, key)] == list(left):
                return self._quoted(listed, quote, in_list=False)
            return f"[{', '.join(self._quoted(tag, quote) for tag in left)}]"

        return TagSpan(start, end, text, tags, separator, lambda tag: sign + tag, enclose)

    def _new_key(self) -> TagSpan:
        """Return the span of a new key, which is written as most notes of the folder write theirs."""
        front, text, style = self._front, self._text, self._folder.usual_style(self._syntax)
        parent, sign = front.key("taxonomies"), " = " if self._syntax == TOML else ": "
        position = parent.end() if parent else front.start
        if brace := re.compile(r"\s*+\{(\s*+)").match(text, position):
            key, after = (
                "tags" if self._syntax == TOML else '"tags"',
                f",{brace[1]}" * (text[brace.end()] != "}"),
            )
            return self._new_list(
                brace.end(), brace.end(), Style(key, '"', None, False), 0, key + sign, after
            )
        indent, after = "".join(re.compile(r"(?m)^ *+(?=[^\s#])").findall(text, position)[:1]), "\n"
        if parent and parent[0].endswith("."):
            position, before = parent.start(), "taxonomies."
        elif parent:
            position, before = text.index("\n", position) + 1, indent or "  " * (self._syntax == YAML)
        elif self._syntax == TOML and not style.is_nested:
            position, before = next(_TABLE.finditer(text, position)).start(), indent
        else:
            position = text.find("\n", len(text.rstrip())) + 1
            before = (
                ("[taxonomies]\n" if self._syntax == TOML else "taxonomies:\n  ")
                if style.is_nested
                else indent
            )
        column = len(before.rpartition("\n")[2])
        before += ("tags" if parent else style.key) + (sign if style.indent is None else ":")
        if not front.syntax:
            before, after = f"---\n{before}", "\n---\n"
        return self._new_list(position, position, style, column, before, after)

    def _new_list(self, start: int, end: int, style: Style, column: int, before: str, after: str) -> TagSpan:
        dash = "" if style.indent is None else "\n" + SPACE * (column + style.indent) + "- "

        def enclose(listed: str, _: Sequence[str]) -> str:
            return before + (dash + listed if dash else f"[{listed}]") + after

        return TagSpan(start, end, "", (), dash or ", ", lambda tag: self._quoted(tag, style.quote), enclose)
