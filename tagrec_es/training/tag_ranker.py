"""Fits the tag ranker to a site's own posts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tagrec_es.post import Post
from tagrec_es.ranker.model import Fit, Model
from tagrec_es.results import Progress, RankerReport
from tagrec_es.saved_rankers import MIN_POSTS, Rankers
from tagrec_es.settings import Settings
from tagrec_es.tags.learned import FEATURES, shipped
from tagrec_es.tags.learned.method import best_length
from tagrec_es.tags.learned.post_features import FIRST_STAGE
from tagrec_es.training import metrics
from tagrec_es.training.tag_examples import Site, TagExample, replay

REPLAYED = 4_000
"""How many of the newest posts give examples."""
_SHIPPED_TREES = 40
"""A site's trees are added to this many shipped ones, so that a small site keeps what those have learned."""
_METRIC = f"F1@{metrics.TAGS}"
_STAGE = "Fitting the tag ranker"
TOO_FEW = RankerReport(_METRIC, lacking=f"public posts with tags (it takes {MIN_POSTS})")
TOO_FEW_OF_A_USER = RankerReport(_METRIC, lacking=f"posts with tags (it takes {MIN_POSTS})")

# Most candidates are easy negatives: they are wrong, unmentioned and have a low first-stage score. One in
# five of those is kept, with five times the weight, so that the scores stay calibrated.
_EASY_NEGATIVE_SCORE = 0.25
_DOWNSAMPLING = 5

_PARAMETERS = {
    "objective": "binary",
    "learning_rate": 0.09,
    "num_leaves": 24,
    "min_data_in_leaf": 40,
    "feature_fraction": 0.4,
    "lambda_l2": 10,
    "max_bin": 63,
    "num_threads": 1,
}
_OF_A_SITE = {"learning_rate": 0.1, "num_leaves": 31, "feature_fraction": 0.6, "extra_trees": True}
"""Random thresholds keep the trees from fitting a site's few examples too closely."""


def fit(
    posts: Sequence[Post],
    user: str | None,
    rankers: Rankers,
    settings: Settings,
    site: Site,
    progress: Progress,
) -> Fit:
    """Fit a ranker to some posts, oldest first, and return it if it beats the site's on the newest of them.

    With a `user`, only their posts give examples.
    """
    posts, baseline = [post for post in posts if post.tags], rankers.tag_baseline
    asked = [position for position, post in enumerate(posts) if user in (None, post.user)]
    too_few = Fit(TOO_FEW if user is None else TOO_FEW_OF_A_USER)
    if len(asked) < MIN_POSTS:
        return too_few
    baseline.load()  # If LightGBM cannot be loaded, say so before the long replay.
    count = min(REPLAYED, len(asked) * 9 // 10)
    examples, cut = replay(posts, asked[-count:], settings, progress, site), count * 4 // 5
    training = [example for example in examples if example.position < cut]
    validation = [example for example in examples if example.position >= cut and example.kind != "varied"]
    if not any(example.labels.any() for example in training):
        return too_few
    progress(_STAGE, 0, 2)
    trial = _fit_site(training, count, site)
    before, after = _f1(baseline, validation), _f1(trial, validation)
    report = RankerReport(_METRIC, len(training), len(validation), before, after)
    progress(_STAGE, 1, 2)
    return Fit(report, _fit_site(examples, count, site), trial) if report.kept else Fit(report)


def fit_trees(examples: Sequence[TagExample], base: Model | None = None, **parameters: object) -> Model:
    """Fit trees to some examples, after the trees of `base` if there is one. LightGBM gets `parameters`."""
    features = np.concatenate([example.features for example in examples])
    labels = np.concatenate([example.labels for example in examples])
    first_stage, mention = (features[:, FEATURES.names.index(name)] for name in (FIRST_STAGE, "mention"))
    easy = ~labels & (first_stage < _EASY_NEGATIVE_SCORE) & (mention == 0)
    kept = ~easy | (np.random.default_rng(0).random(len(easy)) * _DOWNSAMPLING < 1)
    weight = np.where(easy[kept], _DOWNSAMPLING, 1.0)
    return Model.fit(
        FEATURES.names, features[kept], labels[kept], _PARAMETERS | parameters, base, weight=weight
    )


def _fit_site(examples: Sequence[TagExample], posts: int, site: Site) -> Model:
    """Add a site's trees to the shipped ones.

    The later shipped trees fit other sites too closely, and are left out. But what they know about an
    encoder holds on any site.
    """
    if site.name_vectors:
        return fit_trees(examples, shipped(), num_iterations=min(max(posts // 25, 50), 130))
    trees = min(max(posts // 12, 60), 220)
    return fit_trees(examples, shipped().first_trees(_SHIPPED_TREES), num_iterations=trees, **_OF_A_SITE)


def _f1(ranker: Model, examples: Sequence[TagExample]) -> float:
    return metrics.challenge_f1((_suggested(ranker, example), example.answers) for example in examples)


def _suggested(ranker: Model, example: TagExample) -> list[str]:
    probabilities = ranker.predict(FEATURES.names, example.features)
    best = np.argsort(-probabilities, kind="stable")[: metrics.TAGS]
    length = best_length(probabilities[best].tolist(), float(probabilities.sum()))
    return [example.candidates[index] for index in best[:length]]
