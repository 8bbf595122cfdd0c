"""Options that several verbs share: how to read a file, and which method to use."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from tagrec_es.readers import Reading, Rejected

Verb = Callable[..., None]


def all_of(*options: Callable[[Verb], Verb]) -> Callable[[Verb], Verb]:
    def decorate(verb: Verb) -> Verb:
        for option in reversed(options):
            verb = option(verb)
        return verb

    return decorate


def method_option(help: str) -> Callable[[Verb], Verb]:
    return click.option(
        "--method", help=help, callback=lambda _, __, name: None if name == "default" else name
    )


_READING = {
    "user": click.option("--user", metavar="NAME", help="The owner of a file that has no user column."),
    "public": click.option(
        "--public", is_flag=True, help="Share one person's export, but for what it marks private."
    ),
    "columns": click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="FIELD=NAME",
        help="The column or JSON key that holds a field: user, item, tags, tag, title, text, time, private, "
        "public, private_tags or folder. May be repeated.",
    ),
    "date_order": click.option(
        "--date-order", type=click.Choice(["day-first", "month-first"]), help="How to read 01/02/2024."
    ),
    "tag_separator": click.option(
        "--tag-separator", metavar="CHAR", help="What parts the tags in a field; also space or none."
    ),
    "folder_tags": click.option("--folder-tags", is_flag=True, help="Add a bookmark's folders to its tags."),
    "encoding": click.option(
        "--encoding", metavar="NAME", help="For text that is not UTF-8, UTF-16 or Cp1252."
    ),
}


def reading_options(verb: Verb) -> Verb:
    """Adds the options of `read_posts` to a verb, which gets those that were given as `how`."""

    @wraps(verb)
    def run(**others: Any) -> None:
        how = {name: value for name in _READING if (value := others.pop(name)) not in (None, False, ())}
        if "columns" in how:
            if not all("=" in column for column in how["columns"]):
                raise click.UsageError("--column takes FIELD=NAME, as in --column item=Address")
            how["columns"] = dict(column.split("=", 1) for column in how["columns"])
        verb(how=how, **others)

    return all_of(*_READING.values())(run)


def read(file: str, how: Mapping[str, Any], on_reject: Callable[[Rejected], object]) -> Reading:
    from tagrec_es.readers import read_posts

    return read_posts(sys.stdin.buffer if file == "-" else file, on_reject=on_reject, **how)
