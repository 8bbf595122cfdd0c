"""What the reading of posts and that of reactions share: going through the sources, and counting."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic

from tagrec_es.errors import InputError
from tagrec_es.readers import limits
from tagrec_es.readers.encodings import encoding_name
from tagrec_es.readers.files import File
from tagrec_es.readers.formats import Part, plan
from tagrec_es.readers.privacy import MarkReader
from tagrec_es.readers.privacy_words import mentions_privacy
from tagrec_es.readers.records import FileError, Notice, Options, Rejected, Skipped
from tagrec_es.readers.resolving import EntryResolver
from tagrec_es.readers.sources import Source, name_of, open_files
from tagrec_es.stores.ingest import Value

_MOST_NAMED = 10
"""The most possible privacy marks that an error names."""


@dataclass(slots=True)
class Counts:
    """What became of the records. Each gave a post or a reaction, or was merged, skipped or rejected."""

    posts: int = 0
    private: int = 0
    """How many of the posts or reactions are private."""
    merged: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    rejected: int = 0
    warnings: int = 0
    """How many doubts were reported about records that were kept."""
    reactions: Counter[str] = field(default_factory=Counter)
    """How many reactions of each kind `read_reactions` gave."""


class RecordsRejectedError(InputError):
    """Some records made no post or reaction. This error is raised after the last good one.

    Attributes:
        rejected: The first thousand rejections.
        count: How many there were in all.
    """

    def __init__(self, rejected: Sequence[Rejected], count: int) -> None:
        super().__init__(rejected, count)
        self.rejected = list(rejected)
        self.count = count

    def __str__(self) -> str:
        return f"{_were_rejected(self.count)} ({_first_few(self.rejected, self.count)})"


class BaseReading(ABC, Generic[Value]):
    """The posts or reactions of some sources.

    Each iteration reads the paths afresh and resets the attributes. A stream can be read only once.

    Attributes:
        noun: "post" or "reaction".
        counts: What became of the records.
        rejected: The first thousand bad records.
        warnings: The first thousand doubts about records that were kept, such as an unreadable date.
        errors: The errors of the sources that could not be read.
        formats: The names of the formats that were found.
        unread: The names of the columns and keys that were not read.
        personal: Whether any file was one person's export.
        ended: Whether the last iteration reached the end.
    """

    def __init__(self, sources: Sequence[Source], options: Options, fields: Collection[str]) -> None:
        """`fields` are those that a column can give."""
        self.name, self.noun = ", ".join(map(name_of, sources)), options.noun
        if unknown := [name for name in options.columns if name not in fields]:
            raise InputError(
                f"a {self.noun} has no field {unknown[0]!r}; columns can give {', '.join(fields)}"
            )
        self._sources, self._options = sources, options
        self._reset()

    @property
    def owner(self) -> str | None:
        """The `user` that was given, to whom everything belongs. A sync removes only what is that user's."""
        return self._options.user

    @property
    def sole_users(self) -> set[str]:
        """If each file names only one user, those users. A sync must then be told whose records it covers."""
        users = set(self._owners.values())
        return set() if None in users else set(filter(None, users))

    @property
    def incomplete(self) -> str:
        """Why the reading may not have given all that the sources hold, or an empty string if it has.

        A sync removes nothing unless this is empty once it has read to the end.
        """
        if self.errors:
            return "not every file could be read"
        if self.counts.rejected:
            return _were_rejected(self.counts.rejected)
        if not self.ended:
            return "the files were not read to their end"
        return self._doubt or ("" if self._owners else f"the files hold no {self.noun}s")

    def _reset(self) -> None:
        self.counts = Counts()
        self.rejected: list[Rejected] = []
        self.warnings: list[Notice] = []
        self.errors: list[InputError] = []
        self.formats: list[str] = []
        self.unread: list[str] = []
        self.personal = False
        self.ended = False
        self._files: list[str] = []
        self._owners: dict[int, str | None] = {}  # Each file has its user, or None if it names several.
        self._doubt = ""  # This is the first sign that the sources have records which were not read.
        self._marks = MarkReader(self._options)
        self._possible_marks: dict[str, Notice] = {}
        # These files may have held privacy marks that could not be read. The key is the index in `_files`.
        self._lost_marks: dict[int, str] = {}

    def __iter__(self) -> Iterator[Value]:
        self._reset()
        yield from self._read()
        self.ended = True
        if self.warnings and not self._options.on_warning:
            warnings.warn(_first_few(self.warnings, self.counts.warnings), stacklevel=2)
        if on_error := self._options.on_error:
            for failure in self.errors:
                on_error(failure)
        elif self.errors:
            raise self.errors[0] if len(self.errors) == 1 else InputError("; ".join(map(str, self.errors)))
        if self.counts.rejected and not self._options.on_reject:
            raise RecordsRejectedError(self.rejected, self.counts.rejected)

    @abstractmethod
    def _read(self) -> Iterator[Value]:
        """Read every source to its end before yielding, as the last line may make the first one private."""

    def _read_source(self, source: Source, read_part: Callable[[Part, EntryResolver], int]) -> bool:
        """Read one source, and return whether that was possible. If it was not, `errors` says why.

        `read_part` takes in one file's records, and returns how many of them are sound.
        """
        skipped, rejected = self.counts.skipped.copy(), self.counts.rejected
        try:
            with open_files(source, self._options.encoding) as files:
                found = self._read_files(files, read_part)
        except FileError as error:
            self.errors.append(error)
            return False
        rejected = self.counts.rejected - rejected
        # Without a handler, RecordsRejectedError says more about such a source than this error would.
        if found or (rejected and not self._options.on_reject):
            return True
        kinds = [f"{kind}: {count:,}" for kind, count in (self.counts.skipped - skipped).items()]
        kinds += [f"rejected records: {rejected:,}"] * bool(rejected)
        reason = f"it holds no {self.noun}s" + f" ({'; '.join(kinds)})" * bool(kinds)
        self.errors.append(FileError(name_of(source), None, reason))
        return False

    def _read_files(self, files: Sequence[File], read_part: Callable[[Part, EntryResolver], int]) -> int:
        indices: dict[str, int] = {}
        found = 0
        try:
            for part in plan(files, self._options):
                if isinstance(part, Part):
                    indices[part.file.name] = len(self._files)
                    self._files.append(part.file.name)
                    resolver = EntryResolver(part, self._options, self._marks, self._report)
                    found += read_part(part, resolver)
                    self._note_findings(part, resolver)
                else:
                    self._report(part)
        except FileError:
            self._note_lost_marks(files, {})
            raise
        for file in files:
            for notice in file.notices():
                self._report(notice)
            if file.open_ended and not self._doubt:
                cut = f"{file.name} has no line end after its last row, so it may be cut short"
                self._doubt = f"{cut}; if it is whole, add one"
        self._note_lost_marks((file for file in files if file.incomplete), indices)
        return found

    def _note_lost_marks(self, files: Iterable[File], indices: Mapping[str, int]) -> None:
        names_marks = self._options.privacy or self._options.columns.keys() & {"private", "public"}
        for file in files:
            if names_marks or mentions_privacy(file.start):
                self._lost_marks[indices.get(file.name, -1)] = file.name

    def _note_owner(self, user: str) -> None:
        if self._owners.setdefault(len(self._files), user) != user:
            self._owners[len(self._files)] = None

    def _note_findings(self, part: Part, resolver: EntryResolver) -> None:
        file = part.file
        self.personal |= resolver.personal
        self.unread = list(dict.fromkeys([*self.unread, *resolver.unread]))[: limits.MAX_REPORTED]
        for path, notice in resolver.possible_marks.items():
            if len(self._possible_marks) < _MOST_NAMED:
                self._possible_marks.setdefault(path, notice)
        name = file.producer or part.format
        name += f" in {encoding_name(file.encoding)}" * (file.encoding != "utf_8")
        if name not in self.formats:
            self.formats.append(name)

    def _refusal(self) -> str:
        """Return why nothing may be stored, or an empty string."""
        if mistake := self._marks.mistake:
            return f"{mistake}; nothing was read"
        if not self._possible_marks:
            return ""
        places = "; ".join(map(str, self._possible_marks.values()))
        name = next(iter(self._possible_marks))[:60]
        return (
            f"nothing was read, because some fields may say who can see a {self.noun} ({places}). Settle "
            f"each with --privacy: 'private:{name}=VALUE' hides the {self.noun}s with that value, "
            f"'public:{name}=VALUE' hides all the others, and 'harmless:{name}' ignores the field"
        )

    def _report(self, outcome: Notice | Skipped) -> None:
        if isinstance(outcome, Skipped):
            self.counts.skipped[outcome.kind] += 1
            self._doubt = self._doubt or outcome.doubt
        elif isinstance(outcome, Rejected):
            self.counts.rejected += 1
            if len(self.rejected) < limits.MAX_REPORTED:
                self.rejected.append(outcome)
            if self._options.on_reject:
                self._options.on_reject(outcome)
        else:
            self.counts.warnings += 1
            if len(self.warnings) < limits.MAX_REPORTED:
                self.warnings.append(outcome)
            if self._options.on_warning:
                self._options.on_warning(outcome)


def _were_rejected(count: int) -> str:
    return "1 record was rejected" if count == 1 else f"{count:,} records were rejected"


def _first_few(notices: Sequence[Notice], count: int) -> str:
    return "; ".join(map(str, notices[:3])) + f"; and {count - 3:,} more" * (count > 3)
