"""Timing, and the report that the rows go into."""

from __future__ import annotations

import os
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from elasticsearch import Elasticsearch

from benchmarks.tables import table

Call = Callable[[object], object]

_TURN = 100
_CALLERS = (1, 4, 16)
# Linux counts the parent's size at the fork into a child's peak, so the child has to report its own.
_COMMAND = """
import atexit, sys
from tagrec_es.cli import main
atexit.register(lambda: print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
main(sys.argv[1:])
"""


@dataclass
class Bench:
    data: Path
    url: str
    scratch: Path
    against: Path | None = None
    """A checkout of an earlier release."""
    ratios: list[tuple[str, str, str, str]] = field(default_factory=list)
    latencies: list[tuple[str, ...]] = field(default_factory=list)
    facts: list[tuple[str, str]] = field(default_factory=list)

    @contextmanager
    def namespace(self) -> Iterator[str]:
        """A fresh prefix for index names. What was made under it is deleted afterwards."""
        name = f"bench-{secrets.token_hex(4)}"
        try:
            yield name
        finally:
            with Elasticsearch(self.url, request_timeout=120) as client:
                for index in client.indices.get(index=f"{name}*"):
                    client.indices.delete(index=index)

    def wait_for_merges(self, namespace: str) -> None:
        """Waits until the merges that an ingest set off are over."""
        with Elasticsearch(self.url, request_timeout=120) as client:
            while client.indices.stats(index=f"{namespace}*", metric="merge")["_all"]["total"]["merges"][
                "current"
            ]:
                time.sleep(1)

    def ratio(
        self,
        what: str,
        value: float,
        *,
        most: float | None = None,
        least: float | None = None,
        unit: str = "×",
    ) -> None:
        met = value <= most if most else value >= least
        target = f"at most {most:g}{unit}" if most else f"at least {least:g}{unit}"
        self._add(self.ratios, (what, f"{value:.2f}{unit}", target, "yes" if met else "**no**"))

    def fact(self, what: str, value: str) -> None:
        self._add(self.facts, (what, value))

    def latency(self, what: str, seconds: Sequence[float], rates: Sequence[float] = ()) -> None:
        cells = [f"{1000 * taken:.2f}" for taken in np.percentile(seconds, [50, 95, 99])]
        self._add(
            self.latencies, (what, *cells, *([f"{rate:,.0f}" for rate in rates] or [""] * len(_CALLERS)))
        )

    def markdown(self) -> str:
        callers = [f"calls/s, {count} at once" for count in _CALLERS]
        tables = [
            (["What", "Measured", "Target", "Met"], self.ratios),
            (["Call", "p50 ms", "p95 ms", "p99 ms", *callers], self.latencies),
            (["What", "Measured"], self.facts),
        ]
        return "\n\n".join(table(head, rows) for head, rows in tables if rows)

    @staticmethod
    def _add(rows: list, row: tuple[str, ...]) -> None:
        rows.append(row)
        print(*row, sep="  ", file=sys.stderr, flush=True)


def seconds(call: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def in_turns(calls: Mapping[str, Call], inputs: Sequence[object]) -> dict[str, np.ndarray]:
    """Each call's seconds on each input. They take turns, so that a slow spell of the machine hits all."""
    taken = {name: [] for name in calls}
    for start in range(0, len(inputs), _TURN):
        for name, call in calls.items():
            taken[name] += [seconds(call, value) for value in inputs[start : start + _TURN]]
    return {name: np.array(times) for name, times in taken.items()}


def throughput(call: Call, inputs: Sequence[object]) -> list[float]:
    """Calls a second from 1, 4 and 16 threads of this process, each on a third of the inputs."""
    rates = []
    for part, callers in enumerate(_CALLERS):
        some = inputs[part :: len(_CALLERS)]
        with ThreadPoolExecutor(callers) as pool:
            rates.append(len(some) / seconds(lambda some=some, pool=pool: list(pool.map(call, some))))
    return rates


def command(*arguments: str | os.PathLike[str]) -> tuple[float, float]:
    """Runs `tagrec-es` in a process of its own: its seconds, and its peak memory in MB."""
    started = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", _COMMAND, *arguments], capture_output=True, check=True)
    return time.perf_counter() - started, int(done.stdout.split()[-1]) / 1024
