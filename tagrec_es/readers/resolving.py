"""Decide each entry's owner, privacy and time, which can depend on the rest of its file."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache

from tagrec_es.checks import shown
from tagrec_es.concurrency.forks import cached_property
from tagrec_es.errors import InputError
from tagrec_es.readers import limits
from tagrec_es.readers.files import NOISE
from tagrec_es.readers.formats import Part
from tagrec_es.readers.privacy import MarkReader, Marks
from tagrec_es.readers.records import DateOrder, Entry, Fields, FileError, Notice, Options
from tagrec_es.readers.times import AmbiguousDateError, evident_order, parse_time


class EntryResolver:
    """Resolves the entries of one file. A fact about the whole file costs a pass, so it is found on demand.

    Attributes:
        personal: Whether the file is one person's export.
        possible_marks: The first place of each field that needs a privacy rule, by the field's path.
    """

    def __init__(
        self, part: Part, options: Options, mark_reader: MarkReader, warn: Callable[[Notice], object]
    ) -> None:
        self.personal = False
        self.possible_marks: dict[str, Notice] = {}
        self._part = part
        self._file = part.file.name
        self._options = options
        self._mark_reader = mark_reader
        self._warn = warn
        self._named_user = ""
        self._other_names: dict[str, None] = {}
        self._outer: tuple[Fields, Marks] = ((), Marks())
        self._has_field = cache(self._find_field)

    @property
    def unread(self) -> list[str]:
        """The names of the fields that have not been read, in the order of the file."""
        return [name for name in self._other_names if name.strip() and not self._mark_reader.is_read(name)]

    def resolve(self, entry: Entry) -> datetime | None:
        """Set an entry's owner and privacy, and return its time."""
        if (damaged := self._damaged_records) and (entry.line in damaged or NOISE.search(entry.text)):
            # Its end may be that of another record, with that one's tags and privacy mark.
            entry.fault, entry.private = "the record runs into a damaged part of the file", True
        self._set_owner(entry)
        self._set_privacy(entry)
        return None if entry.fault else self._time_of(entry)

    def owner_for(self, named: str) -> str:
        """Return whose a record is, given the user that it names. A file that is one person's names one."""
        if (owner := self._options.user) is None:
            return named
        if named and named != (first := self._named_user or named):
            raise FileError(
                self._file,
                None,
                f"it names several users ({shown(first)}, {shown(named)}), so it cannot be one person's; "
                "leave out --user to keep the file's own users",
            )
        self._named_user = self._named_user or named
        return owner

    def _set_owner(self, entry: Entry) -> None:
        """Give an entry to the user for whom the file is read, and make it private unless told otherwise."""
        owner, named = self._options.user, entry.user
        if owner is None:
            if named is None and not entry.fault:
                reason = f"it names no user; say whose {self._options.noun}s these are with --user"
                raise FileError(self._file, None, reason)
            return
        if named is not None:
            entry.user = owner if entry.fault else self.owner_for(named.strip())
        # A backup that names its user says itself which posts are private.
        if not (entry.fault or (entry.verbatim and named is not None)):
            self.personal = True
            entry.private |= not self._options.public

    def _set_privacy(self, entry: Entry) -> None:
        reader = self._mark_reader
        if not (entry.other or entry.outer or entry.folders or entry.tag_fields or reader.required):
            entry.private |= entry.private_by_default
            return
        if len(self._other_names) < limits.MAX_REPORTED:
            self._other_names.update((name, None) for name, _ in entry.other)
        if entry.outer is not self._outer[0]:  # Neighbouring records share the fields around them.
            self._outer = entry.outer, reader.read(entry.outer)
        own, outer = reader.read(entry.other), self._outer[1]
        found = [own, outer, reader.read([("folder", list(entry.folders))])]
        absent = reader.required - own.required - outer.required
        entry.private |= any(marks.private for marks in found) or any(map(self._has_field, absent))
        entry.public |= own.public
        entry.private |= entry.private_by_default and not entry.public
        for tag, fields in entry.tag_fields:
            found.append(reader.read(fields, "tags."))
            if found[-1].private:
                entry.private_tags = [*entry.private_tags, tag]
        for marks in found:
            entry.fault = entry.fault or marks.fault
            entry.in_doubt |= bool(marks.possible_marks)
            for path, value in () if entry.private else marks.possible_marks.items():
                if path not in self.possible_marks and len(self.possible_marks) < limits.MAX_REPORTED:
                    reason = f"the field {shown(path)} is {shown(value)}"
                    self.possible_marks[path] = Notice(self._file, entry.line, reason)

    def _time_of(self, entry: Entry) -> datetime | None:
        try:
            try:
                return parse_time(entry.time, self._options.date_order or entry.date_order)
            except AmbiguousDateError:
                return parse_time(entry.time, self._date_order)
        except AmbiguousDateError as error:
            reason = f"{error}; settle it with --date-order day-first or month-first"
            if not entry.mixed_dates:
                raise FileError(self._file, entry.line, reason) from None
        except InputError as error:
            reason = str(error)
        self._warn(Notice(self._file, entry.line, f"{reason}; the {self._options.noun} is kept, undated"))
        return None

    @cached_property
    def _damaged_records(self) -> set[int]:
        """The lines of the records that begin in a damaged stretch, or are the last to begin before one."""
        if not (stretches := self._part.file.damaged_lines):
            return set()
        records = (record for record in self._part.read() if isinstance(record, (Entry, Notice)))
        starts = sorted({0, *(record.line or 0 for record in records)})
        spans = ((bisect_right(starts, first) - 1, bisect_right(starts, last)) for first, last in stretches)
        return {line for first, end in spans for line in starts[first:end]}

    @cached_property
    def _date_order(self) -> DateOrder | None:
        return evident_order(entry.time for entry in self._entries())

    def _find_field(self, path: str) -> bool:
        return any(path in self._mark_reader.read(entry.other).required for entry in self._entries())

    def _entries(self) -> Iterator[Entry]:
        return (record for record in self._part.read() if isinstance(record, Entry))
