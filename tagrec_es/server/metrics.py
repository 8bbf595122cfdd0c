"""Prometheus metrics that add up over the workers.

A label is the name of a call or a status, and never text from a request. One worker counts in memory. Several
count in a temporary folder, through the multiprocess mode of `prometheus_client`.
"""

from __future__ import annotations

import math
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics, values
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector, CollectorRegistry

from tagrec_es.server.calls import CALLS, SUGGESTING
from tagrec_es.server.functions import Feedback

OTHER = "other"
"""The label of a request that is no call, such as one for the page, the sample or an unknown path."""

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0)
_GENERAL_REASONS = frozenset({"fallback", "popular-tag"})


class Metrics(Collector):
    """The metrics of all workers. Make this before the fork, and call `open_files` in each worker."""

    def __init__(self, workers: int) -> None:
        registry = CollectorRegistry()
        self._source: Collector = registry
        self._folder = None
        # The mode would otherwise be chosen on import, by a variable that may be meant for another program.
        values.ValueClass = values.MutexValue
        if workers > 1:
            values.ValueClass = values.MultiProcessValue()  # type: ignore[no-untyped-call]
            self._folder = os.environ["PROMETHEUS_MULTIPROC_DIR"] = tempfile.mkdtemp(prefix="tagrec-metrics-")
            self._source = MultiProcessCollector(None, self._folder)  # type: ignore[no-untyped-call]
        disable_created_metrics()  # type: ignore[no-untyped-call]

        def by_call(name: str, meaning: str, calls: Iterable[str] = SUGGESTING) -> Counter:
            counter = Counter(name, meaning, ["call"], registry=registry)
            for call in sorted(calls):  # A rate misses the first count of a series that does not start at 0.
                counter.labels(call)
            return counter

        self._calls = by_call("tagrec_calls", "Requests that were answered.", [*CALLS, OTHER])
        self._errors = Counter(
            "tagrec_errors", "Requests that failed.", ["call", "status"], registry=registry
        )
        self._seconds = Histogram(
            "tagrec_call_duration_seconds",
            "The time of a request.",
            ["call"],
            registry=registry,
            buckets=_BUCKETS,
        )
        self._answers = by_call("tagrec_answers", "Lists of suggested tags or items that were given.")
        self._empty = by_call("tagrec_empty_answers", "Lists that were empty.")
        self._fallback = by_call(
            "tagrec_fallback_answers",
            "Lists whose best result is a general one, for lack of better evidence.",
        )
        self._shown = Counter(
            "tagrec_tags_shown",
            "Suggested tags that people were shown, as reported to feedback.",
            registry=registry,
        )
        self._kept = Counter("tagrec_tags_kept", "Those of them that people kept.", registry=registry)
        self._graph_lag = Gauge(
            "tagrec_graph_lag_seconds",
            "How far behind the store the snapshot may have been at its last answer, in the worst worker.",
            registry=registry,
            multiprocess_mode="livemax",
        )

    def open_files(self) -> None:
        """Open this worker's files now, so that no call fails if the system clears its temporary files."""
        if self._folder:
            Path(self._folder).mkdir(0o700, exist_ok=True)
        self._seconds.labels(OTHER)  # A process's first new series also opens the files of all the others.

    def remove_files(self) -> None:
        """Remove the temporary folder, if there is one."""
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def count_request(self, label: str, status: int, seconds: float) -> None:
        """Count an answered request."""
        self._calls.labels(label).inc()
        self._seconds.labels(label).observe(seconds)
        if status >= 400:
            self._errors.labels(label, status).inc()

    def count_answer(self, call: str, results: Sequence[Any]) -> None:
        """Count a list of suggested tags or items."""
        self._answers.labels(call).inc()
        if not results:
            self._empty.labels(call).inc()
        elif (reasons := results[0].reasons) and reasons[0].kind in _GENERAL_REASONS:
            self._fallback.labels(call).inc()

    def count_feedback(self, feedback: Feedback) -> None:
        """Count the tags that a person was shown, and those of them that they kept."""
        self._shown.inc(feedback.shown)
        self._kept.inc(feedback.kept)

    def set_graph_lag(self, seconds: float) -> None:
        """Record how far behind the store this worker's snapshot may have been at its last answer."""
        self._graph_lag.set(seconds)

    def collect(self) -> Iterator[Metric]:
        """Yield every metric, added up over the workers."""
        metrics = list(self._source.collect())
        yield from metrics
        totals = {sample.name: sample.value for metric in metrics for sample in metric.samples}
        shown = totals.get("tagrec_tags_shown_total")
        share = totals["tagrec_tags_kept_total"] / shown if shown else math.nan
        yield GaugeMetricFamily("tagrec_tags_kept_ratio", "The share of shown tags that people kept.", share)
