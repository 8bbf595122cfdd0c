"""The options that a format's reader is given, and the records that it yields."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, TypeAlias, get_args

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.post import Post
from tagrec_es.reaction import Reaction
from tagrec_es.readers import limits
from tagrec_es.readers.encodings import check_encoding
from tagrec_es.readers.spans import TagSpan
from tagrec_es.readers.tag_lists import named_separator
from tagrec_es.schema.arrival import Arrival
from tagrec_es.vocabulary import SavedTags

DateOrder: TypeAlias = Literal["day-first", "month-first"]
Fields: TypeAlias = Sequence[tuple[str, object]]
"""The names and values of some of a record's fields. A name may occur twice, as it may in a table."""


@dataclass(slots=True)
class Options:
    """The caller's choices, which `read_posts` describes."""

    user: str | None = None
    public: bool = False
    columns: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    tag_separator: str | None = None
    folder_tags: bool = False
    privacy: Iterable[str] = ()
    records: str | None = None
    encoding: str | None = None
    on_reject: Callable[[Rejected], object] | None = None
    on_warning: Callable[[Notice], object] | None = None
    on_error: Callable[[InputError], object] | None = None
    noun: Literal["post", "reaction"] = "post"
    """What the records are read as."""

    def __post_init__(self) -> None:
        if self.user is not None:
            checks.user(self.user)
        checks.flag("public", self.public)
        if self.records is not None:
            checks.text("records", self.records, checks.MAX_TAG)
        if self.date_order not in (None, *get_args(DateOrder)):
            raise InputError(f"date_order must be 'day-first' or 'month-first', not {self.date_order!r}")
        check_encoding(self.encoding)
        self.privacy = checks.strings("privacy", self.privacy, checks.MAX_TAG, limits.MAX_REPORTED)
        self.tag_separator = self.tag_separator and named_separator(self.tag_separator)


@dataclass(slots=True)
class Entry:
    """One record as the file gives it, before it is cleaned."""

    line: int
    item: str
    user: str | None = None
    """The owner, or None in one person's export."""
    tags: Sequence[str] = ()
    title: str = ""
    text: str = ""
    time: object = None
    private: bool = False
    private_tags: Sequence[str] = ()
    url: str = ""
    """The link, if the item is a site's own id."""
    folders: Sequence[str] = ()
    public: bool = False
    """Whether the record explicitly says that it is public."""
    other: Fields = ()
    """Every field that the reader did not use. Privacy marks are looked for among these."""
    outer: Fields = ()
    """The fields of the objects or folders around the record."""
    tag_fields: Sequence[tuple[str, Fields]] = ()
    """Each tag that has fields of its own, with those fields."""
    fault: str = ""
    """Why the record is rejected, if it is. Its privacy still applies to other records of the same post."""
    skipped: str = ""
    """The kind of a sound record that is no post, as in `Skipped`."""
    link: bool = False
    """Whether the item should be a web address. The record is skipped if it is another kind of address."""
    verbatim: bool = False
    """Whether the record is in the form that `export` writes, whose text is not tidied."""
    date_order: DateOrder | None = None
    """The order of day and month, if the file's producer always writes one."""
    arrival: Arrival | None = None
    """The post's arrival, if the record is from a backup."""
    mixed_dates: bool = False
    """Whether the file collects dates from many programs, so that one ambiguous date should not stop it."""
    in_doubt: bool = False
    """Whether a field may be a privacy mark, and no rule says what it means."""
    spans: Callable[[], Sequence[TagSpan]] = tuple
    """Returns where the tags are written, once the whole source has been read. New tags go in the first."""
    private_by_default: bool = False
    """Whether the record is private unless it explicitly says that it is public, as a view is."""
    kind: object = None
    weight: object = None
    rating: object = None
    """These three are a reaction's cells, or None where the record has none."""


@dataclass(frozen=True, slots=True)
class Notice:
    """A remark about a place in a file. `line` counts from 1, and is None for the whole file."""

    file: str
    line: int | None
    reason: str

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}" if self.line else self.file

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


class Rejected(Notice):
    """A record that should have been a post, or a part of a file that could not be read."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Skipped:
    """A sound record that is not a post. `kind` is a plural, such as "saved logins"."""

    kind: str
    doubt: str = ""
    """Why posts may have been left unread with it, if they may. `sync` then removes nothing."""


Record: TypeAlias = Post | Entry | Rejected | Skipped | Reaction | SavedTags


class FileError(InputError):
    """A whole file cannot be read, as opposed to one record in it."""

    def __init__(self, file: str, line: int | None, reason: str) -> None:
        super().__init__(file, line, reason)
        self.rejected = Rejected(file, line, reason)

    def __str__(self) -> str:
        return str(self.rejected)


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """Return a field's name without case, punctuation or a remark in brackets, as in `Time (UTC)`."""
    return re.sub(r"(?<=.)\((?!private\))[^()]*\)|[\W_]", "", name.casefold())


def keep_repeats(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    """Return fields by name. The earlier values of a repeated name are kept, as one may be a privacy mark.

    They go under the name with a space after it, which has the same plain name.
    """
    fields = dict(pairs)
    if len(fields) == len(pairs):
        return fields
    earlier: dict[str, list[Any]] = {}
    for name, value in pairs:
        if value != fields[name]:
            earlier.setdefault(f"{name} ", []).append(value)
    return fields | {name: values if values[1:] else values[0] for name, values in earlier.items()}


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
