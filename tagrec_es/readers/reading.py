"""`read_posts`, which runs the steps of reading and counts what becomes of each record."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, get_args

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.post import ImportedPost, Post, without_auto_time
from tagrec_es.readers import limits
from tagrec_es.readers.cleaning import privacy_only, to_post
from tagrec_es.readers.columns import FIELDS
from tagrec_es.readers.coverage import Coverage
from tagrec_es.readers.encodings import check_encoding, encoding_name
from tagrec_es.readers.files import File
from tagrec_es.readers.formats import Part, plan
from tagrec_es.readers.privacy import MarkReader, parse_rule
from tagrec_es.readers.privacy_words import mentions_privacy
from tagrec_es.readers.records import DateOrder, Entry, FileError, Notice, Options, Rejected, Skipped
from tagrec_es.readers.resolving import EntryResolver
from tagrec_es.readers.sources import Source, name_of, open_files
from tagrec_es.readers.tag_lists import named_separator
from tagrec_es.results import Dismissal, Restored
from tagrec_es.schema.arrival import arrival_of, is_plausible, with_arrival
from tagrec_es.stores.merging import Merger, Overflow
from tagrec_es.stores.protocol import Moment
from tagrec_es.vocabulary import SavedTags

if TYPE_CHECKING:
    from tagrec_es.recommender import Recommender

_MOST_NAMED = 10
"""The most possible privacy marks that an error names."""
_PERSONAL_VOCABULARY = Skipped("vocabularies, which a file that is read with --user may not replace")


@dataclass(slots=True)
class Counts:
    """What became of the records. Each is a post, or was merged into one, skipped or rejected."""

    posts: int = 0
    private: int = 0
    """How many of the posts are private."""
    merged: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    rejected: int = 0
    warnings: int = 0
    """How many doubts were reported about records that were kept."""


class RecordsRejectedError(InputError):
    """Some records made no post. This error is raised after all the good posts have been yielded.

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


