"""What `ingest` and `react` print when they have finished."""

from __future__ import annotations

import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import click

from tagrec_es.cli.output import (
    KIND_NOUNS,
    counted,
    counted_kinds,
    note,
    print_json,
    print_reactions,
    print_table,
    printable,
    shown_time,
)
from tagrec_es.errors import PostsRefusedError
from tagrec_es.post import STORED_FIELDS, Post, field_values
from tagrec_es.reaction import Kind, Reaction
from tagrec_es.results import AddResult, Restored, SyncRefusedError, SyncResult

if TYPE_CHECKING:
    from tagrec_es.readers import Reading
    from tagrec_es.readers.base_reading import BaseReading

MOST_SHOWN = 10
"""The most posts or reactions in a preview."""
_MOST_FIELDS = 30
_LIKE_TAGS = re.compile(
    r"(?:(?<![a-z])t|(?<=[a-z])T|(?<![A-Za-z])T)(?i:ags?|erms|opics?)(?![a-z])|(?i:key.?word|label|categor|subject|"
    r"genre|descriptor|mesh|schlagw|stichw|mots?.?cl[eé]|[eé]tiquet|trefwoord|теги|タグ|标签|標籤|태그)"
)
_HOW_TO_PUBLISH = 'To publish such a post, give its record an explicit mark, such as "private": false.'
_NOT_WHOLE = "A sync of files that may not be whole publishes nothing."


@dataclass
class Summary(ABC):
    """What was read, and what the store did with it or would do."""

    reading: BaseReading[Any]
    how: Mapping[str, object]
    """The options of reading that were given."""
    sync: bool
    dry_run: bool
    preview: Sequence[Any] = ()
    result: AddResult | None = None
    """The store's counts. There are none if it was not asked, or if it refused some records."""
    store_error: PostsRefusedError | None = None
    sync_error: SyncRefusedError | None = None

    @property
    def stored(self) -> int:
        """The number that the store took, whether new, replaced or unchanged."""
        counts = self.result or self.store_error
        return counts.stored if counts else 0

    @property
    def rejected(self) -> int:
        """The number of records that the readers rejected or the store refused."""
        return self.reading.counts.rejected + (len(self.store_error.refused) if self.store_error else 0)

    @property
    def not_removed(self) -> str:
        """Why a sync removed nothing, or an empty string if it was not held back."""
        if not self.sync or not (self.sync_error or self.store_error):
            return ""
        if self.sync_error and (missing := self.sync_error.missing):
            return (
                f"the files lack {missing:,} of {self._scope}, which is more than a tenth; "
                "if the files are whole, give --force"
            )
        return self.sync_error.cause if self.sync_error else f"the store refused some {self.reading.noun}s"

    def show(self, as_json: bool) -> None:
        """Print the summary, as sentences or as one JSON object."""
        if as_json:
            print_json(self._fields())
        elif self._has_content:
            self._print(self.preview)
            for line in (*self._about_reading(), *self._about_storing(), *self._about_content()):
                click.echo(printable(line))
            if isinstance(self.result, SyncResult):
                self._show_removals(self.result)
        if self.not_removed:
            note(
                f"Error: nothing {'would be' if self.dry_run else 'was'} removed, because {self.not_removed}"
            )

    @abstractmethod
    def _print(self, values: Sequence[Any]) -> None:
        """Print a table of some posts or reactions, if there are any."""

    @abstractmethod
    def _as_json(self, value: Any) -> dict[str, object]:
        """Return the fields of a post or a reaction."""

    @abstractmethod
    def _own_fields(self) -> dict[str, object]:
        """Return the fields of the JSON that only posts have, or only reactions."""

    @abstractmethod
    def _about_content(self) -> Iterator[str]:
        """Yield the sentences that apply only to posts, or only to reactions."""

    @property
    def _read(self) -> int:
        return self.reading.counts.posts + self.reading.counts.reactions.total()

    @property
    def _has_content(self) -> bool:
        return bool(self._read)

    @property
    def _synced(self) -> str:
        return "posts"

    @property
    def _scope(self) -> str:
        owner = self.reading.owner
        return f"the stored {self._synced}" + f" of {owner}" * (owner is not None)

    @property
    def _why_private(self) -> str:
        is_unshared = self.reading.personal and not self.how.keys() & {"public", "private"}
        return ": one person's export is private unless --public is given" * is_unshared

    def _missing(self, result: SyncResult) -> int:
        return self.sync_error.missing if self.sync_error else result.removed

    def _fields(self) -> dict[str, object]:
        reading, counts, result = self.reading, self.reading.counts, self.result or AddResult()
        fields: dict[str, object] = {
            "read": self._read,
            "stored": self.stored,
            "added": result.added,
            "replaced": result.replaced,
            "unchanged": result.unchanged,
            "private": counts.private,
            "merged": counts.merged,
            "skipped": counts.skipped.total(),
            "rejected": self.rejected,
            "warnings": counts.warnings,
            **self._own_fields(),
            "changed_meanwhile": result.skipped,
            "skipped_kinds": counts.skipped,
            "unread": reading.unread,
            "errors": list(map(str, reading.errors)),
        }
        if not self.sync:
            preview = {f"{reading.noun}s": list(map(self._as_json, self.preview))}
            return fields | preview if self.dry_run else fields
        synced = result if isinstance(result, SyncResult) else SyncResult()
        return fields | {
            "user": reading.owner,
            "missing": self._missing(synced),
            "removed": synced.removed,
            "removals": [
                {"user": one.user, "item": one.item}
                | ({"kind": one.kind} if isinstance(one, Reaction) else {})
                for one in synced.removals
            ],
            "not_removed": self.not_removed or None,
        }

    def _about_reading(self) -> Iterator[str]:
        yield f"Read as {', '.join(self.reading.formats)}."
        if unread := self.reading.unread:
            names = ", ".join(name[:60] for name in unread[:_MOST_FIELDS])
            more = f" and {len(unread) - _MOST_FIELDS} more" * (len(unread) > _MOST_FIELDS)
            yield f"Fields not read: {names}{more}. In a table or JSON, --column can say what each holds."

    def _about_storing(self) -> Iterator[str]:
        counts, result = self.reading.counts, self.result or AddResult()
        count, noun = self._read if self.dry_run else self.stored, self.reading.noun
        line = f"{'Would store' if self.dry_run else 'Stored'} {counted(count, noun)}"
        if result.replaced or result.unchanged:
            line += f" ({result.added:,} new, {result.replaced:,} replaced, {result.unchanged:,} unchanged)"
        skipped = counts.skipped.total()
        yield f"{line}; {counts.merged:,} merged, {skipped:,} skipped, {self.rejected:,} rejected."
        for kind, skipped in counts.skipped.items():
            yield f"Skipped {kind}: {skipped:,}."
        if result.skipped:
            yield f"Left {counted(result.skipped, noun)} alone that changed meanwhile."

    def _show_removals(self, result: SyncResult) -> None:
        missing = self._missing(result)
        if self.sync_error and not missing:
            return
        verb = "The files lack" if self.sync_error else "Would remove" if self.dry_run else "Removed"
        ending = "." if not missing else ", such as:" if missing > len(result.removals) else ":"
        click.echo(printable(f"{verb} {missing:,} of {self._scope}{ending}"))
        self._print(result.removals[:missing])


