"""Read the tags in front matter, and note where and in which style they are written."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tagrec_es.errors import InputError
from tagrec_es.readers.encodings import can_encode
from tagrec_es.readers.front_matter import FrontMatter, Node
from tagrec_es.readers.markdown_folder import Folder
from tagrec_es.readers.spans import TagSpan, Written, gaps, locate
from tagrec_es.readers.tag_lists import NONE, SPACE

_PATHS = (("tags",), ("tag",), ("taxonomies", "tags"))
_ASSIGNMENT = re.compile(r"[ \t]*+[:=]")
_COMMAS = ",、，"
# YAML reads such a word as text wherever it stands, unless it is one of the words for true, false and null.
_PLAIN = re.compile(
    r"(?!(?i:y|n|yes|no|on|off|true|false|null)\Z)[^\W\d_](?:[\w.+/#()&-]|[^\0-\x7f]| (?![# ]|\Z))*+"
)


class Style(NamedTuple):
    """How a list of tags is written."""

    key: str
    quote: str
    indent: int | None
    """How far the dashes of a YAML block list are from its key. It is None for a list in brackets."""


class FrontMatterTags:
    """The tags of one note."""

    def __init__(self, front: FrontMatter, folder: Folder, encoding: str, separator: str | None) -> None:
        self._front, self._text, self._folder, self._encoding = front, front.text, folder, encoding
        self._is_toml = front.fence == "+++"
        self._given = separator
        paths = _PATHS[::-1] if folder.is_zola else _PATHS
        self._lists = [node for path in paths if (node := front.root.get(*path))]

    def read(self) -> list[str]:
        """Return the tags, and tell the folder how they are written."""
        for node in self._lists:
            if isinstance(node.value, list) and node.value:
                self._folder.styles[self._is_toml][self._style(node, node.value)] += 1
                self._folder.nested[node is self._front.root.get("taxonomies", "tags")] += 1
        return [tag for node in self._lists for tag in self._tags(node)]

    def spans(self) -> list[TagSpan]:
        """Return the span of each list, or one for a new key. A YAML alias or `? key` has none."""
        if not self._lists:
            return [self._new_key()]
        usual = (node for node in self._lists if _ASSIGNMENT.match(self._text, node.key_end))
        return [self._span(node) for node in usual if node.style != "*"]

    def _tags(self, node: Node) -> list[str]:
        if isinstance(node.value, str):
            return [tag for _, tag in self._split(node.value, node.key)]
        members = node.value or []
        if isinstance(members, dict) or any(isinstance(member.value, (list, dict)) for member in members):
            raise InputError(f"its field {node.key!r} is neither a text nor a list of texts")
        return [self._bare(member.text()) for member in members]

    def _bare(self, tag: str) -> str:
        return tag.lstrip("#") if self._folder.is_vault else tag

    def _split(self, text: str, key: str) -> list[tuple[str, str]]:
        """Return each tag of a string as it is written, and as it reads."""
        if self._given is None and re.fullmatch(r"\s*(?:#[^\s,#]++[\s,]*+)++", text):
            return [(piece, piece[1:]) for piece in re.findall(r"[^\s,]+", text)]
        if self._given is not None:
            separators = self._given
        elif any(comma in text for comma in _COMMAS):
            separators = _COMMAS
        else:
            is_whole = self._is_toml or self._folder.is_hugo or key.lower() == "tag"
            separators = NONE if is_whole else SPACE
        pattern = r"\s" if separators == SPACE else f"[{re.escape(separators)}]"
        pieces = re.split(pattern, text) if separators else [text]
        return [(piece, self._bare(piece.strip())) for piece in pieces if piece.strip()]

    def _style(self, node: Node, members: Sequence[Node]) -> Style:
        quote = members[-1].style if members[-1].style in ("'", '"') else ""
        if node.style:
            return Style(node.key, quote, None)
        dash = self._text.rfind("-", 0, members[0].start)
        return Style(node.key, quote, self._column(dash) - self._column(node.key_start))

    def _usual_style(self) -> Style:
        styles: Counter[Style] = self._folder.styles[self._is_toml]
        return styles.most_common(1)[0][0] if styles else Style("tags", "", None if self._is_toml else 2)

    def _column(self, position: int) -> int:
        return position - self._text.rfind("\n", 0, position) - 1

    def _quoted(self, text: str, quote: str, *, in_list: bool = True) -> str:
        """Return a text in a style of quotes, or else in the double quotes that YAML and TOML share."""
        if self._needs_no_escape(text):
            is_plain = _PLAIN.fullmatch(text if in_list else text.replace(",", ""))
            if not quote and is_plain and not self._is_toml:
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

    def _span(self, node: Node) -> TagSpan:
        if isinstance(node.value, list):
            return self._list(node, node.value)
        if node.text().strip() or self._is_toml:
            return self._string(node)
        # The key has no value. A comment after it stays on its line.
        start, end = self._text.index(":", node.key_end) + 1, self._text.index("\n", node.end)
        comment, style = self._text[node.end : end].rstrip(), self._usual_style()
        before, after = (" ", comment) if style.indent is None else (comment, "")
        return self._new_list(start, end, style, self._column(node.key_start), before, after)

    def _list(self, node: Node, members: list[Node]) -> TagSpan:
        if node.style:
            start, end = self._text.index("[", node.start) + 1, node.end - 1
        else:
            start, end = self._text.index(":", node.key_end) + 1, self._text.index("\n", node.end)
        text = self._text[start:end]
        tags = [Written(self._bare(tag.text()), tag.start - start, tag.end - start) for tag in members]
        between = gaps(text, [Written("", 0, 0), *tags, Written("", len(text), 0)])
        style = self._style(node, members) if members else self._usual_style()
        quote = (
            style.quote if any(member.value is not None for member in members) else self._usual_style().quote
        )
        if not node.style:
            separator = "\n" + SPACE * (self._column(node.key_start) + (style.indent or 0)) + "- "
        elif tags and (own_line := re.search(r"\n[ \t]*\Z", between[-2])):
            separator = f",{own_line[0]}"
        else:
            separator = "," if between[1:-1] == [","] * (len(tags) - 1) and tags[1:] else ", "
        return TagSpan(
            start,
            end,
            text,
            tags,
            separator,
            quote=lambda tag: self._quoted(tag, quote),
            enclose=lambda listed, left: listed if left or node.style else f" []{listed}",
            spell=self._bare,
            has_comments=any("#" in gap for gap in between),
        )

    def _string(self, node: Node) -> TagSpan:
        """Return the span of a string of tags. It becomes a list if it cannot hold its new tags."""
        text = node.text().strip()
        tags = locate(text, self._split(text, node.key))
        between = gaps(text, tags)
        # Of the programs that keep such folders, only Jekyll is sure to split a string.
        separator = between[-1] if between else self._given or (SPACE if self._folder.is_jekyll else NONE)
        sign = "#" if tags and text.startswith("#") and not tags[0].tag.startswith("#") else ""

        def enclose(listed: str, left: Sequence[str]) -> str:
            if left and [tag for _, tag in self._split(listed, node.key)] == list(left):
                return self._quoted(listed, node.style, in_list=False)
            return f"[{', '.join(self._quoted(tag, node.style) for tag in left)}]"

        return TagSpan(
            node.start, node.end, text, tags, separator, lambda tag: sign + tag, enclose, self._bare
        )

    def _new_key(self) -> TagSpan:
        """Return the span of a new key, which is written as most notes of the folder write theirs."""
        root, style, nested = self._front.root, self._usual_style(), self._folder.nested
        taxonomies = root.get("taxonomies")
        is_nested = taxonomies or nested[True] > nested[False] or (self._folder.is_zola and not nested)
        key = ("tags" if is_nested else style.key) + (" = " if self._is_toml else ":")
        parent = taxonomies if taxonomies and isinstance(taxonomies.value, dict) else root
        before, after = "", "\n"
        position = len(self._text.rstrip()) + self._text[len(self._text.rstrip()) :].find("\n") + 1
        if parent.style == "{":
            position, style, after = parent.start + 1, style._replace(indent=None), "," * bool(parent.value)
        elif parent.style == ".":
            position, before = self._text.index("\n", parent.end) + 1, "taxonomies."
        elif is_nested and parent is root:
            before = "[taxonomies]\n" if self._is_toml else "taxonomies:\n  "
        elif self._is_toml or parent is not root:
            position = self._text.index("\n", parent.end) + 1
        if not self._is_toml and parent.value and not parent.style:
            before = SPACE * self._column(parent.start) + before
        column = len(before.rpartition("\n")[2])
        before += key + SPACE * (style.indent is None and not self._is_toml)
        if not self._front.fence:
            before, after = f"---\n{before}", "\n---\n"
        return self._new_list(position, position, style, column, before, after)

    def _new_list(self, start: int, end: int, style: Style, column: int, before: str, after: str) -> TagSpan:
        dash = "" if style.indent is None else "\n" + SPACE * (column + style.indent) + "- "
        return TagSpan(
            start,
            end,
            "",
            (),
            dash or ", ",
            quote=lambda tag: self._quoted(tag, style.quote),
            enclose=lambda listed, _: before + (dash + listed if dash else f"[{listed}]") + after,
            spell=self._bare,
        )
