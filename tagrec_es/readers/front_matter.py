"""Parse the YAML or TOML at the top of a note into a tree that knows where each value is written.

Every value stays text, so `no`, `1.10` and `2024-01-02` are the tags that their author typed.
"""

from __future__ import annotations

import base64
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tagrec_es.errors import InputError
from tagrec_es.readers import limits
from tagrec_es.readers.privacy import TOO_DEEP

# Hexo lets a post leave out the first fence.
OPENING = re.compile(r"\s*+(?P<fence>---|\+\+\+)[ \t]*+\n|(?=(?:title|layout|date): (?:.++\n){1,40}?\n?---)")
_CLOSING = {
    "---": re.compile(r"^(?:---++|\.\.\.)[ \t]*+$", re.MULTILINE),
    "+++": re.compile(r"^\+\+\+[ \t]*+$", re.MULTILINE),
}
_FIELD = re.compile(r"""\s*+[\w"'-]++ *+[:=]\s""")
_TOML_TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^"\\])*+"|'[^']*+'|#[^\n]*+|[\w+:-]++|\S|\n''',
    re.DOTALL,
)


@dataclass(slots=True)
class Node:
    """A value. That of a mapping is by its keys in lower case, since Hugo and Obsidian ignore their case."""

    value: str | list[Node] | dict[str, Node] | None
    start: int
    end: int
    style: str = ""
    """The quote or bracket that opens the value, or `*` for a YAML alias."""
    key: str = ""
    key_start: int = 0
    key_end: int = 0

    def get(self, *path: str) -> Node | None:
        """Return the value at a path of keys."""
        found = self.value.get(path[0]) if isinstance(self.value, dict) else None
        return found.get(*path[1:]) if found and path[1:] else found

    def text(self, *path: str) -> str:
        """Return the text at a path of keys, or an empty string if there is none."""
        node = self.get(*path) if path else self
        return node.value if node and isinstance(node.value, str) else ""

    def plain(self) -> object:
        """Return the value without positions. Aliases could make it huge, so only those of texts count."""
        if self.style == "*" or not isinstance(self.value, (list, dict)):
            return self.text() or None
        if isinstance(self.value, list):
            return [member.plain() for member in self.value]
        return {member.key: member.plain() for member in self.value.values()}


class FrontMatter(NamedTuple):
    """The top of a note. `fence` is `---` for YAML, `+++` for TOML, and empty if the note has neither."""

    fence: str
    text: str
    """The note up to the closing fence."""
    root: Node
    body_start: int


def parse(note: str) -> FrontMatter:
    """Return a note's front matter, or raise InputError if it has one that cannot be read."""
    if re.match(r'\s*\{\s*"', note):
        raise InputError("its front matter is JSON, and only YAML and TOML are read")
    if opening := OPENING.match(note):
        fence, start = opening["fence"] or "---", opening.end()
        if closing := _CLOSING[fence].search(note, start):
            text = note[: closing.start()]
            if len(text) > limits.MAX_FRONT_MATTER:
                raise InputError(
                    f"its front matter is over the limit of {limits.MAX_FRONT_MATTER:,} characters"
                )
            root = _yaml(text, start) if fence == "---" else _toml(text, start)
            if isinstance(root.value, dict):
                return FrontMatter(fence, text, root, closing.end())
        if _FIELD.match(note, start):  # Otherwise the note merely begins with a horizontal rule.
            raise InputError(f"its front matter has no closing {fence}")
    return FrontMatter("", "", Node({}, 0, 0), 0)


@dataclass(slots=True)
class _Open:
    """A YAML list or mapping that has not ended yet, with its members, or its keys and values in turn."""

    node: Node
    members: list[Node] = field(default_factory=list)


