"""A generated site of 420,000 posts, its worst cases, and sites of 4.2 and 10 million."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
from elasticsearch import Elasticsearch

from benchmarks.speed import generated, live, snapshot
from benchmarks.speed.items import recommend
from benchmarks.speed.measuring import Bench, Call, command, in_turns, seconds, throughput
from benchmarks.speed.tags import after_an_add, suggest
from tagrec_es import Post, Recommender
from tagrec_es.schema.records import encode_post

SMALL, LARGE, LARGEST = 420_000, 4_200_000, 10_000_000
_ASKED = 600
_HEAVY = 20_000
_GROWTH = {"Ingest time": 12, "Ingest's peak memory": 1.2, "Loading the snapshot": 12}


def run(bench: Bench) -> None:
    """Both sizes on Elasticsearch: the smaller before and after the larger, as a machine's speed drifts."""
    with bench.namespace() as name:
        before, large = (_measure(bench, bench.url, f"{name}-{count}", count) for count in (SMALL, LARGE))
        loads = [_load(bench.url, f"{name}-{count}") for count in [SMALL] * 5 + [LARGE] + [SMALL] * 5]
        live.run(bench, f"{name}-{LARGE}", LARGE)
        snapshot.run(bench, f"{name}-{LARGE}", LARGE)
    with bench.namespace() as name:
        after = _measure(bench, bench.url, name, SMALL)
    growths = {what: figure / np.mean([before[what], after[what]]) for what, figure in large.items()}
    growths["Loading the snapshot"] = loads.pop(5) / np.mean(loads)
    for what, growth in growths.items():
        bench.ratio(f"{what}, from 420,000 to 4.2 million posts", growth, most=_GROWTH.get(what, 3))


def run_largest(bench: Bench) -> None:
    """The site from which the manual's sizing advice comes."""
    with bench.namespace() as name:
        _measure(bench, bench.url, name, LARGEST)
        snapshot.run(bench, name, LARGEST)


def run_embedded(bench: Bench) -> None:
    """The smaller size in one file."""
    path = bench.scratch / "generated.db"
    _measure(bench, str(path), "tagrec", SMALL)
    taken, memory = command("suggest", "bada bida", "--store", path)
    bench.fact(
        f"`tagrec-es suggest` from a cold start, embedded, {SMALL:,} posts",
        f"{taken:.0f} s, {memory:,.0f} MB",
    )


def run_extremes(bench: Bench) -> None:
    """A user with 20,000 posts, an item with 20,000 users and a text of 100 KB, among 420,000 posts."""
    extra = list({post.item: post for post in islice(generated.posts(SMALL, seed=2), 3 * _HEAVY)}.values())
    heavy = [replace(post, user="heavy") for post in extra[:_HEAVY]]
    famous = [replace(post, user=f"user-{n}", item="famous") for n, post in enumerate(extra[-_HEAVY:])]
    asked = _asked(SMALL)
    text = " ".join(post.title for post in extra)
    long = [replace(post, title="", text=text[n * 2_000 :][:100_000]) for n, post in enumerate(asked[:100])]
    with bench.namespace() as namespace, Recommender(bench.url, namespace=namespace) as recommender:
        for posts in (generated.posts(SMALL), heavy):
            recommender.add(posts)
        calls = _calls(recommender)
        tag_calls = dict(list(calls.items())[:2])

        def compare(case: str, some: dict[str, Call], posts: list[Post]) -> None:
            """Each turn has other usual posts, since the server caches some answers."""
            bench.wait_for_merges(namespace)
            for name, call in some.items():
                ways = {"usual": lambda _, call=call: call(next(usual)), case: call}
                typical, extreme = map(np.median, in_turns(ways, posts).values())
                bench.ratio(f"{name} for {case}, to the median call", extreme / typical, most=10)

        usual = iter(islice(generated.posts(SMALL, seed=3), 10_000))
        in_turns(calls, asked[_ASKED:])
        latest = max(post.time for post in heavy).timestamp()
        theirs = [replace(post, user="heavy", time=latest) for post in asked[:100]]
        compare("a user with 20,000 posts", calls, theirs)
        compare("a text of 100 KB", tag_calls, long)
        for turn, (name, call) in enumerate(calls.items()):
            first = np.median([_first_call(recommender, call, post) for post in theirs[:5]])
            typical = np.median([seconds(call, post) for post in islice(usual, 100)])
            bench.ratio(f"{name} for that user's first call, to the median call", first / typical, most=10)
            new = [
                replace(post, item=f"{post.item}?{turn}", time=latest + 100 * turn + n + 1)
                for n, post in enumerate(theirs[:40])
            ]
            ratio = after_an_add(recommender, call, new)
            bench.ratio(f"{name} right after that user's `add`, to a steady call", ratio, most=2)
        recommender.add(famous)
        savers = [replace(post, item="famous") for post in asked if int(post.user[5:]) < _HEAVY]
        compare("an item with 20,000 users", calls, savers[:100])


