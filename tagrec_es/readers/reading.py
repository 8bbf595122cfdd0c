"""`read_posts`, and the account that it keeps of every record."""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import get_args

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.post import Post
from tagrec_es.readers.cleaning import encoding_name, to_post
from tagrec_es.readers.columns import FIELDS
from tagrec_es.readers.formats import Part, plan
from tagrec_es.readers.merging import Merger, scratch_database
from tagrec_es.readers.records import DateOrder, Entry, FileError, Options, Rejected, Skipped
from tagrec_es.readers.sources import Source, name_of, open_files
from tagrec_es.readers.tag_lists import named_separator
from tagrec_es.readers.times import AmbiguousDateError, evident_order, parse_time

_KEPT_REJECTIONS = 1_000


@dataclass(slots=True)
class Counts:
    """What became of a source's records. Each is a post, or was merged into one, skipped or rejected."""

    posts: int = 0
    private: int = 0  # Of the posts.
    merged: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    rejected: int = 0


class RecordsRejectedError(InputError):
    """Some records made no post. It is raised after all the good ones have been given.

    `rejected` holds the first thousand, and `count` says how many there were.
    """

    def __init__(self, rejected: Sequence[Rejected], count: int) -> None:
        super().__init__(rejected, count)
        self.rejected = list(rejected)
        self.count = count

    def __str__(self) -> str:
        more = f"; and {self.count - 3:,} more" if self.count > 3 else ""
        were = "1 record was" if self.count == 1 else f"{self.count:,} records were"
        return f"{were} rejected ({'; '.join(map(str, self.rejected[:3]))}{more})"


class Reading:
    """The posts of one source. A path is read afresh by each iteration, and a stream only once.

    As it goes, `counts` tallies the records, `rejected` holds the first thousand bad ones, `formats` names
    what was found, `unread` has the columns that were passed over, and `personal` says whether any of it
    was one person's export.
    """

    def __init__(
        self,
        source: Source,
        options: Options,
        encoding: str | None,
        on_reject: Callable[[Rejected], object] | None,
    ) -> None:
        self.name = name_of(source)
        self._source = source
        self._options = options
        self._encoding = encoding
        self._on_reject = on_reject
        self._reset()

    def _reset(self) -> None:
        self.counts = Counts()
        self.rejected: list[Rejected] = []
        self.formats: list[str] = []
        self.unread: list[str] = []
        self.personal = False

    def __iter__(self) -> Iterator[Post]:
        self._reset()
        counts = self.counts
        for record in self._records():
            if isinstance(record, Post):
                counts.posts += 1
                counts.private += record.private
                yield record
            elif isinstance(record, Skipped):
                counts.skipped[record.kind] += 1
            else:
                counts.rejected += 1
                if len(self.rejected) < _KEPT_REJECTIONS:
                    self.rejected.append(record)
                if self._on_reject:
                    self._on_reject(record)
        if counts.rejected and not self._on_reject:
            raise RecordsRejectedError(self.rejected, counts.rejected)
        if not counts.posts:
            found = [f"{kind}: {count:,}" for kind, count in counts.skipped.items()]
            found += [f"rejected records: {counts.rejected:,}"] * bool(counts.rejected)
            raise FileError(
                self.name, None, "it holds no posts" + (f" ({'; '.join(found)})" if found else "")
            )

    def _records(self) -> Iterator[Post | Rejected | Skipped]:
        with open_files(self._source, self._encoding) as files, scratch_database() as scratch:
            merger = Merger(scratch)
            for part in plan(files, self._options):
                if isinstance(part, Part):
                    yield from self._read(part, merger)
                else:
                    yield part
            for file in files:
                yield from file.losses()
            yield from merger
            self.counts.merged += merger.merged

    def _read(self, part: Part, merger: Merger) -> Iterator[Post | Rejected | Skipped]:
        file, options = part.file, self._options
        found = (
            part.format if file.encoding == "utf_8" else f"{part.format} in {encoding_name(file.encoding)}"
        )
        if found not in self.formats:
            self.formats.append(found)

        @cache
        def date_order() -> DateOrder | None:
            return evident_order(each.time for each in part.read() if isinstance(each, Entry))

        @cache
        def names_one_user() -> bool:
            users = (each.user for each in part.read() if isinstance(each, Entry))
            first = next(users)
            return all(user == first for user in users)

        def is_personal(entry: Entry) -> bool:
            if entry.user is not None:  # Some sites put the owner's name on each record of their export.
                return options.user is not None and not entry.verbatim and names_one_user()
            if options.user is None:
                raise FileError(file.name, None, "it names no user; say whose posts these are with --user")
            return True

        def time_of(entry: Entry) -> datetime | None:
            try:
                return parse_time(entry.time, options.date_order)
            except AmbiguousDateError as error:
                if order := date_order():
                    return parse_time(entry.time, order)
                reason = f"{error}, so reading stopped; settle it with --date-order day-first or month-first"
                raise FileError(file.name, entry.line, reason) from None

        for record in part.read():
            if not isinstance(record, Entry):
                yield record
                continue
            if is_personal(record):
                self.personal = True
                record.private |= not options.public
            try:
                post = to_post(record, time_of(record), options, file.encoding)
            except FileError:
                raise
            except InputError as error:
                yield Rejected(file.name, record.line, str(error))
                continue
            if record.whole or isinstance(post, Skipped):
                yield post
            else:
                merger.add(post, file.name, record.line)
                self.counts.merged += record.joined
        self.unread += [name for name in file.unread if name not in self.unread]


def read_posts(
    source: Source,
    *,
    user: str | None = None,
    public: bool = False,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    tag_separator: str | None = None,
    folder_tags: bool = False,
    encoding: str | None = None,
    on_reject: Callable[[Rejected], object] | None = None,
) -> Reading:
    """The posts in a file, a folder or a binary stream: plain, gzipped or zipped, in any known format.

    A file that names its users is a site's data, and public but for what it marks private. Any other
    is one person's export: `user` owns it, and it is private unless `public` is set. Given `user`, so is
    a file that names just one, unless it is in the form that `export` writes.

    Bad records do not stop the reading. Each is passed to `on_reject`; without one, `RecordsRejectedError`
    is raised once the last good post has been given. A source that gives no post raises `InputError`.

    `columns` maps a field to the column or key that holds it, as in `{"item": "Address"}`. `date_order`,
    `tag_separator` and `encoding` settle what a file leaves open. `folder_tags` makes folders tags.
    """
    if user is not None:
        checks.user(user)
    if not isinstance(public, bool):
        raise InputError(f"public must be True or False, not {public!r}")
    columns = {{"url": "item"}.get(name, name): column for name, column in (columns or {}).items()}
    if unknown := [name for name in columns if name not in FIELDS]:
        raise InputError(f"a post has no field {unknown[0]!r}; columns can give {', '.join(FIELDS)}")
    if date_order not in (None, *get_args(DateOrder)):
        raise InputError(f"date_order must be 'day-first' or 'month-first', not {date_order!r}")
    try:
        io.TextIOWrapper(io.BytesIO(), encoding or "utf-8")
    except LookupError:
        raise InputError(f"there is no text encoding called {encoding!r}") from None
    separator = None if tag_separator is None else named_separator(tag_separator)
    return Reading(
        source, Options(user, public, columns, date_order, separator, folder_tags), encoding, on_reject
    )
