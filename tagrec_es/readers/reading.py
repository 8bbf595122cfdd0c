"""`read_posts`, which runs the steps of reading for posts, and keeps the rest of a backup."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.post import ImportedPost, Post, without_auto_time
from tagrec_es.reaction import ImportedReaction, Reaction
from tagrec_es.readers import limits
from tagrec_es.readers.base_reading import BaseReading
from tagrec_es.readers.cleaning import privacy_only, to_post
from tagrec_es.readers.columns import FIELDS
from tagrec_es.readers.formats import Part
from tagrec_es.readers.reaction_spool import ReactionSpool
from tagrec_es.readers.records import DateOrder, Entry, Notice, Options, Rejected, Skipped
from tagrec_es.readers.resolving import EntryResolver
from tagrec_es.readers.sources import Source
from tagrec_es.results import Progress, Restored
from tagrec_es.schema.arrival import arrival_of, is_plausible, with_arrival
from tagrec_es.schema.ids import id_of
from tagrec_es.stores.merging import Merger, Overflow
from tagrec_es.stores.protocol import Moment
from tagrec_es.vocabulary import SavedTags

if TYPE_CHECKING:
    from tagrec_es.recommender import Recommender

_PERSONAL_VOCABULARY = Skipped("vocabularies, which a file that is read with --user may not replace")


class Reading(BaseReading[Post]):
    """The posts of some sources, as `read_posts` returns them. `BaseReading` has the other attributes.

    Attributes:
        reactions: The likes, views and dismissals in a backup, which wait on disk for `restore`.
        vocabulary: The list of tags in a backup, or None if there is none.
        skipped_ids: The ids of the posts whose records were skipped. `sync` does not remove these.
    """

    def restore(
        self, recommender: Recommender, *, publishes: bool = True, progress: Progress | None = None
    ) -> Restored:
        """Store a backup's reactions and vocabulary. Call this after `add` or `sync` has read the posts.

        Whatever another call has changed or erased since the reading began stays as that call left it.
        Unless it `publishes`, a reaction that is stored as private stays so, whatever the backup says.

        Returns:
            How many reactions were stored, and whether the vocabulary was.
        """
        if not self.ended:
            raise InputError("the posts must be read first: pass this reading to add or sync")
        if not self.reactions and self.vocabulary is None:
            return Restored()
        reactions = self.reactions if publishes else map(ImportedReaction.of, self.reactions)
        return recommender._restore(reactions, self.vocabulary, self._began, progress)

    def _reset(self) -> None:
        super()._reset()
        self.reactions = ReactionSpool()
        self.vocabulary: SavedTags | None = None
        self.skipped_ids: set[str] = set()
        self._began = Moment.now()

    def _read(self) -> Iterator[Post]:
        with closing(Merger[int | None](one_may_publish=True)) as merger:
            self._files = merger.files
            for source in self._sources:
                first_file, vocabulary, reactions = len(merger.files), self.vocabulary, ReactionSpool()
                if not self._read_source(source, partial(self._read_part, merger, reactions)):
                    merger.discard(first_file)
                    self.vocabulary = vocabulary
                elif self.reactions.records:
                    for reaction in reactions:
                        self.reactions.add(reaction)
                else:
                    self.reactions = reactions
            if refusal := self._refusal():
                self.errors.append(InputError(refusal))
                self.reactions, self.vocabulary = ReactionSpool(), None
            else:
                yield from self._merged_posts(merger)

    def _read_part(
        self, merger: Merger[int | None], reactions: ReactionSpool, part: Part, resolver: EntryResolver
    ) -> int:
        """Give one file's records to the merger and the spool, and return how many of them are sound."""
        file, options, found = part.file, self._options, 0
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
                    self._note_skipped(skipped)
            elif isinstance(record, Post) and (owner := resolver.owner_for(record.user)) != record.user:
                record = replace(record, user=owner)
            if isinstance(record, Post):
                # One person's file must not choose its place among everybody's posts.
                keeps_arrival = options.user is None and is_plausible(arrival_of(record))
                merger.add(record if keeps_arrival else with_arrival(record, None), line)
                self._note_owner(record.user)
            elif isinstance(record, Reaction):
                owner = resolver.owner_for(record.user)
                reactions.add(record if owner == record.user else replace(record, user=owner))
            elif isinstance(record, SavedTags) and options.user is None:
                self.vocabulary = record
            else:
                self._report(_PERSONAL_VOCABULARY if isinstance(record, SavedTags) else record)
                continue
            found += 1
        return found

    def _note_skipped(self, post: Post) -> None:
        if len(self.skipped_ids) < limits.MAX_SKIPPED:
            self.skipped_ids.add(id_of(post))
        else:
            self._doubt = self._doubt or f"over {limits.MAX_SKIPPED:,} records were skipped"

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
    columns = dict(columns or {})
    if "url" in columns and "item" not in columns:
        columns["item"] = columns.pop("url")
    how = columns, date_order, tag_separator, folder_tags, privacy, records, encoding
    return Reading(
        (source, *more_sources), Options(user, public, *how, on_reject, on_warning, on_error), FIELDS
    )
