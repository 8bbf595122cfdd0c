"""The `ingest` verb."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import click

from tagrec_es.cli.options import read, reading_options
from tagrec_es.cli.output import json_option, note, print_json, print_table, printable, progress
from tagrec_es.cli.store import Target, store_options
from tagrec_es.errors import InputError, PostsRefusedError
from tagrec_es.post import Post

if TYPE_CHECKING:
    from tagrec_es.readers import Reading

SOME_REJECTED = 3  # The exit status. 1 is an error and 2 a misuse, as in every verb.
_PREVIEW = 10


@dataclass
class _Summary:
    read: int = 0
    stored: int = 0
    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    private: int = 0
    merged: int = 0
    skipped: int = 0
    rejected: int = 0
    skipped_kinds: Counter[str] = field(default_factory=Counter)
    errors: list[str] = field(default_factory=list)

    def posts_of(self, readings: Sequence[Reading], owner: str | None) -> Iterator[Post]:
        for post in self._joined(readings, owner):
            self.read += 1
            self.private += post.private
            yield post

    def _joined(self, readings: Sequence[Reading], owner: str | None) -> Iterator[Post]:
        """One person's exports are merged, so that a link which any of them marks private stays so."""
        from tagrec_es.readers.merging import Merger, scratch_database

        with scratch_database() as scratch:
            merger = Merger(scratch)
            for reading in readings:
                for post in self._posts_in(reading):
                    if len(readings) > 1 and reading.personal and post.user == owner:
                        merger.add(post, reading.name, None)
                    else:
                        yield post
            for record in merger:
                if isinstance(record, Post):
                    yield record
                else:
                    self.reject(record)
            self.merged += merger.merged

    def _posts_in(self, reading: Reading) -> Iterator[Post]:
        """A file that cannot be read is reported, and does not stop the others."""
        try:
            yield from reading
        except InputError as error:
            self.errors.append(str(error))
            note(f"Error: {error}")
        self.merged += reading.counts.merged
        self.skipped += reading.counts.skipped.total()
        self.skipped_kinds += reading.counts.skipped

    def reject(self, what: object) -> None:
        self.rejected += 1
        note(f"Rejected {what}")


@click.command()
@click.argument("files", nargs=-1, type=click.Path(allow_dash=True), metavar="FILE...")
@reading_options
@click.option("--dry-run", is_flag=True, help="Show the first posts as they would be read; store nothing.")
@json_option
@store_options
def ingest(target: Target, files: tuple[str, ...], how: dict[str, Any], dry_run: bool, as_json: bool) -> None:
    """Store the posts in each FILE, folder or zip; - is standard input.

    Reads bookmark HTML, JSON, JSON Lines, CSV, TSV, BibTeX and the MovieLens, Stack Exchange, BibSonomy
    and CiteULike dumps, plain or packed. One person's export is stored as private unless --public is given.

    Bad records are reported and the rest stored; the exit status is then 3.
    """
    if not files and sys.stdin.isatty():
        raise click.UsageError("name a FILE, or pipe one in")
    summary = _Summary()
    readings = [read(file, how, summary.reject) for file in files or ["-"]]
    posts = summary.posts_of(readings, how.get("user"))
    preview = [post for number, post in enumerate(posts) if number < _PREVIEW] if dry_run else []
    if not dry_run:
        _store(target, posts, summary)
    if as_json:
        shown = {"posts": [_as_json(post) for post in preview]} if dry_run else {}
        print_json(vars(summary) | shown)
    elif summary.read:
        _print_preview(preview)
        for line in _describe(summary, readings, how, dry_run):
            click.echo(printable(line))
    if summary.errors or summary.rejected:
        raise click.exceptions.Exit(1 if summary.errors else SOME_REJECTED)


def _store(target: Target, posts: Iterator[Post], summary: _Summary) -> None:
    with target.open(create=True) as recommender, progress() as report:
        try:
            result = recommender.add(posts, progress=report)
        except PostsRefusedError as error:
            summary.stored = error.stored
            for refusal in error.refused:
                post = refusal.post
                what = f"{post.user}'s post of {post.item}" if isinstance(post, Post) else "a post"
                summary.reject(f"{what}: {refusal.reason}")
        else:
            summary.stored = result.stored
            summary.added, summary.replaced, summary.unchanged = (
                result.added,
                result.replaced,
                result.unchanged,
            )


def _as_json(post: Post) -> dict[str, object]:
    return asdict(post) | {"time": post.time and post.time.isoformat().replace("+00:00", "Z")}


def _print_preview(posts: Sequence[Post]) -> None:
    rows = [
        (
            post.user,
            post.item,
            post.title,
            ", ".join(tag + " (private)" * (tag in post.private_tags) for tag in post.tags),
            post.time.isoformat(" ", "seconds")[:19] if post.time else "",
            "private" if post.private else "public",
        )
        for post in posts
    ]
    if rows:
        print_table(("user", "item", "title", "tags", "time (UTC)", "visibility"), rows)


def _describe(
    summary: _Summary, readings: Sequence[Reading], how: dict[str, Any], dry_run: bool
) -> Iterator[str]:
    yield f"Read as {', '.join(dict.fromkeys(name for reading in readings for name in reading.formats))}."
    if unread := list(dict.fromkeys(name for reading in readings for name in reading.unread)):
        more = f" and {len(unread) - _PREVIEW} more" * (len(unread) > _PREVIEW)
        yield f"Columns not read: {', '.join(unread[:_PREVIEW])}{more}. --column can name a field for each."
    count = summary.read if dry_run else summary.stored
    line = f"{'Would store' if dry_run else 'Stored'} {count:,} post{'s' * (count != 1)}"
    if summary.replaced or summary.unchanged:
        line += f" ({summary.added:,} new, {summary.replaced:,} replaced, {summary.unchanged:,} unchanged)"
    yield f"{line}; {summary.merged:,} merged, {summary.skipped:,} skipped, {summary.rejected:,} rejected."
    for kind, skipped in summary.skipped_kinds.items():
        yield f"Skipped {kind}: {skipped:,}."
    personal = any(reading.personal for reading in readings)
    line = f"{summary.private:,} private, {summary.read - summary.private:,} public"
    yield (
        f"{line}: one person's export is private unless --public is given."
        if personal and "public" not in how
        else f"{line}."
    )
    if "user" in how and not personal:
        yield "--user was not used, since the records name their own users."
