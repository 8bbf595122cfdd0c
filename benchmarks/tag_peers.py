"""Runs Omikuji, the strongest of Annif's back ends on these sets, tuned on part of the training posts."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import omikuji
from sklearn.feature_extraction.text import TfidfVectorizer
from wurlitzer import pipes

from tagrec_es import Post
from tagrec_es.post import tag_key
from tagrec_es.schema.analysis import Analysis, Analyzer, words
from tagrec_es.schema.links import canonical_item, host_of
from tagrec_es.training import metrics, splits

Ranked = list[list[tuple[str, float]]]

_COSTS = (1.0, 4.0)
_TITLE_WEIGHTS = (1, 3)
_CUTS = [(length, share / 10) for length in range(1, 6) for share in range(10)]
"""Each cut is the longest list, and the share of the best score that a tag needs."""


def omikuji_f1(split: splits.Split) -> float:
    """Return the frozen F1@5 of the settings and the cut that did best on the newest training posts."""
    earlier, held_back = splits.newest_tagged(split.train)
    trials = []
    for settings in product(_COSTS, _TITLE_WEIGHTS if any(post.text for post in earlier) else (1,)):
        ranked = _fit_and_rank(earlier, held_back, *settings)
        trials += [(_f1(ranked, held_back, *cut), settings, cut) for cut in _CUTS]
    _, settings, cut = max(trials)
    return _f1(_fit_and_rank(split.train, split.test, *settings), split.test, *cut)


def _f1(ranked: Ranked, posts: Sequence[Post], length: int, share: float) -> float:
    lists = ([tag for tag, score in tags[:length] if score >= share * tags[0][1]] for tags in ranked)
    return metrics.challenge_f1(zip(lists, (post.tags for post in posts), strict=True))


def _fit_and_rank(train: Sequence[Post], test: Sequence[Post], cost: float, title_weight: int) -> Ranked:
    analyzer = Analyzer(Analysis.of("english"))

    def tokens(post: Post) -> list[str]:
        terms = analyzer.terms(title_weight * words(post.title) + words(post.text))
        return [*terms, f"host:{host_of(canonical_item(post.item))}", f"user:{post.user}"]

    vectorizer = TfidfVectorizer(analyzer=tokens, sublinear_tf=True)
    labels = sorted({tag_key(tag) for post in train for tag in post.tags})
    indices = {label: index for index, label in enumerate(labels)}
    vectors = vectorizer.fit_transform(train)
    lines = [f"{len(train)} {vectors.shape[1]} {len(labels)}"]
    for post, pairs in zip(train, _pairs(vectors), strict=True):
        given = ",".join(str(index) for index in sorted(indices[tag_key(tag)] for tag in post.tags))
        lines.append(" ".join([given, *(f"{column}:{value:.5f}" for column, value in pairs)]))
    # These are the settings of Bonsai, which Annif recommends.
    settings = omikuji.Model.default_hyper_param()
    settings.cluster_balanced, settings.cluster_k, settings.max_depth, settings.linear_c = False, 100, 3, cost
    # Its native code would draw progress bars among the tables.
    with tempfile.TemporaryDirectory() as folder, pipes():
        path = Path(folder, "train.txt")
        path.write_text("\n".join(lines) + "\n")
        model = omikuji.Model.train_on_data(str(path), settings)
    found = (model.predict(pairs, top_k=metrics.TAGS) for pairs in _pairs(vectorizer.transform(test)))
    return [[(labels[index], score) for index, score in prediction] for prediction in found]


def _pairs(vectors) -> list[list[tuple[int, float]]]:
    rows = vectors.tolil()
    return [list(zip(*row, strict=True)) for row in zip(rows.rows, rows.data, strict=True)]
