"""Measures single writes and suggestions on a generated site, also while another process writes."""

from __future__ import annotations

import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import islice

import numpy as np
from elasticsearch import Elasticsearch

from benchmarks.speed import generated
from benchmarks.speed.baseline import add_plain, create_plain_index, more_like_this
from benchmarks.speed.items import recommend
from benchmarks.speed.measuring import Bench, Call, in_turns, seconds
from benchmarks.speed.tags import suggest
from tagrec_es import Post, Recommender

_WARM_UP, _TIMED = 1_500, 600
_THREADS = 8
_ADDS_A_SECOND = 20
_SPELLS = 4
"""How often a quiet spell and a spell of writes take turns."""


def run(bench: Bench, namespace: str, count: int) -> None:
    """Measure a generated site of `count` posts that is already in the cluster."""
    plain, site, unseen = f"{namespace}-plain", f"{count:,} posts", generated.posts(count, seed=5)
    with (
        Elasticsearch(bench.url, request_timeout=120, connections_per_node=_THREADS) as client,
        Recommender(bench.url, namespace=namespace) as recommender,
    ):
        if not client.indices.exists(index=plain):
            create_plain_index(client, plain, generated.posts(count))
        bench.wait_for_merges(namespace)
        tag_rows(bench, site, recommender, partial(more_like_this, client, plain), unseen)
        _write_rows(bench, site, recommender, partial(add_plain, client, plain), unseen)
        _rows_under_writes(bench, site, recommender, namespace, unseen)


def run_shards(bench: Bench, count: int = 420_000) -> None:
    """Measure the tag calls on three shards, and compare their answers with one shard's."""
    with (
        bench.namespace() as name,
        Elasticsearch(bench.url, request_timeout=120) as client,
        Recommender(bench.url, namespace=f"{name}-1") as one,
        Recommender(bench.url, namespace=f"{name}-3", settings={"shards": 3}) as three,
    ):
        for recommender in (one, three):
            recommender.add(generated.posts(count))
        create_plain_index(client, f"{name}-plain", generated.posts(count), shards=3)
        bench.wait_for_merges(name)
        site, unseen = f"{count:,} posts on three shards", generated.posts(count, seed=5)
        tag_rows(bench, site, three, partial(more_like_this, client, f"{name}-plain"), unseen)
        posts = list(islice(unseen, _TIMED))
        for (what, ours), theirs in zip(_tag_calls(three).items(), _tag_calls(one).values(), strict=True):
            same = sum(ours(post) == theirs(post) for post in posts)
            bench.fact(f"{what}, {site}: lists that equal one shard's", f"{same} of {len(posts)}")


def tag_rows(
    bench: Bench, site: str, recommender: Recommender, baseline: Call, unseen: Iterator[Post]
) -> None:
    """Time each kind of tag call. Each gets posts of its own, so that none finds another's counts cached."""
    calls = {"`more_like_this`": baseline, **_tag_calls(recommender)}
    on_new_posts = {what: lambda _, call=call: call(next(unseen)) for what, call in calls.items()}
    in_turns(on_new_posts, range(_WARM_UP))
    taken = in_turns(on_new_posts, range(_TIMED))
    for what, times in taken.items():
        bench.latency(f"{what}, {site}", times)
    plain = np.median(taken.pop("`more_like_this`"))
    for (what, times), most in zip(taken.items(), (3, 3.5, 1.5, 2), strict=True):
        bench.ratio(f"{what}, {site}, to `more_like_this`", np.median(times) / plain, most=most)


def _tag_calls(recommender: Recommender) -> dict[str, Call]:
    def complete(post: Post, user: str | None = None) -> object:
        return recommender.suggest_tags(user=user, prefix=post.tags[0][:2], now=post.time)

    return {
        "`star`": partial(suggest, recommender, "star"),
        "Default tags": partial(suggest, recommender, None),
        "A completion of two letters": complete,
        "The same for a known user": lambda post: complete(post, post.user),
    }


def _write_rows(
    bench: Bench, site: str, recommender: Recommender, baseline: Call, unseen: Iterator[Post]
) -> None:
    writes = {
        "A plain document with a refresh": baseline,
        "`add` of one post": lambda post: recommender.add([post]),
    }
    in_turns(writes, list(islice(unseen, 200)))
    taken = in_turns(writes, list(islice(unseen, 300)))
    for what, times in taken.items():
        bench.latency(f"{what}, {site}", times)
    plain, ours = map(np.median, taken.values())
    bench.ratio(f"`add` of one post, {site}, to a plain document with a refresh", ours / plain, most=3)
    totals, rounds, posts_a_round = np.zeros(2), 4, 200
    with ThreadPoolExecutor(_THREADS) as pool:
        for _ in range(rounds):
            posts = list(islice(unseen, posts_a_round))
            totals += [
                seconds(lambda write=write, posts=posts: list(pool.map(write, posts)))
                for write in writes.values()
            ]
    plain_rate, rate = rounds * posts_a_round / totals
    bench.ratio(f"Adds a second from eight threads, {site}, to the same", rate / plain_rate, least=0.3)
    bench.fact(f"Adds a second from eight threads, {site}: ours, plain", f"{rate:,.0f}, {plain_rate:,.0f}")


def _rows_under_writes(
    bench: Bench, site: str, recommender: Recommender, namespace: str, unseen: Iterator[Post]
) -> None:
    calls = {
        "Default tags": partial(suggest, recommender, None),
        "Default items": partial(recommend, recommender, None),
    }
    recommender.warm()
    in_turns(calls, list(islice(unseen, 300)))
    quiet, busy = [], []
    with _another_writer(bench.url, namespace, list(islice(unseen, 20_000))) as (writing, added):
        seconds_busy = 0.0
        for _ in range(_SPELLS):
            quiet.append(in_turns(calls, list(islice(unseen, 200))))
            writing.set()
            started = time.perf_counter()
            busy.append(in_turns(calls, list(islice(unseen, 200))))
            writing.clear()
            seconds_busy += time.perf_counter() - started
        bench.fact(f"The other process's adds a second, {site}", f"{added.value / seconds_busy:.0f}")
    for what in calls:
        before, during = (np.percentile([spell[what] for spell in spells], 95) for spells in (quiet, busy))
        bench.ratio(
            f"{what}, {site}: p95 while another process adds, to the quiet p95", during / before, most=2
        )


@contextmanager
def _another_writer(url: str, namespace: str, posts: list[Post]) -> Iterator[tuple]:
    """Run a process that adds single posts while an event is set. Yield the event and its count of adds."""
    context = multiprocessing.get_context("spawn")
    ready, writing, added = context.Event(), context.Event(), context.Value("i")
    process = context.Process(target=_keep_adding, args=(url, namespace, posts, ready, writing, added))
    process.start()
    try:
        ready.wait()
        yield writing, added
    finally:
        process.terminate()
        process.join()


def _keep_adding(url: str, namespace: str, posts: list[Post], ready, writing, added) -> None:
    def add(post: Post) -> None:
        recommender.add([post])
        with added.get_lock():
            added.value += 1

    with Recommender(url, namespace=namespace) as recommender, ThreadPoolExecutor(_THREADS) as pool:
        recommender.exists()
        ready.set()
        for post in posts:
            writing.wait()
            pool.submit(add, post)
            time.sleep(1 / _ADDS_A_SECOND)