def _first_call(recommender: Recommender, call: Call, post: Post) -> float:
    recommender.forget("nobody")  # It lets go of every user's remembered posts.
    recommender.warm()
    return seconds(call, post)


def _measure(bench: Bench, store: str, namespace: str, count: int) -> dict[str, float]:
    """Reports on one size, and returns the figures whose growth has a target."""
    return _ingest(bench, store, namespace, count) | measure_calls(bench, store, namespace, count)


def _where(bench: Bench, store: str, count: int) -> str:
    return f"{'Elasticsearch' if store == bench.url else 'embedded'}, {count:,} posts"


def _ingest(bench: Bench, store: str, namespace: str, count: int) -> dict[str, float]:
    where = _where(bench, store, count)
    path = bench.scratch / "generated.jsonl"
    with path.open("wb") as file:
        file.writelines(encode_post(post) + b"\n" for post in generated.posts(count))
    ingest, memory = command("ingest", path, "--store", store, "--namespace", namespace)
    bench.fact(f"`tagrec-es ingest`, {where}", f"{ingest:.0f} s, {memory:.0f} MB at its peak")
    if store == bench.url:
        bench.wait_for_merges(namespace)
        with Elasticsearch(store, request_timeout=120) as client:
            client.indices.refresh(index=namespace)  # Until then, the files of merged segments are kept.
            client.indices.flush(index=namespace)
            totals = client.indices.stats(index=namespace, metric="store")["_all"]["total"]
        size = totals["store"]["size_in_bytes"]
    else:
        size = (bench.scratch / "generated.db").stat().st_size
    bench.fact(f"Disk, {where}", f"{size / count:,.0f} bytes a post")
    return {"Ingest time": ingest, "Ingest's peak memory": memory}


def measure_calls(bench: Bench, store: str, namespace: str, count: int) -> dict[str, float]:
    """Time the calls on a generated site that is already stored, and return their medians."""
    where = _where(bench, store, count)
    cold, peak = command("recommend", "user-0", "--store", store, "--namespace", namespace)
    bench.fact(f"`tagrec-es recommend` from a cold start, {where}", f"{cold:.0f} s, {peak:,.0f} MB")
    with Recommender(store, namespace=namespace) as recommender:
        recommender.warm()
        asked = _asked(count)
        in_turns(_calls(recommender), asked[_ASKED:])
        taken = in_turns(_calls(recommender), asked[:_ASKED])
        fresh = list(islice(generated.posts(count, seed=3), _ASKED))
        for name, call in _calls(recommender).items():
            bench.latency(f"{name}, {where}", taken[name], throughput(call, fresh))
        adds = [seconds(recommender.add, [post]) for post in asked[:20]]
        bench.fact(f"`add` of one post, {where}", f"{1000 * np.median(adds):,.0f} ms")
        for name in ("Default tags", "Default items"):
            ratio = after_an_add(recommender, _calls(recommender)[name], asked[20:80])
            bench.ratio(f"{name} right after an `add`, {where}, to a steady call", ratio, most=2)
    return {name: np.median(times) for name, times in taken.items()}


def _load(store: str, namespace: str) -> float:
    with Recommender(store, namespace=namespace, settings={"cache": False}) as recommender:
        recommender.exists()
        return seconds(recommender.warm)


def _asked(count: int) -> list[Post]:
    return list(islice(generated.posts(count, seed=1), 2 * _ASKED))


def _calls(recommender: Recommender) -> dict[str, Call]:
    return {
        "`star`": partial(suggest, recommender, "star"),
        "Default tags": partial(suggest, recommender, None),
        "`cirtt`": partial(recommend, recommender, "cirtt"),
        "Default items": partial(recommend, recommender, None),
    }
