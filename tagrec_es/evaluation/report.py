"""An evaluation as one HTML page, with no scripts and nothing to fetch."""

from __future__ import annotations

from collections.abc import Iterator
from html import escape
from importlib.resources import files

from tagrec_es.evaluation import chart, tables
from tagrec_es.evaluation.paper import Published
from tagrec_es.evaluation.results import Evaluation

_TASKS = {"tags": "Tag suggestions", "items": "Item recommendations"}


def html_report(evaluation: Evaluation, name: str = "", published: Published | None = None) -> str:
    """The tables, and the curves of the CIRTT paper's Figure 1. `name` says which data these are."""
    title = escape(_TASKS[evaluation.task] + (f" on {name}" if name else ""))
    lines = [
        "<!doctype html>",
        '<html lang="en">',
        '<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title>",
        f"<style>\n{files(__package__).joinpath('report.css').read_text('utf-8')}</style>",
        f"<h1>{title}</h1>",
        *(f"<p>{escape(note)}</p>" for note in tables.notes(evaluation)),
        *(line for table in tables.overview(evaluation, published) for line in _table(table)),
        *_curves(evaluation),
        *(line for table in tables.breakdown(evaluation) for line in _table(table)),
        "</html>\n",
    ]
    return "\n".join(lines)


def _table(table: tables.Table) -> Iterator[str]:
    yield f'<h2>{escape(table.title)}</h2><div class="scroll"><table>'
    yield f"<thead><tr>{''.join(f'<th>{escape(column)}</th>' for column in table.columns)}</tr></thead>"
    for label, *cells in table.rows:
        figures = "".join(f"<td>{escape(cell)}</td>" for cell in cells)
        yield f'<tr><th scope="row">{escape(label)}</th>{figures}</tr>'
    yield "</table></div>"


def _curves(evaluation: Evaluation) -> Iterator[str]:
    methods = evaluation.methods
    yield f'<h2>Lists of 1 to {evaluation.length} {evaluation.task}</h2><ul class="legend">'
    yield from (f"<li>{chart.swatch(series)}{escape(name)}</li>" for series, name in enumerate(methods))
    yield '</ul><div class="charts">'
    for metric in next(iter(methods.values())).curves:
        yield chart.line_chart(metric, {name: result.curves[metric] for name, result in methods.items()})
    yield "</div>"
