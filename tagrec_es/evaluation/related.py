"""Evaluates `similar_items` on pairs of items that people have linked."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TypeAlias

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.evaluation import arguments, dataset
from tagrec_es.evaluation.items import diversities, measures
from tagrec_es.evaluation.results import Answer, Evaluation, Group
from tagrec_es.evaluation.runner import Case, Scored, Task, evaluate
from tagrec_es.evaluation.scratch import Cluster
from tagrec_es.evaluation.summary import summarise
from tagrec_es.items import SIMILARITIES
from tagrec_es.items.method import ItemMethod
from tagrec_es.post import Post
from tagrec_es.readers.item_pairs import read_item_pairs
from tagrec_es.recommender import Recommender
from tagrec_es.results import Progress
from tagrec_es.schema.links import listed_form
from tagrec_es.training import metrics, splits

Links: TypeAlias = str | os.PathLike[str] | Iterable[tuple[str, str]]
"""Pairs of items, or the path of a CSV file that has them in the columns `item` and `linked`."""


def evaluate_related(
    source: dataset.Source,
    links: Links,
    *,
    methods: arguments.Methods[ItemMethod] = None,
    selection: dataset.Selection | None = None,
    settings: dataset.GivenSettings = None,
    scratch: Cluster = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Store all the posts, ask each method for the items like each linked item, and score the lists.

    Args:
        source: A file's path, an iterable of posts, or a `Recommender`, which is only read.
        links: Pairs of items that belong together, or the path of a CSV file with the columns `item` and
            `linked`. A link counts both ways. One whose items do not both have a public post is left out.
        methods: "default", "cirtt" or custom item methods, or a dict that gives each a label. If this is left
            out, both built-in methods run.
        selection: Filters that drop some of the posts or tags first.
        settings: Settings for this run, which override those of a recommender.
        scratch: A cluster's URL or client, on which to run in a temporary namespace instead of in memory.
        progress: A function that is called now and then with a stage, the work done and its total.

    Returns:
        Each method's nDCG, MAP and recall at 10 items with bootstrap intervals, and its answers.

    Raises:
        InputError: An argument is invalid, or no link joins two items that have public posts.
        StoreError: The source's store or the scratch cluster cannot be used.
    """
    linked = linked_items(links)
    evaluation = evaluate(
        RelatedTask(linked),
        source,
        methods=methods,
        selection=selection,
        settings=settings,
        scratch=scratch,
        progress=progress,
    )
    return replace(evaluation, test_posts=len(linked), shared_test_posts=evaluation.groups["all"].cases)


class RelatedTask(Task[tuple[str, datetime], ItemMethod]):
    """Asks for the items like each linked item, at the time of the newest post."""

    name = "related"
    protocol = "links"
    stage = "Finding related items"
    built_in = SIMILARITIES
    length = metrics.RELATED
    measures = measures(metrics.RELATED)

    def __init__(self, linked: Mapping[str, set[str]]) -> None:
        self._linked = linked

    def split(self, posts: list[Post]) -> splits.Split:
        """Hold no post back."""
        return splits.Split(posts, [])

    def cases(self, split: splits.Split) -> list[Case[tuple[str, datetime]]]:
        """Make a case of each public item that is linked to another."""
        public = {listed_form(post.item) for post in split.train if not post.private}
        now = max(filter(None, (post.time for post in split.train)), default=splits.UNDATED_NOW)
        cases = [
            Case((item, now), item, 0, sorted(others & public))
            for item, others in self._linked.items()
            if item in public and others & public
        ]
        if not cases:
            raise InputError("no link joins two items that have public posts")
        return cases

    def ask(
        self, recommender: Recommender, questions: Sequence[tuple[str, datetime]], method: ItemMethod | None
    ) -> Iterator[Scored]:
        """List the items like each item."""
        for item, now in questions:
            results = recommender.similar_items(item, limit=self.length, method=method, now=now)
            yield [(listed_form(result.item), result.score) for result in results]

    def describe(self, question: tuple[str, datetime]) -> dict[str, str]:
        """Name the item."""
        return {"item": question[0]}

    def groups(self, split: splits.Split, answers: Mapping[str, Sequence[Answer]]) -> dict[str, Group]:
        """Score the answers as one group, since the cases are items and have no user."""
        group = summarise(answers, self.measures, diversities(split.train, answers))["all"]
        return {"all": replace(group, resampled="items")}


def linked_items(links: Links) -> dict[str, set[str]]:
    """Return each linked item with the items that it is linked to, in either direction."""
    linked: dict[str, set[str]] = {}
    for pair in (
        read_item_pairs(checks.expanded(os.fspath(links)))
        if isinstance(links, str | os.PathLike)
        else checks.iterable("links", links)
    ):
        if len(items := checks.strings("a link", pair, checks.MAX_ITEM)) != 2:
            raise InputError(f"a link must be a pair of items, not {checks.shown(pair)}")
        first, second = map(listed_form, items)
        if first != second:
            linked.setdefault(first, set()).add(second)
            linked.setdefault(second, set()).add(first)
    return dict(sorted(linked.items()))
