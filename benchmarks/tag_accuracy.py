"""Measures the default tag method's F1@5 beside STaR's and the peers', and how true its scores are."""

from __future__ import annotations

import random
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks import ship_tags
from tagrec_es import Settings
from tagrec_es.evaluation import completions
from tagrec_es.evaluation.results import Answer
from tagrec_es.evaluation.runner import answer_cases
from tagrec_es.evaluation.scratch import scratch_store
from tagrec_es.evaluation.summary import main_metric
from tagrec_es.evaluation.tags import TagTask
from tagrec_es.ranker.model import Model
from tagrec_es.readers import read_posts
from tagrec_es.tags.learned import score_tags, shipped
from tagrec_es.tags.star import star
from tagrec_es.training import metrics, splits

SETS = ("lobsters", "movielens", "travel", "cardano", "linkblog", "bookmarks")
JAPANESE = "jser"
BANDS = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)
YOUNG = 2, 10, 50
_STRETCHES, _ASKED_OF_A_STRETCH = 100, 3


@dataclass(frozen=True)
class Result:
    f1: dict[str, float]
    answers: dict[str, list[Answer]]
    training_seconds: float


def measure(data: Path, name: str, url: str | None, annif: Path | None) -> Result:
    """Evaluate every method on one data set, under both protocols. The peers run if `annif` is given."""
    split = splits.newest_tagged(read_posts(data / f"{name}.jsonl.gz"))
    methods = {
        "`star`": star,
        "default, untrained": partial(score_tags, untrained(data, name)),
        "default, trained": None,
    }
    answers = {}
    with scratch_store(split.train, Settings(), url, _quietly) as recommender:
        started = time.perf_counter()
        report = recommender.train()
        taken = time.perf_counter() - started
        for protocol in ("frozen", "replay"):
            task = TagTask(protocol)
            found = answer_cases(task, recommender, task.cases(split), methods)
            answers |= {f"{method}, {protocol}": found[method] for method in methods}
    f1 = {}
    if annif:
        from benchmarks.tag_peers import annif_f1, omikuji_f1

        f1 = {"Omikuji, frozen": omikuji_f1(split), "Annif's ensemble, frozen": annif_f1(split, annif)}
    for method, given in answers.items():
        f1[method] = metrics.challenge_f1((answer.listed, answer.expected) for answer in given)
    print(name, f1, report, sep="\n", file=sys.stderr, flush=True)
    return Result(f1, answers, taken)


def young_answers(data: Path, size: int) -> list[Answer]:
    """Return the untrained ranker's answers for the posts that follow stretches of `size` posts of each set.

    Each stretch is a store of its own. It is taken from all the posts, or from one user's.
    """
    answers, task, rng = [], TagTask("frozen"), random.Random(0)
    for name in SETS:
        posts = [post for post in read_posts(data / f"{name}.jsonl.gz") if post.tags]
        method, needed = {"default": partial(score_tags, untrained(data, name))}, size + _ASKED_OF_A_STRETCH
        of_users = [some for some in splits.by_user(posts).values() if len(some) >= needed]
        for _ in range(_STRETCHES):
            some = rng.choice(of_users) if of_users and rng.random() < 0.5 else posts
            stretch = some[(start := rng.randrange(len(some) - needed + 1)) : start + needed]
            with scratch_store(stretch[:size], Settings(), None, _quietly) as recommender:
                cases = task.cases(splits.Split(stretch[:size], stretch[size:]))
                answers += answer_cases(task, recommender, cases, method)["default"]
    return answers


@cache
def untrained(data: Path, name: str) -> Model:
    """Return a ranker that is built as the shipped one is, but never saw one of the sets."""
    return ship_tags.ranker(data, without=name) if name in ship_tags.SOURCES else shipped()


def measure_completions(data: Path, name: str, url: str | None) -> dict[str, float]:
    """Return the mean reciprocal rank of the baseline and of the shipped ranker, under both protocols."""
    prefix, title = completions.CompletionTask("prefix"), completions.CompletionTask("title")
    split = prefix.split(list(read_posts(data / f"{name}.jsonl.gz")))
    rows = {
        "The commonest tags with the prefix": (completions.commonest, prefix),
        "Default, prefix alone": (None, prefix),
        "Default, with user and title": (None, title),
    }
    with scratch_store(split.train, Settings(), url, _quietly) as recommender:
        return {
            row: main_metric(
                answer_cases(task, recommender, task.cases(split), {row: method})[row], task.measures
            )
            for row, (method, task) in rows.items()
        }


def precision_by_band(answers: Sequence[Answer]) -> list[str]:
    """Return, for each band of scores, the share of its suggestions that were right and their number."""
    scores = np.array([score for answer in answers for score in answer.scores])
    right = np.array([is_right for answer in answers for is_right in _right(answer)])
    bands = (right[(low < scores) & (scores <= high)] for low, high in pairwise(BANDS))
    return [f"{band.mean():.2f} ({len(band):,})" if len(band) else "" for band in bands]


def _right(answer: Answer) -> list[bool]:
    given = set(map(metrics.challenge_form, answer.expected))
    return [metrics.challenge_form(tag) in given for tag in answer.listed]


def _quietly(*_: object) -> None:
    pass
