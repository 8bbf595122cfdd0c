"""The options that several subcommands share, which say how to read a file and which method to use."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from tagrec_es.cli.output import note

if TYPE_CHECKING:
    from tagrec_es.readers import Notice, Rejected
    from tagrec_es.readers.sources import Source

Subcommand = Callable[..., None]
_SHOWN_OF_A_KIND = 5
_MOST_KINDS = 50
# Two reasons are of one kind if they differ only in quoted values and in digits.
_PARTICULARS = re.compile(r"""(?<!\w)(?:'[^']*+'?|"[^"]*+"?)|\d[\d,]*+""")


def all_of(*options: Callable[[Subcommand], Subcommand]) -> Callable[[Subcommand], Subcommand]:
    """Combine several of click's decorators into one."""

    def decorate(command: Subcommand) -> Subcommand:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def method_option(help: str) -> Callable[[Subcommand], Subcommand]:
    return click.option(
        "--method", help=help, callback=lambda _, __, name: None if name == "default" else name
    )


_READING = {
    "user": click.option(
        "--user", metavar="NAME", help="The person whose files these are, whatever they call them."
    ),
    "public": click.option(
        "--public", is_flag=True, help="Share one person's export, but for what it marks private."
    ),
    "columns": click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="FIELD=NAME",
        help="The column or JSON key that holds a field: user, item, url, tags, tag, title, text, time, "
        "private, public, private_tags or folder. May be repeated.",
    ),
    "privacy": click.option(
        "--privacy",
        multiple=True,
        metavar="RULE",
        help="What a field says about privacy: private:FIELD=VALUE hides the records with that value, "
        "public:FIELD=VALUE hides all the others, and harmless:FIELD ignores the field. May be repeated.",
    ),
    "records": click.option(
        "--records",
        metavar="PATH",
        help="The keys that lead to the records in nested JSON, as in data.posts.",
    ),
    "date_order": click.option(
        "--date-order", type=click.Choice(["day-first", "month-first"]), help="How to read 01/02/2024."
    ),
    "tag_separator": click.option(
        "--tag-separator", metavar="CHAR", help="The character between tags, or space or none."
    ),
    "folder_tags": click.option("--folder-tags", is_flag=True, help="Add a bookmark's folders to its tags."),
    "encoding": click.option(
        "--encoding", metavar="NAME", help="The encoding of text that is not UTF-8 and declares none."
    ),
}


_REACTION_READING = {name: option for name, option in _READING.items() if "tag" not in name} | {
    "public": click.option(
        "--public",
        is_flag=True,
        help="Share the likes in one person's export, or the view that --item gives.",
    ),
    "columns": click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="FIELD=NAME",
        help="The column or JSON key that holds a field: user, item, kind, weight, rating, time, private or "
        "public. With no NAME, the field is not read. May be repeated.",
    ),
}


def reading_options(command: Subcommand) -> Subcommand:
    """Add the options of `read_posts` to a subcommand, which gets those that were given as `how`."""
    return all_of(*_READING.values())(_gathering(command, _READING))


def reaction_reading_options(command: Subcommand) -> Subcommand:
    """Do the same for `read_reactions`. The subcommand itself declares the options that posts do not have."""
    names = *_REACTION_READING, "kind", "min_rating", "private"
    return all_of(*_REACTION_READING.values())(_gathering(command, names))


def _gathering(command: Subcommand, names: Iterable[str]) -> Subcommand:
    @wraps(command)
    def run(**others: Any) -> None:
        values = {name: others.pop(name) for name in names}
        how = {
            name: value for name, value in values.items() if value is not False and value not in (None, ())
        }
        if "columns" in how:
            if not all("=" in column for column in how["columns"]):
                raise click.UsageError("--column takes FIELD=NAME, as in --column item=Address")
            how["columns"] = dict(column.split("=", 1) for column in how["columns"])
        command(how=how, **others)

    return run


def open_sources(files: Iterable[str]) -> list[Source]:
    return [sys.stdin.buffer if file == "-" else file for file in files]


class NoticePrinter:
    """Prints the first few rejections or warnings of each kind, and counts the rest."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()

    def reject(self, rejected: Rejected) -> None:
        self.show("Rejected", rejected.place, rejected.reason)

    def warn(self, notice: Notice) -> None:
        self.show("Warning:", notice.place, notice.reason)

    def show(self, label: str, place: str, reason: str) -> None:
        kind = label, _PARTICULARS.sub("…", reason)
        if kind not in self._counts and len(self._counts) >= _MOST_KINDS:
            kind = label, "other reasons"
        self._counts[kind] += 1
        if self._counts[kind] <= _SHOWN_OF_A_KIND:
            note(f"{label} {place}: {reason}")

    def count_the_rest(self) -> None:
        for (label, reason), count in self._counts.items():
            if count > _SHOWN_OF_A_KIND:
                note(f"{label} {count - _SHOWN_OF_A_KIND:,} more of this kind ({count:,} in all): {reason}")
