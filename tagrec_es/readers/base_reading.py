"""What the reading of posts and that of reactions share: going through the sources, and counting."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, NamedTuple, get_args

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.readers import limits
from tagrec_es.readers.coverage import Coverage
from tagrec_es.readers.encodings import check_encoding, encoding_name
from tagrec_es.readers.files import File
from tagrec_es.readers.formats import Part
from tagrec_es.readers.privacy import MarkReader, parse_rule
from tagrec_es.readers.privacy_words import mentions_privacy
from tagrec_es.readers.records import DateOrder, FileError, Notice, Options, Rejected, Skipped
from tagrec_es.readers.resolving import EntryResolver
from tagrec_es.readers.sources import Source, name_of, open_files
from tagrec_es.stores.ingest import Value

Plan = Callable[[Sequence[File], Options], Iterable[Part | Rejected | Skipped]]
PartReader = Callable[[Part, EntryResolver], int]
"""A function that takes in one file's records, and returns how many of them are sound."""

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


class Handlers(NamedTuple):
    """The caller's functions, which `read_posts` describes."""

    on_reject: Callable[[Rejected], object] | None
    on_warning: Callable[[Notice], object] | None
    on_error: Callable[[InputError], object] | None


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

    def __init__(self, sources: Sequence[Source], options: Options, handlers: Handlers) -> None:
        self.name, self.noun = ", ".join(map(name_of, sources)), options.noun
        self._sources = sources
        self._options = options
        self._handlers = handlers
        self._reset()

    @property
    def owner(self) -> str | None:
        """The `user` that was given, to whom everything belongs. A sync removes only what is that user's."""
        return self._options.user

    @property
    def sole_users(self) -> set[str]:
        """If each file names only one user, those users. A sync must then be told whose records it covers."""
        return self._coverage.sole_users

    @property
    def incomplete(self) -> str:
        """Why the reading may not have given all that the sources hold, or an empty string if it has.

        A sync removes nothing unless this is empty once it has read to the end.
        """
        if self.errors:
            return "not every file could be read"
        if self.counts.rejected:
            return _were_rejected(self.counts.rejected)
        return self._coverage.incomplete if self.ended else "the files were not read to their end"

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
        self._coverage = Coverage(self.noun)
        self._marks = MarkReader(self._options)
        self._possible_marks: dict[str, Notice] = {}
        # These files may have held privacy marks that could not be read. The key is the index in `_files`.
        self._lost_marks: dict[int, str] = {}

    def __iter__(self) -> Iterator[Value]:
        self._reset()
        yield from self._read()
        self.ended = True
        on_reject, on_warning, on_error = self._handlers
        if self.warnings and not on_warning:
            warnings.warn(_first_few(self.warnings, self.counts.warnings), stacklevel=2)
        if on_error:
            for failure in self.errors:
                on_error(failure)
        elif self.errors:
            raise self.errors[0] if len(self.errors) == 1 else InputError("; ".join(map(str, self.errors)))
        if self.counts.rejected and not on_reject:
            raise RecordsRejectedError(self.rejected, self.counts.rejected)

    @abstractmethod
    def _read(self) -> Iterator[Value]:
        """Read every source to its end before yielding, as the last line may make the first one private."""

    def _read_source(self, source: Source, plan: Plan, read_part: PartReader) -> bool:
        """Read one source, and return whether that was possible. If it was not, `errors` says why."""
        skipped, rejected = self.counts.skipped.copy(), self.counts.rejected
        try:
            with open_files(source, self._options.encoding) as files:
                found = self._read_files(files, plan, read_part)
        except FileError as error:
            self.errors.append(error)
            return False
        rejected = self.counts.rejected - rejected
        # Without a handler, RecordsRejectedError says more about such a source than this error would.
        if found or (rejected and not self._handlers.on_reject):
            return True
        kinds = [f"{kind}: {count:,}" for kind, count in (self.counts.skipped - skipped).items()]
        kinds += [f"rejected records: {rejected:,}"] * bool(rejected)
        reason = f"it holds no {self.noun}s" + f" ({'; '.join(kinds)})" * bool(kinds)
        self.errors.append(FileError(name_of(source), None, reason))
        return False

    def _read_files(self, files: Sequence[File], plan: Plan, read_part: PartReader) -> int:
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
            if file.open_ended:
                self._coverage.mark_incomplete(
                    f"{file.name} has no line end after its last row, so it may be cut short; "
                    "if it is whole, add one"
                )
        self._note_lost_marks((file for file in files if file.incomplete), indices)
        return found

    def _note_lost_marks(self, files: Iterable[File], indices: Mapping[str, int]) -> None:
        names_marks = self._options.privacy or self._options.columns.keys() & {"private", "public"}
        for file in files:
            if names_marks or mentions_privacy(file.start):
                self._lost_marks[indices.get(file.name, -1)] = file.name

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
        if self._marks.not_found:
            # A mistyped name must not pass for a mark that no record happens to have.
            name = next(iter(self._marks.not_found.values()))
            return f"no record has the field {name!r}, which was named as a privacy mark; nothing was read"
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
            self._coverage.mark_incomplete(outcome.doubt)
        elif isinstance(outcome, Rejected):
            self.counts.rejected += 1
            if len(self.rejected) < limits.MAX_REPORTED:
                self.rejected.append(outcome)
            if self._handlers.on_reject:
                self._handlers.on_reject(outcome)
        else:
            self.counts.warnings += 1
            if len(self.warnings) < limits.MAX_REPORTED:
                self.warnings.append(outcome)
            if self._handlers.on_warning:
                self._handlers.on_warning(outcome)


def _were_rejected(count: int) -> str:
    return "1 record was rejected" if count == 1 else f"{count:,} records were rejected"


def _first_few(notices: Sequence[Notice], count: int) -> str:
    return "; ".join(map(str, notices[:3])) + f"; and {count - 3:,} more" * (count > 3)


def checked_options(options: Options, privacy: Iterable[str], fields: Collection[str]) -> Options:
    """Check a caller's options, and add their rules of privacy. `fields` are those that a column can give."""
    if options.user is not None:
        checks.user(options.user)
    checks.flag("public", options.public)
    if unknown := [name for name in options.columns if name not in fields]:
        raise InputError(
            f"a {options.noun} has no field {unknown[0]!r}; columns can give {', '.join(fields)}"
        )
    rules = checks.strings("privacy", privacy, checks.MAX_TAG, limits.MAX_REPORTED)
    for rule in rules:
        parse_rule(rule)
    if options.records is not None:
        checks.text("records", options.records, checks.MAX_TAG)
    if options.date_order not in (None, *get_args(DateOrder)):
        raise InputError(f"date_order must be 'day-first' or 'month-first', not {options.date_order!r}")
    check_encoding(options.encoding)
    return replace(options, privacy=rules)
