"""Measures the default tag method's F1@5 beside STaR's and Omikuji's, and the calibration of its scores."""

from __future__ import annotations

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks import ship_tags
from benchmarks.tag_peers import omikuji_f1
from tagrec_es import Settings
from tagrec_es.evaluation import completions
from tagrec_es.evaluation.results import Answer
from tagrec_es.evaluation.runner import answer_cases
from tagrec_es.evaluation.scratch import scratch_store
from tagrec_es.evaluation.summary import main_metric
from tagrec_es.evaluation.tags import TagTask
from tagrec_es.readers import read_posts
from tagrec_es.tags.learned import score_tags, shipped
from tagrec_es.tags.star import star
from tagrec_es.training import metrics, splits

SETS = ("lobsters", "movielens", "travel", "cardano", "linkblog", "bookmarks")
BANDS = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)


@dataclass(frozen=True)
class Result:
    f1: dict[str, float]
    answers: dict[str, list[Answer]]
    training_seconds: float


def measure(data: Path, name: str, url: str | None, peers: bool) -> Result:
    """Evaluate every method on one data set, under the frozen and the replay protocol."""
    split = splits.newest_tagged(read_posts(data / f"{name}.jsonl.gz"))
    # The untrained figure comes from a ranker that never saw this set.
    untrained = ship_tags.ranker(data, without=name) if name in ship_tags.SOURCES else shipped()
    methods = {
        "`star`": star,
        "default, untrained": partial(score_tags, untrained),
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
    f1 = {"Omikuji, frozen": omikuji_f1(split)} if peers else {}
    for method, given in answers.items():
        f1[method] = metrics.challenge_f1((answer.listed, answer.expected) for answer in given)
    print(name, f1, report, sep="\n", file=sys.stderr, flush=True)
    return Result(f1, answers, taken)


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
