"""Evaluates tag suggestion."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tagrec_es import checks
from tagrec_es.evaluation import choices, dataset
from tagrec_es.evaluation.results import Answer, Evaluation
from tagrec_es.evaluation.scratch import Cluster, scratch_store
from tagrec_es.evaluation.summary import Measures, summarise
from tagrec_es.post import Post
from tagrec_es.recommender import Recommender
from tagrec_es.results import Progress, TagSuggestion
from tagrec_es.tags import METHODS
from tagrec_es.tags.method import TagMethod
from tagrec_es.training import metrics, splits

PROTOCOLS: dict[str, tuple[Callable[[Iterable[Post]], splits.Split], str]] = {
    "frozen": (splits.newest_tagged, "5 tagged posts"),
    "replay": (splits.newest_tagged, "5 tagged posts"),
    "last-post": (splits.last_tagged_of_each_user, "a user with 2 tagged posts"),
}
"""Each one's split, and the least that it takes."""

MEASURES = Measures(
    lambda answers: np.array([metrics.precision_recall(each.listed, each.expected) for each in answers]),
    lambda means: {"F1": metrics.f1(means[0], means[1]), "precision": means[0], "recall": means[1]},
)

_BATCH = 64


def evaluate_tags(
    source: dataset.Source,
    *,
    methods: choices.Methods[TagMethod] = None,
    protocol: str = "frozen",
    selection: dataset.Selection | None = None,
    settings: dataset.GivenSettings = None,
    train: bool = False,
    scratch: Cluster = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Holds posts back, asks each method for their tags, and scores the answers.

    `source` is a file, some posts, or a `Recommender`, which is only read and lends its settings.
    `train` fits the default ranker to the stored posts first. `scratch` is a cluster to run on.
    """
    chosen, progress = choices.methods_of(methods, METHODS), progress or choices.quietly
    hold_back, needs = choices.named("protocol", protocol, PROTOCOLS)
    checks.flag("train", train)
    data = dataset.load(source, selection, settings, progress)
    split = choices.testable(hold_back(data.posts), needs)
    with scratch_store(split.train, data.settings, scratch, progress) as recommender:
        training = recommender.train(progress=progress) if train else None
        answers = answer_posts(recommender, split, chosen, progress, replay=protocol == "replay")
    return data.evaluation("tags", protocol, split, training, summarise(answers, MEASURES), answers)


def answer_posts(
    recommender: Recommender,
    split: splits.Split,
    methods: Mapping[str, TagMethod | None],
    progress: Progress,
    *,
    replay: bool = False,
) -> dict[str, list[Answer]]:
    """In a replay, each test post is stored once every method has answered it."""
    answers: dict[str, list[Answer]] = {name: [] for name in methods}
    history = Counter(post.user for post in split.train)
    step = 1 if replay else _BATCH
    for start in range(0, len(split.test), step):
        batch = split.test[start : start + step]
        questions = list(map(question, batch))
        for name, method in methods.items():
            found = recommender.suggest_tags_many(questions, limit=metrics.TAGS, method=method)
            for post, suggestions in zip(batch, found, strict=True):
                answers[name].append(Answer(post.user, history[post.user], post.tags, *listed(suggestions)))
        if replay:
            recommender.add(batch)
            history.update(post.user for post in batch)
        progress("Suggesting tags", start + len(batch), len(split.test))
    return answers


def question(post: Post) -> Post:
    """All that a method sees of a test post. An undated one gets a time, lest the clock decide."""
    return replace(post, tags=(), private_tags=(), time=post.time or splits.UNDATED_NOW)


def listed(suggestions: Sequence[TagSuggestion]) -> tuple[list[str], list[float]]:
    return [each.tag for each in suggestions], [each.score for each in suggestions]
