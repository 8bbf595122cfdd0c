"""The `export` subcommand."""

from __future__ import annotations

import gzip
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING

import click

from tagrec_es.cli.output import counted, note, printable
from tagrec_es.cli.store import StoreTarget, store_options
from tagrec_es.errors import InputError
from tagrec_es.post import Post
from tagrec_es.results import Dismissal

if TYPE_CHECKING:
    from tagrec_es.writers.retagging import TaggedCopy

_SUFFIXES = {".html": "html", ".htm": "html", ".csv": "csv"}
_RECORD_END = len('"\r\n')
"""The most bytes that it takes to close a record."""


@click.command()
@click.option("--user", metavar="NAME", help="Only this user's posts.")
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
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="Write to this file, readable by you alone, in place of standard output. A .gz is compressed.",
)
@click.option(
    "--original",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Write a copy of this bookmark HTML with the stored tags added, and nothing else changed.",
)
@click.option(
    "--tag-separator", metavar="CHAR", help="The character between the tags in --original, or space."
)
@click.option("--encoding", metavar="NAME", help="The encoding of --original, if it is in doubt.")
@store_options
def export(
    target: StoreTarget,
    user: str | None,
    form: str | None,
    as_json: bool,
    output: Path | None,
    original: Path | None,
    tag_separator: str | None,
    encoding: str | None,
) -> None:
    """Write out the stored posts, private ones included.

    JSON Lines is the backup, which `ingest` reads back as it was. It also holds the dismissals and, without
    --user, the vocabulary. Bookmark HTML and CSV hold only posts, for bookmark managers and spreadsheets.
    To take tags back to the manager that the bookmarks came from, name its export with --original.
    """
    from tagrec_es.writers import WRITERS, add_tags, write_backup

    if as_json and form not in (None, "jsonl"):
        raise click.UsageError(f"--json and --format {form} ask for different things")
    if original and (as_json or form not in (None, "html")):
        raise click.UsageError("--original writes bookmark HTML")
    if not original and (tag_separator or encoding):
        raise click.UsageError("--tag-separator and --encoding describe the file that --original names")
    suffix = Path(output.name.lower().removesuffix(".gz")).suffix if output and not as_json else ""
    form = "html" if original else form or _SUFFIXES.get(suffix, "jsonl")
    if output and output.exists() and Path(target.store).exists() and output.samefile(target.store):
        raise InputError("--output names the store itself")
    tally: Counter[str] = Counter()
    with target.open() as recommender:
        if form == "html" and user is None:
            _require_one_user(recommender.posts())
        posts = _tallied(recommender.posts(user), tally, links_only=form == "html" and not original)
        first = next(posts, None)
        if first is None and tally["left out"]:
            raise InputError("none of the items is a web link, which bookmark HTML needs; use jsonl or csv")
        if first is None and user is not None and not (form == "jsonl" and any(recommender.dismissals(user))):
            raise InputError(f"the store has no posts by {user!r}")
        posts = chain([first] if first else [], posts)
        pieces: Iterable[str]
        if original:
            pieces = copy = add_tags(original, posts, tag_separator=tag_separator, encoding=encoding)
        elif form == "jsonl":
            vocabulary = recommender.vocabulary() if user is None else None
            tally["listed tags"] = len(vocabulary or ())
            pieces = write_backup(posts, _tallied_dismissals(recommender.dismissals(user), tally), vocabulary)
        else:
            pieces = WRITERS[form](posts)
        if output is None or str(output) == "-":
            _print(pieces)
        else:
            save(pieces, output)
    if original:
        _describe_copy(copy, original)
    else:
        _describe(tally, form)


def _describe_copy(copy: TaggedCopy, original: Path) -> None:
    note(f"Wrote a copy of {original}, in which {counted(copy.tagged, 'bookmark')} gained tags.")
    if copy.absent:
        note(f"The original lacks {counted(copy.absent, 'post')} of the store, and so does the copy.")
    if copy.withheld:
        note(f"Withheld {counted(len(copy.withheld), 'private tag')}, which the manager could make public.")
    for tag, spelling in copy.respelt.items():
        note(f"Wrote {tag!r} as {spelling!r}, because it holds the file's tag separator.")


def _describe(tally: Counter[str], form: str) -> None:
    note(f"Exported {counted(tally['posts'], 'post')} as {form}, {tally['private']:,} private.")
    if tally["dismissals"]:
        note(f"Exported {counted(tally['dismissals'], 'dismissal')}.")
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


def _tallied_dismissals(dismissals: Iterable[Dismissal], tally: Counter[str]) -> Iterator[Dismissal]:
    for dismissal in dismissals:
        tally["dismissals"] += 1
        yield dismissal


def _print(pieces: Iterable[str]) -> None:
    if sys.stdout.isatty():
        pieces = ("\n".join(map(printable, piece.replace("\r\n", "\n").split("\n"))) for piece in pieces)
    sys.stdout.buffer.writelines(_with_ends_held_back(pieces))
    sys.stdout.buffer.flush()


def _with_ends_held_back(pieces: Iterable[str]) -> Iterator[bytes]:
    """Yield the bytes, holding back the end of each piece until the next one comes.

    An export that fails or is killed then stops within a record, so the reader of a pipe sees the cut.
    """
    held = b""
    for piece in pieces:
        data = held + piece.encode()
        yield data[:-_RECORD_END]
        held = data[-_RECORD_END:]
    yield held


def save(pieces: Iterable[str], path: Path) -> None:
    """Write beside `path` and then rename, so that a failed export leaves an earlier one whole."""
    if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
        with path.open("wb") as stream:
            stream.writelines(_with_ends_held_back(pieces))
        return
    compressed, path = path.suffix.lower() == ".gz", path.resolve()
    if not path.parent.is_dir():
        raise InputError(f"the folder {path.parent} does not exist")
    with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as draft:
        try:
            with gzip.GzipFile("", "wb", 6, draft) if compressed else nullcontext(draft) as file:
                file.writelines(map(str.encode, pieces))
            draft.flush()
            os.fsync(draft.fileno())
            draft.close()
            Path(draft.name).replace(path)
        finally:
            Path(draft.name).unlink(missing_ok=True)
