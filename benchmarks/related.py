"""Compares `similar_items` with a TF-IDF cosine, on the questions that cardano's users linked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from tagrec_es import Post
from tagrec_es.evaluation import evaluate_related
from tagrec_es.evaluation.related import linked_items
from tagrec_es.readers import read_posts
from tagrec_es.schema.analysis import Analysis, Analyzer, words
from tagrec_es.snapshot.arrays import CooPairs
from tagrec_es.training import metrics

ENCODER = "Xenova/all-MiniLM-L6-v2"


def compare(data: Path, url: str | None = None) -> dict[str, float]:
    """Return each method's nDCG@10. The library's methods run on a cluster if `url` names one."""
    posts, links = list(read_posts(data / "cardano.jsonl.gz")), data / "cardano-links.csv"
    ours = evaluate_related(posts, links, scratch=url).methods
    encoded = evaluate_related(posts, links, methods=["default"], settings={"encoder": ENCODER}, scratch=url)
    return {
        "TF-IDF cosine": tf_idf(posts, linked_items(links)),
        "`cirtt`": ours["cirtt"].metrics["nDCG"].value,
        "default": ours["default"].metrics["nDCG"].value,
        "default, with an encoder": encoded.methods["default"].metrics["nDCG"].value,
    }


def tf_idf(posts: Sequence[Post], linked: Mapping[str, set[str]]) -> float:
    """Return the nDCG@10 of the cosine on each post's title, counted twice, its text and its tags."""
    analyzer, columns = Analyzer(Analysis.of("english")), {}
    terms = [
        analyzer.terms(words(" ".join([post.title, post.title, *post.tags, post.text]))) for post in posts
    ]
    rows = np.arange(len(posts)).repeat(list(map(len, terms)))
    counts = CooPairs(
        rows, np.array([columns.setdefault(term, len(columns)) for row in terms for term in row])
    ).counted()
    idf = 1 + np.log(len(posts) / np.bincount(counts.column))
    vectors = (
        counts._replace(value=1 + np.log(counts.value))
        .weighted(idf)
        .unit_rows()
        .to_csr(len(posts), len(columns))
    )
    cosines = (vectors @ vectors.T).toarray() - 2 * np.eye(len(posts))

    def ndcg(row: int, expected: set[str]) -> float:
        listed = [posts[other].item for other in np.argsort(-cosines[row], kind="stable")[: metrics.RELATED]]
        return metrics.ndcg(metrics.hits(listed, expected, metrics.RELATED), len(expected))[-1]

    return fmean(ndcg(row, linked[post.item]) for row, post in enumerate(posts) if post.item in linked)
