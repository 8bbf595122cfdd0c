"""Evaluates tag suggestion."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from tagrec_es import checks
from tagrec_es.evaluation import arguments, dataset
from tagrec_es.evaluation.arguments import HoldOut
from tagrec_es.evaluation.results import Answer, Evaluation
from tagrec_es.evaluation.scratch import Cluster, scratch_store
from tagrec_es.evaluation.summary import Measures, summarise
from tagrec_es.post import Post
from tagrec_es.recommender import Recommender
from tagrec_es.results import Progress
from tagrec_es.tags import METHODS
from tagrec_es.tags.method import TagMethod
from tagrec_es.training import metrics, splits

PROTOCOLS: dict[str, HoldOut] = {
    "frozen": HoldOut(splits.newest_tagged, "5 tagged posts"),
    "replay": HoldOut(splits.newest_tagged, "5 tagged posts"),
    "last-post": HoldOut(splits.last_tagged_of_each_user, "a user with 2 tagged posts"),
}

MEASURES = Measures(
    lambda answers: np.array(
        [metrics.precision_recall(answer.listed, answer.expected) for answer in answers]
    ),
    lambda means: {"F1": metrics.f1(means[0], means[1]), "precision": means[0], "recall": means[1]},
)

_BATCH = 64


def evaluate_tags(
    source: dataset.Source,
    *,
    methods: arguments.Methods[TagMethod] = None,
    protocol: str = "frozen",
    selection: dataset.Selection | None = None,
    settings: dataset.GivenSettings = None,
    vocabulary: dataset.GivenTags = None,
    train: bool = False,
    scratch: Cluster = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Hold some posts back, ask each method for their tags, and score the answers.

    Args:
        source: A file's path, an iterable of posts, or a `Recommender`. A recommender is only read, and its
            ranking settings, its encoder and its list of tags are used.
        methods: Method names or custom tag methods, or a dict that gives each a label. The name "default"
            stands for `method=None`. If this is left out, all built-in methods run.
        protocol: "frozen" tests the newest tagged posts. "replay" does too, but stores each once it is
            answered. "last-post" tests each user's last tagged post.
        selection: Filters that drop some of the posts or tags first.
        settings: Settings for this run, which override those of a recommender.
        vocabulary: A list of tags for this run, in the place of a recommender's. It is closed if it comes
            from `read_vocabulary` or `Recommender.vocabulary` and says so.
        train: Whether to fit the default ranker to the posts that were not held back.
        scratch: A cluster's URL or client, on which to run in a temporary namespace instead of in memory.
        progress: A function that is called with the stage, the work done and the total, if that is known.

    Returns:
        Each method's F1, precision and recall at 5 tags with bootstrap intervals, and its answers.

    Raises:
        InputError: An argument is invalid, or there are too few posts to hold any back.
        StoreError: The source's store or the scratch cluster cannot be used.
    """
    chosen, progress = arguments.methods(methods, METHODS), progress or arguments.no_progress
    hold_out = arguments.choice("protocol", protocol, PROTOCOLS)
    checks.flag("train", train)
    data = dataset.load(source, selection, settings, progress, vocabulary)
    split = hold_out.apply(data.posts)
    with scratch_store(split.train, data.settings, scratch, progress, data.vocabulary) as recommender:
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
    """Ask each method for the test posts' tags. A replay stores each post once all methods have answered."""
    answers: dict[str, list[Answer]] = {name: [] for name in methods}
    history = Counter(post.user for post in split.train)
    step = 1 if replay else _BATCH
    for start in range(0, len(split.test), step):
        batch = split.test[start : start + step]
        untagged = list(map(without_tags, batch))
        for name, method in methods.items():
            found = recommender.suggest_tags_many(untagged, limit=metrics.TAGS, method=method)
            for post, suggestions in zip(batch, found, strict=True):
                listed = [suggestion.tag for suggestion in suggestions]
                scores = [suggestion.score for suggestion in suggestions]
                answers[name].append(Answer(post.user, history[post.user], post.tags, listed, scores))
        if replay:
            recommender.add(batch)
            history.update(post.user for post in batch)
        progress("Suggesting tags", start + len(batch), len(split.test))
    return answers


def without_tags(post: Post) -> Post:
    """Return a test post without its tags. An undated one gets a fixed time, so that runs repeat."""
    return replace(post, tags=(), private_tags=(), time=post.time or splits.UNDATED_NOW)
