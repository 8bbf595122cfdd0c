"""Formats results as rows of plain text, which the terminal and the HTML report both show."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import NamedTuple

from tagrec_es.evaluation.paper import Published
from tagrec_es.evaluation.results import Estimate, Evaluation, Group, MethodResult, Tuning
from tagrec_es.evaluation.summary import HEAVY

_PROTOCOLS = {
    "frozen": "the newest tagged posts are tested against the earlier ones alone",
    "replay": "the newest tagged posts are tested in turn, and each is then stored",
    "last-post": "each user's last tagged post is tested",
    "given": "the test posts that you gave are tested against the others alone",
    "given-replay": "the test posts that you gave are tested in order of time, and each is then stored",
    "prefix": "two characters of each held-back post's known tags are typed, and nothing else is given",
    "title": "two characters of each held-back post's known tags are typed, with its user and title",
    "per-user": "each user's newest fifth is tested",
    "time-cut": "the newest tenth of all posts is tested",
}
_CASES = {"tags": "post", "completions": "tag", "items": "user", "related": "item"}
_INTERVALS = "Brackets hold 95% bootstrap intervals. A gap to the best whose interval holds 0 may be noise."
_GROUPS = {
    "new": "New users (no stored post)",
    "known": "Known users (light and heavy together)",
    "light": f"Light users (1 to {HEAVY - 1} stored posts)",
    "heavy": f"Heavy users ({HEAVY} or more stored posts)",
}


class TextTable(NamedTuple):
    """A table whose cells are already formatted."""

    title: str
    columns: list[str]
    rows: list[list[str]]


def overview(evaluation: Evaluation, published: Published | None = None) -> list[TextTable]:
    """Return the tables of the data set, and of the methods' results for all users."""
    title = "Linked items" if evaluation.task == "related" else "All users"
    ranking = _ranking(evaluation, evaluation.groups["all"], title)
    return [_statistics(evaluation, published), ranking, _comparison(evaluation, published)]


def breakdown(evaluation: Evaluation) -> list[TextTable]:
    """Return a table for each group of users and, for tags, one by the length of the list."""
    groups = [
        _ranking(evaluation, group, _GROUPS[name])
        for name, group in evaluation.groups.items()
        if name != "all"
    ]
    return [_by_length(evaluation), *groups] if evaluation.lists_tags else groups


def notes(evaluation: Evaluation) -> Iterator[str]:
    """Yield what a reader must know to judge the figures."""
    if evaluation.task == "related":
        yield from _notes_on_links(evaluation)
        return
    yield (
        f"Protocol {evaluation.protocol}: {_PROTOCOLS[evaluation.protocol]}. "
        f"{evaluation.train_posts:,} posts were stored and {evaluation.test_posts:,} held back."
    )
    untested = evaluation.statistics.posts - evaluation.train_posts - evaluation.test_posts
    if untested and evaluation.protocol.startswith("given"):
        yield f"A test post needs a tag, which left out {untested:,} of those that you gave."
    if evaluation.fill:
        yield "The lists were filled. Precision at k divides by k, even where a method offered fewer tags."
    if evaluation.undated_posts:
        yield (
            f"{evaluation.undated_posts:,} posts have no date. They count as the oldest, in a file's order "
            "but in no real order from a store, so a test among them may see the future."
        )
    if evaluation.task == "items" and 2 * evaluation.shared_test_posts < evaluation.test_posts:
        yield (
            f"Only {evaluation.shared_test_posts:,} of the held-back posts have an item that a stored "
            "public post has. No method can find the rest, so these figures say little about this site."
        )
    yield f"Settings: {', '.join(f'{name}={value}' for name, value in evaluation.settings.items())}."
    if evaluation.training:
        yield f"Training: {evaluation.training.tags if evaluation.lists_tags else evaluation.training.items}."
    yield _INTERVALS
    if any(group.resampled == "posts" for group in evaluation.groups.values()):
        yield "* Too few users to resample, so their posts were resampled. The intervals hold for them alone."


