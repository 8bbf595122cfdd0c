"""Runs an evaluation. A `Task` says what to hold back, what to ask and how to score the answers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Generic, TypeAlias, TypeVar

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.evaluation import arguments, dataset
from tagrec_es.evaluation.results import Answer, Evaluation, Group
from tagrec_es.evaluation.scratch import Cluster, scratch_store
from tagrec_es.evaluation.summary import Measures, case_metrics, summarise
from tagrec_es.post import Post
from tagrec_es.recommender import Recommender
from tagrec_es.results import Progress
from tagrec_es.schema.ids import item_hash
from tagrec_es.training.splits import Split
from tagrec_es.vocabulary import NO_VOCABULARY

Question = TypeVar("Question")
Method = TypeVar("Method", bound=Callable[..., Any])

Scored: TypeAlias = list[tuple[str, float]]
"""A method's list of tags or items, each with its score."""


@dataclass(frozen=True, slots=True)
class Case(Generic[Question]):
    """One question for the methods. The other fields are as in `Answer`, and no method sees them."""

    question: Question
    user: str
    history: int
    expected: Sequence[str]


class Task(ABC, Generic[Question, Method]):
    """What is particular to one kind of evaluation, under one of its protocols."""

    name: str
    protocol: str
    given_protocols: Mapping[str, str] = MappingProxyType({})
    """The protocols that can test the caller's own posts, each with its name in the result."""
    stage: str
    """What the progress reports call the asking."""
    built_in: Mapping[str, Method]
    """The methods that can be chosen by name, besides the default."""
    length: int
    """The length of a whole list."""
    fill = False
    """Whether the methods are told to go on to that length."""
    measures: Measures
    uses_vocabulary = False
    """Whether the scratch store gets the list of tags. The list is applied to the posts in any case."""
    batch_size = 1
    """How many questions `ask` is given at once."""

    @abstractmethod
    def split(self, posts: list[Post]) -> Split:
        """Decide which posts are stored, and which are held back."""

    @abstractmethod
    def cases(self, split: Split) -> list[Case[Question]]:
        """Return the cases in the order in which they are asked, or raise `InputError` if there is none."""

    @abstractmethod
    def ask(
        self, recommender: Recommender, questions: Sequence[Question], method: Method | None
    ) -> Iterable[Scored]:
        """Yield one method's list for each of some questions."""

    @abstractmethod
    def describe(self, question: Question) -> dict[str, str]:
        """Return the fields that say, in a row of the results, what was asked about."""

    def can_test(self, post: Post) -> bool:
        """Return whether one of the caller's own test posts has something to predict."""
        return True

    def answered(self, recommender: Recommender, questions: Sequence[Question]) -> None:
        """Act on some questions once every method has answered them. Most tasks do nothing."""

    def groups(self, split: Split, answers: Mapping[str, Sequence[Answer]]) -> dict[str, Group]:
        """Score the answers for each group of users."""
        return summarise(answers, self.measures)


def evaluate(
    task: Task[Question, Method],
    source: dataset.Source,
    *,
    methods: arguments.Methods[Method],
    selection: dataset.Selection | None,
    settings: dataset.GivenSettings,
    scratch: Cluster,
    progress: Progress | None,
    vocabulary: dataset.GivenTags = None,
    train: bool = False,
    test: dataset.Source | None = None,
) -> Evaluation:
    """Load and split the posts, store the training posts, ask each method, and score the answers."""
    chosen, progress = arguments.methods(methods, task.built_in), progress or arguments.no_progress
    checks.flag("train", train)
    if test is not None and task.protocol not in task.given_protocols:
        raise InputError(
            f"the protocol {task.protocol!r} chooses its own test posts, so it cannot take yours"
        )
    data = dataset.load(source, selection, settings, progress, vocabulary, test)
    split = task.split(data.posts) if data.given_split is None else _testable(task, data.given_split)
    cases = task.cases(split)
    site_tags = data.vocabulary if task.uses_vocabulary else NO_VOCABULARY
    with scratch_store(split.train, data.settings, scratch, progress, site_tags) as recommender:
        training = recommender.train(progress=progress) if train else None
        for name, method in chosen.items():
            if fit := getattr(method, "fit", None):
                progress(f"Fitting {name}", 0, None)
                fit(list(split.train))
        answers = answer_cases(task, recommender, cases, chosen, progress)
    public = set(map(item_hash, {post.item for post in split.train if not post.private}))
    return Evaluation(
        task.name,
        task.protocol if test is None else task.given_protocols[task.protocol],
        task.length,
        data.statistics(),
        train_posts=len(split.train),
        test_posts=len(split.test),
        undated_posts=sum(post.time is None for post in data.posts),
        shared_test_posts=sum(item_hash(post.item) in public for post in split.test),
        settings=dataset.ranking_settings(data.settings),
        training=training,
        groups=task.groups(split, answers),
        answers=answers,
        rows=_rows(task, cases, answers),
        fill=task.fill,
    )


def answer_cases(
    task: Task[Question, Method],
    recommender: Recommender,
    cases: Sequence[Case[Question]],
    methods: Mapping[str, Method | None],
    progress: Progress = arguments.no_progress,
) -> dict[str, list[Answer]]:
    """Ask each method about each case, and return the answers by the methods' labels."""
    answers: dict[str, list[Answer]] = {name: [] for name in methods}
    for start in range(0, len(cases), task.batch_size):
        batch = cases[start : start + task.batch_size]
        questions = [case.question for case in batch]
        for name, method in methods.items():
            for case, scored in zip(batch, task.ask(recommender, questions, method), strict=True):
                listed, scores = [entry for entry, _ in scored], [score for _, score in scored]
                answers[name].append(Answer(case.user, case.history, case.expected, listed, scores))
        task.answered(recommender, questions)
        progress(task.stage, start + len(batch), len(cases))
    return answers


def _testable(task: Task[Question, Method], given: Split) -> Split:
    if not (test := list(filter(task.can_test, given.test))):
        raise arguments.TooFewPostsError(f"the test posts have no {task.name} to predict")
    return Split(given.train, test)


def _rows(
    task: Task[Question, Method], cases: Sequence[Case[Question]], answers: Mapping[str, Sequence[Answer]]
) -> list[dict[str, Any]]:
    return [
        {
            "method": name,
            **task.describe(case.question),
            "history": answer.history,
            "expected": list(answer.expected),
            "listed": list(answer.listed),
            "scores": list(answer.scores),
            **figures,
        }
        for name, lists in answers.items()
        for case, answer, figures in zip(cases, lists, case_metrics(lists, task.measures), strict=True)
    ]
