"""Evaluates tag suggestion."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from types import MappingProxyType

import numpy as np

from tagrec_es import checks
from tagrec_es.evaluation import arguments, dataset
from tagrec_es.evaluation.arguments import HoldOut
from tagrec_es.evaluation.results import Answer, Evaluation
from tagrec_es.evaluation.runner import Case, Scored, Task, evaluate
from tagrec_es.evaluation.scratch import Cluster
from tagrec_es.evaluation.summary import Measures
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

MAX_LENGTH = 50

_BATCH = 64


def _challenge_curves(k: int, answers: Sequence[Answer]) -> metrics.Floats:
    return np.array([metrics.precision_recall(answer.listed, answer.expected, k) for answer in answers])


def _fixed_length_curves(k: int, answers: Sequence[Answer]) -> metrics.Floats:
    pairs = [metrics.tag_hits(answer.listed, answer.expected, k) for answer in answers]
    hits, relevant = np.array([hits for hits, _ in pairs]), np.array([[count] for _, count in pairs], float)
    precision, recall = metrics.precision(hits), metrics.recall(hits, relevant)
    return np.stack([precision, recall, metrics.reciprocal_rank(hits), metrics.ndcg(hits, relevant)], 1)


def _named(means: metrics.Floats) -> dict[str, metrics.Floats]:
    names = ("precision", "recall", "MRR", "nDCG")
    return {"F1": metrics.f1(means[0], means[1]), **dict(zip(names, means, strict=False))}


def measures(k: int = metrics.TAGS, fill: bool = False) -> Measures:
    """Return the challenge's measures of up to k tags or, with `fill`, the papers' measures of exactly k."""
    return Measures(partial(_fixed_length_curves if fill else _challenge_curves, k), _named)


MEASURES = measures()


def evaluate_tags(
    source: dataset.Source,
    *,
    test: dataset.Source | None = None,
    methods: arguments.Methods[TagMethod] = None,
    protocol: str = "frozen",
    k: int = metrics.TAGS,
    fill: bool = False,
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
        test: Your own test posts, in any form that `source` takes. All of `source` is then the training
            posts, and no post may be in both.
        methods: Method names or custom tag methods, or a dict that gives each a label. The name "default"
            stands for `method=None`. If this is left out, all built-in methods run. A custom method
            that has a `fit` is first given the list of the training posts.
        protocol: "frozen" tests the newest tagged posts. "replay" does too, but stores each once it is
            answered. "last-post" tests each user's last tagged post.
        k: The length of a list, up to 50.
        fill: Whether each list goes on to `k`, as in most papers. Precision then divides the hits by `k`
            and not by the tags suggested, and MRR and nDCG are measured too.
        selection: Filters that drop some of the posts or tags first.
        settings: Settings for this run, which override those of a recommender.
        vocabulary: A list of tags for this run, in the place of a recommender's. It is closed if it comes
            from `read_vocabulary` or `Recommender.vocabulary` and says so.
        train: Whether to fit the default ranker to the posts that were not held back.
        scratch: A cluster's URL or client, on which to run in a temporary namespace instead of in memory.
        progress: A function that is called now and then with a stage, the work done and its total.

    Returns:
        Each method's F1, precision and recall at `k` tags with bootstrap intervals, and its answers.

    Raises:
        InputError: An argument is invalid, or there are too few posts to hold any back.
        StoreError: The source's store or the scratch cluster cannot be used.
    """
    return evaluate(
        TagTask(protocol, k, fill),
        source,
        test=test,
        methods=methods,
        selection=selection,
        settings=settings,
        vocabulary=vocabulary,
        train=train,
        scratch=scratch,
        progress=progress,
    )


class TagTask(Task[Post, TagMethod]):
    """Asks for the tags of each test post. A replay stores each post once all methods have answered."""

    name = "tags"
    given_protocols = MappingProxyType({"frozen": "given", "replay": "given-replay"})
    stage = "Suggesting tags"
    built_in = METHODS
    uses_vocabulary = True

    def __init__(self, protocol: str, k: int = metrics.TAGS, fill: bool = False) -> None:
        self.length, self.fill = checks.count("k", k, 1, MAX_LENGTH), checks.flag("fill", fill)
        self.measures = measures(self.length, self.fill)
        self.protocol, self._hold_out = protocol, arguments.choice("protocol", protocol, PROTOCOLS)
        self._replays = protocol == "replay"
        self.batch_size = 1 if self._replays else _BATCH

    def split(self, posts: list[Post]) -> splits.Split:
        """Hold back the posts that the protocol names."""
        return self._hold_out.apply(posts)

    def cases(self, split: splits.Split) -> list[Case[Post]]:
        """Make a case of each test post."""
        history, cases = Counter(post.user for post in split.train), []
        for post in split.test:
            cases.append(Case(post, post.user, history[post.user], post.tags))
            if self._replays:
                history[post.user] += 1
        return cases

    def ask(
        self, recommender: Recommender, questions: Sequence[Post], method: TagMethod | None
    ) -> Iterator[Scored]:
        """Suggest tags for some posts, without showing the method their own."""
        untagged = list(map(without_tags, questions))
        for found in recommender.suggest_tags_many(
            untagged, limit=self.length, method=method, fill=self.fill
        ):
            yield [(suggestion.tag, suggestion.score) for suggestion in found]

    def describe(self, question: Post) -> dict[str, str]:
        """Name the post by its user and item."""
        return {"user": question.user, "item": question.item}

    def can_test(self, post: Post) -> bool:
        """Return whether a post has tags."""
        return bool(post.tags)

    def answered(self, recommender: Recommender, questions: Sequence[Post]) -> None:
        """Store the posts, if this is a replay."""
        if self._replays:
            recommender.add(questions)


def without_tags(post: Post) -> Post:
    """Return a test post without its tags. An undated one gets a fixed time, so that runs repeat."""
    return replace(post, tags=(), private_tags=(), time=post.time or splits.UNDATED_NOW)
