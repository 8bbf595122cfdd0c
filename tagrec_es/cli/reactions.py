"""The subcommands that store, take back and list likes, views and dismissals."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tagrec_es.cli import output
from tagrec_es.cli.ingest import Import
from tagrec_es.cli.ingest_summary import ReactionSummary
from tagrec_es.cli.options import reaction_reading_options
from tagrec_es.cli.recommend import is_public
from tagrec_es.cli.store import StoreTarget, either, store_options
from tagrec_es.reaction import KINDS, Kind, Reaction, checked_kind
from tagrec_es.results import AddResult, Progress

if TYPE_CHECKING:
    from tagrec_es.recommender import Recommender

_MOST_LISTED = 1_000
_FOR_ONE = ("user", "public", "private", "kind")
"""The options of reading that also apply to a reaction that is given as options."""


def _kind_or_meanings(_: object, __: object, values: tuple[str, ...]) -> str | dict[str, str] | None:
    if all("=" in value for value in values):
        return {name: meaning for name, _, meaning in (value.rpartition("=") for value in values)} or None
    if len(values) > 1:
        raise click.BadParameter("give one kind, or NAME=KIND for each of the file's own names")
    return values[0]


def _kinds(_: object, __: object, values: tuple[str, ...]) -> list[Kind]:
    return [checked_kind(kind.strip()) for value in values for kind in value.split(",")]


@click.command()
@click.argument("files", nargs=-1, type=click.Path(allow_dash=True), metavar="[FILE...]")
@click.option("--item", help="Store one reaction of --user to this item, in place of reading files.")
@click.option("--weight", type=float, help="With --item, how strong the interest is.  [default: 1]")
@click.option(
    "--time",
    type=datetime.fromisoformat,
    metavar="TIME",
    help="With --item, when it happened, in ISO 8601.  [default: now]",
)
@click.option(
    "--kind",
    multiple=True,
    callback=_kind_or_meanings,
    help="like, view or dismiss, for --item or for a file that does not say. For a file's own names, repeat "
    "NAME=KIND, as in --kind purchase=like --kind share=skip.",
)
@click.option("--min-rating", type=float, help="The lowest rating that is a like. Lower ones are skipped.")
@click.option("--private", is_flag=True, help="Keep every reaction private.")
@reaction_reading_options
@click.option("--sync", is_flag=True, help="Also remove the stored reactions of --kinds that the files lack.")
@click.option(
    "--kinds", multiple=True, callback=_kinds, help="The kinds that --sync covers, as in like,view."
)
@click.option("--all-users", is_flag=True, help="Tell --sync that the files are the whole site's.")
@click.option("--force", is_flag=True, help="Let --sync remove more than a tenth of the reactions.")
@click.option(
    "--dry-run",
    is_flag=True,
    help="Change nothing. Show the first reactions as they would be read, or those that --sync would remove.",
)
@output.json_option
@store_options
def react(
    target: StoreTarget,
    files: tuple[str, ...],
    item: str | None,
    weight: float | None,
    time: datetime | None,
    how: dict[str, Any],
    kinds: list[Kind],
    **flags: bool,
) -> None:
    """Store the likes, views and dismissals in each FILE, or one that --user and --item give.

    A like is public and counts for everybody's recommendations. A view is private unless it is marked public,
    and a dismissal always is. An item is recommended only while it has a public post, which `ingest` stores.

    The files may be CSV, TSV or JSON, plain or compressed; - is standard input. A record has a user, an item,
    and perhaps a kind, a weight, a time and a privacy mark. Privacy, --user, --sync and the exit status work
    as in `ingest`.
    """
    from tagrec_es.readers import read_reactions

    run = Import(target, **flags)
    if run.sync != bool(kinds):
        raise click.UsageError("--sync and --kinds go together, as in --sync --kinds like")
    if item is not None:
        if files or run.sync or run.force or run.all_users or how.keys() - _FOR_ONE:
            raise click.UsageError("--item stores one reaction, and takes no FILE or option for files")
        _react_once(run, _reaction(item, weight, time, how))
        return
    if weight is not None or time is not None:
        raise click.UsageError("--weight and --time go with --item; for a file, name a column with --column")
    if len(files) == 2 and files[0] != "-" and not any(Path(file).exists() for file in files):
        raise click.UsageError("neither file exists; to store one reaction, give --user NAME --item ITEM")
    reading = run.read(read_reactions, files, how)
    summary = ReactionSummary(reading, how, run.sync, run.dry_run, kinds=kinds)

    def store(recommender: Recommender, report: Progress) -> AddResult:
        if not run.sync:
            result = recommender.react(reading, progress=report)
        else:
            result = recommender.sync_reactions(
                reading,
                kinds=kinds,
                all_users=run.all_users,
                force=run.force,
                dry_run=run.dry_run,
                progress=report,
            )
        summary.lacks_posts = next(recommender.posts(), None) is None
        return result

    run.finish(summary, store)


def _reaction(item: str, weight: float | None, time: datetime | None, how: dict[str, Any]) -> Reaction:
    if "user" not in how:
        raise click.UsageError("say whose reaction it is with --user")
    if "public" in how and ("private" in how or how.get("kind") == "dismiss"):
        raise click.UsageError("--public goes with neither --private nor a dismissal")
    private = True if "private" in how else False if "public" in how else None
    kind, weight = how.get("kind", "like"), 1 if weight is None else weight
    return Reaction(how["user"], item, kind, weight, time, private, auto_time=time is None)


def _react_once(run: Import, reaction: Reaction) -> None:
    result, is_listed = AddResult(), True
    if not run.dry_run:
        with run.target.open(create=True) as recommender:
            result, is_listed = recommender.react([reaction]), is_public(recommender, reaction.item)
    if run.as_json:
        output.print_json(
            {name: getattr(result, name) for name in ("stored", "added", "replaced", "unchanged")}
        )
    else:
        what = f"{'private' if reaction.private else 'public'} {output.KIND_NOUNS[reaction.kind]}"
        verb = "Would store" if run.dry_run else "Stored"
        click.echo(output.printable(f"{verb} {reaction.user}'s {what} of {reaction.item}."))
    _note_if_unlisted(is_listed)


def _note_if_unlisted(is_listed: bool) -> None:
    if not is_listed:
        output.note("No public post has this item yet.")


@click.command()
@click.argument("name", metavar="[USER]", required=False)
@click.argument("link", metavar="[ITEM]", required=False)
@click.option("--user", help="The same as USER.")
@click.option("--item", help="The same as ITEM.")
@click.option(
    "--kind", type=click.Choice(KINDS), default="like", show_default=True, help="What to take back."
)
@output.json_option
@store_options
def unreact(
    target: StoreTarget,
    name: str | None,
    link: str | None,
    user: str | None,
    item: str | None,
    kind: Kind,
    as_json: bool,
) -> None:
    """Take back a user's like, view or dismissal of an item."""
    user, item, noun = either("USER", name, user), either("ITEM", link, item), output.KIND_NOUNS[kind]
    with target.open() as recommender:
        removed = recommender.unreact(user, item, kind)
    if as_json:
        output.print_json({"removed": removed})
    else:
        line = f"Removed {user}'s {noun} of {item}." if removed else f"{user} has no {noun} of {item}."
        click.echo(output.printable(line))


