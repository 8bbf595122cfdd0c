"""Item recommendations on MovieLens, against implicit's ALS with the user's factors worked out afresh."""

from __future__ import annotations

import random
from functools import partial

import numpy as np
from implicit.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks.speed.measuring import Bench, in_turns, throughput
from benchmarks.speed.tags import after_an_add
from tagrec_es import Post, Recommender
from tagrec_es.readers import read_posts
from tagrec_es.training import splits


def recommend(recommender: Recommender, method: str | None, post: Post) -> object:
    return recommender.recommend_items(post.user, method=method, now=post.time)


def run(bench: Bench) -> None:
    stored, later = splits.newest_of_each_user(read_posts(bench.data / "movielens.jsonl.gz"))
    asked = [posts[0] for posts in splits.by_user(later).values()]
    random.Random(0).shuffle(asked)
    users, rows = np.unique([post.user for post in stored], return_inverse=True)
    _, columns = np.unique([post.item for post in stored], return_inverse=True)
    matrix = sparse.csr_matrix((np.ones(len(stored), np.float32), (rows, columns)))
    row_of = {user: row for row, user in enumerate(users.tolist())}
    with (
        threadpool_limits(1),  # As implicit asks.
        bench.namespace() as namespace,
        Recommender(bench.url, namespace=namespace) as cluster,
        Recommender(bench.scratch / "movielens.db") as embedded,
    ):
        als = AlternatingLeastSquares(factors=128, alpha=10, regularization=50, num_threads=1, random_state=0)
        als.fit(matrix, show_progress=False)
        for recommender in (cluster, embedded):
            recommender.add(stored)
            recommender.warm()
        bench.wait_for_merges(namespace)
        calls = {
            "implicit's ALS": lambda post: als.recommend(0, matrix[row_of[post.user]], recalculate_user=True),
            "`cirtt`, embedded": partial(recommend, embedded, "cirtt"),
            "Default items, embedded": partial(recommend, embedded, None),
            "`cirtt`, Elasticsearch": partial(recommend, cluster, "cirtt"),
            "Default items, Elasticsearch": partial(recommend, cluster, None),
        }
        first = in_turns(calls, asked)  # A recommender then remembers each user's posts.
        taken = in_turns(calls, asked)
        for name, call in calls.items():
            bench.latency(f"{name}, MovieLens", taken[name], throughput(call, asked))
        for which, times in (("a user's first call", first), ("a later call", taken)):
            baseline, cirtt, default, *_ = map(np.median, times.values())
            bench.ratio(f"`cirtt`, embedded, {which}, to ALS", cirtt / baseline, most=3)
            bench.ratio(f"Default items, embedded, {which}, to ALS", default / baseline, most=15)
        for name, recommender in (("Elasticsearch", cluster), ("embedded", embedded)):
            ratio = after_an_add(recommender, partial(recommend, recommender, None), asked[:200])
            bench.ratio(f"Default items right after an `add`, {name}, to a steady call", ratio, most=2)
