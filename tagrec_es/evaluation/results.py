"""The results of evaluating and tuning."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from tagrec_es.results import TrainReport


@dataclass(frozen=True, slots=True)
class Statistics:
    """The size of a data set, as in the CIRTT paper's Table 1. An assignment is one tag on one post."""

    posts: int
    users: int
    items: int
    tags: int
    assignments: int


@dataclass(frozen=True, slots=True)
class Estimate:
    """A figure with its 95% bootstrap interval."""

    value: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves 0 out. If a difference's does, it is more than noise."""
        return self.low > 0 or self.high < 0


class Answer(NamedTuple):
    """One method's list for one case. A case is a test post for tags, and a test user for items."""

    user: str
    """The user who was asked about or, for related items, the item."""
    history: int
    """How many of the user's posts were stored."""
    expected: Sequence[str]
    """The tags that the post was given, or the items that the user went on to save."""
    listed: Sequence[str]
    scores: Sequence[float]


@dataclass(frozen=True, slots=True)
class MethodResult:
    """The figures of one method for one group of users."""

    metrics: Mapping[str, Estimate]
    """The metrics of whole lists, with the main one first. That is F1 for tags, and nDCG for items."""
    curves: Mapping[str, Sequence[float]]
    """Each metric's values for lists that are cut at the lengths 1, 2 and so on."""
    gap: Estimate
    """This method's first metric less the best method's. Both are measured on the same resamples."""
    coverage: float
    """The share of cases that got a list."""
    diversity: float | None
    """The mean diversity of the lists of items. It is None for tags, or if no list has two items."""


@dataclass(frozen=True, slots=True)
class Group:
    """The results for a group of users. A case is a test post for tags, and a test user for items."""

    cases: int
    resampled: str
    """What the bootstrap drew: "users", "posts" where the users are too few, or "items" for related items."""
    best: str
    """The method whose first metric is highest."""
    methods: Mapping[str, MethodResult]


@dataclass(frozen=True, slots=True)
class Evaluation:
    """The result of `evaluate_tags` or of another `evaluate_` function. Start with its `methods`."""

    task: str
    """One of "tags", "completions", "items" and "related"."""
    protocol: str
    length: int
    """The length of a whole list."""
    statistics: Statistics
    train_posts: int
    test_posts: int
    """How many posts were held back or, for related items, how many items the links name."""
    undated_posts: int
    shared_test_posts: int
    """How many test posts have an item that a stored public post has. No other can be recommended."""
    settings: Mapping[str, float | str]
    training: TrainReport | None
    """The report of training on the stored posts, if that was asked for."""
    groups: Mapping[str, Group]
    """The results for "all" users, and for whichever of "new", "known", "light" and "heavy" there are."""
    answers: Mapping[str, Sequence[Answer]] = field(repr=False)
    """Each method's answers. The cases are in the same order for every method."""
    rows: Sequence[Mapping[str, Any]] = field(repr=False)
    """A plain dict for each method and case, with the answer and its metrics, for `pandas.DataFrame`."""
    fill: bool = False
    """Whether the lists of tags were filled, so that precision divides by their fixed length."""

    @property
    def methods(self) -> Mapping[str, MethodResult]:
        """The results for all users."""
        return self.groups["all"].methods

    @property
    def lists_tags(self) -> bool:
        """Whether the methods listed tags, and not items."""
        return self.task in ("tags", "completions")

    def as_json(self) -> dict[str, Any]:
        """Return the figures as JSON values. Without answers and rows, they name no user, item or tag."""
        left_out = {"answers", "rows"} if self.fill else {"answers", "rows", "fill"}
        figures = asdict(replace(self, answers={}, rows=()))
        return {name: value for name, value in figures.items() if name not in left_out}


@dataclass(frozen=True, slots=True)
class Trial:
    """Some settings, with their figures on the validation slice and on the later posts."""

    settings: Mapping[str, float]
    validation: float
    later: float


@dataclass(frozen=True, slots=True)
class Tuning:
    """The result of `tune_tags` or `tune_items`."""

    method: str
    metric: str
    tried: int
    """How many sets of values were measured."""
    validation_posts: int
    later_posts: int
    current: Trial
    tuned: Trial
    gain: Estimate
    """How much the tuned settings beat the current ones on the later posts, which the search never saw."""
