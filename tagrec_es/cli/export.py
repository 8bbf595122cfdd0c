"""The `export` subcommand."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import click

from tagrec_es.cli.export_original import original_options, write_original
from tagrec_es.cli.output import counted, counted_kinds, note
from tagrec_es.cli.saving import print_pieces, save
from tagrec_es.cli.store import StoreTarget, store_options
from tagrec_es.errors import InputError
from tagrec_es.post import Post
from tagrec_es.reaction import KINDS, Reaction

_SUFFIXES = {".html": "html", ".htm": "html", ".csv": "csv"}


@click.command()
@click.option("--user", metavar="NAME", help="Only what is this user's.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "html", "csv"]),
    help="JSON Lines, bookmark HTML or CSV.  [default: by the suffix of --output, else jsonl]",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format jsonl.")
@click.option(
    "-o",
    "--output",
    type=click.Path(allow_dash=True, path_type=Path),
    help="Write to this file, readable by you alone, in place of standard output. A .gz is compressed.",
)
@original_options
@store_options
def export(
    target: StoreTarget,
    user: str | None,
    form: str | None,
    as_json: bool,
    output: Path | None,
    original: Path | None,
    **how: Any,
) -> None:
    """Write out the stored posts, private ones included.

    JSON Lines is the backup, which `ingest` reads back as it was. It also holds the reactions and, without
    --user, the vocabulary. Bookmark HTML and CSV hold only posts, for bookmark managers and spreadsheets.

    --original puts the stored tags into the bookmark HTML, BibTeX file or folder of Markdown that the posts
    came from, and changes nothing else there. Give it the options that `ingest` needed. The exit status is 3
    if a record or file had to be left alone.
    """
    from tagrec_es.writers import WRITERS, write_backup

    if as_json and form not in (None, "jsonl"):
        raise click.UsageError(f"--json and --format {form} ask for different things")
    if original and (as_json or form not in (None, "html")):
        raise click.UsageError("--original keeps the original's format")
    if not original and (given := [name for name, value in how.items() if value]):
        raise click.UsageError(f"--{given[0].replace('_', '-')} goes with --original")
    suffix = Path(output.name.lower().removesuffix(".gz")).suffix if output and not as_json else ""
    form = form or _SUFFIXES.get(suffix, "jsonl")
    if output and output.exists() and Path(target.store).exists() and output.samefile(target.store):
        raise InputError("--output names the store itself")
    if output and output.is_dir() and not (original and original.is_dir()):
        raise click.UsageError(f"--output names the folder {output}")
    if original:
        write_original(target, user, original, output, how)
        return
    tally: Counter[str] = Counter()
    with target.open() as recommender:
        if form == "html" and user is None:
            _require_one_user(recommender.posts())
        posts = _tallied(recommender.posts(user), tally, links_only=form == "html")
        first = next(posts, None)
        if first is None and tally["left out"]:
            raise InputError("none of the items is a web link, which bookmark HTML needs; use jsonl or csv")
        if first is None and user is not None and not (form == "jsonl" and any(recommender.reactions(user))):
            raise InputError(f"the store has no posts by {user!r}")
        posts = chain([first] if first else [], posts)
        pieces: Iterable[str]
        if form == "jsonl":
            vocabulary = recommender.vocabulary() if user is None else None
            tally["listed tags"] = len(vocabulary or ())
            pieces = write_backup(posts, _tallied_reactions(recommender.reactions(user), tally), vocabulary)
        else:
            pieces = WRITERS[form](posts)
        if output is None or str(output) == "-":
            print_pieces(pieces)
        else:
            save(pieces, output)
    _describe(tally, form)


def _describe(tally: Counter[str], form: str) -> None:
    note(f"Exported {counted(tally['posts'], 'post')} as {form}, {tally['private']:,} private.")
    if any(tally[kind] for kind in KINDS):
        note(f"Exported {counted_kinds(tally)}.")
    if tally["listed tags"]:
        note(f"Exported the vocabulary of {counted(tally['listed tags'], 'tag')}.")
    if tally["left out"]:
        note(f"Left out {tally['left out']:,} that have no web link; jsonl and csv keep those.")
    if form == "html" and tally["private tags"]:
        note(f"Marked {tally['private tags']:,} more as private, since the format has no private tags.")
    if form == "html":
        note(
            "The file has no folders, notes or unread marks, and importing it may clear those on bookmarks "
            "that a manager already has. To add only tags, name the manager's own export with --original."
        )
    if form == "csv" and tally["private tags"]:
        note(f"{tally['private tags']:,} have tags under private_tags, which other programs will not read.")


def _require_one_user(posts: Iterable[Post]) -> None:
    users = set()
    for post in posts:
        users.add(post.user)
        if len(users) > 1:
            raise InputError("bookmark HTML holds one person's posts; say whose with --user")


def _tallied(posts: Iterable[Post], tally: Counter[str], *, links_only: bool) -> Iterator[Post]:
    from tagrec_es.writers.formats import web_link

    for post in posts:
        if links_only and not web_link(post):
            tally["left out"] += 1
            continue
        tally["posts"] += 1
        tally["private"] += post.private
        tally["private tags"] += bool(post.private_tags) and not post.private
        yield post


def _tallied_reactions(reactions: Iterable[Reaction], tally: Counter[str]) -> Iterator[Reaction]:
    for reaction in reactions:
        tally[reaction.kind] += 1
        yield reaction
