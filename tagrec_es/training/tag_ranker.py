"""Fits the tag ranker to a site's own posts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tagrec_es.post import Post
from tagrec_es.ranker.model import Fit, Model
from tagrec_es.results import Progress, RankerReport
from tagrec_es.settings import Settings
from tagrec_es.tags.learned import FEATURES, shipped
from tagrec_es.tags.learned.method import best_length
from tagrec_es.tags.learned.post_features import FIRST_STAGE
from tagrec_es.training import metrics
from tagrec_es.training.tag_examples import TagExample, replay

REPLAYED = 6_000
"""How many of the newest posts give examples."""
_MIN_POSTS = 250
_METRIC = f"F1@{metrics.TAGS}"
_STAGE = "Fitting the tag ranker"
TOO_FEW = RankerReport(_METRIC, lacking=f"public posts with tags (it takes {_MIN_POSTS})")

# Most candidates are easy negatives: they are wrong, unmentioned and have a low first-stage score. One in
# five of those is kept, with five times the weight, so that the scores stay calibrated.
_EASY_NEGATIVE_SCORE = 0.25
_DOWNSAMPLING = 5

_PARAMETERS = {
    "objective": "binary",
    "learning_rate": 0.075,
    "num_leaves": 24,
    "min_data_in_leaf": 40,
    "feature_fraction": 0.4,
    "lambda_l2": 10,
    "max_bin": 63,
    "num_threads": 1,
}


def fit(posts: Sequence[Post], baseline: Model, settings: Settings, progress: Progress) -> Fit:
    """Fit a ranker to public posts, oldest first, and return it if it beats `baseline` on the newest."""
    posts = [post for post in posts if post.tags]
    if len(posts) < _MIN_POSTS:
        return Fit(None, TOO_FEW)
    baseline.load()  # If LightGBM cannot be loaded, say so before the long replay.
    count = min(REPLAYED, len(posts) * 9 // 10)
    examples, cut = replay(posts, count, settings, progress), count * 4 // 5
    training = [example for example in examples if example.position < cut]
    validation = [example for example in examples if example.position >= cut and example.kind != "varied"]
    if not any(example.labels.any() for example in training):
        return Fit(None, TOO_FEW)
    # The site's trees correct the shipped ones, so a small site keeps what those have learned.
    trees = min(max(count // 40, 40), 130)
    progress(_STAGE, 0, 2)
    model = fit_trees(training, trees, shipped())
    before, after = _f1(baseline, validation), _f1(model, validation)
    report = RankerReport(_METRIC, len(training), len(validation), before, after)
    progress(_STAGE, 1, 2)
    return Fit(fit_trees(examples, trees, shipped()), report, model) if report.kept else Fit(None, report)


def fit_trees(examples: Sequence[TagExample], trees: int, base: Model | None = None) -> Model:
    """Fit a number of trees to some examples, after the trees of `base` if there is one."""
    features = np.concatenate([example.features for example in examples])
    labels = np.concatenate([example.labels for example in examples])
    first_stage, phrase_words = (
        features[:, FEATURES.names.index(name)] for name in (FIRST_STAGE, "phrase_words")
    )
    easy = ~labels & (first_stage < _EASY_NEGATIVE_SCORE) & (phrase_words == 0)
    kept = ~easy | (np.random.default_rng(0).random(len(easy)) * _DOWNSAMPLING < 1)
    features, weight = features[kept], np.where(easy[kept], _DOWNSAMPLING, 1.0)
    parameters = _PARAMETERS | {"num_iterations": trees}
    return Model.fit(FEATURES.names, features, labels[kept], parameters, base, weight=weight)


def _f1(model: Model, examples: Sequence[TagExample]) -> float:
    return metrics.challenge_f1((_suggested(model, example), example.answers) for example in examples)


def _suggested(model: Model, example: TagExample) -> list[str]:
    probabilities = model.predict(FEATURES.names, example.features)
    best = np.argsort(-probabilities, kind="stable")[: metrics.TAGS]
    length = best_length(probabilities[best].tolist(), float(probabilities.sum()))
    return [example.candidates[index] for index in best[:length]]
