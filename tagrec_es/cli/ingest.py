"""The `ingest` subcommand, and the steps that `react` shares with it."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import click

from tagrec_es.cli.ingest_summary import MOST_SHOWN, PostSummary, Summary
from tagrec_es.cli.ingested_files import IngestedFiles
from tagrec_es.cli.options import NoticePrinter, open_sources, reading_options
from tagrec_es.cli.output import json_option, note, progress
from tagrec_es.cli.store import StoreTarget, store_options
from tagrec_es.errors import EncoderError, PostsRefusedError
from tagrec_es.post import Post
from tagrec_es.reaction import Reaction
from tagrec_es.results import AddResult, Progress, SyncRefusedError

if TYPE_CHECKING:
    from tagrec_es.recommender import Recommender

T = TypeVar("T")

SOME_REJECTED = 3
"""The exit status when some records were rejected. As in every subcommand, 1 is an error and 2 a misuse."""


@click.command()
@click.argument("files", nargs=-1, type=click.Path(allow_dash=True), metavar="FILE...")
@reading_options
@click.option("--sync", is_flag=True, help="Also remove the stored posts that the files lack.")
@click.option("--all-users", is_flag=True, help="Tell --sync that the files are the whole site's.")
@click.option("--force", is_flag=True, help="Let --sync remove more than a tenth of the posts.")
@click.option(
    "--dry-run",
    is_flag=True,
    help="Change nothing. Show the first posts as they would be read, or those that --sync would remove.",
)
@json_option
@store_options
def ingest(target: StoreTarget, files: tuple[str, ...], how: dict[str, Any], **flags: bool) -> None:
    """Store the posts in each FILE, folder or zip; - is standard input.

    The files may be bookmark HTML, JSON, JSON Lines, CSV, TSV, bibliographies, WordPress exports, lists of
    links or research dumps, plain or compressed. A blog or another folder of Markdown gives a post for each
    note. The records of one post are merged across all the files. With --user, all that is stored belongs to
    that user, and a file that names several users is refused.
    One person's export is stored as private unless --public is given. A stored post that is private stays
    private unless its record explicitly says that it is public.

    A file of likes, views or ratings is for `react`.

    Bad records are reported and the rest are stored; the exit status is then 3.

    --sync removes nothing unless every file was read whole and no record was rejected. With --user it removes
    only that user's posts. Files that name only one user need that or --all-users, if the store has others.
    """
    from tagrec_es.readers import read_posts
    from tagrec_es.writers.originals import NOUNS, digests_of

    run, began = Import(target, **flags), time.time()
    reading = run.read(read_posts, files, how)
    summary = PostSummary(reading, how, run.sync, run.dry_run)

    def store(recommender: Recommender, report: Progress) -> AddResult:
        try:
            if not run.sync:
                return recommender.add(reading, progress=report)
            return recommender.sync(
                reading, all_users=run.all_users, force=run.force, dry_run=run.dry_run, progress=report
            )
        except EncoderError:
            if reading.ended:  # The posts were stored without their vectors.
                restore(recommender, report)
            raise

    def restore(recommender: Recommender, report: Progress) -> None:
        if run.dry_run:
            return
        summary.restored = reading.restore(recommender, progress=report)
        if reading.personal and not reading.errors and NOUNS.keys() & set(reading.formats):
            IngestedFiles(target, recommender, how["user"]).add(digests_of(files, unchanged_since=began))

    run.finish(summary, store, restore)


@dataclass
class Import:
    """One run of a subcommand that stores what some files hold."""

    target: StoreTarget
    sync: bool
    all_users: bool
    force: bool
    dry_run: bool
    as_json: bool
    _printer: NoticePrinter = field(default_factory=NoticePrinter, init=False)

    def read(self, read: Callable[..., T], files: Sequence[str], how: Mapping[str, Any]) -> T:
        """Check the command line, and return a reading of the files that prints what goes wrong."""
        if not files and sys.stdin.isatty():
            raise click.UsageError("name a FILE, or pipe one in")
        if (self.force or self.all_users) and not self.sync:
            raise click.UsageError("--force and --all-users apply only to --sync")
        if self.all_users and "user" in how:
            raise click.UsageError("give either --user or --all-users")
        return read(
            *open_sources(files or ["-"]),
            on_reject=self._printer.reject,
            on_warning=self._printer.warn,
            on_error=lambda error: note(f"Error: {error}"),
            **how,
        )

    def finish(
        self,
        summary: Summary,
        store: Callable[[Recommender, Progress], AddResult],
        afterwards: Callable[[Recommender, Progress], None] = lambda *_: None,
    ) -> None:
        """Store or preview what is read, print the summary, and exit with the status that fits it."""
        reading = summary.reading
        if self.dry_run and not self.sync:
            summary.preview = [value for index, value in enumerate(reading) if index < MOST_SHOWN]
        else:
            with self.target.open(create=True) as recommender, progress() as report:
                try:
                    summary.result = store(recommender, report)
                except SyncRefusedError as error:
                    summary.result, summary.sync_error = error.result, error
                except PostsRefusedError as error:
                    summary.store_error = error
                    self._print_refusals(error, reading.noun)
                afterwards(recommender, report)
        self._printer.count_the_rest()
        summary.show(self.as_json)
        if summary.rejected and not reading.errors:
            raise click.exceptions.Exit(SOME_REJECTED)
        if reading.errors or summary.not_removed:
            raise click.exceptions.Exit(1)

    def _print_refusals(self, error: PostsRefusedError, noun: str) -> None:
        for refusal in error.refused:
            one = refusal.post
            what = f"{one.user}'s {noun} of {one.item}" if isinstance(one, (Post, Reaction)) else f"a {noun}"
            self._printer.show("Rejected", what, refusal.reason)
