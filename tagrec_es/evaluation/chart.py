"""Line charts as inline SVG. Colours and fonts come from the report's style sheet."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from html import escape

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


def ticks(largest: float) -> list[float]:
    """Round numbers from 0 to at least `largest`, in at most six steps."""
    largest = largest or 1
    power = 10.0 ** math.floor(math.log10(largest / 6))
    step = next(power * each for each in (1, 2, 5, 10) if power * each * 6 >= largest)
    return [step * each for each in range(math.ceil(round(largest / step, 9)) + 1)]


def line_chart(metric: str, curves: Mapping[str, Sequence[float]]) -> str:
    """One line for each method, over the lengths 1, 2, and so on."""
    label = escape(f"{metric} of each method by the length of the list")
    parts = "".join(_parts(metric, curves))
    return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{label}">{parts}</svg>'


def swatch(series: int) -> str:
    """A legend's sample of a line. Shapes differ too, for print and for those who see few colours."""
    line = f'<polyline points="0,6 28,6"/>{_mark(series, 14, 6, "")}'
    return f'<svg viewBox="0 0 28 12" class="series c{series % _COLOURS}" aria-hidden="true">{line}</svg>'


def _parts(metric: str, curves: Mapping[str, Sequence[float]]) -> Iterator[str]:
    levels, longest = ticks(max(map(max, curves.values()))), max(map(len, curves.values()))

    def x(length: int) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (length - 1) / (longest - 1), 1)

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
