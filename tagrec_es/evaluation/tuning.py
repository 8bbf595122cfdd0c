"""Searches the papers' settings on a validation slice, and measures what was found on later posts.

The later posts are the test set of `evaluate`. The validation slice is cut in the same way from the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from tagrec_es.evaluation import arguments, dataset, items, tags
from tagrec_es.evaluation.results import Answer, Estimate, Trial, Tuning
from tagrec_es.evaluation.runner import answer_cases
from tagrec_es.evaluation.scratch import Cluster, scratch_store
from tagrec_es.evaluation.summary import Measures, main_metric, summarise
from tagrec_es.items.cirtt import cirtt
from tagrec_es.items.method import ItemMethod, ItemQuery, Scores
from tagrec_es.recommender import Recommender
from tagrec_es.results import Progress
from tagrec_es.schema.retrieval import Matches
from tagrec_es.settings import Settings
from tagrec_es.tags import Retrieval, TagQuery, TagScores, star
from tagrec_es.tags.retrieval import posts_in
from tagrec_es.tags.service import rank
from tagrec_es.training import metrics
from tagrec_es.training.splits import Split

Values = dict[str, float]
Grid = Mapping[str, Sequence[float]]
Answerer = Callable[[Settings], list[Answer]]
"""A function that answers a split's test posts under some settings."""

STAR_GRID: Grid = {
    "alpha": (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1),
    "gamma": (0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6),
    "beta": (0, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9),
}
CIRTT_GRID: Grid = {
    "neighbours": (5, 10, 20, 40, 80, 160),
    "decay": (0, 0.25, 0.5, 0.75, 1, 1.5, 2),
}


@dataclass(frozen=True)
class _TuningTask:
    """What to search for one method, and how to measure it."""

    method: str
    metric: str
    grid: Grid
    hold_out: arguments.HoldOut
    measures: Measures
    answerer: Callable[[Recommender, Split, Progress], Answerer]


def tune_tags(
    source: dataset.Source,
    *,
    selection: dataset.Selection | None = None,
    settings: dataset.GivenSettings = None,
    scratch: Cluster = None,
    progress: Progress | None = None,
) -> Tuning:
    """Search for the values of STaR's `alpha`, `beta` and `gamma` that give the best F1@5.

    Args:
        source: A file's path, an iterable of posts, or a `Recommender`. A recommender is only read, and its
            ranking settings are used.
        selection: Filters that drop some of the posts or tags first.
        settings: The settings to start from, which override those of a recommender.
        scratch: A cluster's URL or client, on which to run in a temporary namespace instead of in memory.
        progress: A function that is called now and then with a stage, the work done and its total.

    Returns:
        The current and the tuned settings, each measured on later posts that the search never saw.
        To keep the tuned ones, call `recommender.save_settings(**tuning.tuned.settings)`.

    Raises:
        InputError: An argument is invalid, or there are too few posts to hold any back.
        StoreError: The source's store or the scratch cluster cannot be used.
    """
    task = _TuningTask(
        "star", f"F1@{metrics.TAGS}", STAR_GRID, tags.PROTOCOLS["frozen"], tags.MEASURES, _star
    )
    return _tune(task, source, selection, settings, scratch, progress or arguments.no_progress)


def tune_items(
    source: dataset.Source,
    *,
    selection: dataset.Selection | None = None,
    settings: dataset.GivenSettings = None,
    scratch: Cluster = None,
    progress: Progress | None = None,
) -> Tuning:
    """Search for the values of CIRTT's `neighbours` and `decay` that give the best nDCG@20.

    Args:
        source: A file's path, an iterable of posts, or a `Recommender`. A recommender is only read, and its
            ranking settings are used.
        selection: Filters that drop some of the posts or tags first.
        settings: The settings to start from, which override those of a recommender.
        scratch: A cluster's URL or client, on which to run in a temporary namespace instead of in memory.
        progress: A function that is called now and then with a stage, the work done and its total.

    Returns:
        The current and the tuned settings, each measured on later posts that the search never saw.
        To keep the tuned ones, call `recommender.save_settings(**tuning.tuned.settings)`.

    Raises:
        InputError: An argument is invalid, or there are too few posts to hold any back.
        StoreError: The source's store or the scratch cluster cannot be used.
    """
    metric = f"nDCG@{metrics.ITEMS}"
    task = _TuningTask("cirtt", metric, CIRTT_GRID, items.PROTOCOLS["per-user"], items.MEASURES, _cirtt)
    return _tune(task, source, selection, settings, scratch, progress or arguments.no_progress)