@click.command()
@click.argument("name", metavar="[USER]", required=False)
@click.option("--user", help="The same as USER.")
@click.option("--kind", type=click.Choice(KINDS), help="Only reactions of this kind.")
@output.json_option
@store_options
def reactions(
    target: StoreTarget, name: str | None, user: str | None, kind: Kind | None, as_json: bool
) -> None:
    """List a user's likes, views and dismissals, oldest first, or everybody's. Private ones are included.

    The table has up to 1,000 of them, and --json has them all.
    """
    from tagrec_es.cli.saving import print_pieces
    from tagrec_es.writers.formats import json_line, reaction_fields

    who = None if name is None and user is None else either("USER", name, user)
    with target.open() as recommender:
        found = (one for one in recommender.reactions(who) if kind in (None, one.kind))
        if as_json:
            print_pieces(_as_array(json_line(reaction_fields(one)) for one in found))
            return
        shown = list(islice(found, _MOST_LISTED))
        output.print_reactions(shown)
        if not shown:
            output.note(f"{who or 'The store'} has no {output.KIND_NOUNS[kind] if kind else 'reaction'}s.")
        elif next(found, None):
            output.note(f"These are only the first {_MOST_LISTED:,}. --json lists them all.")


def _as_array(values: Iterator[str]) -> Iterator[str]:
    yield "["
    for position, value in enumerate(values):
        yield ",\n" * bool(position) + value.removesuffix("\n")
    yield "]\n"


@click.command()
@click.argument("user")
@click.argument("item")
@store_options
def dismiss(target: StoreTarget, user: str, item: str) -> None:
    """Never list an item for a user again, and recommend fewer like it."""
    with target.open() as recommender:
        recommender.dismiss(user, item)
        is_listed = is_public(recommender, item)
    click.echo(output.printable(f"Dismissed {item} for {user}."))
    _note_if_unlisted(is_listed)


@click.command()
@click.argument("user")
@click.argument("item")
@store_options
def undismiss(target: StoreTarget, user: str, item: str) -> None:
    """Let an item that a user has dismissed be listed again."""
    with target.open() as recommender:
        was_dismissed = recommender.undismiss(user, item)
    line = f"{item} may be listed for {user} again." if was_dismissed else f"{user} has not dismissed {item}."
    click.echo(output.printable(line))
