"""`export --original`, which writes the stored tags back to the person's own files."""

from __future__ import annotations

import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tagrec_es.cli.ingest import SOME_REJECTED
from tagrec_es.cli.ingested_files import IngestedFiles
from tagrec_es.cli.options import NoticePrinter, all_of
from tagrec_es.cli.output import counted, note, printable
from tagrec_es.cli.saving import print_pieces, save
from tagrec_es.cli.store import StoreTarget
from tagrec_es.errors import InputError

if TYPE_CHECKING:
    from tagrec_es.writers import WriteBack

_MOST_NAMED = 10

original_options = all_of(
    click.option(
        "--original",
        type=click.Path(exists=True, path_type=Path),
        help="Add the stored tags to a copy of this bookmark HTML, BibTeX file or folder of Markdown.",
    ),
    click.option("--in-place", is_flag=True, help="Change the original itself."),
    click.option("--replace", is_flag=True, help="Also take off the tags that a post no longer has."),
    click.option("--dry-run", is_flag=True, help="Write nothing, and show the lines that would change."),
    click.option("--tag-separator", metavar="CHAR", help="The character between its tags, or space or none."),
    click.option("--encoding", metavar="NAME", help="The original's encoding, if it is in doubt."),
    click.option("--folder-tags", is_flag=True, help="Do not add the tags that only repeat a folder."),
    click.option(
        "--privacy", multiple=True, metavar="RULE", help="What one of its fields says about privacy."
    ),
)


def write_original(
    target: StoreTarget, user: str | None, original: Path, output: Path | None, how: dict[str, Any]
) -> None:
    """Write the tags back, and say what changed. `how` has the values of the other `original_options`."""
    from tagrec_es.writers import write_back
    from tagrec_es.writers.originals import digest

    dry_run, in_place = how.pop("dry_run"), how.pop("in_place")
    if in_place and output:
        raise click.UsageError("give either --in-place or --output")
    output = None if str(output) == "-" else output
    if original.is_dir() and not (in_place or dry_run):
        if not output:
            raise click.UsageError("a folder needs --in-place, --dry-run, or --output with a new folder")
        if output.exists() and (not output.is_dir() or any(output.iterdir())):
            raise InputError(f"{output} is not a new or empty folder; --in-place changes the original itself")
    with target.open() as recommender:
        posts = list(recommender.posts(user))
        if not posts:
            raise InputError("the store has no posts" + f" by {user!r}" * (user is not None))
        if any(post.user != posts[0].user for post in posts):
            raise InputError("the original holds one person's posts; say whose with --user")
        files = IngestedFiles(target, recommender, posts[0].user)
    ingested = files.load()
    result = write_back(original, posts, in_place=in_place and not dry_run, ingested=ingested, **how)
    if ingested and not dry_run:  # What is written now is not the person's own edit.
        files.add(digest(one.after) for one in result.originals if digest(one.before) in ingested)
    if dry_run:
        sys.stdout.writelines(printable(line.expandtabs(4)) + "\n" for line in result.diff())
        sys.stdout.flush()
    elif output and original.is_dir():
        _copy_folder(result, output)
    elif output:
        save([result.content], output)
    elif not in_place and sys.stdout.isatty():
        print_pieces([result.content.decode(result.originals[0].part.file.encoding, "replace")])
    elif not in_place:
        sys.stdout.buffer.write(result.content)
        sys.stdout.buffer.flush()
    printer = NoticePrinter()
    for notice in result.left_alone:
        printer.show("Left alone", notice.place, notice.reason)
    printer.count_the_rest()
    place = f"in {original}" if in_place or dry_run else f"in the copy of {original}"
    for line in _summary(result, place, dry_run=dry_run, replace=how["replace"]):
        note(line)
    if result.left_alone:
        raise click.exceptions.Exit(SOME_REJECTED)


def _copy_folder(result: WriteBack, folder: Path) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    for original in result.originals:
        file = original.part.file
        (path := folder / file.member).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(original.after)
        shutil.copymode(file.name, path)


def _summary(result: WriteBack, place: str, *, dry_run: bool, replace: bool) -> Iterator[str]:
    def did(past: str, verb: str) -> str:
        return f"Would {verb}" if dry_run else past

    noun = result.noun
    total = sum(record.is_post for original in result.originals for record in original.records)
    yield f"{did('Changed', 'change')} {result.changed:,} of {counted(total, noun)} {place}."
    if result.added:
        gained = "would gain" if dry_run else "gained"
        yield f"{counted(result.tagged, noun)} {gained} tags: {_named(result.added)}."
    if result.removed:
        yield f"{did('Took', 'take')} off {counted(len(result.removed), 'tag')}: {_named(result.removed)}."
    if result.kept:
        count = counted(len(result.kept), "tag")
        yield f"{did('Kept', 'keep')} {count} that the posts lack: {_named(result.kept)}."
        cases = "it is in the text, its file was edited since the ingest, or its new name was not written"
        yield f"A tag stays if {cases}." if replace else "--replace takes such tags off their lists."
    if result.withheld:
        count = counted(len(result.withheld), "private tag")
        yield f"{did('Withheld', 'withhold')} {count}, which could become public: {_named(result.withheld)}."
        yield f"If a private {noun} alone has such a tag, type it into a public one to share it."
    for tag, spelling in result.respelt.items():
        yield f"{did('Wrote', 'write')} {tag!r} as {spelling!r}, because the file cannot hold it as it is."
    if result.absent:
        yield f"The original lacks {counted(result.absent, 'post')} of the store."
    if result.unknown:
        yield f"The store has no post for {counted(result.unknown, noun)} of the original."


def _named(tags: Counter[str]) -> str:
    named = ", ".join(f"{tag[:60]} ({count:,})" for tag, count in tags.most_common(_MOST_NAMED))
    return named + f" and {len(tags) - _MOST_NAMED:,} more" * (len(tags) > _MOST_NAMED)
