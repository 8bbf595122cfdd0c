"""What the snapshot costs to build, to share and to start from, on a generated site in the cluster.

Memory is read from /proc, so this runs only on Linux.
"""

from __future__ import annotations

import multiprocessing
import shutil
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.speed import generated
from benchmarks.speed.measuring import Bench, seconds
from tagrec_es import Post, Recommender
from tagrec_es.stores.cluster import write_ids
from tagrec_es.tags import learned

_HEAVY = 20_000
_HEAVY_USER = "long-history"
_CALLS = 200


def run(bench: Bench, namespace: str, count: int) -> None:
    """Measure on a site of `count` generated posts. One user is added to it, and forgotten again."""
    where, folder = f"{count:,} posts", bench.scratch / f"graph-{namespace}"
    site = bench.url, namespace, folder
    asked = list(islice(generated.posts(count, seed=1), _CALLS))
    distinct = {post.item: post for post in islice(generated.posts(count, seed=2), 3 * _HEAVY)}
    history = [replace(post, user=_HEAVY_USER) for post in islice(distinct.values(), _HEAVY)]
    with _open(*site) as recommender:
        recommender.add(history)
        time.sleep(write_ids.OVERLAP)  # Until then, a reader fetches some of the ingested posts again.
        bench.wait_for_merges(namespace)

        load, peak, _ = _in_new_process(_start, site, asked)
        size = sum(path.stat().st_size for path in folder.iterdir())
        bench.fact(f"The snapshot, {where}", f"{load:.1f} s to load, {size / 2**20:,.0f} MB")
        bench.ratio(f"The snapshot, {where}", size / (count + _HEAVY), most=150, unit=" bytes a post")
        bench.ratio(f"Peak memory while building the snapshot, {where}, to its size", peak / size, most=1.5)

        first, _, private = np.median([_in_new_process(_start, site, asked) for _ in range(3)], axis=0)
        bench.fact(f"A new process's first recommendation, given the file, {where}", f"{first:.2f} s")
        bench.ratio(f"The same, to loading from the cluster, {where}", first / load, most=0.04)
        bench.ratio(f"A further worker's private memory, {where}, to the snapshot", private / size, most=0.15)

        recommender.warm()
        usual = np.median([seconds(_recommend, recommender, post) for post in asked])
        firsts = [_first_call(recommender, history[-1]) for _ in range(7)]
        what = f"The first item call of a user with 20,000 posts, {where}, to the median call"
        bench.ratio(what, np.median(firsts) / usual, most=10)
        forget = seconds(recommender.forget, _HEAVY_USER)
        bench.fact(f"`forget` of that user, with the snapshot loaded, {where}", f"{forget:.1f} s")
    shutil.rmtree(folder)


def _open(url: str, namespace: str, folder: Path) -> Recommender:
    return Recommender(url, namespace=namespace, settings={"cache": folder})


def _recommend(recommender: Recommender, post: Post) -> object:
    return recommender.recommend_items(post.user, now=post.time)


def _first_call(recommender: Recommender, post: Post) -> float:
    recommender.forget("nobody")  # This lets go of every user's remembered posts.
    recommender.warm()
    return seconds(_recommend, recommender, post)


def _in_new_process(call: Callable[..., tuple[float, ...]], *arguments: object) -> tuple[float, ...]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(call, *arguments).result()


def _start(site: tuple[str, str, Path], asked: list[Post]) -> tuple[float, int, int]:
    """Return a first recommendation's seconds, the peak memory that it adds, and the private memory later.

    The libraries are imported beforehand, since they are no part of the snapshot.
    """
    with _open(*site) as recommender:
        recommender.exists()
        learned.shipped().load()
        Path("/proc/self/clear_refs").write_text("5")  # This resets the peak.
        resident, private = _memory("VmRSS"), _memory("RssAnon")
        taken = seconds(_recommend, recommender, asked[0])
        peak = _memory("VmHWM") - resident
        for post in asked:
            _recommend(recommender, post)
        return taken, peak, _memory("RssAnon") - private


def _memory(field: str) -> int:
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])