def tuned(tuning: Tuning) -> TextTable:
    """Return the table that compares the current settings with the tuned ones."""
    rows = [
        [
            label,
            *(f"{value:g}" for value in trial.settings.values()),
            f"{trial.validation:.4f}",
            f"{trial.later:.4f}",
        ]
        for label, trial in (("current", tuning.current), ("tuned", tuning.tuned))
    ]
    return TextTable(
        f"{tuning.method}: {tuning.metric}, best of {tuning.tried:,} settings",
        [
            "",
            *tuning.tuned.settings,
            f"{tuning.validation_posts:,} validation posts",
            f"{tuning.later_posts:,} later posts",
        ],
        rows,
    )


def verdict(tuning: Tuning) -> str:
    """Say in one sentence whether tuning helped."""
    if tuning.tuned.settings == tuning.current.settings:
        return "The search found nothing better than the current settings."
    kind = "is more than noise" if tuning.gain.is_clear else "may be noise"
    return f"Gain on the later posts: {_interval(tuning.gain, '+')}, which {kind}."


def _notes_on_links(evaluation: Evaluation) -> Iterator[str]:
    yield f"All {evaluation.train_posts:,} posts were stored. An item's list should hold its linked items."
    if left_out := evaluation.test_posts - evaluation.shared_test_posts:
        yield f"{left_out:,} linked items were left out, since they or their partners have no public post."
    yield _INTERVALS


def _statistics(evaluation: Evaluation, published: Published | None) -> TextTable:
    sets = {"this run": evaluation.statistics} | ({"the paper": published.statistics} if published else {})
    rows = [[label, *(f"{count:,}" for count in asdict(counts).values())] for label, counts in sets.items()]
    return TextTable("Data", ["", *asdict(evaluation.statistics)], rows)


def _ranking(evaluation: Evaluation, group: Group, title: str) -> TextTable:
    """Return the table of each method's first metric and its gap to the best."""
    metric = next(iter(group.methods[group.best].metrics))
    case = _CASES[evaluation.task] + "s" * (group.cases != 1)
    return TextTable(
        f"{title}: {group.cases:,} test {case}{' *' * (group.resampled == 'posts')}",
        ["method", f"{metric}@{evaluation.length}", "gap to the best"],
        [
            [name, _interval(result.metrics[metric]), _gap(name, group)]
            for name, result in group.methods.items()
        ],
    )


def _comparison(evaluation: Evaluation, published: Published | None) -> TextTable:
    def cell(method: str, metric: str, value: float | None) -> str:
        suffix = f" ({_figure(metric, published.figure(method, metric))})" if published else ""
        return _figure(metric, value) + suffix

    figures = {name: _figures(evaluation, result) for name, result in evaluation.methods.items()}
    beside = f" (and the CIRTT paper's published figures for {published.name})" if published else ""
    return TextTable(
        f"All metrics{beside}",
        ["method", *(_heading(evaluation, metric) for metric in next(iter(figures.values())))],
        [
            [name, *(cell(name, metric, value) for metric, value in row.items())]
            for name, row in figures.items()
        ],
    )


def _by_length(evaluation: Evaluation) -> TextTable:
    rows = [
        [name, metric, *(f"{value:.4f}" for value in curve)]
        for name, result in evaluation.methods.items()
        for metric, curve in result.curves.items()
    ]
    lengths = [f"@{length}" for length in range(1, evaluation.length + 1)]
    return TextTable("By the length of the list", ["method", "metric", *lengths], rows)


def _figures(evaluation: Evaluation, result: MethodResult) -> dict[str, float | None]:
    figures: dict[str, float | None] = {metric: estimate.value for metric, estimate in result.metrics.items()}
    if not evaluation.lists_tags:
        figures["diversity"] = result.diversity
    return figures | {"coverage": result.coverage}


def _heading(evaluation: Evaluation, metric: str) -> str:
    return metric if metric in ("diversity", "coverage") else f"{metric}@{evaluation.length}"


def _figure(metric: str, value: float | None) -> str:
    return "-" if value is None else format(value, ".2%" if metric == "coverage" else ".4f")


def _interval(estimate: Estimate, sign: str = "") -> str:
    return f"{estimate.value:{sign}.4f} [{estimate.low:{sign}.3f}, {estimate.high:{sign}.3f}]"


def _gap(name: str, group: Group) -> str:
    result, best = group.methods[name], group.methods[group.best]
    if result.gap.value == result.gap.low == result.gap.high == 0:
        return "best" if next(iter(best.metrics.values())).value else "-"
    return _interval(result.gap, "+") + ("" if result.gap.is_clear else " noise?")
