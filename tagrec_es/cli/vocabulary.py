"""The `vocabulary` subcommand, which loads, shows or clears a site's own list of tags."""

from __future__ import annotations

import logging
import sys
from dataclasses import asdict
from typing import Any

import click

from tagrec_es.cli import output
from tagrec_es.cli.options import NoticePrinter, open_sources
from tagrec_es.cli.store import StoreTarget, store_options


@click.command()
@click.argument("file", required=False)
@click.option(
    "--closed/--open",
    default=None,
    help="With FILE: allow no tags but the listed ones, or allow others too. By default this stays as it is.",
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="FIELD=NAME",
    help="With FILE: the column that holds tag, description, aliases or blocked. NAME is a number if the "
    "table has no header. May be repeated.",
)
@click.option(
    "--language",
    metavar="CODE",
    help="With FILE: the language of the labels to take from a thesaurus. The default is the store's.",
)
@click.option("--encoding", metavar="NAME", help="With FILE: the encoding of text that is not UTF-8.")
@click.option("--clear", is_flag=True, help="Delete the list.")
@output.json_option
@store_options
def vocabulary(
    target: StoreTarget,
    file: str | None,
    closed: bool | None,
    columns: tuple[str, ...],
    language: str | None,
    encoding: str | None,
    clear: bool,
    as_json: bool,
) -> None:
    """Load a site's own list of tags, or show it.

    FILE, or - for standard input, replaces the whole list. It has one name on each line, or is a table with
    the column tag and any of description, aliases and blocked. It may also be a SKOS thesaurus, Annif's TSV
    or CSV, or Stack Exchange's Tags.xml.

    Without FILE, the list is shown. In a file or a pipe it is CSV, which can be edited and loaded again.
    """
    if file is None and (closed is not None or columns or language or encoding):
        raise click.UsageError("--closed, --open, --column, --language and --encoding go with FILE")
    if not all("=" in column for column in columns):
        raise click.UsageError("--column takes FIELD=NAME, as in --column tag=1")
    if file is not None and clear:
        raise click.UsageError("give either FILE or --clear")
    if file is not None:
        chosen = dict(column.split("=", 1) for column in columns)
        _load(target, file, closed, as_json, language, columns=chosen, encoding=encoding)
    elif clear:
        _clear(target, as_json)
    else:
        _show(target, as_json)


def _load(
    target: StoreTarget, file: str, closed: bool | None, as_json: bool, language: str | None, **how: Any
) -> None:
    from tagrec_es.readers.vocabulary import read_vocabulary

    [source] = open_sources([file])
    printer = NoticePrinter()
    logging.getLogger("rdflib").setLevel(logging.ERROR)  # It logs a traceback for each ill-formed date.
    with target.open(create=True) as recommender:
        language = language or recommender.settings.language
        tags = read_vocabulary(source, language=language, on_warning=printer.warn, **how)
        printer.count_the_rest()
        recommender.save_vocabulary(tags, closed=closed)
        saved = recommender.vocabulary()
    counts = {
        "tags": len(saved),
        "described": sum(bool(tag.description) for tag in saved),
        "with_aliases": sum(bool(tag.aliases) for tag in saved),
        "blocked": sum(tag.blocked for tag in saved),
    }
    if as_json:
        output.print_json(counts | {"closed": saved.closed})
        return
    details = "{described:,} with a description, {with_aliases:,} with aliases, {blocked:,} blocked"
    click.echo(f"Saved {_tags(len(saved))}: {details.format(**counts)}. {_rule(saved.closed)}")


def _clear(target: StoreTarget, as_json: bool) -> None:
    with target.open() as recommender:
        removed = len(recommender.vocabulary())
        recommender.save_vocabulary([])
    if as_json:
        output.print_json({"removed": removed})
    else:
        click.echo(f"Cleared the list of {_tags(removed)}. No post was changed.")


def _show(target: StoreTarget, as_json: bool) -> None:
    from tagrec_es.writers.vocabulary import write_vocabulary

    with target.open() as recommender:
        tags = recommender.vocabulary()
    if as_json:
        output.print_json({"tags": list(map(asdict, tags)), "closed": tags.closed})
        return
    if not sys.stdout.isatty():
        click.echo("".join(write_vocabulary(tags)).encode(), nl=False)
    elif tags:
        rows = [(tag.name, tag.description, ", ".join(tag.aliases), "yes" * tag.blocked) for tag in tags]
        output.print_table(["tag", "description", "aliases", "blocked"], rows)
    if tags:
        output.note(f"The list has {_tags(len(tags))}. {_rule(tags.closed)}")
    else:
        output.note("The store has no list of tags. `tagrec-es vocabulary FILE` loads one.")


def _tags(count: int) -> str:
    return f"{count:,} {'tag' if count == 1 else 'tags'}"


def _rule(closed: bool | None) -> str:
    return "No other tag is suggested." if closed else "Other tags may be suggested too."
