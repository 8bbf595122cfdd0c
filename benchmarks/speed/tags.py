"""Tag suggestions on lobsters, against the query that a site would write for itself."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from elasticsearch import Elasticsearch

from benchmarks.speed.baseline import create_plain_index, more_like_this
from benchmarks.speed.measuring import Bench, in_turns, seconds, throughput
from tagrec_es import Post, Recommender
from tagrec_es.readers import read_posts

_ASKED = 2_000


def suggest(recommender: Recommender, method: str | None, post: Post) -> object:
    return recommender.suggest_tags(
        user=post.user, item=post.item, title=post.title, text=post.text, now=post.time, method=method
    )


def run(bench: Bench) -> None:
    posts = list(read_posts(bench.data / "lobsters.jsonl.gz"))
    # No post is asked about twice in one way, since the server caches some answers.
    stored, later = posts[: -4 * _ASKED], [replace(post, tags=()) for post in posts[-4 * _ASKED :]]
    warming, asked, batched, concurrent = (later[part::4] for part in range(4))
    with (
        bench.namespace() as namespace,
        Elasticsearch(bench.url, connections_per_node=16) as client,
        Recommender(bench.url, namespace=namespace) as cluster,
        Recommender(bench.scratch / "lobsters.db") as embedded,
    ):
        plain = f"{namespace}-plain"
        create_plain_index(client, plain, stored)
        cluster.add(stored)
        embedded.add(stored)
        bench.fact(
            "`warm(items=False)` on lobsters, embedded",
            f"{seconds(partial(embedded.warm, items=False)):.1f} s",
        )
        bench.wait_for_merges(namespace)
        calls = {
            "`more_like_this` and a vote": partial(more_like_this, client, plain),
            "`star`, Elasticsearch": partial(suggest, cluster, "star"),
            "Default tags, Elasticsearch": partial(suggest, cluster, None),
            "`star`, embedded": partial(suggest, embedded, "star"),
            "Default tags, embedded": partial(suggest, embedded, None),
        }
        in_turns(dict(list(calls.items())[:3]), warming + stored[-_ASKED:])  # For the server's compiler.
        taken = in_turns(calls, asked)
        for name, call in calls.items():
            bench.latency(f"{name}, lobsters", taken[name], throughput(call, concurrent))
        baseline, star, default, _, local = map(np.median, taken.values())
        bench.ratio("`star` on Elasticsearch, to `more_like_this`", star / baseline, most=2)
        bench.ratio("Default tags on Elasticsearch, to `more_like_this`", default / baseline, most=5)
        bench.ratio("Default tags, embedded, to the same on Elasticsearch", local / default, most=1)
        ratio = in_batches(cluster, batched)
        bench.ratio("`suggest_tags_many` on Elasticsearch, to the rate of single calls", ratio, least=1.5)
        for name, recommender in (("Elasticsearch", cluster), ("embedded", embedded)):
            ratio = after_an_add(recommender, partial(suggest, recommender, None), posts[-4 * _ASKED :][:200])
            bench.ratio(f"Default tags right after an `add`, {name}, to a steady call", ratio, most=2)


def in_batches(recommender: Recommender, posts: list[Post]) -> float:
    """Return the rate of `suggest_tags_many` over that of single calls.

    They take turns, each on half the posts.
    """
    single = many = 0.0
    for start in range(0, len(posts), 500):
        some = posts[start : start + 500]
        single += sum(seconds(suggest, recommender, None, post) for post in some[::2])
        many += seconds(recommender.suggest_tags_many, some[1::2])
    return single / many


def after_an_add(recommender: Recommender, call, posts: list[Post]) -> float:
    """Return the median call that follows an add by its user, over the median call with no writes."""
    after, steady = [], []
    for start in range(0, len(posts), 20):
        some = posts[start : start + 20]
        for post in some:  # So that the steady calls are not their users' first.
            call(replace(post, title="", text=""))
        steady += [seconds(call, post) for post in some]
        for post in some:
            recommender.add([replace(post, item=f"{post.item}#again")])
            after.append(seconds(call, post))
    return np.median(after) / np.median(steady)
