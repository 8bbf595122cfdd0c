"""Evaluates item recommendation."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial

import numpy as np

from tagrec_es import checks
from tagrec_es.evaluation import arguments, dataset
from tagrec_es.evaluation.arguments import HoldOut
from tagrec_es.evaluation.results import Answer, Evaluation
from tagrec_es.evaluation.scratch import Cluster, scratch_store
from tagrec_es.evaluation.summary import Measures, summarise
from tagrec_es.items import METHODS
from tagrec_es.items.method import ItemMethod
from tagrec_es.post import Post, tag_key
from tagrec_es.recommender import Recommender
from tagrec_es.results import Progress
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.links import canonical_item, without_tracking
from tagrec_es.snapshot.arrays import CooMatrix, CooPairs, Floats
from tagrec_es.training import metrics, splits

PROTOCOLS: dict[str, HoldOut] = {
    "per-user": HoldOut(splits.newest_of_each_user, "a user with 5 posts"),
    "time-cut": HoldOut(splits.newest_of_all, "10 posts"),
}


def _curves(length: int, answers: Sequence[Answer]) -> Floats:
    hits = np.array([metrics.hits(answer.listed, set(answer.expected), length) for answer in answers])
    relevant = np.array([[len(answer.expected)] for answer in answers], np.float64)
    return np.stack(
        [metric(hits, relevant) for metric in (metrics.ndcg, metrics.average_precision, metrics.recall)], 1
    )


def measures(length: int) -> Measures:
    """Return the measures of lists of items that are cut at a length."""
    return Measures(
        partial(_curves, length), lambda means: {"nDCG": means[0], "MAP": means[1], "recall": means[2]}
    )


MEASURES = measures(metrics.ITEMS)


def evaluate_items(
    source: dataset.Source,
    *,
    methods: arguments.Methods[ItemMethod] = None,
    protocol: str = "per-user",
    selection: dataset.Selection | None = None,
    settings: dataset.GivenSettings = None,
    train: bool = False,
    scratch: Cluster = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Hold some posts back, ask each method what their users will save next, and score the lists.

    Args:
        source: A file's path, an iterable of posts, or a `Recommender`. A recommender is only read, and its
            ranking settings are used.
        methods: Method names or custom item methods, or a dict that gives each a label. The name "default"
            stands for `method=None`. If this is left out, all built-in methods run.
        protocol: "per-user" tests each user's newest fifth, and "time-cut" the newest tenth of all posts.
        selection: Filters that drop some of the posts or tags first.
        settings: Settings for this run, which override those of a recommender.
        train: Whether to fit the default ranker to the posts that were not held back.
        scratch: A cluster's URL or client, on which to run in a temporary namespace instead of in memory.
        progress: A function that is called with the stage, the work done and the total, if that is known.

    Returns:
        Each method's nDCG, MAP and recall at 20 items with bootstrap intervals, and its answers.

    Raises:
        InputError: An argument is invalid, or there are too few posts to hold any back.
        StoreError: The source's store or the scratch cluster cannot be used.
    """
    chosen, progress = arguments.methods(methods, METHODS), progress or arguments.no_progress
    hold_out = arguments.choice("protocol", protocol, PROTOCOLS)
    checks.flag("train", train)
    data = dataset.load(source, selection, settings, progress)
    split = hold_out.apply(data.posts)
    with scratch_store(split.train, data.settings, scratch, progress) as recommender:
        training = recommender.train(progress=progress) if train else None
        answers = answer_users(recommender, split, chosen, progress)
    groups = summarise(answers, MEASURES, diversities(split.train, answers))
    return data.evaluation("items", protocol, split, training, groups, answers)


def answer_users(
    recommender: Recommender,
    split: splits.Split,
    methods: Mapping[str, ItemMethod | None],
    progress: Progress,
) -> dict[str, list[Answer]]:
    """Call `recommend_items` at the time of each user's first test post. Items are in `listed_form`."""
    answers: dict[str, list[Answer]] = {name: [] for name in methods}
    history, tests = Counter(post.user for post in split.train), splits.by_user(split.test)
    canonical = cache(listed_form)
    for done, (user, posts) in enumerate(tests.items(), 1):
        expected, now = (
            list(dict.fromkeys(canonical(post.item) for post in posts)),
            posts[0].time or splits.UNDATED_NOW,
        )
        for name, method in methods.items():
            results = recommender.recommend_items(user, limit=metrics.ITEMS, method=method, now=now)
            listed, scores = (
                [canonical(result.item) for result in results],
                [result.score for result in results],
            )
            answers[name].append(Answer(user, history[user], expected, listed, scores))
        progress("Recommending items", done, len(tests))
    return answers


def listed_form(item: str) -> str:
    """Return the form in which a post's item is compared with a result's, which has no click id."""
    return canonical_item(without_tracking(item))


def diversities(stored: Sequence[Post], answers: Mapping[str, Sequence[Answer]]) -> dict[str, Floats]:
    """Return the diversity of each method's lists, comparing items by their counts of public tags."""
    tags_of: dict[str, list[str]] = {}
    for post in stored:
        if not post.private:
            tags_of.setdefault(listed_form(post.item), []).extend(map(tag_key, post.public_tags))
    items, tags = _indices(tags_of), _indices({tag for keys in tags_of.values() for tag in keys})
    vectors = _counts([tags_of[item] for item in items], tags).unit_rows().to_csr(len(items), len(tags))

    def diversity(lists: Sequence[Answer]) -> Floats:
        listed = _counts([answer.listed for answer in lists], items)
        return metrics.diversity(listed.to_csr(len(lists), len(items)), vectors)

    return {name: diversity(lists) for name, lists in answers.items()}


def _indices(names: Iterable[str]) -> dict[str, int]:
    """Give names indices in an order that does not depend on the input's, so that every sum repeats."""
    return {name: index for index, name in enumerate(sorted(names, key=short_hash))}


def _counts(lists: Sequence[Sequence[str]], columns: Mapping[str, int]) -> CooMatrix:
    """Return a matrix with a row for each list, which counts the names in it."""
    rows = np.arange(len(lists)).repeat(list(map(len, lists)))
    return CooPairs(rows, np.array([columns[name] for names in lists for name in names], np.intp)).counted()