class Reading:
    """The posts of some sources, as `read_posts` returns them.

    Each iteration reads the paths afresh and resets the attributes. A stream can be read only once.

    Attributes:
        counts: What became of the records.
        rejected: The first thousand bad records.
        warnings: The first thousand doubts about records that were kept, such as an unreadable date.
        errors: The errors of the sources that could not be read.
        formats: The names of the formats that were found.
        unread: The names of the columns and keys that were not read.
        personal: Whether any file was one person's export.
        ended: Whether the last iteration reached the end.
        dismissals: The dismissals in a backup, for `restore`.
        vocabulary: The list of tags in a backup, or None if there is none.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        options: Options,
        on_reject: Callable[[Rejected], object] | None,
        on_warning: Callable[[Notice], object] | None,
        on_error: Callable[[InputError], object] | None,
    ) -> None:
        self.name = ", ".join(map(name_of, sources))
        self._sources = sources
        self._options = options
        self._on_reject = on_reject
        self._on_warning = on_warning
        self._on_error = on_error
        self._reset()

    @property
    def owner(self) -> str | None:
        """The `user` that was given, to whom all the posts belong. `sync` removes only that user's posts."""
        return self._options.user

    @property
    def sole_users(self) -> set[str]:
        """If each file's posts are all one user's, those users. `sync` must then be told whose to sync."""
        return self._coverage.sole_users

    @property
    def skipped_ids(self) -> set[str]:
        """The ids of the posts whose records were skipped. `sync` does not remove these."""
        return self._coverage.skipped_ids

    @property
    def incomplete(self) -> str:
        """Why the posts may not be all that the sources hold, or an empty string if they are.

        `sync` removes nothing unless this is empty once it has read the posts.
        """
        if self.errors:
            return "not every file could be read"
        if self.counts.rejected:
            return _were_rejected(self.counts.rejected)
        return self._coverage.incomplete if self.ended else "the files were not read to their end"

    def restore(self, recommender: Recommender) -> Restored:
        """Store a backup's dismissals and vocabulary. Call this after `add` or `sync` has read the posts.

        A `forget`, an `undismiss` or a `save_vocabulary` that was called since the reading began stands.

        Returns:
            How many dismissals were stored, and whether the vocabulary was.
        """
        if not self.ended:
            raise InputError("the posts must be read first: pass this reading to add or sync")
        if not self.dismissals and self.vocabulary is None:
            return Restored()
        return recommender._restore(self.dismissals, self.vocabulary, self._began)

    def _reset(self) -> None:
        self.counts = Counts()
        self.rejected: list[Rejected] = []
        self.warnings: list[Notice] = []
        self.errors: list[InputError] = []
        self.formats: list[str] = []
        self.unread: list[str] = []
        self.personal = False
        self.dismissals: list[Dismissal] = []
        self.vocabulary: SavedTags | None = None
        self.ended = False
        self._began = Moment.now()
        self._coverage = Coverage()
        self._marks = MarkReader(self._options)
        self._possible_marks: dict[str, Notice] = {}
        # These files may have held privacy marks that could not be read. The key is the merger's index.
        self._lost_marks: dict[int, str] = {}

    def __iter__(self) -> Iterator[Post]:
        self._reset()
        with closing(Merger[int | None](one_may_publish=True)) as merger:
            # Every source is read to its end first, because the last line may make the first post private.
            for source in self._sources:
                first_file, first_dismissal = len(merger.files), len(self.dismissals)
                vocabulary = self.vocabulary
                try:
                    self._read_source(source, merger)
                except FileError as error:
                    merger.discard(first_file)
                    del self.dismissals[first_dismissal:]
                    self.vocabulary = vocabulary
                    self.errors.append(error)
            if refusal := self._refusal():
                self.errors.append(InputError(refusal))
                self.dismissals, self.vocabulary = [], None
            else:
                yield from self._merged_posts(merger)
        self.ended = True
        if self.warnings and not self._on_warning:
            warnings.warn(_first_few(self.warnings, self.counts.warnings), stacklevel=2)
        if self._on_error:
            for failure in self.errors:
                self._on_error(failure)
        elif self.errors:
            raise self.errors[0] if len(self.errors) == 1 else InputError("; ".join(map(str, self.errors)))
        if self.counts.rejected and not self._on_reject:
            raise RecordsRejectedError(self.rejected, self.counts.rejected)

    def _read_source(self, source: Source, merger: Merger[int | None]) -> None:
        skipped, rejected, found = self.counts.skipped.copy(), self.counts.rejected, 0
        with open_files(source, self._options.encoding) as files:
            indices: dict[str, int] = {}
            try:
                for part in plan(files, self._options):
                    if isinstance(part, Part):
                        indices[part.file.name] = len(merger.files)
                        merger.files.append(part.file.name)
                        found += self._read_part(part, merger)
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
        rejected = self.counts.rejected - rejected
        # Without a handler, RecordsRejectedError says more about such a source than this error would.
        if not found and (self._on_reject or not rejected):
            kinds = [f"{kind}: {count:,}" for kind, count in (self.counts.skipped - skipped).items()]
            kinds += [f"rejected records: {rejected:,}"] * bool(rejected)
            raise FileError(
                name_of(source), None, "it holds no posts" + f" ({'; '.join(kinds)})" * bool(kinds)
            )

    def _note_lost_marks(self, files: Iterable[File], indices: Mapping[str, int]) -> None:
        names_marks = self._options.privacy or self._options.columns.keys() & {"private", "public"}
        for file in files:
            if names_marks or mentions_privacy(file.start):
                self._lost_marks[indices.get(file.name, -1)] = file.name

    def _read_part(self, part: Part, merger: Merger[int | None]) -> int:
        """Give one file's records to the merger, and return how many of them are sound."""
        file, options, found = part.file, self._options, 0
        resolver = EntryResolver(part, options, self._marks, self._report)
        for record in part.read():
            line = None
            if isinstance(record, Entry):
                entry, line = record, record.line
                time = resolver.resolve(entry)
                try:
                    record = to_post(entry, time, options, file.encoding)
                except InputError as error:
                    record = Rejected(file.name, line, str(error))
                    if mark := privacy_only(entry, options):
                        merger.add(mark, line, sound=False)
                if isinstance(record, Skipped) and (skipped := privacy_only(entry, options)):
                    self._coverage.skip(skipped)
            elif isinstance(record, Post) and (owner := resolver.owner_for(record.user)) != record.user:
                record = replace(record, user=owner)
            if isinstance(record, Post):
                # One person's file must not choose its place among everybody's posts.
                keeps_arrival = options.user is None and is_plausible(arrival_of(record))
                merger.add(record if keeps_arrival else with_arrival(record, None), line)
                self._coverage.add(len(merger.files), record.user)
            elif isinstance(record, Dismissal):
                self.dismissals.append(Dismissal(resolver.owner_for(record.user), record.item))
            elif isinstance(record, SavedTags) and options.user is None:
                self.vocabulary = record
            else:
                self._report(_PERSONAL_VOCABULARY if isinstance(record, SavedTags) else record)
                continue
            found += 1
        self.personal |= resolver.personal
        self.unread = list(dict.fromkeys([*self.unread, *resolver.unread]))[: limits.MAX_REPORTED]
        for path, notice in resolver.possible_marks.items():
            if len(self._possible_marks) < _MOST_NAMED:
                self._possible_marks.setdefault(path, notice)
        name = file.producer or part.format
        name += f" in {encoding_name(file.encoding)}" * (file.encoding != "utf_8")
        if name not in self.formats:
            self.formats.append(name)
        return found

    def _refusal(self) -> str:
        """Return why no post may be stored, or an empty string."""
        if self._marks.not_found:
            # A mistyped name must not pass for a mark that no post happens to have.
            name = next(iter(self._marks.not_found.values()))
            return f"no record has the field {name!r}, which was named as a privacy mark; nothing was read"
        if not self._possible_marks:
            return ""
        places = "; ".join(map(str, self._possible_marks.values()))
        name = next(iter(self._possible_marks))[:60]
        return (
            f"nothing was read, because some fields may say who can see a post ({places}). Settle each with "
            f"--privacy: 'private:{name}=VALUE' hides the posts with that value, 'public:{name}=VALUE' hides "
            f"all the others, and 'harmless:{name}' ignores the field"
        )

    def _merged_posts(self, merger: Merger[int | None]) -> Iterator[Post]:
        merger.finish()
        for result in merger:
            if isinstance(result, Overflow):
                reason = f"its tags would take the post past the limit of {checks.MAX_TAGS:,}"
                self._report(Rejected(merger.files[result.file], result.place, reason))
                continue
            post, files = without_auto_time(result.post), result.files
            lost = self._lost_marks and self._lost_marks.keys() - files
            if lost and isinstance(post, ImportedPost) and not post.private:
                damaged = self._lost_marks[min(lost)]
                reason = f"a post is held back, since its privacy may be in the unread part of {damaged}"
                self._report(Rejected(merger.files[min(files)], None, reason))
                continue
            self.counts.posts += 1
            self.counts.private += post.private
            yield post
        self.counts.merged = merger.merged

    def _report(self, outcome: Notice | Skipped) -> None:
        if isinstance(outcome, Skipped):
            self.counts.skipped[outcome.kind] += 1
            self._coverage.mark_incomplete(outcome.doubt)
        elif isinstance(outcome, Rejected):
            self.counts.rejected += 1
            if len(self.rejected) < limits.MAX_REPORTED:
                self.rejected.append(outcome)
            if self._on_reject:
                self._on_reject(outcome)
        else:
            self.counts.warnings += 1
            if len(self.warnings) < limits.MAX_REPORTED:
                self.warnings.append(outcome)
            if self._on_warning:
                self._on_warning(outcome)


