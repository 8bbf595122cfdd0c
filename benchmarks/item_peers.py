"""Compares the default's nDCG@20 with implicit's ALS and BM25 neighbours, EASE, `cirtt` and `popular`.

Each peer gets the settings that do best on a slice cut from the training posts as the test posts were.
Every method is scored on the test users who have a training post, since no peer can serve the others.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from implicit.als import AlternatingLeastSquares
from implicit.nearest_neighbours import BM25Recommender
from scipy import linalg, sparse

from tagrec_es import Post, Recommender
from tagrec_es.evaluation import Selection
from tagrec_es.evaluation.items import PROTOCOLS
from tagrec_es.readers import read_posts
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.links import listed_form
from tagrec_es.schema.records import time_of
from tagrec_es.training import metrics, splits

SETS = ("movielens", "travel-favourites", "lobsters")

Peer = Callable[..., np.ndarray]
"""Takes a matrix of users × items, some of its rows and the peer's settings, and returns the rows' scores."""


class ItemAccuracy(NamedTuple):
    """One method's result under one protocol."""

    protocol: str
    method: str
    ndcg: float
    users: int
    note: str = ""
    """A peer's tuned settings, or the report of training."""


def als(saved: sparse.csr_matrix, users: np.ndarray, **settings: float) -> np.ndarray:
    """Score items with implicit's alternating least squares."""
    model = AlternatingLeastSquares(**settings, random_state=0, num_threads=1, use_gpu=False)
    model.fit(saved, show_progress=False)
    return model.user_factors[users] @ model.item_factors.T


def bm25(saved: sparse.csr_matrix, users: np.ndarray, **settings: float) -> np.ndarray:
    """Score items with implicit's BM25 item neighbours."""
    model = BM25Recommender(**settings, num_threads=1)
    with warnings.catch_warnings(action="ignore"):  # implicit warns about a conversion of its own.
        model.fit(saved.astype(np.float64), show_progress=False)
    return (saved[users] @ model.similarity).toarray()


def ease(saved: sparse.csr_matrix, users: np.ndarray, ridge: float) -> np.ndarray:
    """Score items by Steck's closed form, B = I − P / diag(P), where P = (XᵀX + λI)⁻¹.

    The I in B is left out, since it affects only the items that a user has already saved.
    """
    gram = (saved.T @ saved).toarray()
    gram[np.diag_indices_from(gram)] += ridge
    precision = linalg.inv(gram, overwrite_a=True, check_finite=False)
    return -(saved[users] @ precision) / precision.diagonal()


PEERS: dict[str, tuple[Peer, dict[str, Sequence[float]]]] = {
    "implicit, ALS": (als, {"factors": (32, 128), "alpha": (3, 10, 30), "regularization": (5, 50, 150)}),
    "implicit, BM25": (bm25, {"K": (20, 100, 500), "K1": (1.2, 100), "B": (0.25, 0.75, 1.0)}),
    "EASE": (ease, {"ridge": (15, 50, 150, 500, 1_500)}),
}


def compare(data: Path, name: str, peers: bool = True) -> list[ItemAccuracy]:
    """Run both protocols on one data set, without the items that only one user saved.

    Where that drops most of the posts, `new_items` is measured too.
    """
    posts = list(read_posts(data / f"{name}.jsonl.gz"))
    shared = Selection(drop_lone_items=True).apply(posts)
    rows = [row for protocol in PROTOCOLS for row in measure(shared, protocol, peers)]
    return rows + (new_items(posts) if 2 * len(shared) < len(posts) else [])


