"""Evaluates item recommendation."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache, partial
from types import MappingProxyType

import numpy as np

from tagrec_es.evaluation import arguments, dataset
from tagrec_es.evaluation.arguments import HoldOut
from tagrec_es.evaluation.results import Answer, Evaluation, Group
from tagrec_es.evaluation.runner import Case, Scored, Task, evaluate
from tagrec_es.evaluation.scratch import Cluster
from tagrec_es.evaluation.summary import Measures, summarise
from tagrec_es.items import METHODS
from tagrec_es.items.method import ItemMethod
from tagrec_es.post import Post, tag_key
from tagrec_es.recommender import Recommender
from tagrec_es.results import Progress
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.links import listed_form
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
    test: dataset.Source | None = None,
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
        test: Your own test posts, in any form that `source` takes. All of `source` is then the training
            posts, and no post may be in both.
        methods: Method names or custom item methods, or a dict that gives each a label. The name "default"
            stands for `method=None`. If this is left out, all built-in methods run. A custom method
            that has a `fit` is first given the list of the training posts.
        protocol: "per-user" tests each user's newest fifth, and "time-cut" the newest tenth of all posts.
        selection: Filters that drop some of the posts or tags first.
        settings: Settings for this run, which override those of a recommender.
        train: Whether to fit the default ranker to the posts that were not held back.
        scratch: A cluster's URL or client, on which to run in a temporary namespace instead of in memory.
        progress: A function that is called now and then with a stage, the work done and its total.

    Returns:
        Each method's nDCG, MAP and recall at 20 items with bootstrap intervals, and its answers.

    Raises:
        InputError: An argument is invalid, or there are too few posts to hold any back.
        StoreError: The source's store or the scratch cluster cannot be used.
    """
    return evaluate(
        ItemTask(protocol),
        source,
        test=test,
        methods=methods,
        selection=selection,
        settings=settings,
        train=train,
        scratch=scratch,
        progress=progress,
    )


class ItemTask(Task[tuple[str, datetime], ItemMethod]):
    """Asks what each user will save, at the time of their first test post. Items are in `listed_form`."""

    name = "items"
    given_protocols = MappingProxyType({"per-user": "given"})
    stage = "Recommending items"
    built_in = METHODS
    length = metrics.ITEMS
    measures = MEASURES

    def __init__(self, protocol: str) -> None:
        self.protocol, self._hold_out = protocol, arguments.choice("protocol", protocol, PROTOCOLS)
        self._listed_form = cache(listed_form)

    def split(self, posts: list[Post]) -> splits.Split:
        """Hold back the posts that the protocol names."""
        return self._hold_out.apply(posts)

    def cases(self, split: splits.Split) -> list[Case[tuple[str, datetime]]]:
        """Make a case of each user who has test posts."""
        history, cases = Counter(post.user for post in split.train), []
        for user, posts in splits.by_user(split.test).items():
            expected = list(dict.fromkeys(self._listed_form(post.item) for post in posts))
            cases.append(Case((user, posts[0].time or splits.UNDATED_NOW), user, history[user], expected))
        return cases

    def ask(
        self, recommender: Recommender, questions: Sequence[tuple[str, datetime]], method: ItemMethod | None
    ) -> Iterator[Scored]:
        """Recommend items to each user."""
        for user, now in questions:
            results = recommender.recommend_items(user, limit=self.length, method=method, now=now)
            yield [(self._listed_form(result.item), result.score) for result in results]

    def describe(self, question: tuple[str, datetime]) -> dict[str, str]:
        """Name the user."""
        return {"user": question[0]}

    def groups(self, split: splits.Split, answers: Mapping[str, Sequence[Answer]]) -> dict[str, Group]:
        """Score the answers, and measure their diversity too."""
        return summarise(answers, self.measures, diversities(split.train, answers))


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
