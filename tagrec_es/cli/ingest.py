"""The `ingest` subcommand."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from tagrec_es.cli.ingest_summary import MOST_SHOWN, Summary
from tagrec_es.cli.options import NoticePrinter, open_sources, reading_options
from tagrec_es.cli.output import json_option, note, progress
from tagrec_es.cli.store import StoreTarget, store_options
from tagrec_es.errors import EncoderError, PostsRefusedError
from tagrec_es.post import Post
from tagrec_es.results import SyncRefusedError

if TYPE_CHECKING:
    from tagrec_es.readers import Reading
    from tagrec_es.recommender import Recommender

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
def ingest(
    target: StoreTarget,
    files: tuple[str, ...],
    how: dict[str, Any],
    sync: bool,
    all_users: bool,
    force: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Store the posts in each FILE, folder or zip; - is standard input.

    The files may be bookmark HTML, JSON, JSON Lines, CSV, TSV, BibTeX, RIS, WordPress exports, lists of
    links or research dumps, plain or compressed. A blog or another folder of Markdown gives a post for each
    note. The records of one post are merged across all the files. With --user, all that is stored belongs to
    that user, and a file that names several users is refused.
    One person's export is stored as private unless --public is given. A stored post that is private stays
    private unless its record explicitly says that it is public.

    Bad records are reported and the rest are stored; the exit status is then 3.

    --sync removes nothing unless every file was read whole and no record was rejected. With --user it removes
    only that user's posts. Files that name only one user need that or --all-users, if the store has others.
    """
    from tagrec_es.readers import read_posts

    if not files and sys.stdin.isatty():
        raise click.UsageError("name a FILE, or pipe one in")
    if (force or all_users) and not sync:
        raise click.UsageError("--force and --all-users apply only to --sync")
    if all_users and "user" in how:
        raise click.UsageError("give either --user or --all-users")
    printer = NoticePrinter()
    reading = read_posts(
        *open_sources(files or ["-"]),
        on_reject=printer.reject,
        on_warning=printer.warn,
        on_error=lambda error: note(f"Error: {error}"),
        **how,
    )
    summary = Summary(reading, how, sync=sync, dry_run=dry_run)
    if dry_run and not sync:
        summary.preview = [post for index, post in enumerate(reading) if index < MOST_SHOWN]
    else:
        with target.open(create=True) as recommender:
            _store(recommender, reading, summary, printer, all_users=all_users, force=force)
    printer.count_the_rest()
    summary.show(as_json)
    if summary.rejected and not reading.errors:
        raise click.exceptions.Exit(SOME_REJECTED)
    if reading.errors or summary.not_removed:
        raise click.exceptions.Exit(1)


def _store(
    recommender: Recommender,
    reading: Reading,
    summary: Summary,
    printer: NoticePrinter,
    *,
    all_users: bool,
    force: bool,
) -> None:
    try:
        with progress() as report:
            if summary.sync:
                summary.result = recommender.sync(
                    reading, all_users=all_users, force=force, dry_run=summary.dry_run, progress=report
                )
            else:
                summary.result = recommender.add(reading, progress=report)
    except SyncRefusedError as error:
        summary.result, summary.sync_error = error.result, error
    except PostsRefusedError as error:
        summary.store_error = error
        for refusal in error.refused:
            post = refusal.post
            what = f"{post.user}'s post of {post.item}" if isinstance(post, Post) else "a post"
            printer.show("Rejected", what, refusal.reason)
    except EncoderError:
        if reading.ended:  # The posts were stored without their vectors.
            reading.restore(recommender)
        raise
    if not summary.dry_run:
        summary.restored = reading.restore(recommender)