def measure(posts: Sequence[Post], protocol: str, peers: bool = True) -> list[ItemAccuracy]:
    """Run every method under one protocol."""
    cut = PROTOCOLS[protocol].split
    split = cut(posts)
    tests, rows = tests_by_user(split), []

    def record(method: str, ndcg: float, note: str = "") -> None:
        rows.append(ItemAccuracy(protocol, method, ndcg, len(tests), note))

    for name, (peer, grid) in PEERS.items() if peers else ():
        validation = cut(split.train)
        trials = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        tuned = max(trials, key=lambda settings: peer_ndcg(peer, settings, validation))
        record(
            name, peer_ndcg(peer, tuned, split), ", ".join(f"{key} {value}" for key, value in tuned.items())
        )
    with Recommender(":memory:") as recommender:
        recommender.add(split.train)
        for method in ("popular", "cirtt"):
            record(f"`{method}`", our_ndcg(recommender, method, tests))
        record("default, untrained", our_ndcg(recommender, None, tests))
        report = recommender.train().items
        record("default, trained", our_ndcg(recommender, None, tests), str(report))
    return rows


def new_items(posts: Sequence[Post], newest: int = 1_500) -> list[ItemAccuracy]:
    """Measure how well a user's own next items are picked out of the newest, where nobody shares items.

    The newest posts are stored under one-off user names, so only tags and text lead to them. No peer applies.
    """
    ordered = sorted(posts, key=time_of)
    split = splits.Split(ordered[:-newest], ordered[-newest:])
    tests, only = tests_by_user(split), [post.item for post in split.test]
    with Recommender(":memory:") as recommender:
        recommender.add(
            [*split.train, *(replace(post, user=f"one-off {index}") for index, post in enumerate(split.test))]
        )

        def row(name: str, method: str | None) -> ItemAccuracy:
            ask = partial(recommender.recommend_items, limit=metrics.ITEMS, method=method, only=only)
            lists = (
                [listed_form(result.item) for result in ask(user, now=ordered[-1].time)] for user in tests
            )
            return ItemAccuracy("new items", name, _ndcg(lists, tests), len(tests))

        return [row("`popular`", "popular"), row("`cirtt`", "cirtt"), row("default, untrained", None)]


def peer_ndcg(peer: Peer, settings: Mapping[str, float], split: splits.Split) -> float:
    """Fit a peer to a split's training posts, and return its nDCG on the test posts."""
    tests = tests_by_user(split)
    # The items are sorted by a hash, so that neither time nor the file's order breaks a tie.
    items = sorted({listed_form(post.item) for post in split.train}, key=short_hash)
    columns = {item: index for index, item in enumerate(items)}
    rows = {user: index for index, user in enumerate(splits.by_user(split.train))}
    cells = zip(*((rows[post.user], columns[listed_form(post.item)]) for post in split.train), strict=True)
    saved = sparse.csr_matrix((np.ones(len(split.train), np.float32), tuple(cells)))
    users = np.array([rows[user] for user in tests])
    scores = peer(saved, users, **settings)
    scores[saved[users].nonzero()] = -np.inf
    best = np.argsort(-scores, axis=1, kind="stable")[:, : metrics.ITEMS]
    return _ndcg(([items[index] for index in ranked] for ranked in best), tests)


def our_ndcg(recommender: Recommender, method: str | None, tests: Mapping[str, Sequence[Post]]) -> float:
    """Return the nDCG of one of the library's methods on each user's test posts."""
    lists = (
        recommender.recommend_items(user, limit=metrics.ITEMS, method=method, now=posts[0].time)
        for user, posts in tests.items()
    )
    return _ndcg(([listed_form(result.item) for result in results] for results in lists), tests)


def tests_by_user(split: splits.Split) -> dict[str, list[Post]]:
    """Return the test posts of each user who has a training post."""
    known = {post.user for post in split.train}
    return splits.by_user(post for post in split.test if post.user in known)


def _ndcg(lists: Iterable[Sequence[str]], tests: Mapping[str, Sequence[Post]]) -> float:
    return fmean(
        metrics.ndcg(metrics.hits(listed, {listed_form(post.item) for post in posts}), len(posts))[-1]
        for listed, posts in zip(lists, tests.values(), strict=True)
    )
