"""Fits the item ranker to a site's own posts.

Posts are cut in two ways. Cutting off each user's newest gives many examples, but lets each see other
users' later posts, which a live site never does. One cut in time for everyone gives few, true to life.
The ranker learns from both, and the two count equally in judging it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import count
from statistics import fmean

import numpy as np

from tagrec_es.items.learned import features
from tagrec_es.items.learned.rankers import Ranker
from tagrec_es.post import Post
from tagrec_es.ranker.model import Fit, Model
from tagrec_es.results import Progress, RankerReport
from tagrec_es.schema.analysis import Analysis, Analyzer
from tagrec_es.schema.records import PostRecord, index_post
from tagrec_es.settings import Settings
from tagrec_es.training import metrics, splits
from tagrec_es.training.item_examples import Example, replay

_METRIC = f"nDCG@{metrics.ITEMS}"
_LACKING = "public posts of items that several people saved"
_STAGE = "Fitting the item ranker"
_CUTS: dict[Callable[[Iterable[Post]], splits.Split], float] = {
    splits.newest_of_each_user: 1,
    splits.newest_of_all: 2,
}
"""Each with the weight of its examples."""

_ROUNDS = 8
"""Each round cuts again what the last one left."""
_REPLAYED_POSTS = 400_000
_USERS = 3_000
"""These two bound each kind of cut, over all its rounds."""
_HELD_BACK_USERS = 1_000
_LEAST_EXAMPLES = 100
_LEAST_HELD_BACK = 30
_TEXT = 1_000
"""Characters that are analysed: a record holds only the first few words."""

_TREES = {
    "objective": "lambdarank",
    "num_iterations": 60,
    "learning_rate": 0.12,
    "num_leaves": 12,
    "min_data_in_leaf": 300,
    "lambda_l2": 10,
    "feature_fraction": 0.5,
    "max_bin": 63,
    "num_threads": 1,
    "monotone_constraints": [1] * 2 * len(features.MONOTONE) + [0] * len(features.CONTEXT),
}


def fit(posts: Sequence[Post], current: Ranker, settings: Settings, progress: Progress | None = None) -> Fit:
    """A ranker fitted on the earlier of some public posts, if it beats `current` on the later ones."""
    rounds = min(max(_REPLAYED_POSTS // max(len(posts), 1), 1), _ROUNDS)
    stages, done = len(_CUTS) * (rounds + 1) + 1, count()

    def advance() -> None:
        if progress:
            progress(_STAGE, next(done), stages)

    advance()
    records, exams, held_back = _cards(posts, settings), [cut(posts) for cut in _CUTS], []
    for exam in exams:
        held_back.append(replay(exam, records, settings, _HELD_BACK_USERS))
        advance()
    tested = sum(map(len, held_back))
    if tested < _LEAST_HELD_BACK:
        return Fit(None, RankerReport(_METRIC, 0, tested, lacking=_LACKING))

    answers = {post for exam in exams for post in exam.test}
    lessons: list[tuple[Example, float]] = []
    for cut, weight in _CUTS.items():
        earlier, room = [post for post in posts if post not in answers], _USERS
        for _ in range(rounds):
            if room:
                split = cut(earlier)
                examples = replay(split, records, settings, room)
                lessons += ((each, weight) for each in examples if each.saved.any())
                earlier, room = split.train, room - len(examples)
            advance()
    if len(lessons) < _LEAST_EXAMPLES:
        return Fit(None, RankerReport(_METRIC, len(lessons), tested, lacking=_LACKING))

    model = _lambdarank(lessons)
    before, after = (fmean(_ndcg(ranker, each) for each in held_back if each) for ranker in (current, model))
    advance()
    verdict = RankerReport(_METRIC, len(lessons), tested, before, after)
    return Fit(model if verdict.kept else None, verdict)


def _cards(posts: Sequence[Post], settings: Settings) -> dict[Post, PostRecord]:
    analyzer = Analyzer(Analysis.of(settings.language))
    return {
        post: index_post(
            replace(post, text=post.text[:_TEXT]) if len(post.text) > _TEXT else post, analyzer
        ).own
        for post in posts
    }


def _lambdarank(lessons: Sequence[tuple[Example, float]]) -> Model:
    examples, weights = zip(*lessons, strict=True)
    matrices, saved, _ = zip(*examples, strict=True)
    sizes = list(map(len, saved))
    return Model.fit(
        features.NAMES,
        np.concatenate(matrices),
        np.concatenate(saved),
        _TREES,
        group=sizes,
        weight=np.repeat(weights, sizes),
    )


def _ndcg(ranker: Ranker, examples: Sequence[Example]) -> float:
    def of(example: Example) -> float:
        ranked = np.argsort(-ranker.predict(features.NAMES, example.features), kind="stable")
        hits = metrics.hits(ranked.tolist(), set(example.saved.nonzero()[0].tolist()))
        return float(metrics.ndcg(hits, example.answers)[-1])

    return fmean(map(of, examples))
