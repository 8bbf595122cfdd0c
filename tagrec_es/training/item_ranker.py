"""Fits the item ranker to a site's own posts.

The posts are split in two ways. Holding back each user's newest posts gives many examples, but lets each
example see other users' later posts, which a live site never does. Splitting everyone at one time gives few
examples, but they are true to life. The ranker learns from both kinds, and both count equally in validation.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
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
from tagrec_es.training.item_examples import ItemExample, replay

_METRIC = f"nDCG@{metrics.ITEMS}"
_LACKING = "public posts of items that several people saved"
_STAGE = "Fitting the item ranker"
_SPLITS: dict[Callable[[Iterable[Post]], splits.Split], float] = {
    splits.newest_of_each_user: 1,
    splits.newest_of_all: 2,
}
"""The two ways to split, each with the weight of its examples."""

_ROUNDS = 8
"""How many rounds of examples are made at most. Each round splits the training posts of the last one."""
_REPLAYED_POSTS = 250_000
"""How many posts one way of splitting may load over all of its rounds."""
_USERS = 750
"""How many examples one way of splitting may make over all of its rounds."""
_VALIDATION_USERS = 1_000
_MIN_EXAMPLES = 100
_MIN_VALIDATION_USERS = 30
_TEXT = 1_000
"""How many characters of a post's text are analysed. A record holds only the first few words."""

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
    """Fit a ranker to the earlier of some public posts, and keep it if it beats `current` on the rest."""
    rounds = min(max(_REPLAYED_POSTS // max(len(posts), 1), 1), _ROUNDS)
    stages, done = len(_SPLITS) * (rounds + 1) + 1, count()

    def advance() -> None:
        if progress:
            progress(_STAGE, next(done), stages)

    advance()
    records, validation_splits = _records(posts, settings), [split_posts(posts) for split_posts in _SPLITS]
    validation_sets = []
    for split in validation_splits:
        validation_sets.append(replay(split, records, settings, _VALIDATION_USERS))
        advance()
    tested = sum(map(len, validation_sets))
    if tested < _MIN_VALIDATION_USERS:
        return Fit(None, RankerReport(_METRIC, 0, tested, lacking=_LACKING))

    held_back = {post for split in validation_splits for post in split.test}
    training_set: list[tuple[ItemExample, float]] = []
    for split_posts, weight in _SPLITS.items():
        earlier, remaining = [post for post in posts if post not in held_back], _USERS
        for _ in range(rounds):
            if remaining:
                split = split_posts(earlier)
                examples = replay(split, records, settings, remaining)
                training_set += ((example, weight) for example in examples if example.saved.any())
                earlier, remaining = split.train, remaining - len(examples)
            advance()
    if len(training_set) < _MIN_EXAMPLES:
        return Fit(None, RankerReport(_METRIC, len(training_set), tested, lacking=_LACKING))

    model = _lambdarank(training_set)
    before, after = (
        fmean(_ndcg(ranker, examples) for examples in validation_sets if examples)
        for ranker in (current, model)
    )
    advance()
    report = RankerReport(_METRIC, len(training_set), tested, before, after)
    return Fit(model if report.kept else None, report)


def _records(posts: Sequence[Post], settings: Settings) -> dict[Post, PostRecord]:
    analyzer = Analyzer(Analysis.of(settings.language))
    tag_stem = cache(analyzer.tag_stem)
    return {
        post: index_post(
            replace(post, text=post.text[:_TEXT]) if len(post.text) > _TEXT else post, analyzer, tag_stem
        ).own
        for post in posts
    }


def _lambdarank(training_set: Sequence[tuple[ItemExample, float]]) -> Model:
    examples, weights = zip(*training_set, strict=True)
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


def _ndcg(ranker: Ranker, examples: Sequence[ItemExample]) -> float:
    def ndcg(example: ItemExample) -> float:
        ranked = np.argsort(-ranker.predict(features.NAMES, example.features), kind="stable")
        hits = metrics.hits(ranked.tolist(), set(example.saved.nonzero()[0].tolist()))
        return float(metrics.ndcg(hits, example.relevant)[-1])

    return fmean(map(ndcg, examples))