def _were_rejected(count: int) -> str:
    return "1 record was rejected" if count == 1 else f"{count:,} records were rejected"


def _first_few(notices: Sequence[Notice], count: int) -> str:
    return "; ".join(map(str, notices[:3])) + f"; and {count - 3:,} more" * (count > 3)


def read_posts(
    source: Source,
    *more_sources: Source,
    user: str | None = None,
    public: bool = False,
    columns: Mapping[str, str] | None = None,
    privacy: Iterable[str] = (),
    records: str | None = None,
    date_order: DateOrder | None = None,
    tag_separator: str | None = None,
    folder_tags: bool = False,
    encoding: str | None = None,
    on_reject: Callable[[Rejected], object] | None = None,
    on_warning: Callable[[Notice], object] | None = None,
    on_error: Callable[[InputError], object] | None = None,
) -> Reading:
    """Read the posts in files of any known format, plain or compressed.

    All the records of one user and item are merged into one post, across all the sources, and whatever
    any of them marks private is private. No post is yielded until every source has been read. Unless a
    record explicitly says that it is public, its post is an `ImportedPost`, for which `Recommender.add`
    keeps the stored privacy.

    Args:
        source: The path of a file, folder or zip, or a binary stream.
        more_sources: More sources, which are merged with the first.
        user: The person to whom everything belongs, whatever the files call them. A file that names several
            users is then refused, and a backup's posts arrive anew. Give it for any file that a user uploads.
        public: Whether to share one person's export, except for what it marks private.
        columns: The column or key that holds each field, as in `{"item": "Address"}`. With
            `{"item": "id", "url": "Address"}`, the item is a site's own id and the link is the post's `url`.
        privacy: Rules for fields that may say who can see a post. `"private:draft=true"` hides the posts
            with that value, `"public:status=live"` hides all the others, and `"harmless:scope"` ignores
            the field.
        records: The path of keys to the records in nested JSON, as in `"data.posts"`.
        date_order: `"day-first"` or `"month-first"`, for dates such as 01/02/2024.
        tag_separator: The character between the tags in one field, or `"space"`, `"tab"` or `"none"`.
        folder_tags: Whether a bookmark's folders are added to its tags.
        encoding: The text encoding, for a file that is not UTF-8 and does not declare its own.
        on_reject: A function that is called with each bad record.
        on_warning: A function that is called with each doubt about a record that was kept. Without one,
            the doubts are summed up in one `UserWarning`.
        on_error: A function that is called with each `InputError` that iterating would otherwise raise.

    Returns:
        An iterable of posts, which also holds the counts and the rejections.

    Raises:
        InputError: An argument is wrong. Iterating raises it before any post if a field needs a `privacy`
            rule, and after the other sources' posts if a source cannot be read or holds no post.
        RecordsRejectedError: There were bad records and no `on_reject`. Iterating raises it after the
            last good post.
    """
    if user is not None:
        checks.user(user)
    checks.flag("public", public)
    columns = dict(columns or {})
    if "url" in columns and "item" not in columns:
        columns["item"] = columns.pop("url")
    if unknown := [name for name in columns if name not in FIELDS]:
        raise InputError(f"a post has no field {unknown[0]!r}; columns can give {', '.join(FIELDS)}")
    rules = checks.strings("privacy", privacy, checks.MAX_TAG, limits.MAX_REPORTED)
    for rule in rules:
        parse_rule(rule)
    if records is not None:
        checks.text("records", records, checks.MAX_TAG)
    if date_order not in (None, *get_args(DateOrder)):
        raise InputError(f"date_order must be 'day-first' or 'month-first', not {date_order!r}")
    check_encoding(encoding)
    separator = None if tag_separator is None else named_separator(tag_separator)
    options = Options(user, public, columns, date_order, separator, folder_tags, rules, records, encoding)
    return Reading((source, *more_sources), options, on_reject, on_warning, on_error)
