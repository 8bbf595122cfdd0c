"""Measures what an encoder adds to the default feed, and what dismissals take from it.

python -m benchmarks.feed DATA [--only meaning|dismissals]
"""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from benchmarks.related import ENCODER
from benchmarks.tables import figure, table
from tagrec_es import Post, Recommender
from tagrec_es.evaluation import Selection
from tagrec_es.readers import read_posts
from tagrec_es.schema.links import listed_form
from tagrec_es.schema.records import time_of
from tagrec_es.training import metrics, splits

_LOBSTERS = 12_000
"""How many of the newest posts of lobsters are used."""
_NEW_ITEMS = {"lobsters": 1_500, "travel": 500}
_CLICKS = (1, 3, 5)


def meaning(data: Path) -> Iterator[list[str]]:
    """Yield each protocol's nDCG@20 without an encoder and with one."""
    for name, newest in _NEW_ITEMS.items():
        posts = _oldest_first(data, name)[-_LOBSTERS:]
        split = splits.Split(posts[:-newest], posts[-newest:])
        yield [f"{name}, new items", *(figure(_new_items(split, encoder)) for encoder in (None, ENCODER))]
    for name in ("travel-favourites", "movielens"):
        split = splits.newest_of_each_user(Selection(drop_lone_items=True).apply(_oldest_first(data, name)))
        figures = zip(*(_per_user(split, encoder) for encoder in (None, ENCODER)), strict=True)
        for ranker, values in zip(("untrained", "trained"), figures, strict=True):
            yield [f"{name}, per-user, {ranker}", *map(figure, values)]


def dismissals(data: Path) -> Iterator[list[str]]:
    """Yield how many of a feed's ten items have its commonest tag, once some with that tag are gone."""
    posts = _oldest_first(data, "lobsters")[-_LOBSTERS:]
    users = [user for user, count in Counter(post.user for post in posts).items() if count >= 5]
    with Recommender(":memory:") as recommender:
        recommender.add(posts)
        counts = [list(_places_left(recommender, user, time_of(posts[-1]))) for user in users]
    for clicks, pairs in zip(_CLICKS, zip(*counts, strict=True), strict=True):
        excluded, dismissed = zip(*pairs, strict=True)
        yield [
            str(clicks),
            f"{fmean(excluded):.1f}",
            f"{fmean(dismissed):.1f}",
            f"{dismissed.count(0)} of {len(users)}",
        ]


def _places_left(recommender: Recommender, user: str, now: float) -> Iterator[tuple[int, int]]:
    """Yield the tag's places when its best few items are merely excluded, and when they are dismissed."""

    def tags(exclude: Sequence[str] = ()) -> Counter[str]:
        feed = recommender.recommend_items(user, exclude=exclude, now=now)
        return Counter(tag for result in feed for tag in result.tags)

    [(tag, _)] = tags().most_common(1)
    best = [result.item for result in recommender.recommend_items(user, with_tags=[tag], now=now)]
    excluded = [tags(best[:clicks])[tag] for clicks in _CLICKS]
    for clicks, places in zip(_CLICKS, excluded, strict=True):
        for item in best[:clicks]:
            recommender.dismiss(user, item)
        yield places, tags()[tag]


def _new_items(split: splits.Split, encoder: str | None) -> float:
    """Store the test posts under one-off user names, and see how well each user's own are picked out."""
    with Recommender(":memory:", settings={"encoder": encoder}) as recommender:
        recommender.add(
            [*split.train, *(replace(post, user=f"one-off {n}") for n, post in enumerate(split.test))]
        )
        return _ndcg(recommender, split, [post.item for post in split.test])


def _per_user(split: splits.Split, encoder: str | None) -> tuple[float, float]:
    with Recommender(":memory:", settings={"encoder": encoder}) as recommender:
        recommender.add(split.train)
        untrained = _ndcg(recommender, split)
        recommender.train()
        return untrained, _ndcg(recommender, split)


def _ndcg(recommender: Recommender, split: splits.Split, only: list[str] | None = None) -> float:
    def ndcg(user: str, posts: Sequence[Post]) -> float:
        now = (split.test[-1] if only else posts[0]).time
        results = recommender.recommend_items(user, limit=metrics.ITEMS, only=only, now=now)
        listed, saved = ([listed_form(one.item) for one in some] for some in (results, posts))
        return metrics.ndcg(metrics.hits(listed, set(saved)), len(saved))[-1]

    known = {post.user for post in split.train}
    return fmean(ndcg(user, posts) for user, posts in splits.by_user(split.test).items() if user in known)


def _oldest_first(data: Path, name: str) -> list[Post]:
    return sorted(read_posts(data / f"{name}.jsonl.gz"), key=time_of)


def main() -> None:
    """Run the benchmark that the command line describes."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.feed", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with each set as NAME.jsonl.gz")
    parser.add_argument("--only", choices=["meaning", "dismissals"])
    arguments = parser.parse_args()
    if arguments.only != "dismissals":
        print(table(["nDCG@20", "no encoder", "encoder"], list(meaning(arguments.data))), end="\n\n")
    if arguments.only != "meaning":
        head = ["Items", "places if excluded", "places if dismissed", "feeds without the tag"]
        print(table(head, list(dismissals(arguments.data))))


if __name__ == "__main__":
    main()