def _yaml(text: str, offset: int) -> Node:
    import yaml

    stack, anchors = [_Open(Node([], 0, 0))], dict[str, Node]()
    try:
        # `yaml.compose` would recurse in C without a limit.
        for event in yaml.parse(text[offset:], yaml.CBaseLoader):
            assert event.start_mark and event.end_mark  # noqa: PT018
            start, end = offset + event.start_mark.index, offset + event.end_mark.index
            if isinstance(event, yaml.CollectionEndEvent):
                _close(stack.pop(), end)
            elif isinstance(event, yaml.AliasEvent):
                target = anchors.get(event.anchor or "")
                stack[-1].members.append(Node(target.value if target else None, start, end, "*"))
            elif isinstance(event, yaml.NodeEvent):
                stack[-1].members.append(node := Node(None, start, start + len(text[start:end].rstrip())))
                anchors[event.anchor or ""] = node
                if isinstance(event, yaml.ScalarEvent):
                    node.value, node.style = _scalar(event.value, event.style, event.tag), event.style or ""
                elif isinstance(event, yaml.CollectionStartEvent):
                    node.value = {} if isinstance(event, yaml.MappingStartEvent) else []
                    node.style = text[end - 1] if event.flow_style else ""
                    stack.append(_Open(node))
                if len(stack) > limits.MAX_NESTING:
                    raise InputError(TOO_DEEP)
    except yaml.YAMLError as error:
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        mark = getattr(error, "problem_mark", None)
        place = f" in line {text.count(chr(10), 0, offset + mark.index) + 1}" if mark else ""
        raise InputError(f"its front matter is not valid YAML{place} ({problem})") from None
    return stack[0].members[0] if stack[0].members else Node({}, offset, offset)


def _scalar(value: str, style: str | None, tag: str | None) -> str | None:
    if (tag or "").endswith("binary"):  # Jekyll's importers wrote any text that is not ASCII in this way.
        try:
            return base64.b64decode(value).decode()
        except ValueError:
            raise InputError("its front matter has a binary value that is not text") from None
    return None if not style and value in ("", "~", "null", "Null", "NULL") else value


def _close(collection: _Open, end: int) -> None:
    node, members = collection.node, collection.members
    node.end = end if node.style else members[-1].end
    if isinstance(node.value, list):
        node.value = members
        return
    for key, member in zip(members[::2], members[1::2], strict=True):
        member.key, member.key_start, member.key_end = key.text(), key.start, key.end
    node.value = {member.key.lower(): member for member in members[1::2]}


def _toml(text: str, offset: int) -> Node:
    try:
        tomllib.loads("\n" * text.count("\n", 0, offset) + text[offset:])
        return _TomlSpans(text, offset).document()
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"its front matter is not valid TOML ({error})") from None
    except RecursionError:
        raise InputError(TOO_DEEP) from None


class _TomlSpans:
    """Finds the positions in valid TOML, which `tomllib` does not give. A table ends with its last line."""

    def __init__(self, text: str, offset: int) -> None:
        self._text, self._offset = text, offset
        self._tokens = [token for token in _TOML_TOKEN.finditer(text, offset) if token[0][0] != "#"][::-1]

    def document(self) -> Node:
        root = table = Node({}, self._offset, self._offset - 1)
        while self._tokens:
            if self._tokens[-1][0] == "[":
                header = list(self._until("\n"))
                table = self._put(root, header, Node({}, header[0].start(), 0))
            elif self._tokens[-1][0] != "\n":
                self._pair(table)
            else:
                self._tokens.pop()
                continue
            table.end = self._tokens[-1].start()
        return root

    def _until(self, *ends: str) -> Iterator[re.Match[str]]:
        while self._tokens[-1][0] not in ends:
            yield self._tokens.pop()

    def _pair(self, table: Node) -> None:
        keys = list(self._until("="))
        self._tokens.pop()
        self._put(table, keys, self._value())

    def _put(self, table: Node, tokens: list[re.Match[str]], node: Node) -> Node:
        keys = [token for token in tokens if token[0] not in "[.]"]
        if len(keys) > limits.MAX_NESTING:
            raise InputError(TOO_DEEP)
        for key in keys:
            members = table.value if isinstance(table.value, dict) else {}
            name = _toml_text(key[0])
            member = node if key is keys[-1] else Node({}, key.start(), node.end, ".")
            table = members.setdefault(name.lower(), member)
            member.key, member.key_start, member.key_end = name, key.start(), key.end()
        return table

    def _value(self) -> Node:
        first = self._tokens.pop()
        if first[0] not in "[{":
            end = [first, *self._until(",", "]", "}", "\n")][-1].end()
            style = first[0][0] if first[0][0] in "\"'" else ""
            return Node(_toml_text(self._text[first.start() : end]), first.start(), end, style)
        node = Node([] if first[0] == "[" else {}, first.start(), 0, first[0])
        while self._tokens[-1][0] not in "]}":
            if self._tokens[-1][0] in ",\n":
                self._tokens.pop()
            elif isinstance(node.value, list):
                node.value.append(self._value())
            else:
                self._pair(node)
        node.end = self._tokens.pop().end()
        return node


def _toml_text(written: str) -> str:
    return str(tomllib.loads(f"v = {written}")["v"]) if written[0] in "\"'" else written
