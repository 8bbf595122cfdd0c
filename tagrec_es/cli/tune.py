"""The `tune` subcommand, which searches for the settings of STaR and CIRTT that suit some posts."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from tagrec_es.cli import output
from tagrec_es.cli.evaluate import data_options, library_arguments, open_source
from tagrec_es.cli.store import StoreTarget

if TYPE_CHECKING:
    from tagrec_es.evaluation.dataset import Source
    from tagrec_es.evaluation.results import Tuning


@click.command()
@click.option("--only", type=click.Choice(["tags", "items"]), help="Tune just STaR, or just CIRTT.")
@click.option("--save", is_flag=True, help="Keep the settings in the store, if they win on later posts.")
@data_options
def tune(
    target: StoreTarget,
    file: str | None,
    how: dict[str, Any],
    only: str | None,
    save: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Search the settings of STaR and CIRTT on the posts in FILE, or else in the store."""
    from tagrec_es.evaluation.dataset import ranking_settings

    with ExitStack() as stack:
        store = stack.enter_context(target.open()) if save else None
        # What is saved must beat what the store has now.
        settings = target.settings | (ranking_settings(store.settings) if store else {})
        source = stack.enter_context(open_source(target, file, how))
        found = _search(source, only, settings=settings, **library_arguments(options))
        kept = [tuning.tuned.settings for tuning in found.values() if store and tuning.gain.value > 0]
        saved = {name: value for values in kept for name, value in values.items()}
        if store and saved:
            store.save_settings(**saved)
    if as_json:
        output.print_json({task: asdict(tuning) for task, tuning in found.items()} | {"saved": saved})
        return
    for tuning in found.values():
        _print(tuning, save)
    if saved:
        click.echo(f"Saved {', '.join(f'{name}={value:g}' for name, value in saved.items())}.")


def _search(source: Source, only: str | None, **options: Any) -> dict[str, Tuning]:
    """Tune each task. One with too few posts is skipped with a note, unless no other is left."""
    from tagrec_es.evaluation import tune_items, tune_tags
    from tagrec_es.evaluation.arguments import TooFewPostsError
    from tagrec_es.readers import Reading

    found, problems = {}, []
    with output.progress() as progress:
        if isinstance(source, Reading):  # The file is read once for both tasks.
            progress("Reading posts", 0, None)
            source = list(source)
        for task, search in {"tags": tune_tags, "items": tune_items}.items():
            try:
                if only in (None, task):
                    found[task] = search(source, progress=progress, **options)
            except TooFewPostsError as error:
                problems.append(f"cannot tune {task}: {error}")
    if not found:
        raise TooFewPostsError("; ".join(problems))
    for problem in problems:
        output.note(f"Note: {problem}")
    return found


def _print(tuning: Tuning, save: bool) -> None:
    from tagrec_es.evaluation import tables

    table = tables.tuned(tuning)
    output.print_table(table.columns, table.rows, table.title)
    click.echo(tables.verdict(tuning))
    if save and tuning.gain.value <= 0 and tuning.tuned.settings != tuning.current.settings:
        click.echo("They do not win on the later posts, so they were not saved.")
    click.echo()
