"""What evaluating and tuning return."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from tagrec_es.results import TrainReport


@dataclass(frozen=True, slots=True)
class Statistics:
    """The CIRTT paper's Table 1. An assignment is one tag on one post."""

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
        """Of a difference: whether its interval leaves 0 out, so that it is more than noise."""
        return self.low > 0 or self.high < 0


class Answer(NamedTuple):
    """What one method said about one test post (tags) or one test user (items)."""

    user: str
    history: int
    """How many of the user's posts were stored."""
    expected: Sequence[str]
    listed: Sequence[str]
    scores: Sequence[float]


@dataclass(frozen=True, slots=True)
class MethodResult:
    metrics: Mapping[str, Estimate]
    """For whole lists: F1, precision and recall of tags, or nDCG, MAP and recall of items."""
    curves: Mapping[str, Sequence[float]]
    """The same for lists cut at 1, 2, and so on."""
    gap: Estimate
    """The first metric less the best method's, resampled in pairs."""
    coverage: float
    """The share of cases that got a list."""
    diversity: float | None
    """For items, unless no list has two."""


@dataclass(frozen=True, slots=True)
class Group:
    """The results for some users. A case is a test post (tags) or a test user (items)."""

    cases: int
    resampled: str
    """What the bootstrap drew: "users", or "posts" where the users are too few."""
    best: str
    methods: Mapping[str, MethodResult]


@dataclass(frozen=True, slots=True)
class Evaluation:
    task: str
    """Either "tags" or "items"."""
    protocol: str
    length: int
    """Of a whole list."""
    statistics: Statistics
    train_posts: int
    test_posts: int
    undated_posts: int
    shared_test_posts: int
    """Those whose item is on a stored public post. No other item can be recommended."""
    settings: Mapping[str, float | str]
    training: TrainReport | None
    groups: Mapping[str, Group]
    """By the users' histories: "all", then those of "new", "known", "light" and "heavy" that apply."""
    answers: Mapping[str, Sequence[Answer]] = field(repr=False)
    """By method, in the same order for each."""

    @property
    def methods(self) -> Mapping[str, MethodResult]:
        """The results for all users."""
        return self.groups["all"].methods

    def as_json(self) -> dict[str, Any]:
        """Everything but the answers, so no user, item or tag."""
        return {name: value for name, value in asdict(replace(self, answers={})).items() if name != "answers"}


@dataclass(frozen=True, slots=True)
class Trial:
    """Some settings, with their figures on the validation slice and on the later posts."""

    settings: Mapping[str, float]
    validation: float
    later: float


@dataclass(frozen=True, slots=True)
class Tuning:
    method: str
    metric: str
    tried: int
    """How many sets of values were measured."""
    validation_posts: int
    later_posts: int
    current: Trial
    tuned: Trial
    gain: Estimate
    """On the later posts, which the search never saw."""
