"""Fits the item ranker to a site's own public posts and reactions.

They are split in two ways. Holding back each user's newest ones gives many examples, but lets each
example see other users' later ones, which a live site never does. Splitting everyone at one time gives few
examples, but they are true to life. The ranker learns from both kinds, and both count equally in validation.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count
from statistics import fmean

import numpy as np

from tagrec_es.items.learned import features
from tagrec_es.items.learned.rankers import Ranker, scores_of, starting_scores
from tagrec_es.ranker.model import Fit, Model
from tagrec_es.results import Progress, RankerReport
from tagrec_es.snapshot.arrays import Ints
from tagrec_es.training import metrics
from tagrec_es.training.item_examples import Interactions, ItemExample, RowSplit

_METRIC = f"nDCG@{metrics.ITEMS}"
_LACKING = "public posts or likes of items that several people share"
_STAGE = "Fitting the item ranker"
_SPLITS: dict[Callable[[Interactions, Ints], RowSplit], float] = {
    Interactions.newest_of_each_user: 1,
    Interactions.newest_of_all: 2,
}
"""The two ways to split, each with the weight of its examples."""

_ROUNDS = 8
"""How many rounds of examples are made at most. Each round splits the training posts of the last one."""
_REPLAYED_POSTS = 250_000
"""How many posts one way of splitting may load over all of its rounds."""
_USERS = 1_200
"""How many examples one way of splitting may make over all of its rounds."""
_VALIDATION_USERS = 1_000
_MIN_EXAMPLES = 100
"""Trees that are fitted to fewer examples would learn noise, so the site keeps its ranker."""
_MIN_VALIDATION_USERS = 30

_TREES = {
    "objective": "lambdarank",
    "num_iterations": 60,
    "learning_rate": 0.1,
    "num_leaves": 12,
    "min_data_in_leaf": 300,
    "lambda_l2": 10,
    "feature_fraction": 0.3,
    "lambdarank_truncation_level": 100,
    "max_bin": 63,
    "num_threads": 1,
}
_FEW_EXAMPLES = 600
_SMALL_TREES = _TREES | {
    "num_leaves": 6,
    "monotone_constraints": [int(name not in features.CONTEXT) for name in features.NAMES],
}
"""With few examples, more evidence may never lower a score, or the trees would fit noise."""


def fit(site: Interactions, current: Ranker, progress: Progress | None = None) -> Fit:
    """Fit a ranker to a site's earlier interactions. If it beats `current` on the rest, refit it to all."""
    rounds = min(max(_REPLAYED_POSTS // max(len(site.rows), 1), 1), _ROUNDS)
    stages, done = len(_SPLITS) * (rounds + 1) + 1, count()

    def advance() -> None:
        if progress:
            progress(_STAGE, next(done), stages)

    advance()
    validation_splits = [split_rows(site, site.rows) for split_rows in _SPLITS]
    validation_sets = []
    for split in validation_splits:
        validation_sets.append(site.replay(split, _VALIDATION_USERS))
        advance()
    tested = sum(map(len, validation_sets))
    if tested < _MIN_VALIDATION_USERS:
        return Fit(RankerReport(_METRIC, 0, tested, lacking=_LACKING))

    held_back = np.concatenate([split.test for split in validation_splits])
    training_set: list[tuple[ItemExample, float]] = []
    for split_rows, weight in _SPLITS.items():
        earlier, remaining = site.rows[~np.isin(site.rows, held_back)], _USERS
        for _ in range(rounds):
            if remaining:
                split = split_rows(site, earlier)
                examples = site.replay(split, remaining)
                training_set += ((example, weight) for example in examples if example.saved.any())
                earlier, remaining = split.train, remaining - len(examples)
            advance()
    if len(training_set) < _MIN_EXAMPLES:
        return Fit(RankerReport(_METRIC, len(training_set), tested, lacking=_LACKING))

    trees = _SMALL_TREES if len(training_set) < _FEW_EXAMPLES else _TREES
    trial = _lambdarank(training_set, trees)
    before, after = (
        fmean(_ndcg(ranker, examples) for examples in validation_sets if examples)
        for ranker in (current, trial)
    )
    advance()
    report = RankerReport(_METRIC, len(training_set), tested, before, after)
    if not report.kept:
        return Fit(report)
    for examples, weight in zip(validation_sets, _SPLITS.values(), strict=True):
        training_set += ((example, weight) for example in examples if example.saved.any())
    return Fit(report, _lambdarank(training_set, trees), trial)


def _lambdarank(training_set: Sequence[tuple[ItemExample, float]], trees: dict[str, object]) -> Model:
    examples, weights = zip(*training_set, strict=True)
    matrices, saved, _ = zip(*examples, strict=True)
    sizes = list(map(len, saved))
    return Model.fit(
        features.NAMES,
        np.concatenate(matrices),
        np.concatenate(saved),
        trees,
        group=sizes,
        init_score=np.concatenate(list(map(starting_scores, matrices))),
        weight=np.repeat(weights, sizes),
    )


def _ndcg(ranker: Ranker, examples: Sequence[ItemExample]) -> float:
    def ndcg(example: ItemExample) -> float:
        ranked = np.argsort(-scores_of(ranker, example.features), kind="stable")
        hits = metrics.hits(ranked.tolist(), set(example.saved.nonzero()[0].tolist()))
        return float(metrics.ndcg(hits, example.relevant)[-1])

    return fmean(map(ndcg, examples))
