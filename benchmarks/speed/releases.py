"""Every kind of call on lobsters, beside one plain query and beside an earlier release.

Each call is timed in blocks of its own, since taking turns call by call slows the query.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from elasticsearch import Elasticsearch

from benchmarks.speed import release_worker
from benchmarks.speed.baseline import create_plain_index, more_like_this
from benchmarks.speed.measuring import Bench, seconds
from benchmarks.tables import table
from tagrec_es.readers import read_posts

Timer = Callable[[str, int, int], list[float]]

_BLOCKS = 4
BLOCK_SIZES = {
    "Default tags": 400,
    "`star`": 400,
    "Four keystrokes": 100,
    "`similar_items`": 100,
    "The feed": 100,
    "`tags()`": 2,
    "`related_tags`": 5,
    "`duplicate_tags`": 1,
    "`tagrec-es suggest`": 1,
    "`tagrec-es recommend`": 1,
    "`add` of one post": 25,
}
_WARM_UP = 3
"""The first this many blocks of a call are not counted. The server's compiler needs them."""
_IMPORTS = [sys.executable, "-c", "import numpy, scipy.sparse, lightgbm"]


def run(bench: Bench) -> None:
    with bench.namespace() as namespace:
        print(compare(bench, namespace, BLOCK_SIZES))


def compare(bench: Bench, namespace: str, block_sizes: dict[str, int]) -> str:
    """Return a table of each call's median time in each checkout and store, with its baseline's."""
    data = bench.data / "lobsters.jsonl.gz"
    posts, plain = list(read_posts(data)), f"{namespace}-plain"
    later = posts[-release_worker.HELD_OUT :]
    checkouts = {"now": Path(__file__).parents[2]} | ({"before": bench.against} if bench.against else {})
    rows = []
    with ExitStack() as stack, Elasticsearch(bench.url) as client:
        if not client.indices.exists(index=plain):
            create_plain_index(client, plain, posts[: -len(later)])
        timers = {
            f"{kind}, {age}": stack.enter_context(_worker(checkout, data, store, f"{namespace}-{age}"))
            for age, checkout in checkouts.items()
            for kind, store in (("Cluster", bench.url), ("Embedded", str(bench.scratch / f"{age}.db")))
        }
        bench.wait_for_merges(namespace)

        def baseline(name: str, start: int, _: int) -> list[float]:
            if name.startswith("`tagrec-es"):
                return [seconds(partial(subprocess.run, _IMPORTS, check=True))]
            return [seconds(more_like_this, client, plain, post) for post in later[start : start + 400]]

        for name, size in block_sizes.items():
            taken = defaultdict(list)
            for block in range(-_WARM_UP if size >= 100 else -1, _BLOCKS):
                start = (block + _WARM_UP) * size
                for who, timer in {"Baseline": baseline, **timers}.items():
                    taken[who] += timer(name, start, start + size) * (block >= 0)
            first, *medians = map(np.median, taken.values())
            cells = [f"{1000 * median:,.1f} ms, {median / first:.1f}×" for median in medians]
            rows.append([name, f"{1000 * first:,.1f} ms", *cells])
            print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    return table(["Call", "Baseline", *timers], rows)


@contextmanager
def _worker(checkout: Path, data: Path, store: str, namespace: str) -> Iterator[Timer]:
    command = [sys.executable, "-P", release_worker.__file__, data, store, namespace]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, text=True
    ) as process:

        def timer(*request: object) -> list[float]:
            print(json.dumps(request), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        [ingest] = json.loads(process.stdout.readline())
        print(f"{checkout.name} stored the posts at {store} in {ingest:.1f} s", file=sys.stderr)
        yield timer
