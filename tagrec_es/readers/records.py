"""What a format's reader is given, and what it yields."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from tagrec_es.errors import InputError
from tagrec_es.post import Post

DateOrder: TypeAlias = Literal["day-first", "month-first"]


@dataclass(frozen=True, slots=True)
class Options:
    """The caller's choices, which `read_posts` describes."""

    user: str | None = None
    public: bool = False
    columns: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    tag_separator: str | None = None
    folder_tags: bool = False


@dataclass(slots=True)
class Entry:
    """One record as the file gives it, before cleaning."""

    line: int
    item: str
    user: str | None = None  # None in one person's export.
    tags: Sequence[str] = ()
    title: str = ""
    text: str = ""
    time: str | float | None = None
    private: bool = False
    private_tags: Sequence[str] = ()
    folders: Sequence[str] = ()
    link: bool = False  # The item should be a web address, and is skipped if it is another kind.
    verbatim: bool = False  # The record is in our own form, so its text is not tidied.
    whole: bool = False  # It replaces an earlier record of the same post, and need not wait to be merged.
    joined: int = 0  # How many more of the file's records the reader has merged into this one.


@dataclass(frozen=True, slots=True)
class Rejected:
    """A record that should have been a post. `line` counts from 1, and is None for a whole file."""

    file: str
    line: int | None
    reason: str

    def __str__(self) -> str:
        return f"{self.file}{f', line {self.line}' if self.line else ''}: {self.reason}"


@dataclass(frozen=True, slots=True)
class Skipped:
    """A sound record that is no post, such as a bookmarklet. `kind` names its like in the plural."""

    kind: str


Record: TypeAlias = Post | Entry | Rejected | Skipped


class FileError(InputError):
    """A whole file cannot be read as it is, as against one record in it."""

    def __init__(self, file: str, line: int | None, reason: str) -> None:
        super().__init__(file, line, reason)
        self.rejected = Rejected(file, line, reason)

    def __str__(self) -> str:
        return str(self.rejected)


def shown(value: object) -> str:
    """A value as a message quotes it."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
