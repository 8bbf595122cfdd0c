"""The `evaluate` subcommands, which measure the methods on some posts."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tagrec_es.cli import output
from tagrec_es.cli.options import NoticePrinter, all_of, open_sources, reading_options
from tagrec_es.cli.saving import save
from tagrec_es.cli.store import StoreTarget, store_options

if TYPE_CHECKING:
    from tagrec_es.evaluation.dataset import Source
    from tagrec_es.evaluation.paper import Published
    from tagrec_es.evaluation.results import Evaluation


def _writable(
    suffixes: Sequence[str], context: click.Context, option: click.Parameter, path: Path | None
) -> Path | None:
    """Check the path of an output before a long run."""
    if path and path.suffix.lower() not in suffixes:
        raise click.BadParameter(f"its name must end in {' or '.join(suffixes)}")
    if path and not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {output.printable(str(path.parent))}")
    return path


data_options = all_of(
    click.argument("file", required=False, type=click.Path(allow_dash=True)),
    reading_options,
    click.option("--drop-lone-items", is_flag=True, help="Drop the items that only one user saved."),
    click.option(
        "--drop-automatic-tags",
        is_flag=True,
        help="Drop no-tag, imported, bibtex-import, file-import-*, system:*, jabref:* and from:*.",
    ),
    click.option("--drop-tag", "drop_tags", multiple=True, help="Drop this tag. May be repeated."),
    click.option("--sample-users", type=float, metavar="SHARE", help="Keep about this share, such as 0.1."),
    click.option("--scratch", metavar="URL", help="Run in a throwaway namespace there, not in memory."),
    output.json_option,
    store_options,
)


_vocabulary_option = click.option(
    "--vocabulary", metavar="FILE", help="Use this list of tags, and not the store's."
)
_test_option = click.option(
    "--test",
    type=click.Path(allow_dash=True),
    help="Test the posts in this file, and train on all those in FILE or in the store.",
)
_train_option = click.option(
    "--train", is_flag=True, help="First fit the default ranker to the posts not held back."
)
_evaluate_options = all_of(
    click.option(
        "--method",
        "methods",
        multiple=True,
        help="A method's name, or default. May be repeated, or list several with commas.  [default: all]",
    ),
    click.option(
        "--report",
        type=click.Path(dir_okay=False, writable=True, path_type=Path),
        callback=partial(_writable, (".html", ".htm")),
        metavar="FILE.html",
        help="Also write a page with the tables and curves.",
    ),
    click.option(
        "--rows",
        type=click.Path(dir_okay=False, writable=True, path_type=Path),
        callback=partial(_writable, (".csv", ".jsonl")),
        metavar="FILE.csv|FILE.jsonl",
        help="Also write each answer with its metrics. This names users, items and tags, private ones too.",
    ),
    data_options,
)


@click.group()
def evaluate() -> None:
    """Compare the methods on held-back posts, or on items that people have linked."""


@evaluate.command()
@click.option(
    "--protocol",
    type=click.Choice(["frozen", "replay", "last-post"]),
    default="frozen",
    show_default=True,
    help="Test the newest posts; the same, storing each once it is answered; or each user's last.",
)
@click.option("--k", type=int, default=5, show_default=True, help="The length of a list, up to 50.")
@click.option(
    "--fill", is_flag=True, help="Fill each list to --k, divide precision by k, and add MRR and nDCG."
)
@_test_option
@_vocabulary_option
@_train_option
@_evaluate_options
def tags(**options: Any) -> None:
    """Compare the tag methods on the posts in FILE, or else in the store, which is only read."""
    from tagrec_es.evaluation import evaluate_tags

    _run(evaluate_tags, None, **options)


@evaluate.command()
@click.option(
    "--protocol",
    type=click.Choice(["prefix", "title"]),
    default="prefix",
    show_default=True,
    help="Give the two typed characters alone, or with the post's user and title.",
)
@_vocabulary_option
@_train_option
@_evaluate_options
def completions(**options: Any) -> None:
    """Compare autocomplete with plain counting on the posts in FILE, or else in the store."""
    from tagrec_es.evaluation import evaluate_completions

    _run(evaluate_completions, None, **options)


@evaluate.command()
@click.option(
    "--protocol",
    type=click.Choice(["per-user", "time-cut"]),
    default="per-user",
    show_default=True,
    help="Test each user's newest fifth, or the newest tenth of all posts.",
)
@click.option(
    "--paper",
    type=click.Choice(["movielens", "bibsonomy", "citeulike"], case_sensitive=False),
    help="Use the CIRTT paper's filters and six methods, and show what it published for this data set.",
)
@_test_option
@_train_option
@_evaluate_options
def items(paper: str | None, **options: Any) -> None:
    """Compare the item methods on the posts in FILE, or else in the store, which is only read."""
    from tagrec_es.evaluation import evaluate_items
    from tagrec_es.evaluation.paper import METHODS, PUBLISHED

    published = PUBLISHED[paper] if paper else None
    if published:
        if options["protocol"] != "per-user" or options["test"]:
            raise click.UsageError("the paper's figures are for the test posts of --protocol per-user")
        options |= {"drop_lone_items": True, "drop_automatic_tags": True}
        options["methods"] = options["methods"] or METHODS
        if options["sample_users"] is None:
            options["sample_users"] = published.sample_users
    _run(evaluate_items, published, **options)


@evaluate.command()
@click.option(
    "--links",
    required=True,
    type=click.Path(dir_okay=False),
    metavar="FILE.csv",
    help="Pairs of items that belong together, in the columns item and linked.",
)
@_evaluate_options
def related(**options: Any) -> None:
    """Compare the methods of `similar` on the posts in FILE, or else in the store, which is only read."""
    from tagrec_es.evaluation import evaluate_related

    _run(evaluate_related, None, **options)


def library_arguments(options: dict[str, Any]) -> dict[str, Any]:
    """Turn the command's options into the library's arguments, where the filters form one `selection`."""
    from tagrec_es.evaluation import Selection

    filters = Selection.__annotations__
    given = {name: options[name] for name in filters if options[name] is not None}
    others = {name: value for name, value in options.items() if name not in filters}
    return others | {"selection": Selection(**given)}


@contextmanager
def open_source(target: StoreTarget, file: str | None, how: Mapping[str, Any]) -> Iterator[Source]:
    """Yield the file's posts or, if there is no file, the store's recommender."""
    from tagrec_es.readers import read_posts

    gc.set_threshold(100_000)  # The posts all live to the end, so frequent collections would free nothing.
    if file is not None:
        printer = NoticePrinter()
        try:
            yield read_posts(*open_sources([file]), on_reject=printer.reject, on_warning=printer.warn, **how)
        finally:
            printer.count_the_rest()
    elif how:
        raise click.UsageError("options such as --user and --public say how to read a FILE")
    else:
        with target.open() as recommender:
            yield recommender


def _run(
    measure: Callable[..., Evaluation],
    published: Published | None,
    *,
    target: StoreTarget,
    file: str | None,
    how: Mapping[str, Any],
    methods: tuple[str, ...],
    report: Path | None,
    rows: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    from tagrec_es.evaluation import html_report, tables
    from tagrec_es.readers.vocabulary import read_vocabulary
    from tagrec_es.settings import Settings

    inputs = [file, target.store, *map(options.get, ("test", "vocabulary", "links"))]
    for option, path in {"--report": report, "--rows": rows}.items():
        if path and path.resolve() in [Path(name).resolve() for name in inputs if name]:
            raise click.UsageError(f"{option} would overwrite a file that the command reads")
    if (listed_tags := options.get("vocabulary")) is not None:
        [list_file], language = open_sources([listed_tags]), Settings.of(target.settings).language
        options["vocabulary"] = read_vocabulary(list_file, language=language, on_warning=NoticePrinter().warn)
    names = [name.strip() for listed in methods for name in listed.split(",")] or None
    with ExitStack() as stack:
        if (test := options.get("test")) is not None:
            options["test"] = stack.enter_context(open_source(target, test, how))
        # With a store, the options for reading a file describe the test posts alone.
        source = stack.enter_context(open_source(target, file, {} if test and file is None else how))
        progress = stack.enter_context(output.progress())
        result = measure(
            source, methods=names, settings=target.settings, progress=progress, **library_arguments(options)
        )
    if as_json:
        paper = {"published": _as_json(published)} if published else {}
        output.print_json(result.as_json() | paper)
    else:
        for table in tables.overview(result, published) + tables.breakdown(result):
            output.print_table(table.columns, table.rows, table.title)
            click.echo()
        click.echo("\n".join(tables.notes(result)))
    if report:
        name = output.printable(Path(file).name) if file else f"namespace {target.namespace}"
        report.write_text(html_report(result, name, published), "utf-8")
        output.note(f"Wrote {report}.")
    if rows:
        save(_lines(result.rows, rows.suffix.lower()), rows)
        output.note(f"Wrote {output.counted(len(result.rows), 'row')} to {rows}.")


def _lines(rows: Sequence[Mapping[str, Any]], suffix: str) -> Iterable[str]:
    """Return rows as JSON Lines, or as CSV in which each list is JSON."""
    from tagrec_es.writers.formats import csv_line, json_line

    def cell(value: object) -> str:
        return value if isinstance(value, str) else json_line(value).rstrip()

    if suffix == ".jsonl":
        return map(json_line, rows)
    return [csv_line(rows[0]), *(csv_line(map(cell, row.values())) for row in rows)]


def _as_json(published: Published) -> dict[str, object]:
    from tagrec_es.evaluation.paper import METHODS

    methods = {
        name: {metric: published.figure(name, metric) for metric in published.figures} for name in METHODS
    }
    return {"name": published.name, "statistics": asdict(published.statistics), "methods": methods}
