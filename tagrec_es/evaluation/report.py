"""Writes an evaluation as one HTML page. Its charts are inline SVG, which report.css gives their colours."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from importlib.resources import files

from tagrec_es.evaluation import tables
from tagrec_es.evaluation.paper import Published
from tagrec_es.evaluation.results import Evaluation

_TASKS = {
    "tags": "Tag suggestions",
    "completions": "Completions",
    "items": "Item recommendations",
    "related": "Related items",
}

_WIDTH, _HEIGHT = 340, 280
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 330, 30, 238

_COLOURS = 8
_MARKS = (
    "M-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "M-2.7-2.7h5.4v5.4h-5.4z",
    "M0-3.6l3.4 6h-6.8z",
    "M0-3.8l3.8 3.8-3.8 3.8-3.8-3.8z",
    "M0 3.6l3.4-6h-6.8z",
)


def html_report(evaluation: Evaluation, name: str = "", published: Published | None = None) -> str:
    """Return an HTML page with an evaluation's tables, and curves like those of the CIRTT paper's Figure 1.

    Args:
        evaluation: The result of `evaluate_tags` or of another `evaluate_` function.
        name: What to call the data in the page's title.
        published: The paper's figures for the same data set, to show beside the measured ones.

    Returns:
        The whole page, which has no scripts and fetches nothing. Save it as UTF-8.
    """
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


def _table(table: tables.TextTable) -> Iterator[str]:
    yield f'<h2>{escape(table.title)}</h2><div class="scroll"><table>'
    yield f"<thead><tr>{''.join(f'<th>{escape(column)}</th>' for column in table.columns)}</tr></thead>"
    for label, *cells in table.rows:
        figures = "".join(f"<td>{escape(cell)}</td>" for cell in cells)
        yield f'<tr><th scope="row">{escape(label)}</th>{figures}</tr>'
    yield "</table></div>"


def _curves(evaluation: Evaluation) -> Iterator[str]:
    methods, listed = evaluation.methods, "tags" if evaluation.lists_tags else "items"
    yield f'<h2>Lists of 1 to {evaluation.length} {listed}</h2><ul class="legend">'
    yield from (f"<li>{_swatch(series)}{escape(name)}</li>" for series, name in enumerate(methods))
    yield '</ul><div class="charts">'
    for metric in next(iter(methods.values())).curves:
        yield _line_chart(metric, {name: result.curves[metric] for name, result in methods.items()})
    yield "</div>"


def ticks(largest: float) -> list[float]:
    """Return round values for an axis from 0 to at least `largest`, in at most six steps."""
    largest = largest or 1
    power = 10.0 ** math.floor(math.log10(largest / 6))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 6 >= largest)
    return [step * index for index in range(math.ceil(round(largest / step, 9)) + 1)]


def _line_chart(metric: str, curves: Mapping[str, Sequence[float]]) -> str:
    """Draw one line for each method, over the list lengths 1, 2 and so on."""
    label = escape(f"{metric} of each method by the length of the list")
    parts = "".join(_chart_elements(metric, curves))
    return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{label}">{parts}</svg>'


def _swatch(series: int) -> str:
    """Draw a line's sample for the legend. The marks differ too, for print and for colour-blind readers."""
    line = f'<polyline points="0,6 28,6"/>{_mark(series, 14, 6, "")}'
    return f'<svg viewBox="0 0 28 12" class="series c{series % _COLOURS}" aria-hidden="true">{line}</svg>'


def _chart_elements(metric: str, curves: Mapping[str, Sequence[float]]) -> Iterator[str]:
    levels, longest = ticks(max(map(max, curves.values()))), max(map(len, curves.values()))

    def x(length: int) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (length - 1) / max(longest - 1, 1), 1)

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * value / levels[-1], 1)

    yield f'<text class="title" x="{_LEFT}" y="14">{escape(metric)}</text>'
    for level in levels:
        yield f'<path class="rule" d="M{_LEFT} {y(level)}H{_RIGHT}"/>'
        yield f'<text x="{_LEFT - 8}" y="{y(level) + 4}" text-anchor="end">{level:g}</text>'
    for length in range(1, longest + 1):
        if longest <= 10 or length == 1 or length % 5 == 0:
            yield f'<text x="{x(length)}" y="{_BOTTOM + 18}" text-anchor="middle">{length}</text>'
    yield f'<text x="{(_LEFT + _RIGHT) / 2}" y="{_HEIGHT - 5}" text-anchor="middle">length of the list</text>'
    for series, (name, curve) in enumerate(curves.items()):
        points = list(enumerate(curve, 1))
        yield f'<g class="series c{series % _COLOURS}">'
        yield f'<polyline points="{" ".join(f"{x(k)},{y(value)}" for k, value in points)}"/>'
        yield from (
            _mark(series, x(k), y(value), f"{name}: {metric}@{k} = {value:.4f}") for k, value in points
        )
        yield "</g>"


def _mark(series: int, x: float, y: float, tooltip: str) -> str:
    shape = _MARKS[series % len(_MARKS)]
    return f'<path transform="translate({x} {y})" d="{shape}"><title>{escape(tooltip)}</title></path>'
