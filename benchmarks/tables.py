"""Formats the benchmarks' results as Markdown."""

from __future__ import annotations

from collections.abc import Sequence


def table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Return a Markdown table with a heading and some rows."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


def figure(value: float) -> str:
    """Format a metric with three decimals and no leading zero."""
    return f"{value:.3f}".removeprefix("0")
