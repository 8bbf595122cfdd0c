"""Prometheus metrics that add up over the workers.

Every series is fixed when the service starts, so nothing from a request can become a label. The numbers are
in memory that the workers inherit. Each worker writes only its own row, from its event loop, and so needs no
lock. A worker that replaces another goes on with its row, so no counter ever falls.
"""

from __future__ import annotations

import mmap
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from tagrec_es.server.calls import CALLS, SUGGESTING
from tagrec_es.server.failures import STATUSES
from tagrec_es.server.functions import Feedback

OTHER = "other"
"""The label of a request that is no call, such as one for the page, the sample or an unknown path."""

_LABELS = (*CALLS, OTHER)
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0)
_GENERAL_REASONS = frozenset({"fallback", "popular-tag"})
_OF_ANSWERS = {
    "answers": "Lists of suggested tags or items that were given.",
    "empty_answers": "Lists that were empty.",
    "fallback_answers": "Lists whose best result is a general one, for lack of better evidence.",
}
_OF_TAGS = {
    "tags_shown": "Suggested tags that people were shown, as reported to feedback.",
    "tags_kept": "Those of them that people kept.",
}
_SERIES = (
    *((label, "status", status) for label in _LABELS for status in STATUSES),
    *((label, "bucket", bucket) for label in _LABELS for bucket in range(len(_BUCKETS) + 1)),
    *((label, "seconds") for label in _LABELS),
    *((label, name) for label in SUGGESTING for name in _OF_ANSWERS),
    *_OF_TAGS,
    "graph_lag",
)
_COLUMNS = {series: column for column, series in enumerate(_SERIES)}


class Metrics(Collector):
    """The metrics of all workers. Make this before the fork, and call `use_row` in each worker."""

    def __init__(self, workers: int) -> None:
        self._table = np.frombuffer(mmap.mmap(-1, 8 * workers * len(_SERIES))).reshape(workers, -1)
        self.use_row(0)

    def use_row(self, worker: int) -> None:
        """Write to the row of a worker from now on."""
        self._row = self._table[worker]

    def count_request(self, label: str, status: int, seconds: float) -> None:
        """Count an answered request. A rare status counts as 400 or 500, or else as 200."""
        known = status if status in STATUSES else 100 * (status // 100) if status >= 400 else 200
        self._add((label, "status", known))
        self._add((label, "bucket", bisect_left(_BUCKETS, seconds)))
        self._add((label, "seconds"), seconds)

    def count_answer(self, call: str, results: Sequence[Any]) -> None:
        """Count a list of suggested tags or items."""
        self._add((call, "answers"))
        if not results:
            self._add((call, "empty_answers"))
        elif (reasons := results[0].reasons) and reasons[0].kind in _GENERAL_REASONS:
            self._add((call, "fallback_answers"))

    def count_feedback(self, feedback: Feedback) -> None:
        """Count the tags that a person was shown, and those of them that they kept."""
        self._add("tags_shown", feedback.shown)
        self._add("tags_kept", feedback.kept)

    def set_graph_lag(self, seconds: float) -> None:
        """Record how far behind the store this worker's item graph may have been at its last answer."""
        self._row[_COLUMNS["graph_lag"]] = seconds

    def collect(self) -> Iterator[Metric]:
        """Yield every metric, added up over the workers."""
        totals: dict[Any, float] = dict(zip(_SERIES, self._table.sum(axis=0).tolist(), strict=True))
        yield from _of_requests(totals)
        for name, meaning in _OF_ANSWERS.items():
            answers = CounterMetricFamily(f"tagrec_{name}", meaning, labels=["call"])
            for label in sorted(SUGGESTING):
                answers.add_metric([label], totals[label, name])
            yield answers
        for name, meaning in _OF_TAGS.items():
            yield CounterMetricFamily(f"tagrec_{name}", meaning, totals[name])
        share = totals["tags_kept"] / totals["tags_shown"] if totals["tags_shown"] else np.nan
        yield GaugeMetricFamily("tagrec_tags_kept_ratio", "The share of shown tags that people kept.", share)
        yield GaugeMetricFamily(
            "tagrec_graph_lag_seconds",
            "How far behind the store the item graph may have been at its last answer, in the worst worker.",
            float(self._table[:, _COLUMNS["graph_lag"]].max()),
        )

    def _add(self, series: Any, amount: float = 1) -> None:
        self._row[_COLUMNS[series]] += amount


def _of_requests(totals: dict[Any, float]) -> Iterator[Metric]:
    calls = CounterMetricFamily("tagrec_calls", "Requests that were answered.", labels=["call"])
    failed = CounterMetricFamily("tagrec_errors", "Requests that failed.", labels=["call", "status"])
    seconds = HistogramMetricFamily("tagrec_call_duration_seconds", "The time of a request.", labels=["call"])
    for label in _LABELS:
        counts = list(accumulate(totals[label, "bucket", bucket] for bucket in range(len(_BUCKETS) + 1)))
        calls.add_metric([label], counts[-1])
        if counts[-1]:
            bounds = *map(str, _BUCKETS), "+Inf"
            seconds.add_metric([label], list(zip(bounds, counts, strict=True)), totals[label, "seconds"])
        for status in STATUSES:
            if status >= 400 and (count := totals[label, "status", status]):
                failed.add_metric([label, str(status)], count)
    yield from (calls, failed, seconds)
