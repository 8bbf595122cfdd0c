"""Fits the tag ranker to a site's own posts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tagrec_es.post import Post
from tagrec_es.ranker.model import Fit, Model
from tagrec_es.results import Progress, RankerReport
from tagrec_es.settings import Settings
from tagrec_es.tags.learned import shipped
from tagrec_es.tags.learned.length import best_length
from tagrec_es.training import metrics
from tagrec_es.training.tag_examples import Example, replay

REPLAYED = 6_000
_LEAST_POSTS = 250
_METRIC = f"F1@{metrics.TAGS}"
_STAGE = "Fitting the tag ranker"
TOO_FEW = RankerReport(_METRIC, lacking=f"public posts with tags (it takes {_LEAST_POSTS})")

# Most candidates are plainly wrong. One in five of those stands for the rest, which keeps scores calibrated.
_PLAINLY_WRONG = 0.25
_THINNING = 5

_TREES = {
    "objective": "binary",
    "learning_rate": 0.075,
    "num_leaves": 24,
    "min_data_in_leaf": 40,
    "feature_fraction": 0.4,
    "lambda_l2": 10,
    "max_bin": 63,
    "num_threads": 1,
}


def fit(posts: Sequence[Post], current: Model, settings: Settings, progress: Progress) -> Fit:
    """A ranker for some public posts, oldest first, if one beats `current` on the newest of them."""
    posts = [post for post in posts if post.tags]
    if len(posts) < _LEAST_POSTS:
        return Fit(None, TOO_FEW)
    count = min(REPLAYED, len(posts) * 9 // 10)
    examples = replay(posts, count, settings, progress)
    earlier = [each for each in examples if each.position < count * 4 // 5]
    later = [each for each in examples if each.position >= count * 4 // 5 and each.kind != "varied"]
    if not any(each.right.any() for each in earlier):
        return Fit(None, TOO_FEW)
    # The site's trees correct the shipped ones, so a small site keeps what they know.
    trees = min(max(count // 40, 40), 130)
    progress(_STAGE, 0, 2)
    challenger = grow(earlier, trees, shipped())
    report = RankerReport(_METRIC, len(earlier), len(later), f1(current, later), f1(challenger, later))
    progress(_STAGE, 1, 2)
    return Fit(grow(examples, trees, shipped()), report, challenger) if report.kept else Fit(None, report)


def grow(examples: Sequence[Example], trees: int, base: Model | None = None) -> Model:
    """`base` with more trees, fitted to the examples."""
    chance = np.random.default_rng(0)
    rows, labels, weights = [], [], []
    for each in (each for each in examples if len(each.right)):
        names = each.names
        promise, named = (each.features[:, names.index(name)] for name in ("promise", "phrase_words"))
        weak = ~each.right & (promise < _PLAINLY_WRONG) & (named == 0)
        kept = ~weak | (chance.random(len(weak)) * _THINNING < 1)
        rows.append(each.features[kept])
        labels.append(each.right[kept])
        weights.append(np.where(weak[kept], _THINNING, 1.0))
    parameters = _TREES | {"num_iterations": trees}
    weight = np.concatenate(weights)
    return Model.fit(names, np.concatenate(rows), np.concatenate(labels), parameters, base, weight=weight)


def f1(model: Model, examples: Sequence[Example]) -> float:
    """F1 of the lists that the model would have given: that of the mean precision and the mean recall."""
    precision = recall = 0.0
    for each in examples:
        chances = model.predict(each.names, each.features)
        best = np.argsort(-chances, kind="stable")[: metrics.TAGS]
        if shown := each.right[best[: best_length(chances[best].tolist(), float(chances.sum()))]].tolist():
            precision += sum(shown) / len(shown)
            recall += sum(shown) / each.wanted
    return float(metrics.f1(precision, recall)) / len(examples)
