"""The `ingest` subcommand."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import click

from tagrec_es.cli.options import NoticePrinter, open_sources, reading_options
from tagrec_es.cli.output import json_option, note, print_json, print_table, printable, progress
from tagrec_es.cli.store import StoreTarget, store_options
from tagrec_es.errors import InputError, PostsRefusedError
from tagrec_es.post import STORED_FIELDS, Post, field_values

if TYPE_CHECKING:
    from tagrec_es.readers import Reading

SOME_REJECTED = 3
"""The exit status when some records were rejected. As in every subcommand, 1 is an error and 2 a misuse."""
_MOST_SHOWN = 10


@dataclass
class _Summary:
    """The counts that `--json` prints."""

    read: int = 0
    stored: int = 0
    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    private: int = 0
    kept_private: int = 0
    merged: int = 0
    skipped: int = 0
    rejected: int = 0
    warnings: int = 0
    skipped_kinds: Counter[str] = field(default_factory=Counter)
    unread: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def include(self, reading: Reading) -> None:
        counts = reading.counts
        self.read, self.private, self.merged = counts.posts, counts.private, counts.merged
        self.skipped, self.skipped_kinds = counts.skipped.total(), counts.skipped
        self.rejected += counts.rejected
        self.warnings, self.unread = counts.warnings, reading.unread
        self.errors = list(map(str, reading.errors))


@click.command()
@click.argument("files", nargs=-1, type=click.Path(allow_dash=True), metavar="FILE...")
@reading_options
@click.option("--dry-run", is_flag=True, help="Show the first posts as they would be read; store nothing.")
@json_option
@store_options
def ingest(
    target: StoreTarget, files: tuple[str, ...], how: dict[str, Any], dry_run: bool, as_json: bool
) -> None:
    """Store the posts in each FILE, folder or zip; - is standard input.

    The files may be bookmark HTML, JSON, JSON Lines, CSV, TSV, BibTeX, RIS, WordPress exports, lists of
    links or research dumps, plain or compressed. The records of one post are merged across all the files.
    One person's export is stored as private unless --public is given. A stored post that is private stays
    private unless its record explicitly says that it is public.

    Bad records are reported and the rest are stored; the exit status is then 3.
    """
    from tagrec_es.readers import read_posts

    if not files and sys.stdin.isatty():
        raise click.UsageError("name a FILE, or pipe one in")
    summary, printer = _Summary(), NoticePrinter()
    reading = read_posts(
        *open_sources(files or ["-"]), on_reject=printer.reject, on_warning=printer.warn, **how
    )
    posts, preview = _readable_posts(reading), []
    if dry_run:
        preview = [post for index, post in enumerate(posts) if index < _MOST_SHOWN]
    else:
        _store(target, posts, summary, printer)
    printer.count_the_rest()
    summary.include(reading)
    for error in summary.errors:
        note(f"Error: {error}")
    if as_json:
        print_json(vars(summary) | ({"posts": [_as_json(post) for post in preview]} if dry_run else {}))
    elif summary.read:
        _print_preview(preview)
        for line in _describe(summary, reading, how, dry_run):
            click.echo(printable(line))
    if summary.errors or summary.rejected:
        raise click.exceptions.Exit(1 if summary.errors else SOME_REJECTED)


def _readable_posts(reading: Reading) -> Iterator[Post]:
    """Yield the posts. The errors that the reading has recorded are left for the summary."""
    try:
        yield from reading
    except InputError:
        if not reading.errors:
            raise


def _store(target: StoreTarget, posts: Iterator[Post], summary: _Summary, printer: NoticePrinter) -> None:
    with target.open(create=True) as recommender, progress() as report:
        try:
            result = recommender.add(posts, progress=report)
        except PostsRefusedError as error:
            summary.stored, summary.rejected = error.stored, len(error.refused)
            for refusal in error.refused:
                post = refusal.post
                what = f"{post.user}'s post of {post.item}" if isinstance(post, Post) else "a post"
                printer.show("Rejected", what, refusal.reason)
        else:
            summary.stored, summary.added = result.stored, result.added
            summary.replaced, summary.unchanged = result.replaced, result.unchanged
            summary.kept_private = result.kept_private


def _as_json(post: Post) -> dict[str, object]:
    return dict(zip(STORED_FIELDS, field_values(post), strict=True))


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


def _describe(summary: _Summary, reading: Reading, how: dict[str, Any], dry_run: bool) -> Iterator[str]:
    yield f"Read as {', '.join(reading.formats)}."
    if unread := summary.unread:
        names = ", ".join(name[:60] for name in unread[: 3 * _MOST_SHOWN])
        more = f" and {len(unread) - 3 * _MOST_SHOWN} more" * (len(unread) > 3 * _MOST_SHOWN)
        yield f"Fields not read: {names}{more}. In a table or JSON, --column can say what each holds."
    count = summary.read if dry_run else summary.stored
    line = f"{'Would store' if dry_run else 'Stored'} {count:,} post{'s' * (count != 1)}"
    if summary.replaced or summary.unchanged:
        line += f" ({summary.added:,} new, {summary.replaced:,} replaced, {summary.unchanged:,} unchanged)"
    yield f"{line}; {summary.merged:,} merged, {summary.skipped:,} skipped, {summary.rejected:,} rejected."
    for kind, skipped in summary.skipped_kinds.items():
        yield f"Skipped {kind}: {skipped:,}."
    line = f"{summary.private:,} private, {summary.read - summary.private:,} public"
    if summary.kept_private:  # The store then holds more private posts than the files do.
        line += " according to the files"
    yield (
        f"{line}: one person's export is private unless --public is given."
        if reading.personal and "public" not in how
        else f"{line}."
    )
    if summary.kept_private:
        yield (
            f"{summary.kept_private:,} of them kept the privacy or private tags that they had in the store. "
            'To publish such a post, give its record an explicit mark, such as "private": false.'
        )
    if "user" in how and not reading.personal:
        yield "--user was not used, since the records name their own users."
