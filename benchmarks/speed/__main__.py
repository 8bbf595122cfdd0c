"""Measures speed, each figure beside its baseline in the same run, and prints Markdown tables."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.speed import ingest, items, live, meaning, releases, scale, tags
from benchmarks.speed.measuring import Bench, in_turns


def start_up(bench: Bench) -> None:
    def python(arguments: list[str], _: object) -> None:
        subprocess.run([sys.executable, *arguments], capture_output=True, check=True)

    calls = {
        "ours": partial(python, ["-m", "tagrec_es", "--help"]),
        "numpy": partial(python, ["-c", "import numpy"]),
    }
    ours, baseline = map(np.median, in_turns(calls, range(15)).values())
    bench.ratio('`tagrec-es --help`, to `python -c "import numpy"`', ours / baseline, most=3)


SETS = "lobsters.jsonl.gz", "movielens.jsonl.gz"
PARTS = {
    "help": start_up,
    "ingest": ingest.run,
    "calls": releases.run,
    "tags": tags.run,
    "meaning": meaning.run,
    "items": items.run,
    "extremes": scale.run_extremes,
    "embedded": scale.run_embedded,
    "shards": live.run_shards,
    "scale": scale.run,
    "largest": scale.run_largest,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("data", type=Path, help=f"a folder with {' and '.join(SETS)}")
    parser.add_argument("--url", help="an Elasticsearch to use; by default a local one is started")
    parser.add_argument("--only", action="append", choices=PARTS, help="a part to run; it may be repeated")
    parser.add_argument("--against", type=Path, help="an earlier checkout, which the part calls also times")
    arguments = parser.parse_args()
    if missing := [name for name in SETS if not (arguments.data / name).is_file()]:
        parser.error(f"{arguments.data} has no {' and no '.join(missing)}")
    parts = arguments.only or [part for part in PARTS if part != "largest"]
    with ExitStack() as stack:
        if not (url := arguments.url) and set(parts) - {"help", "embedded"}:
            from tests.servers import ElasticsearchNode

            url = stack.enter_context(ElasticsearchNode(heap="4g")).url
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        bench = Bench(arguments.data, url, scratch, arguments.against)
        os.environ["TAGREC_CACHE"] = str(bench.scratch / "cache")
        stack.callback(lambda: print(bench.markdown()))  # Also what was measured before a failure.
        for part in parts:
            PARTS[part](bench)


if __name__ == "__main__":
    main()
