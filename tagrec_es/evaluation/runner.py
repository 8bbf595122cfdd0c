"""Runs an evaluation. A `Task` says what to hold back, what to ask and how to score the answers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

from tagrec_es import checks
from tagrec_es.evaluation import arguments, dataset
from tagrec_es.evaluation.results import Answer, Evaluation, Group
from tagrec_es.evaluation.scratch import Cluster, scratch_store
from tagrec_es.evaluation.summary import Measures, summarise
from tagrec_es.post import Post
from tagrec_es.recommender import Recommender
from tagrec_es.results import Progress
from tagrec_es.schema.links import canonical_item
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
) -> Evaluation:
    """Load and split the posts, store the training posts, ask each method, and score the answers."""
    chosen, progress = arguments.methods(methods, task.built_in), progress or arguments.no_progress
    checks.flag("train", train)
    data = dataset.load(source, selection, settings, progress, vocabulary)
    split = task.split(data.posts)
    cases = task.cases(split)
    site_tags = data.vocabulary if task.uses_vocabulary else NO_VOCABULARY
    with scratch_store(split.train, data.settings, scratch, progress, site_tags) as recommender:
        training = recommender.train(progress=progress) if train else None
        answers = answer_cases(task, recommender, cases, chosen, progress)
    public = set(map(canonical_item, {post.item for post in split.train if not post.private}))
    return Evaluation(
        task.name,
        task.protocol,
        task.length,
        data.statistics(),
        train_posts=len(split.train),
        test_posts=len(split.test),
        undated_posts=sum(post.time is None for post in data.posts),
        shared_test_posts=sum(canonical_item(post.item) in public for post in split.test),
        settings=dataset.ranking_settings(data.settings),
        training=training,
        groups=task.groups(split, answers),
        answers=answers,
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
