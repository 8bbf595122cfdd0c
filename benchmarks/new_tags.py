"""Measures `suggest_new_tags` beside YAKE, or rebuilds its model.

    python -m benchmarks.new_tags DATA_FOLDER [--ship]

The last 300 posts of a set are replayed, and those count that use a tag for the first time. The figure is the
share of them for which one of three proposals is such a tag. Each set's model is fitted without that set.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from benchmarks import recast
from benchmarks.tables import figure, table
from tagrec_es import Post, Settings
from tagrec_es.ranker.model import Model
from tagrec_es.readers import read_posts
from tagrec_es.tags.new.features import FEATURES
from tagrec_es.tags.new.method import NewTags, fetch_new_tags
from tagrec_es.tags.retrieval import run_together
from tagrec_es.training import splits
from tagrec_es.training.metrics import challenge_form
from tagrec_es.training.tag_examples import Replay, Site

SETS = "linkblog", "bookmarks", "travel", "cardano"
SOURCES = "bookmarks", "travel", "cardano", "jser", "lobsters"
_TESTED, _PROPOSALS = 300, 3
_STRETCH, _STRETCHES, _GROWN = 150, 4, 1_000
_PARAMETERS = {
    "objective": "binary",
    "num_iterations": 150,
    "learning_rate": 0.05,
    "num_leaves": 12,
    "min_data_in_leaf": 100,
    "feature_fraction": 0.5,
    "lambda_l2": 10,
    "num_threads": 1,
}


class Example(NamedTuple):
    post: Post
    found: NewTags
    first_used: set[str]
    """The post's tags that no earlier post has."""


def fit(data: Path, without: str = "") -> Model:
    """Fit the shipped model, or the one that the same recipe gives without one of its data sets."""
    examples = [example for name in SOURCES if name != without for example in _examples(data, name)]
    features = np.concatenate([example.found.features for example in examples])
    labels = [challenge_form(tag) in one.first_used for one in examples for tag in one.found.spellings]
    return Model.fit(FEATURES.names, features, np.array(labels), _PARAMETERS)


def measure(data: Path, name: str) -> tuple[float, float, int]:
    """Return our share of hits on one set, YAKE's, and the number of posts that count."""
    import yake

    posts = [post for post in read_posts(data / f"{name}.jsonl.gz") if post.tags]
    model, extractor = fit(data, without=name), yake.KeywordExtractor(n=2, top=50)
    used = {challenge_form(tag) for post in posts[:-_TESTED] for tag in post.tags}
    ours, theirs = [], []
    for post, found, first_used in _replay(posts[:-_TESTED], posts[-_TESTED:]):
        if first_used:
            best = np.argsort(-model.predict(FEATURES.names, found.features))[:_PROPOSALS]
            ours.append(any(challenge_form(found.spellings[row]) in first_used for row in best))
            keywords = (
                challenge_form(word) for word, _ in extractor.extract_keywords(f"{post.title}. {post.text}")
            )
            theirs.append(
                not first_used.isdisjoint(islice((word for word in keywords if word not in used), _PROPOSALS))
            )
        used.update(map(challenge_form, post.tags))
    return fmean(ours), fmean(theirs), len(ours)


@cache
def _examples(data: Path, name: str) -> list[Example]:
    """Replay a set's newest training posts, and some stretches of them as new sites."""
    posts = splits.newest_tagged(read_posts(data / f"{name}.jsonl.gz")).train[-10_000:]
    examples = []
    for site in (posts, recast.as_a_blog(posts)[-_GROWN:]) if name in ("travel", "cardano") else (posts,):
        examples += _replay(site[:-_GROWN], site[-_GROWN:])
    for start in range(0, len(posts) - _STRETCH, len(posts) // _STRETCHES):
        examples += _replay([], posts[start : start + _STRETCH])
    return examples


def _replay(earlier: Sequence[Post], asked: Sequence[Post]) -> Iterator[Example]:
    used = {challenge_form(tag) for post in earlier for tag in post.tags}
    with closing(Replay(Settings(), Site())) as scratch:
        scratch.add(earlier)
        for post in asked:
            [found] = run_together(scratch, [fetch_new_tags(scratch.query(scratch.as_it_is(post)))])
            yield Example(post, found, set(map(challenge_form, post.tags)) - used)
            used.update(map(challenge_form, post.tags))
            scratch.add([post])


def main() -> None:
    """Run the benchmark that the command line describes."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.new_tags", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with each set as NAME.jsonl.gz")
    parser.add_argument("--ship", action="store_true", help="replace the model in the package")
    arguments = parser.parse_args()
    if arguments.ship:
        fit(arguments.data).ship("new-tags", FEATURES)
        return
    ours, theirs, counts = zip(*(measure(arguments.data, name) for name in SETS), strict=True)
    rows = [
        [label, *map(figure, [*shares, fmean(shares)])]
        for label, shares in (("YAKE", theirs), ("Ours", ours))
    ]
    print(table(["One of three is right", *SETS, "mean"], [*rows, ["Posts", *map(str, counts), ""]]))


if __name__ == "__main__":
    main()
