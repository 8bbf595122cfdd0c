"""Parse the YAML, TOML or JSON at the top of a note.

Every value stays text, so `no`, `1.10` and `2024-01-02` are the tags that their author typed.
"""

from __future__ import annotations

import base64
import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile
from typing import Any, NamedTuple

import yaml

from tagrec_es.errors import InputError
from tagrec_es.readers import limits
from tagrec_es.readers.privacy import TOO_DEEP

YAML, TOML, JSON = "YAML", "TOML", "JSON"
# Hugo's JSON has no fence, and Hexo lets a post leave out the first one.
OPENING = re.compile(
    r"\s*+(?P<fence>---|\+\+\+)[ \t]*+\n|\s*+(?P<json>(?=\{\s*+[\"}]))"
    r"|(?=(?:title|layout|date): (?:.++\n){1,40}?\n?---)"
)
_CLOSING = {
    "---": re.compile(r"^(?:---++|\.\.\.)[ \t]*+$", re.MULTILINE),
    "+++": re.compile(r"^\+\+\+[ \t]*+$", re.MULTILINE),
}
_OTHER_FENCE = re.compile(r"\s*+(---[a-z]++|;;;)[ \t]*+\n")  # Eleventy and Hexo allow these.
_FIELD = re.compile(r"""\s*+[\w"'-]++ *+[:=]\s""")
_MISTYPED_FIELD = re.compile(r"(?i)\s*+(?:title|tags?|date|draft|layout)[:：]")
_MOST_ALIASES = 10  # Each alias of a list or mapping could double the size of the front matter.
_MOST_KEYS_TRIED = 20


class FrontMatter(NamedTuple):
    """The top of a note. Its `syntax` is empty if the note has no front matter."""

    syntax: str
    text: str
    """The note up to the closing fence."""
    start: int
    """The position after the opening fence."""
    fields: dict[str, Any]
    """The values are texts, lists and mappings. A null is an empty text."""
    body_start: int

    def get(self, *path: str) -> Any:
        """Return the value at a path of keys in lower case, or None. Hugo and Obsidian ignore their case."""
        value: Any = self.fields
        for key in path:
            value = {k.lower(): v for k, v in value.items()}.get(key) if isinstance(value, dict) else None
        return value

    def string(self, key: str) -> str:
        """Return the text of a field, or an empty string if it has none."""
        return value if isinstance(value := self.get(key), str) else ""

    def key(self, *path: str) -> re.Match[str] | None:
        """Find the last key of a path in the text. The match ends with the sign that follows the key.

        The same word may stand in a comment, a string or another table, and the parsers of TOML and JSON give
        no positions. So each occurrence is renamed in turn, until the parser finds the new name at the path.
        """
        keys = re.finditer(rf"""(?i)["']?\b({path[-1]})["']?[ \t]*+[:=.\]]""", self.text)
        for key in reversed(list(islice(keys, _MOST_KEYS_TRIED))):
            with suppress(InputError):
                renamed = f"{self.text[: key.end(1)]}_{self.text[key.end(1) :]}"
                fields = _load(self.syntax, renamed, self.start)[0]
                if self._replace(fields=fields).get(*path[:-1], f"{path[-1]}_") is not None:
                    return key
        return None


def parse(note: str) -> FrontMatter:
    """Return a note's front matter, or raise InputError if it has one that cannot be read."""
    if fence := _OTHER_FENCE.match(note):
        raise InputError(f"its front matter opens with {fence[1][:20]}; only ---, +++ and {{ are read")
    if opening := OPENING.match(note):
        sign, start = opening["fence"] or "---", opening.end()
        if opening["json"] is not None:
            fields, end = _load(JSON, note[: limits.MAX_FRONT_MATTER], start)
            return FrontMatter(JSON, note[:end], start, fields, end)
        if closing := _CLOSING[sign].search(note, start):
            if closing.start() > (limit := limits.MAX_FRONT_MATTER):
                raise InputError(f"its front matter is over the limit of {limit:,} characters")
            syntax, text = YAML if sign == "---" else TOML, note[: closing.start()]
            if isinstance(fields := _load(syntax, text, start)[0], dict):
                return FrontMatter(syntax, text, start, fields, closing.end())
            if _MISTYPED_FIELD.match(note, start):
                raise InputError("its front matter is not valid YAML (each key needs a colon and a space)")
        if _FIELD.match(note, start):  # Otherwise the note merely begins with a horizontal rule.
            raise InputError(f"its front matter has no closing {sign}")
    return FrontMatter("", "", 0, {}, 0)


def _load(syntax: str, text: str, start: int) -> tuple[Any, int]:
    """Return the value that begins at a position, and its end."""
    padded = "\n" * text.count("\n", 0, start) + text[start:]  # An error then names the note's own line.
    try:
        if syntax == JSON:
            value, end = json.JSONDecoder(parse_float=str).raw_decode(text, start)
            return _as_text(value), end
        return _as_text(tomllib.loads(padded, parse_float=str) if syntax == TOML else _yaml(padded)), 0
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except InputError:
        raise
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"its front matter is not valid YAML in line {line} ({error.problem})") from None
    except (ValueError, yaml.YAMLError) as error:
        raise InputError(f"its front matter is not valid {syntax} ({str(error).splitlines()[0]})") from None


def _as_text(value: object) -> Any:
    if isinstance(value, dict):
        return {key: _as_text(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(_as_text, value))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _yaml(text: str) -> Any:
    """Build the value from the parser's events. `yaml.load` would recurse in C without a limit."""
    events: Iterator[Any] = islice(yaml.parse(text, yaml.CBaseLoader), 2, None)
    anchors: dict[str, Any] = {}
    aliases = 0

    def build(event: Any, depth: int) -> Any:
        nonlocal aliases
        if isinstance(event, yaml.AliasEvent):
            aliases += not isinstance(value := anchors.get(event.anchor or "", ""), str)
            if aliases > _MOST_ALIASES:
                raise InputError(f"its front matter has over {_MOST_ALIASES} aliases of lists and mappings")
            return value
        if depth > limits.MAX_NESTING:
            raise InputError(TOO_DEEP)
        if not isinstance(event, yaml.ScalarEvent):
            inner = takewhile(lambda one: not isinstance(one, yaml.CollectionEndEvent), events)
            value = [build(one, depth + 1) for one in inner]
            if isinstance(event, yaml.MappingStartEvent):
                value = dict(zip(map(str, value[::2]), value[1::2], strict=True))
        elif (event.tag or "").endswith("binary"):  # Jekyll's importers wrote all but ASCII in this way.
            value = base64.b64decode(event.value).decode()
        else:
            value = "" if not event.style and event.value in ("~", "null", "Null", "NULL") else event.value
        anchors[event.anchor] = value
        return value

    return build(first, 1) if (first := next(events, None)) else {}
