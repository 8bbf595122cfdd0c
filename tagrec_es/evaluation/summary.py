"""Sums up the methods' answers as means with bootstrap intervals, for each group of users."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagrec_es.evaluation.results import Answer, Estimate, Group, MethodResult
from tagrec_es.training.metrics import Floats

HEAVY = 20
"""How many stored posts make a user a heavy one."""
RESAMPLES = 1_000
ENOUGH_USERS = 20
"""How many users it takes to resample them. Resampling posts instead gives intervals that are too narrow."""


class Measures(NamedTuple):
    """The two functions that score a task."""

    of_answers: Callable[[Sequence[Answer]], Floats]
    """Returns an array of cases × quantities × list lengths."""
    of_means: Callable[[Floats], dict[str, Floats]]
    """Takes each quantity's mean over the cases, and returns the metrics with the main one first."""


def bootstrap_means(values: Floats, units: Sequence[object]) -> Floats:
    """Return the mean of the cases' values in each resample. The cases of one unit are drawn together."""
    indices: dict[object, int] = {}
    unit = np.array([indices.setdefault(name, len(indices)) for name in units])
    sizes, sums = np.bincount(unit), np.zeros((len(indices), *values.shape[1:]))
    np.add.at(sums, unit, values)
    random = np.random.default_rng(0)
    draws = (random.integers(len(sizes), size=len(sizes)) for _ in range(RESAMPLES))
    counts = (np.bincount(drawn, minlength=len(sizes)) for drawn in draws)
    # This uses einsum because BLAS would spend more on its threads than it saves on so small a product.
    return np.array([np.einsum("u,u...", count.astype(float), sums) / (count @ sizes) for count in counts])


def estimate(value: float, resampled: Floats) -> Estimate:
    """Return a value with the 95% percentile interval of its resamples."""
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    return Estimate(float(value), low, high)


def main_metric(answers: Sequence[Answer], measures: Measures) -> float:
    """Return the main metric of some answers, which is F1 or nDCG."""
    means = measures.of_answers(answers)[..., -1].mean(axis=0)
    return float(next(iter(measures.of_means(means).values())))


def case_metrics(answers: Sequence[Answer], measures: Measures) -> list[dict[str, float]]:
    """Return the metrics of each answer by itself."""
    columns = measures.of_means(measures.of_answers(answers)[..., -1].T)
    return [dict(zip(columns, row, strict=True)) for row in np.array(list(columns.values())).T.tolist()]


def summarise(
    answers: Mapping[str, Sequence[Answer]], measures: Measures, diversity: Mapping[str, Floats] | None = None
) -> dict[str, Group]:
    """Return the results for each group of users that has any. "known" is left out if it is everybody."""
    curves = np.array([measures.of_answers(lists) for lists in answers.values()])
    listed = np.array([[bool(answer.listed) for answer in lists] for lists in answers.values()])
    cases = next(iter(answers.values()))
    history = np.array([case.history for case in cases])

    def group(chosen: NDArray[np.intp]) -> Group:
        users = [cases[index].user for index in chosen]
        by_user = len(set(users)) >= min(ENOUGH_USERS, len(users))
        # The axes of `whole_lists` are cases × quantities × methods. Each metric in `drawn` is
        # methods × resamples, and each in `means` is methods × list lengths.
        whole_lists = curves[..., -1][:, chosen].transpose(1, 2, 0)
        resamples = bootstrap_means(whole_lists, users if by_user else range(len(users)))
        drawn = measures.of_means(resamples.transpose(1, 2, 0))
        means = measures.of_means(curves[:, chosen].mean(axis=1).swapaxes(0, 1))
        first = next(iter(means))
        best = int(means[first][:, -1].argmax())
        gaps, drawn_gaps = means[first][:, -1] - means[first][best, -1], drawn[first] - drawn[first][best]
        methods = {
            name: MethodResult(
                metrics={
                    metric: estimate(means[metric][index, -1], drawn[metric][index]) for metric in means
                },
                curves={metric: curve[index].tolist() for metric, curve in means.items()},
                gap=estimate(gaps[index], drawn_gaps[index]),
                coverage=float(listed[index, chosen].mean()),
                diversity=_mean_of_known(diversity[name][chosen]) if diversity else None,
            )
            for index, name in enumerate(answers)
        }
        return Group(len(chosen), "users" if by_user else "posts", list(answers)[best], methods)

    members = {
        "all": history >= 0,
        "new": history == 0,
        "known": (history > 0) & (history == 0).any(),
        "light": (history > 0) & (history < HEAVY),
        "heavy": history >= HEAVY,
    }
    return {name: group(np.flatnonzero(chosen)) for name, chosen in members.items() if chosen.any()}


def _mean_of_known(values: Floats) -> float | None:
    return None if np.isnan(values).all() else float(np.nanmean(values))
