"""Prints tables and JSON to standard output, and notes and progress to standard error.

Users' text is never read as markup or as a terminal's control codes.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime

import click
import msgspec

from tagrec_es.reaction import Reaction
from tagrec_es.results import ItemRecommendation, SimilarUser, TagSuggestion

# These are the control characters, line separators and the marks that reorder a line.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

KIND_NOUNS = {"like": "like", "view": "view", "dismiss": "dismissal"}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")


def printable(text: str) -> str:
    """Replace each character that a terminal would obey with its escape."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, as in "1 post" and "1,200 posts"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def counted_kinds(counts: Mapping[str, int]) -> str:
    """Return the numbers of reactions of each kind, as in "2 likes, 1 view and 3 dismissals"."""
    *first, last = [counted(counts[kind], noun) for kind, noun in KIND_NOUNS.items() if counts.get(kind)]
    return f"{', '.join(first)} and {last}" if first else last


def note(message: str) -> None:
    """Print a message to standard error."""
    click.echo(printable(message), err=True)


def print_json(value: object) -> None:
    """Print a value as one line of JSON. Times are written as `export` writes them."""
    click.echo(json.dumps(value, default=lambda part: msgspec.to_builtins(part, enc_hook=str)))


def result_json(result: TagSuggestion | ItemRecommendation | SimilarUser) -> dict[str, object]:
    """Return a result's fields for `print_json`. Each reason gets its phrase as `text`."""
    reasons = [asdict(reason) | {"text": str(reason)} for reason in result.reasons]
    return asdict(result) | {"reasons": reasons}


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Print a table under an optional title."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for column in columns:
        table.add_column(Text(printable(column)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 1_000_000  # In a pipe, no row is wrapped.
    if title:
        console.print(Text(printable(title), style="bold"))
    console.print(table)


def shown_time(time: datetime | None) -> str:
    """Return a time in UTC as a table shows it."""
    return time.isoformat(" ", "seconds")[:19] if time else ""


def print_reactions(reactions: Sequence[Reaction]) -> None:
    """Print a table of some reactions, if there are any."""
    rows = [
        (
            one.user,
            one.item,
            one.kind,
            f"{one.weight:.12g}",
            shown_time(one.time),
            "private" if one.private else "public",
        )
        for one in reactions
    ]
    if rows:
        print_table(("user", "item", "kind", "weight", "time (UTC)", "visibility"), rows)


@contextmanager
def progress() -> Iterator[Callable[[str, int, int | None], None]]:
    """Yield a progress function. It draws a bar on a terminal, and elsewhere prints a line for each stage."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task, current = bar.add_task("", total=None), ""

        def report(stage: str, done: int, total: int | None) -> None:
            nonlocal task, current
            if stage != current:
                bar.remove_task(task)
                task, current = bar.add_task(printable(stage), total=total), stage
                if not console.is_terminal:
                    note(f"{stage}...")
            bar.update(task, completed=done, total=total)

        yield report