def coordinate_ascent(start: Values, grid: Grid, measure: Callable[[Values], float]) -> Values:
    """Give each setting in turn its best value on the grid, until none changes. A tie changes nothing."""
    best, before = start, None
    while best != before:
        before = best
        for name, values in grid.items():
            best = max([best, *(best | {name: value} for value in values)], key=measure)
    return best


def _tune(
    task: _TuningTask,
    source: dataset.Source,
    selection: dataset.Selection | None,
    given: dataset.GivenSettings,
    scratch: Cluster,
    progress: Progress,
) -> Tuning:
    posts, settings, *_ = dataset.load(source, selection, given, progress)
    settings = settings.model_copy(update={"encoder": None})  # Neither method reads vectors.
    split, needs = task.hold_out
    later = split(posts)
    validation = arguments.HoldOut(split, f"{needs}, besides the newest fifth").apply(later.train)
    current = {name: getattr(settings, name) for name in sorted(task.grid)}
    figures: dict[tuple[float, ...], float] = {}

    def measure(values: Values) -> float:
        if (key := tuple(values.values())) not in figures:
            figures[key] = main_metric(answer(settings.model_copy(update=values)), task.measures)
            progress(f"Trying settings for {task.method}", len(figures), None)
        return figures[key]

    with scratch_store(validation.train, settings, scratch, progress) as recommender:
        answer = task.answerer(recommender, validation, progress)
        tuned = coordinate_ascent(current, task.grid, measure)
        recommender.add(validation.test, progress=progress)
        answer = task.answerer(recommender, later, progress)
        answers = {"current": answer(settings), "tuned": answer(settings.model_copy(update=tuned))}
    return Tuning(
        task.method,
        task.metric,
        tried=len(figures),
        validation_posts=len(validation.test),
        later_posts=len(later.test),
        current=Trial(current, measure(current), main_metric(answers["current"], task.measures)),
        tuned=Trial(tuned, measure(tuned), main_metric(answers["tuned"], task.measures)),
        gain=_gain(answers, task.measures),
    )


def _gain(answers: Mapping[str, Sequence[Answer]], measures: Measures) -> Estimate:
    """Return the tuned settings' figure less the current ones', with its paired interval."""
    group = summarise(answers, measures)["all"]
    if group.best == "current":
        return group.methods["tuned"].gap
    gap = group.methods["current"].gap
    return Estimate(0 - gap.value, 0 - gap.high, 0 - gap.low)


def _star(recommender: Recommender, split: Split, progress: Progress) -> Answerer:
    """Fetch the hits once, since they do not depend on α, β or γ, and rank them under each setting."""
    fetched: dict[tuple[str | None, str | None], tuple[TagQuery, Matches]] = {}

    def fetch(query: TagQuery) -> Retrieval[TagScores]:
        [matches] = yield [star.search(query)]
        fetched[query.user, query.item] = query, matches
        return TagScores({})

    task = tags.TagTask("frozen")
    cases = task.cases(split)
    answer_cases(task, recommender, cases, {"star": fetch}, progress)

    def answer(settings: Settings) -> list[Answer]:
        answers = []
        for case in cases:
            query, matches = fetched[case.user, case.question.item]
            scores = star.score(matches, settings, star.relevance).scores
            best = rank(query, scores, posts_in([matches]), metrics.TAGS)
            answers.append(Answer(case.user, case.history, case.expected, list(best), list(best.values())))
        return answers

    return answer


def _cirtt(recommender: Recommender, split: Split, progress: Progress) -> Answerer:
    task = items.ItemTask("per-user")
    cases = task.cases(split)

    def cirtt_with(settings: Settings, query: ItemQuery) -> Scores:
        return cirtt(replace(query, settings=settings))

    def answer(settings: Settings) -> list[Answer]:
        methods: dict[str, ItemMethod] = {"cirtt": partial(cirtt_with, settings)}
        return answer_cases(task, recommender, cases, methods)["cirtt"]

    return answer
