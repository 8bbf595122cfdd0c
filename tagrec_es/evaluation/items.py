"""Evaluates item recommendation."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from tagrec_es import checks
from tagrec_es.evaluation import choices, dataset
from tagrec_es.evaluation.results import Answer, Evaluation
from tagrec_es.evaluation.scratch import Cluster, scratch_store, state_of
from tagrec_es.evaluation.summary import Measures, summarise
from tagrec_es.items import METHODS, vectors
from tagrec_es.items.arrays import Floats, Links
from tagrec_es.items.filters import ItemFilters
from tagrec_es.items.method import ItemMethod, ItemQuery
from tagrec_es.items.service import best
from tagrec_es.post import Post
from tagrec_es.recommender import Recommender
from tagrec_es.results import Progress
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.links import canonical_item
from tagrec_es.training import metrics, splits

PROTOCOLS: dict[str, tuple[Callable[[Iterable[Post]], splits.Split], str]] = {
    "per-user": (splits.newest_of_each_user, "a user with 5 posts"),
    "time-cut": (splits.newest_of_all, "10 posts"),
}
"""Each one's split, and the least that it takes."""


def _curves(answers: Sequence[Answer]) -> Floats:
    hits = np.array([metrics.hits(answer.listed, set(answer.expected)) for answer in answers])
    relevant = np.array([[len(answer.expected)] for answer in answers], np.float64)
    return np.stack(
        [each(hits, relevant) for each in (metrics.ndcg, metrics.average_precision, metrics.recall)], 1
    )


MEASURES = Measures(_curves, lambda means: {"nDCG": means[0], "MAP": means[1], "recall": means[2]})


def evaluate_items(
    source: dataset.Source,
    *,
    methods: choices.Methods[ItemMethod] = None,
    protocol: str = "per-user",
    selection: dataset.Selection | None = None,
    settings: dataset.GivenSettings = None,
    train: bool = False,
    scratch: Cluster = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Holds posts back, asks each method for their users' next items, and scores the lists.

    The arguments are those of `evaluate_tags`.
    """
    chosen, progress = choices.methods_of(methods, METHODS), progress or choices.quietly
    hold_back, needs = choices.named("protocol", protocol, PROTOCOLS)
    checks.flag("train", train)
    data = dataset.load(source, selection, settings, progress)
    split = choices.testable(hold_back(data.posts), needs)
    with scratch_store(split.train, data.settings, scratch, progress) as recommender:
        training = recommender.train(progress=progress) if train else None
        answers = answer_users(recommender, split, chosen, progress)
        groups = summarise(answers, MEASURES, _diversities(recommender, answers))
    return data.evaluation("items", protocol, split, training, groups, answers)


def answer_users(
    recommender: Recommender,
    split: splits.Split,
    methods: Mapping[str, ItemMethod | None],
    progress: Progress,
) -> dict[str, list[Answer]]:
    """What `recommend_items` lists at the time of each user's first test post, with items in canonical form.

    It takes the same steps, but stops before titles and reasons are fetched.
    """
    state, filters = state_of(recommender), ItemFilters()
    names = {short_hash(item): item for item in map(canonical_item, {post.item for post in split.train})}
    answers: dict[str, list[Answer]] = {name: [] for name in methods}
    tests = splits.by_user(split.test)
    for done, (user, posts) in enumerate(tests.items(), 1):
        profile, expected = state.items.profile(user), [canonical_item(post.item) for post in posts]
        now = (posts[0].time or splits.UNDATED_NOW).timestamp()
        with state.items.snapshot() as snapshot:
            query = ItemQuery(snapshot, profile, now, filters, state.settings, limit=metrics.ITEMS)
            for name, method in methods.items():
                items, scores = best(query, (method or state.default_items)(query), metrics.ITEMS)
                listed = [names[id_] for id_ in snapshot.items.ids[items].tolist()]
                answers[name].append(Answer(user, len(profile), expected, listed, scores.tolist()))
        progress("Recommending items", done, len(tests))
    return answers


def _diversities(recommender: Recommender, answers: Mapping[str, Sequence[Answer]]) -> dict[str, Floats]:
    """Of each list, on the items' counts of public tags in the store."""
    listed = list({item for each in answers.values() for answer in each for item in answer.listed})
    with state_of(recommender).items.snapshot() as snapshot:
        rows = dict(zip(listed, snapshot.items.find(list(map(short_hash, listed))).tolist(), strict=True))
        width = len(snapshot.items)
        tags = vectors.tag_counts(snapshot, snapshot.item).unit_rows().matrix(width, len(snapshot.tags))

    def of(lists: Sequence[Answer]) -> Floats:
        row = np.arange(len(lists)).repeat([len(each.listed) for each in lists])
        column = np.array([rows[item] for each in lists for item in each.listed], np.intp)
        return metrics.diversity(Links(row, column).matrix((len(lists), width)), tags)

    return {name: of(lists) for name, lists in answers.items()}
