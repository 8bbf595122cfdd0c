"""Fits the tag ranker, and with an encoder its reranker, to a site's own posts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagrec_es.post import Post
from tagrec_es.ranker.model import Model
from tagrec_es.results import Progress, RankerReport
from tagrec_es.saved_rankers import TagModels
from tagrec_es.settings import Settings
from tagrec_es.tags.learned import FEATURES, shipped, shipped_reranker
from tagrec_es.tags.learned.method import best_length
from tagrec_es.tags.learned.post_features import FIRST_STAGE
from tagrec_es.training import metrics
from tagrec_es.training.tag_examples import Site, TagExample, replay

REPLAYED = 4_000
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
_UNLIKELY_LOG_ODDS = -4.5
"""For a reranker, a wrong candidate is an easy negative if the ranker gives it less than this."""
_RERANKER_PARAMETERS = _PARAMETERS | {"num_leaves": 16}


class TagFit(NamedTuple):
    """The outcome of fitting the tag ranker."""

    report: RankerReport
    better: TagModels | None = None
    """The new models, if they beat the current ones."""
    baseline: TagModels | None = None
    """The same before they were refitted with the validation set."""


def fit(
    posts: Sequence[Post], baseline: TagModels, settings: Settings, site: Site, progress: Progress
) -> TagFit:
    """Fit models to public posts, oldest first, and return them if they beat `baseline` on the newest."""
    posts = [post for post in posts if post.tags]
    if len(posts) < _MIN_POSTS:
        return TagFit(TOO_FEW)
    baseline.ranker.load()  # If LightGBM cannot be loaded, say so before the long replay.
    count = min(REPLAYED, len(posts) * 9 // 10)
    examples, cut = replay(posts, count, settings, progress, site), count * 4 // 5
    training = [example for example in examples if example.position < cut]
    validation = [example for example in examples if example.position >= cut and example.kind != "varied"]
    if not any(_ranked_labels(example).any() for example in training):
        return TagFit(TOO_FEW)
    progress(_STAGE, 0, 2)
    models = _fit_models(training, count)
    before, after = _f1(baseline, validation), _f1(models, validation)
    report = RankerReport(_METRIC, len(training), len(validation), before, after)
    progress(_STAGE, 1, 2)
    return TagFit(report, _fit_models(examples, count), models) if report.kept else TagFit(report)


def fit_trees(examples: Sequence[TagExample], trees: int, base: Model | None = None) -> Model:
    """Fit a number of the ranker's trees to some examples, after the trees of `base` if there is one."""
    features = np.concatenate([example.inputs.ranked for example in examples])
    labels = np.concatenate(list(map(_ranked_labels, examples)))
    first_stage, phrase_words = (
        features[:, FEATURES.names.index(name)] for name in (FIRST_STAGE, "phrase_words")
    )
    kept, weight = _downsample(~labels & (first_stage < _EASY_NEGATIVE_SCORE) & (phrase_words == 0))
    parameters = _PARAMETERS | {"num_iterations": trees}
    return Model.fit(FEATURES.names, features[kept], labels[kept], parameters, base, weight=weight)


def fit_reranker(
    examples: Sequence[TagExample], ranker: Model, trees: int, base: Model | None = None
) -> Model:
    """Fit trees that correct a ranker on some examples, which must all have a vector or all lack one."""
    inputs = [example.inputs for example in examples]
    features = np.concatenate([one.reranked for one in inputs])
    labels = np.concatenate([example.labels[example.inputs.rows] for example in examples])
    offset = np.concatenate([one.offsets(ranker.predict(FEATURES.names, one.ranked)) for one in inputs])
    kept, weight = _downsample(~labels & (offset < _UNLIKELY_LOG_ODDS))
    parameters = _RERANKER_PARAMETERS | {"num_iterations": trees}
    return Model.fit(
        inputs[0].names, features[kept], labels[kept], parameters, base, weight=weight, offset=offset[kept]
    )


def _fit_models(examples: Sequence[TagExample], posts: int) -> TagModels:
    """Add the site's trees to the shipped ones, so that a small site keeps what those have learned."""
    trees = min(max(posts // 40, 40), 130)
    ranker = fit_trees(examples, trees, shipped())
    with_vectors = [example for example in examples if example.inputs.has_vector]
    if len(with_vectors) < _MIN_POSTS:
        return TagModels(ranker)
    return TagModels(
        ranker, fit_reranker(with_vectors, ranker, trees // 2, shipped_reranker(has_vector=True))
    )


def _ranked_labels(example: TagExample) -> NDArray[np.bool_]:
    return example.labels[: len(example.inputs.ranked)]


def _downsample(easy: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """Return which rows to keep, given which are easy negatives, and the weights of the kept ones."""
    kept = ~easy | (np.random.default_rng(0).random(len(easy)) * _DOWNSAMPLING < 1)
    return kept, np.where(easy[kept], _DOWNSAMPLING, 1.0)


def _f1(models: TagModels, examples: Sequence[TagExample]) -> float:
    return metrics.challenge_f1((_suggested(models, example), example.answers) for example in examples)


def _suggested(models: TagModels, example: TagExample) -> list[str]:
    inputs = example.inputs
    probabilities = inputs.probabilities(models.ranker, models.reranker if inputs.has_vector else None)
    best = np.argsort(-probabilities, kind="stable")[: metrics.TAGS]
    length = best_length(probabilities[best].tolist(), float(probabilities.sum()))
    return [example.candidates[index] for index in best[:length]]
