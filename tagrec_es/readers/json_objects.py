"""From decoded JSON to entries: our own posts, Pinboard's, browsers' trees, and any with known keys."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from json import JSONDecodeError
from typing import Any, NamedTuple

from tagrec_es.errors import InputError
from tagrec_es.readers import limits
from tagrec_es.readers.columns import Columns, plain_name
from tagrec_es.readers.files import File
from tagrec_es.readers.records import Entry, FileError, Options, Record, Rejected, Skipped, shown
from tagrec_es.readers.tag_lists import evident_separator

TOO_DEEP = f"it is nested more than the limit of {limits.MAX_NESTING} levels deep"

_KEY = re.compile(r'"([^"\\\n]{1,100})"\s*:')
_TAGS_AS_TEXT = re.compile(r'"(?:tags|keywords|labels)"\s*:\s*"([^"\\]*)"', re.IGNORECASE)


def invalid(error: ValueError) -> str:
    cause = (
        error.msg.removesuffix(" at").removesuffix(" starting")
        if isinstance(error, JSONDecodeError)
        else error
    )
    return f"it is not valid JSON ({cause})"


class _Within(NamedTuple):
    """What the objects around a post say of it."""

    folders: tuple[str, ...] = ()
    private: bool = False


class Objects:
    """Reads the JSON values of one file."""

    def __init__(self, file: File, options: Options) -> None:
        self._file = file
        self._options = options
        self._columns = lru_cache(maxsize=256)(self._columns_of)
        self._names_users = "user" in Columns(list(set(_KEY.findall(file.head))), options).at
        # A mistyped key must not pass for one that is absent: it may be the one that marks posts private.
        for name in options.columns.values():
            keys = (key for chunk in file.chunks() for key in _KEY.findall(chunk))
            if not any(plain_name(key) == plain_name(name) for key in keys):
                raise FileError(file.name, None, f"no object has the key {name!r}")
        self._separator = evident_separator(_TAGS_AS_TEXT.findall(file.head))

    def read(self, line: int, value: object) -> Iterator[Record]:
        """The records in one value. A value that holds none is itself a bad record."""
        try:
            found = list(self._walk(value, _Within(), 1))
        except InputError as error:
            yield Rejected(self._file.name, line, str(error))
            return
        if not found and not _is_empty_container(value):
            found = [(value, _Within())]
        for number, (each, within) in enumerate(found, 1):
            try:
                yield self._entry(line, each, within)
            except InputError as error:
                yield Rejected(self._file.name, line, f"record {number}: " * (len(found) > 1) + str(error))

    def _walk(self, value: object, within: _Within, depth: int) -> Iterator[tuple[Any, _Within]]:
        """The objects that stand for posts."""
        if depth > limits.MAX_NESTING:
            raise InputError(TOO_DEEP)
        if isinstance(value, list):
            found = [list(self._walk(each, within, depth + 1)) for each in value]
            if any(found):  # Then this is a list of posts, and the members that gave none are bad ones.
                for each, inner in zip(value, found, strict=True):
                    yield from inner or ([] if _is_empty_container(each) else [(each, within)])
        elif isinstance(value, dict):
            columns = self._columns(tuple(value))
            if "item" in columns.at and not self._is_envelope(value):
                yield value, within
                return
            if holder := self._link_holder(value):
                outer = {key: each for key, each in value.items() if each or key not in value[holder]}
                outer.pop(holder, None)
                yield value[holder] | outer, within
                return
            folders, private = within.folders, within.private or columns.hides(list(value.values()))
            if "children" in value and isinstance(name := value.get("title") or value.get("name"), str):
                folders = (*folders, name)
            for key, each in value.items():
                yield from self._walk(each, _Within(folders, private or key == "private"), depth + 1)

    def _link_holder(self, value: dict[str, Any]) -> str | None:
        """The key under which a post keeps its link, as in `{"tags": [], "content": {"url": ""}}`."""
        if self._columns(tuple(value)).at.keys() & {"tags", "user", "time"} and "children" not in value:
            for key, each in value.items():
                if (
                    plain_name(key) != "user"
                    and isinstance(each, dict)
                    and "item" in self._columns(tuple(each)).at
                ):
                    return key
        return None

    def _is_envelope(self, value: dict[str, Any]) -> bool:
        """Whether the object's own link is that of a feed or a folder, whose posts it lists."""
        lists = (value.get(key) for key in ("items", "posts", "bookmarks", "links", "children"))
        return "tags" not in value and any(
            isinstance(each, list) and each and isinstance(each[0], dict) and "title" in each[0]
            for each in lists
        )

    def _entry(self, line: int, value: object, within: _Within) -> Entry | Skipped:
        if not isinstance(value, dict):
            raise InputError(f"a post must be a JSON object, not {shown(value)}")
        columns = self._columns(tuple(value))
        if "item" not in columns.at:
            raise InputError("it has no item or url; --column item=KEY names the key that holds one")
        row = list(value.values())
        if columns.separator is None and any(
            isinstance(c, str) and " " in c for c in columns.cells("tags", row)
        ):
            raise InputError("its tags could be phrases or words; pass --tag-separator space or none")
        entry = columns.entry(line, row)
        if isinstance(entry, Skipped):
            return entry
        entry.folders = entry.folders or within.folders
        entry.private |= within.private
        if entry.user is None and self._names_users and self._options.user is None:
            raise InputError("it names no user")
        entry.verbatim = columns.own_names
        entry.whole = entry.user is not None and "tag" not in columns.at
        return entry

    def _columns_of(self, keys: tuple[str, ...]) -> Columns:
        columns = Columns(keys, self._options)
        if columns.separator is None:
            columns.separator = self._separator
        return columns


def _is_empty_container(value: object) -> bool:
    """An empty list, or a browser's empty folder or separator."""
    if isinstance(value, dict):
        kinds = ("text/x-moz-place-container", "text/x-moz-place-separator")
        return "children" in value or value.get("type") in kinds
    return value == []
