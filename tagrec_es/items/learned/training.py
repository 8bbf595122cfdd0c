"""Fits the item ranker to a site's own posts.

Posts are cut in two ways. Cutting off each user's newest gives many examples, but lets each see other
users' later posts, which a live site never does. One cut in time for everyone gives few, true to life.
The ranker learns from both, and the two count equally in judging it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from tagrec_es.analysis import Analysis, Analyzer
from tagrec_es.evaluation import metrics, splits
from tagrec_es.items.learned import signals
from tagrec_es.items.learned.examples import Example, replay
from tagrec_es.items.learned.rankers import Ranker
from tagrec_es.model import Fit, Model
from tagrec_es.post import Post
from tagrec_es.results import Progress, RankerReport
from tagrec_es.settings import Settings
from tagrec_es.stores.entry import Card, entry_of

_METRIC = f"nDCG@{metrics.ITEMS}"
_STAGE = "Fitting the item ranker"
_CUTS = splits.newest_of_each_user, splits.newest_of_all

_ROUNDS = 8
_REPLAYED_POSTS = 200_000
"""Of each kind of cut, over all rounds: a large sample gets fewer rounds."""
_USERS = 3_000
"""Likewise."""
_HELD_BACK_USERS = 1_000
_LEAST_EXAMPLES = 100
_LEAST_HELD_BACK = 30
_TEXT = 1_000
"""Characters that are analysed: a card holds only the first few words."""

_TREES = {
    "objective": "lambdarank",
    "num_iterations": 100,
    "learning_rate": 0.08,
    "num_leaves": 15,
    "min_data_in_leaf": 100,
    "lambda_l2": 10,
    "feature_fraction": 0.5,
    "max_bin": 63,
    "num_threads": 1,
    "monotone_constraints": [1] * 2 * len(signals.MERITS) + [0] * len(signals.CONTEXT),
}


def fit(posts: Sequence[Post], current: Ranker, settings: Settings, progress: Progress | None = None) -> Fit:
    """A ranker fitted on the earlier of some public posts, if it beats `current` on the later ones."""
    report = progress or (lambda *_: None)
    rounds = min(max(_REPLAYED_POSTS // max(len(posts), 1), 1), _ROUNDS)
    report(_STAGE, 0, rounds + 2)
    cards = _cards(posts, settings)
    exams = [cut(posts) for cut in _CUTS]
    held_back = [replay(exam, cards, settings, _HELD_BACK_USERS) for exam in exams]
    count = sum(map(len, held_back))
    if count < _LEAST_HELD_BACK:
        return Fit(None, RankerReport(_METRIC, 0, count))

    answers = {post for exam in exams for post in exam.test}
    earlier = {cut: [post for post in posts if post not in answers] for cut in _CUTS}
    examples: list[Example] = []
    for done in range(rounds):
        report(_STAGE, done + 1, rounds + 2)
        for cut in _CUTS:
            split = cut(earlier[cut])
            examples += (
                each for each in replay(split, cards, settings, _USERS // rounds) if each.saved.any()
            )
            earlier[cut] = split.train
    if len(examples) < _LEAST_EXAMPLES:
        return Fit(None, RankerReport(_METRIC, len(examples), count))

    report(_STAGE, rounds + 1, rounds + 2)
    model = _lambdarank(examples)
    before, after = (fmean(_ndcg(ranker, each) for each in held_back if each) for ranker in (current, model))
    report(_STAGE, rounds + 2, rounds + 2)
    verdict = RankerReport(_METRIC, len(examples), count, before, after)
    return Fit(model if verdict.kept else None, verdict)


def _cards(posts: Sequence[Post], settings: Settings) -> dict[Post, Card]:
    analyzer = Analyzer(Analysis.of(settings.language))
    return {
        post: entry_of(
            replace(post, text=post.text[:_TEXT]) if len(post.text) > _TEXT else post, analyzer
        ).own
        for post in posts
    }


def _lambdarank(examples: Sequence[Example]) -> Model:
    features, saved = (np.concatenate([each[at] for each in examples]) for at in (0, 1))
    return Model.fit(signals.NAMES, features, saved, _TREES, group=[len(each.saved) for each in examples])


def _ndcg(ranker: Ranker, examples: Sequence[Example]) -> float:
    def of(example: Example) -> float:
        ranked = np.argsort(-ranker.predict(signals.NAMES, example.features), kind="stable")
        hits = metrics.hits(ranked.tolist(), set(example.saved.nonzero()[0].tolist()))
        return float(metrics.ndcg(hits, example.answers)[-1])

    return fmean(map(of, examples))
