"""Sums up the answers: means, bootstrap intervals, and groups of users."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagrec_es.evaluation.results import Answer, Estimate, Group, MethodResult
from tagrec_es.training.metrics import Floats

HEAVY = 20
"""The stored posts that make a user a heavy one."""
RESAMPLES = 1_000
ENOUGH_USERS = 20
"""To resample users. One user's posts are alike, so resampling posts gives intervals that are too narrow."""


class Measures(NamedTuple):
    """How a task is scored."""

    of_answers: Callable[[Sequence[Answer]], Floats]
    """Cases × quantities × lengths."""
    of_means: Callable[[Floats], dict[str, Floats]]
    """The metrics, the headline first, given each quantity's mean over the cases."""


def bootstrap_means(values: Floats, units: Sequence[object]) -> Floats:
    """The mean of the cases' values in each resample. The cases of one unit are drawn together."""
    numbers: dict[object, int] = {}
    unit = np.array([numbers.setdefault(each, len(numbers)) for each in units])
    sizes, sums = np.bincount(unit), np.zeros((len(numbers), *values.shape[1:]))
    np.add.at(sums, unit, values)
    random = np.random.default_rng(0)
    draws = (random.integers(len(sizes), size=len(sizes)) for _ in range(RESAMPLES))
    counts = (np.bincount(drawn, minlength=len(sizes)) for drawn in draws)
    # einsum, since a product this small costs BLAS more in threads than it saves.
    return np.array([np.einsum("u,u...", each.astype(float), sums) / (each @ sizes) for each in counts])


def estimate(value: float, resampled: Floats) -> Estimate:
    """The percentile interval."""
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    return Estimate(float(value), low, high)


def headline(answers: Sequence[Answer], measures: Measures) -> float:
    means = measures.of_answers(answers)[..., -1].mean(axis=0)
    return float(next(iter(measures.of_means(means).values())))


def summarise(
    answers: Mapping[str, Sequence[Answer]], measures: Measures, diversity: Mapping[str, Floats] | None = None
) -> dict[str, Group]:
    """Groups that would be empty are left out, as is "known" when it is everybody."""
    curves = np.array([measures.of_answers(each) for each in answers.values()])
    listed = np.array([[bool(answer.listed) for answer in each] for each in answers.values()])
    cases = next(iter(answers.values()))
    history = np.array([case.history for case in cases])

    def group(chosen: NDArray[np.intp]) -> Group:
        users = [cases[at].user for at in chosen]
        by_user = len(set(users)) >= min(ENOUGH_USERS, len(users))
        whole_lists = curves[..., -1][:, chosen].transpose(1, 2, 0)  # Cases × quantities × methods.
        resamples = bootstrap_means(whole_lists, users if by_user else range(len(users)))
        drawn = measures.of_means(resamples.transpose(1, 2, 0))  # Each methods × resamples.
        means = measures.of_means(curves[:, chosen].mean(axis=1).swapaxes(0, 1))  # Each methods × lengths.
        first = next(iter(means))
        best = int(means[first][:, -1].argmax())
        gaps, drawn_gaps = means[first][:, -1] - means[first][best, -1], drawn[first] - drawn[first][best]
        methods = {
            name: MethodResult(
                metrics={metric: estimate(means[metric][at, -1], drawn[metric][at]) for metric in means},
                curves={metric: curve[at].tolist() for metric, curve in means.items()},
                gap=estimate(gaps[at], drawn_gaps[at]),
                coverage=float(listed[at, chosen].mean()),
                diversity=_mean_of_known(diversity[name][chosen]) if diversity else None,
            )
            for at, name in enumerate(answers)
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
