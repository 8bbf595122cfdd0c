"""Find the records in decoded JSON, and read each by its keys."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, NamedTuple

from tagrec_es.checks import shown
from tagrec_es.errors import InputError
from tagrec_es.readers import limits
from tagrec_es.readers.backup import ARRIVAL, arrival_in, backup_record
from tagrec_es.readers.columns import Columns
from tagrec_es.readers.files import File
from tagrec_es.readers.privacy import TOO_DEEP, leaves
from tagrec_es.readers.producers import PRODUCERS, Producer
from tagrec_es.readers.reaction_columns import columns_of
from tagrec_es.readers.records import (
    Entry,
    Fields,
    FileError,
    Options,
    Record,
    Rejected,
    plain_name,
    word_set,
)
from tagrec_es.readers.tag_lists import evident_separator
from tagrec_es.schema.links import is_link

_KEY = re.compile(r'"([^"\\\n]{1,100})"\s*:')
_TAGS_AS_TEXT = re.compile(r'"(?:tags|keywords|labels)"\s*:\s*"([^"\\]*)"', re.IGNORECASE)
_RECORD_LISTS = word_set("items posts bookmarks children entries records results data")
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_PAIR_OR_BRACKET = re.compile(rf"({_STRING}\s*+:\s*+(?:{_STRING}|-?\d++))|{_STRING}|([{{\[])|[}}\]]")


def invalid(error: ValueError | RecursionError) -> str:
    """Return the reason for rejecting JSON that could not be decoded."""
    if isinstance(error, RecursionError):
        return TOO_DEEP
    cause = getattr(error, "msg", str(error)).removesuffix(" at").removesuffix(" starting")
    return f"it is not valid JSON ({cause})"


class _Found(NamedTuple):
    """A record, and what the objects around it say about it."""

    value: Any
    outer: Fields = ()
    inherited: Mapping[str, Any] = {}
    folders: tuple[str, ...] = ()


class Objects:
    """Reads the JSON values of one file."""

    def __init__(self, file: File, options: Options) -> None:
        self._file = file
        self._options = options
        self._columns = lru_cache(maxsize=256)(self._columns_of)
        fields = columns_of(file.name, list(set(_KEY.findall(file.head))), options).positions.keys()
        self._names_users, self._names_tags = "user" in fields, bool(fields & {"tags", "tag"})
        self._separator = evident_separator(_TAGS_AS_TEXT.findall(file.head))
        # `privacy` looks for the keys that were named as marks, in all the files together.
        named = [name for field, name in options.columns.items() if field not in ("private", "public")]
        self._paths = [name for name in named if "." in name]
        for name in filter(None, named):
            wanted = plain_name(name), plain_name(name.rpartition(".")[2])
            if not any(plain_name(key) in wanted for chunk in file.chunks() for key in _KEY.findall(chunk)):
                raise FileError(file.name, None, f"no object has the key {name!r}")

    def read(self, line: int, value: object) -> Iterator[Record]:
        """Yield the records in a line's value, a member of the outer list, or a whole document."""
        if isinstance(value, dict) and value.keys() == {"end", "count"}:  # The service's exports end so.
            return
        try:
            if (saved := backup_record(value)) is not None:
                yield saved
                return
            producer, found = self._find(value)
        except InputError as error:
            yield Rejected(self._file.name, line, str(error))
            return
        for index, place in enumerate(found, 1):
            record = self._record(line, place, producer)
            if isinstance(record, Entry) and record.fault and len(found) > 1:
                record.fault = f"record {index}: {record.fault}"
            yield record

    def broken(self, line: int, text: str, reason: str) -> Record:
        """Reject an object that cannot be decoded. If it names a post, that post is made private."""
        fields: dict[str, Any] = {}
        depth = 0
        for token in _PAIR_OR_BRACKET.finditer(text):
            depth += 1 if token[2] else -(token[0] in "]}")
            if token[1] and depth == 1 and text[token.end() : token.end() + 1]:
                with suppress(ValueError):
                    fields = json.loads(f"{{{token[1]}}}") | fields
            if len(fields) > 100:
                break
        entry = self._record(line, _Found(fields), None)
        if not isinstance(entry, Entry):
            return Rejected(self._file.name, line, reason)
        entry.fault, entry.private = reason, True
        return entry

    def _find(self, value: object) -> tuple[Producer | None, list[_Found]]:
        """Return the producer of a document, if it is a known one, and the records in the document."""
        if isinstance(value, list):
            return None, [_Found(member) for member in value]
        if not isinstance(value, dict):
            return None, [_Found(value)]
        if (path := self._options.records) is not None:
            keys = [key for key in path.split(".") if key]
            if keys and keys[0] not in (*value, "*"):
                raise InputError(f"it has no key {keys[0]!r}, which --records names")
            return None, list(self._follow(_Found(value), keys, None))
        fields = self._columns(tuple(self._lifted(value)), None).positions.keys()
        lists = [key for key, member in value.items() if self._lists_records(member)]
        # A record may list its images, but a user, a feed or a folder has a link as well as records.
        is_record = "item" in fields and _RECORD_LISTS.isdisjoint(lists)
        if is_record and fields & {"tags", "tag", "user"}:
            return None, [_Found(value)]
        if producer := next((known for known in PRODUCERS if known.document(value)), None):
            keys = [key for key in producer.path.split(".") if key]
            return producer, list(self._follow(_Found(value), keys, producer))
        if is_record:
            return None, [_Found(value)]
        paths = {path.rpartition(".")[0]: path for path in self._item_paths(value) if "." in path}
        # An object around a single list of records, as many APIs give, leaves nothing to guess.
        if len(lists) == 1 and "user" not in fields and len({path.split(".")[0] for path in paths}) == 1:
            listed = self._columns(tuple(value[lists[0]][0]), None).positions.keys()
            # An object whose members lack its title, text or tags may itself be a post, with links in it.
            if (
                lists[0] in _RECORD_LISTS
                or "tags" in listed
                or not (fields & {"title", "text", "tags"}) - listed
            ):
                return None, list(self._follow(_Found(value), lists, None))
        if paths and not self._columns(tuple(value), None).cited:
            choices = " or ".join(f"--records {path[:60]}" for path in list(paths)[:3])
            link = next(iter(paths.values()))[:60]
            raise InputError(
                f"it names no item, and its links are nested; say where the records are, as in {choices}, "
                f"or, if this object is itself a record, where its item is, as in "
                f"--records . --column item={link}"
            )
        return None, [_Found(value)]

    def _lists_records(self, value: object) -> bool:
        first = value[0] if isinstance(value, list) and value else None
        return isinstance(first, dict) and "item" in self._columns(tuple(first), None).positions

    def _item_paths(self, value: Mapping[str, Any]) -> Iterator[str]:
        for key, member in value.items():
            for path, _ in leaves(key, member):
                if "item" in self._columns((path.rpartition(".")[2],), None).positions:
                    yield path

    def _follow(
        self, place: _Found, keys: Sequence[str], producer: Producer | None, depth: int = 1
    ) -> Iterator[_Found]:
        """Yield the records that a path of keys leads to, entering every list on the way."""
        value, outer, inherited, folders = place
        if depth > limits.MAX_NESTING:
            raise InputError(TOO_DEEP)
        if isinstance(value, list):
            for member in value:
                yield from self._follow(place._replace(value=member), keys, producer, depth + 1)
            return
        if not keys and producer and isinstance(value, dict) and producer.children in value:
            keys = [producer.children]
        if not keys or not isinstance(value, dict):
            # Chrome keeps a version beside its root folders.
            yield from [place] * (
                not keys and (isinstance(value, dict) or not (producer and producer.children))
            )
            return
        if producer:
            inherited = {
                **inherited,
                **{key: value[key] for key in producer.inherited.split() if key in value},
            }
            if isinstance(name := value.get("title") or value.get("name"), str) and (
                depth > 1 or producer.children
            ):
                folders = (*folders, name)
        elif keys[0] != "*":
            around = [(key, member) for key, member in value.items() if key != keys[0]]
            outer = [*outer, *around]
            owners = self._columns(tuple(value), None).cells("user", list(value.values()))
            inherited = {"user": owners[0]} if owners and isinstance(owners[0], (str, int)) else inherited
        for key in value if keys[0] == "*" else [keys[0]] * (keys[0] in value):
            # The key may itself be a mark, as in {"private": [...]}.
            inner = _Found(value[key], outer if producer else [*outer, (key, True)], inherited, folders)
            yield from self._follow(inner, keys[1:], producer, depth + 1)

    def _record(self, line: int, place: _Found, producer: Producer | None) -> Record:
        value = place.value
        if producer and isinstance(value, str):  # Mastodon lists an account's bookmarks as bare links.
            self._file.producer = producer.name
            return Entry(line, value, private=True, link=True)
        if isinstance(value, str) and is_link(value):
            return Entry(line, value, outer=place.outer, link=True)
        if not isinstance(value, dict):
            return Rejected(
                self._file.name, line, f"a {self._options.noun} must be a JSON object, not {shown(value)}"
            )
        if producer and isinstance(inner := value.get(producer.unwrap), dict):
            own = {key: member for key, member in value.items() if key != producer.unwrap}
            value = own | {key: member for key, member in inner.items() if key != "title" or not own.get(key)}
        if arrival := arrival_in(value):
            value = {key: member for key, member in value.items() if key != ARRIVAL}
        value = self._lifted(value)
        if place.inherited and (producer or "user" not in self._columns(tuple(value), None).positions):
            value = {**value, **place.inherited}
        columns, row = self._columns(tuple(value), producer), list(value.values())
        entry = columns.entry(line, row, place.folders)
        self._file.producer = self._file.producer or columns.producer.name
        if not isinstance(entry, Entry):
            return entry
        entry.outer, entry.verbatim, entry.arrival = place.outer, columns.own_names, arrival
        if "item" not in columns.positions and not columns.cited:
            entry.fault = "it has no item or url; --column item=KEY names the key that holds one"
        elif columns.separator is None and any(
            isinstance(cell, str) and " " in cell for cell in columns.cells("tags", row)
        ):
            entry.fault = "its tags could be phrases or words; pass --tag-separator space or none"
        elif entry.user is None and self._names_users and self._options.user is None:
            entry.fault = entry.fault if columns.producer.personal else "it names no user"
        return entry

    def _lifted(self, record: dict[str, Any]) -> dict[str, Any]:
        """Copy each nested value that the caller has named, such as `page.url`, to the top of a record."""
        for path in self._paths:
            value: Any = record
            for key in path.split("."):
                value = value.get(key) if isinstance(value, dict) else None
            if value is not None:
                record = record | {path: value}
        return record

    def _columns_of(self, keys: tuple[str, ...], producer: Producer | None) -> Columns:
        # Among tagged posts, one that leaves its tags out is no reaction.
        make = Columns if self._names_tags else partial(columns_of, self._file.name)
        columns = make(keys, self._options, producer)
        if columns.separator is None:
            columns.separator = self._separator
        return columns