@dataclass
class PostSummary(Summary):
    """The summary of `ingest`, whose files may be a backup."""

    reading: Reading
    restored: Restored = field(default_factory=Restored)

    @property
    def _has_content(self) -> bool:
        return bool(self._read or self.reading.reactions.records or self.reading.vocabulary)

    @property
    def _restored(self) -> Restored:
        reading = self.reading
        return (
            Restored(len(reading.reactions), reading.vocabulary is not None)
            if self.dry_run
            else self.restored
        )

    def _about_reading(self) -> Iterator[str]:
        yield from super()._about_reading()
        for name in list(filter(_LIKE_TAGS.search, self.reading.unread))[:MOST_SHOWN]:
            option = f"--column {shlex.quote(f'tags={name[:60]}')}"
            yield f"The field {name[:60]!r} may hold tags. In a table or JSON, {option} reads them."

    def _as_json(self, value: Post) -> dict[str, object]:
        return dict(zip(STORED_FIELDS, field_values(value), strict=True))

    def _own_fields(self) -> dict[str, object]:
        reading, restored = self.reading, self._restored
        return {
            "kept_private": (self.result or AddResult()).kept_private,
            "reactions": restored.reactions,
            "dismissals": reading.reactions.records["dismiss"],
            "vocabulary": len(reading.vocabulary or ()) * restored.vocabulary,
        }

    def _about_content(self) -> Iterator[str]:
        counts, kept_private = self.reading.counts, (self.result or AddResult()).kept_private
        line = f"{counts.private:,} private, {counts.posts - counts.private:,} public"
        if kept_private:  # The store then holds more private posts than the files do.
            line += " according to the files"
        yield f"{line}{self._why_private}."
        if kept_private:
            yield (
                f"{kept_private:,} of them kept the privacy or private tags that they had in the "
                f"store. {_NOT_WHOLE if self.sync and self.reading.incomplete else _HOW_TO_PUBLISH}"
            )
        yield from self._about_backup()

    def _about_backup(self) -> Iterator[str]:
        reading, restored = self.reading, self._restored
        verb = "Would restore" if self.dry_run else "Restored"
        if restored.reactions:
            yield f"{verb} {counted(restored.reactions, 'reaction')}."
        if left_out := len(reading.reactions) - restored.reactions:
            yield f"Left {counted(left_out, 'reaction')} alone that changed meanwhile."
        if restored.vocabulary:
            yield f"{verb} the vocabulary of {counted(len(reading.vocabulary or ()), 'tag')}."
        elif reading.vocabulary is not None:
            yield "Left the vocabulary alone, since it changed meanwhile."

    def _print(self, values: Sequence[Post]) -> None:
        has_urls = any(post.url for post in values)
        rows = [
            (
                post.user,
                post.item,
                *[post.url] * has_urls,
                post.title,
                ", ".join(tag + " (private)" * (tag in post.private_tags) for tag in post.tags),
                shown_time(post.time),
                "private" if post.private else "public",
            )
            for post in values
        ]
        if rows:
            print_table(
                ("user", "item", *["url"] * has_urls, "title", "tags", "time (UTC)", "visibility"), rows
            )


@dataclass
class ReactionSummary(Summary):
    """The summary of `react`."""

    kinds: Sequence[Kind] = ()
    """The kinds that are synced."""
    lacks_posts: bool = False

    @property
    def _synced(self) -> str:
        return " and ".join(f"{noun}s" for kind, noun in KIND_NOUNS.items() if kind in self.kinds)

    def _print(self, values: Sequence[Reaction]) -> None:
        print_reactions(values)

    def _as_json(self, value: Reaction) -> dict[str, object]:
        from tagrec_es.writers.formats import reaction_fields

        return reaction_fields(value)

    def _own_fields(self) -> dict[str, object]:
        return {"kinds": self.reading.counts.reactions}

    def _about_content(self) -> Iterator[str]:
        counts = self.reading.counts
        visibility = f"{counts.private:,} private and {self._read - counts.private:,} public"
        yield f"The files give {counted_kinds(counts.reactions)}, {visibility}{self._why_private}."
        if self.lacks_posts:
            yield "The store has no posts yet, and only items with a public post are recommended."
