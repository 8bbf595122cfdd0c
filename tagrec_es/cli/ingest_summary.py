"""What `ingest` prints when it has finished."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import click

from tagrec_es.cli.output import counted, note, print_json, print_table, printable
from tagrec_es.errors import PostsRefusedError
from tagrec_es.post import STORED_FIELDS, Post, field_values
from tagrec_es.results import AddResult, Restored, SyncRefusedError, SyncResult

if TYPE_CHECKING:
    from tagrec_es.readers import Reading

MOST_SHOWN = 10
"""The most posts in a preview."""
_MOST_FIELDS = 30
_HOW_TO_PUBLISH = 'To publish such a post, give its record an explicit mark, such as "private": false.'
_NOT_WHOLE = "A sync of files that may not be whole publishes nothing."


@dataclass
class Summary:
    """What was read, and what the store did with it or would do."""

    reading: Reading
    how: Mapping[str, object]
    """The options of reading that were given."""
    sync: bool
    dry_run: bool
    preview: Sequence[Post] = ()
    result: AddResult | None = None
    """The store's counts. There are none if it was not asked, or if it refused some posts."""
    restored: Restored = field(default_factory=Restored)
    store_error: PostsRefusedError | None = None
    sync_error: SyncRefusedError | None = None

    @property
    def stored(self) -> int:
        """The number of posts that the store took, whether new, replaced or unchanged."""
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
        return self.sync_error.cause if self.sync_error else "the store refused some posts"

    def show(self, as_json: bool) -> None:
        """Print the summary, as sentences or as one JSON object."""
        if as_json:
            print_json(self._fields())
        elif self.reading.counts.posts or self.reading.dismissals or self.reading.vocabulary:
            _print_posts(self.preview)
            for line in (*self._about_reading(), *self._about_posts(), *self._about_backup()):
                click.echo(printable(line))
            if isinstance(self.result, SyncResult):
                self._show_removals(self.result)
        if self.not_removed:
            note(
                f"Error: nothing {'would be' if self.dry_run else 'was'} removed, because {self.not_removed}"
            )

    @property
    def _scope(self) -> str:
        owner = self.reading.owner
        return "the stored posts" if owner is None else f"the stored posts of {owner}"

    @property
    def _restored(self) -> Restored:
        whole = Restored(len(self.reading.dismissals), self.reading.vocabulary is not None)
        return whole if self.dry_run else self.restored

    def _missing(self, result: SyncResult) -> int:
        return self.sync_error.missing if self.sync_error else result.removed

    def _fields(self) -> dict[str, object]:
        reading, counts, result = self.reading, self.reading.counts, self.result or AddResult()
        fields: dict[str, object] = {
            "read": counts.posts,
            "stored": self.stored,
            "added": result.added,
            "replaced": result.replaced,
            "unchanged": result.unchanged,
            "private": counts.private,
            "kept_private": result.kept_private,
            "merged": counts.merged,
            "skipped": counts.skipped.total(),
            "rejected": self.rejected,
            "warnings": counts.warnings,
            "dismissals": self._restored.dismissals,
            "vocabulary": len(reading.vocabulary or ()) * self._restored.vocabulary,
            "changed_meanwhile": result.skipped,
            "skipped_kinds": counts.skipped,
            "unread": reading.unread,
            "errors": list(map(str, reading.errors)),
        }
        if not self.sync:
            return fields | {"posts": list(map(_as_json, self.preview))} if self.dry_run else fields
        synced = result if isinstance(result, SyncResult) else SyncResult()
        return fields | {
            "user": reading.owner,
            "missing": self._missing(synced),
            "removed": synced.removed,
            "removals": [{"user": post.user, "item": post.item} for post in synced.removals],
            "not_removed": self.not_removed or None,
        }

    def _about_reading(self) -> Iterator[str]:
        yield f"Read as {', '.join(self.reading.formats)}."
        if unread := self.reading.unread:
            names = ", ".join(name[:60] for name in unread[:_MOST_FIELDS])
            more = f" and {len(unread) - _MOST_FIELDS} more" * (len(unread) > _MOST_FIELDS)
            yield f"Fields not read: {names}{more}. In a table or JSON, --column can say what each holds."

    def _about_posts(self) -> Iterator[str]:
        counts, result = self.reading.counts, self.result or AddResult()
        count = counts.posts if self.dry_run else self.stored
        line = f"{'Would store' if self.dry_run else 'Stored'} {counted(count, 'post')}"
        if result.replaced or result.unchanged:
            line += f" ({result.added:,} new, {result.replaced:,} replaced, {result.unchanged:,} unchanged)"
        skipped = counts.skipped.total()
        yield f"{line}; {counts.merged:,} merged, {skipped:,} skipped, {self.rejected:,} rejected."
        for kind, skipped in counts.skipped.items():
            yield f"Skipped {kind}: {skipped:,}."
        line = f"{counts.private:,} private, {counts.posts - counts.private:,} public"
        if result.kept_private:  # The store then holds more private posts than the files do.
            line += " according to the files"
        if self.reading.personal and "public" not in self.how:
            line += ": one person's export is private unless --public is given"
        yield f"{line}."
        if result.kept_private:
            yield (
                f"{result.kept_private:,} of them kept the privacy or private tags that they had in the "
                f"store. {_NOT_WHOLE if self.sync and self.reading.incomplete else _HOW_TO_PUBLISH}"
            )
        if result.skipped:
            yield f"Left {counted(result.skipped, 'post')} alone that changed meanwhile."

    def _about_backup(self) -> Iterator[str]:
        verb, reading, restored = (
            "Would restore" if self.dry_run else "Restored",
            self.reading,
            self._restored,
        )
        if restored.dismissals:
            yield f"{verb} {counted(restored.dismissals, 'dismissal')}."
        if left_out := len(reading.dismissals) - restored.dismissals:
            yield f"Left {counted(left_out, 'dismissal')} alone that changed meanwhile."
        if restored.vocabulary:
            yield f"{verb} the vocabulary of {counted(len(reading.vocabulary or ()), 'tag')}."
        elif reading.vocabulary is not None:
            yield "Left the vocabulary alone, since it changed meanwhile."

    def _show_removals(self, result: SyncResult) -> None:
        missing = self._missing(result)
        if self.sync_error and not missing:
            return
        verb = "The files lack" if self.sync_error else "Would remove" if self.dry_run else "Removed"
        ending = "." if not missing else ", such as:" if missing > len(result.removals) else ":"
        click.echo(printable(f"{verb} {missing:,} of {self._scope}{ending}"))
        _print_posts([post for post in result.removals[:missing] if isinstance(post, Post)])


def _as_json(post: Post) -> dict[str, object]:
    return dict(zip(STORED_FIELDS, field_values(post), strict=True))


def _print_posts(posts: Sequence[Post]) -> None:
    has_urls = any(post.url for post in posts)
    rows = [
        (
            post.user,
            post.item,
            *[post.url] * has_urls,
            post.title,
            ", ".join(tag + " (private)" * (tag in post.private_tags) for tag in post.tags),
            post.time.isoformat(" ", "seconds")[:19] if post.time else "",
            "private" if post.private else "public",
        )
        for post in posts
    ]
    if rows:
        print_table(("user", "item", *["url"] * has_urls, "title", "tags", "time (UTC)", "visibility"), rows)
