"""Measures the default feed on likes, and how old its items are.

python -m benchmarks.likes DATA [--only accuracy|ages] [--no-peers]
"""

from __future__ import annotations

import argparse
import csv
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.item_peers import PEERS, our_ndcg, peer_ndcg, tests_by_user
from benchmarks.tables import figure, table
from tagrec_es import Post, Reaction, Recommender
from tagrec_es.evaluation import Selection
from tagrec_es.readers import read_posts
from tagrec_es.schema.records import time_of
from tagrec_es.training import splits

_DAY = 86_400


def accuracy(data: Path, *, dated: bool, peers: bool) -> dict[str, float]:
    """Return each method's nDCG@20 on ml-latest-small, whose films are posts of one account."""
    folder = data / "ml-latest-small"
    films = [
        Post("catalogue", row["movieId"], row["genres"].split("|"), row["title"], time=None)
        for row in _rows(folder / "movies.csv")
    ]
    ratings = [row for row in _rows(folder / "ratings.csv") if float(row["rating"]) >= 4]
    fans = Counter(row["movieId"] for row in ratings)
    # The splits and the peers take posts.
    split = splits.newest_of_each_user(
        Post(row["userId"], row["movieId"], time=int(row["timestamp"]) if dated else 1e9)
        for row in ratings
        if fans[row["movieId"]] > 1
    )
    found, tests, validation = {}, tests_by_user(split), splits.newest_of_each_user(split.train)
    for name, (peer, grid) in PEERS.items() if peers else ():
        trials = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        found[name] = peer_ndcg(peer, max(trials, key=lambda one: peer_ndcg(peer, one, validation)), split)
    with Recommender(":memory:") as recommender:
        recommender.add(films)
        recommender.react(Reaction(like.user, like.item, time=like.time) for like in split.train)
        found["default, untrained"] = our_ndcg(recommender, None, tests)
        recommender.train()
        return found | {"default, trained": our_ndcg(recommender, None, tests)}


def ages(data: Path) -> Iterator[list[str]]:
    """Yield the untrained feed's nDCG@20 and the ages of its first ten items, on a cut in time."""
    for name in ("lobsters", "travel", "travel-favourites", "movielens"):
        posts = sorted(read_posts(data / f"{name}.jsonl.gz"), key=time_of)
        if name == "lobsters":  # It lacks the year 2022, and a cut just after that would find only old items.
            posts = posts[-8_000:]
        shared_only = name in ("travel-favourites", "movielens")
        split = splits.newest_of_all(Selection(drop_lone_items=shared_only).apply(posts))
        now, tests = split.test[0].time, tests_by_user(split)
        with Recommender(":memory:") as recommender:
            recommender.add(split.train)
            feeds = (recommender.recommend_items(user, now=now) for user in tests)
            days = np.array([(now - one.time).total_seconds() / _DAY for feed in feeds for one in feed])
            ndcg = figure(our_ndcg(recommender, None, tests)) if shared_only else ""
        yield [name, ndcg, f"{np.median(days):.0f}", f"{(days > 90).mean():.0%}"]


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def main() -> None:
    """Run the benchmark that the command line describes."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.likes", description=__doc__)
    parser.add_argument(
        "data", type=Path, help="a folder with ml-latest-small/, and each set as NAME.jsonl.gz"
    )
    parser.add_argument("--only", choices=["accuracy", "ages"])
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    arguments = parser.parse_args()
    if arguments.only != "ages":
        dated, undated = (accuracy(arguments.data, dated=one, peers=arguments.peers) for one in (True, False))
        rows = [[method, figure(dated[method]), figure(undated[method])] for method in dated]
        print(table(["nDCG@20", "Likes", "Likes without their times"], rows), end="\n\n")
    if arguments.only != "accuracy":
        print(table(["Set", "nDCG@20", "Median age, days", "Over 90 days"], list(ages(arguments.data))))


if __name__ == "__main__":
    main()
