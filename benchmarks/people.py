"""Measures `similar_users` and `trending_tags`.

python -m benchmarks.people DATA [--only neighbours|trends|speed] [--earlier]
"""

from __future__ import annotations

import argparse
import random
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import hypot, log, log1p
from pathlib import Path
from statistics import fmean, quantiles

from benchmarks.speed import generated
from benchmarks.tables import figure, table
from tagrec_es import Post, Recommender
from tagrec_es.post import tag_key
from tagrec_es.readers import read_posts
from tagrec_es.schema.records import time_of
from tagrec_es.training import metrics, splits

_PLACES = 10
_USERS = 500
_MOMENTS = 200
_COPIER = "an account that copies everything"
_COPIED = 500
"""The copier first copies this many of the newest posts, and then all the others."""
_DAY = 86_400

Terms = Callable[[Post], Iterable[str]]


def _tags(post: Post) -> Iterable[str]:
    return map(tag_key, post.tags)


def _item(post: Post) -> Iterable[str]:
    return [post.item]


_PREDICTED = {"lobsters": _tags, "movielens": _item, "travel": _tags, "travel-favourites": _item}


class Later:
    """What each person posted after the cut, as a unit TF-IDF vector."""

    def __init__(self, split: splits.Split, terms: Terms) -> None:
        frequencies = Counter(term for post in split.train for term in terms(post))
        self.vectors = {}
        for user, posts in splits.by_user(split.test).items():
            counts = Counter(term for post in posts for term in terms(post))
            weights = {
                term: (1 + log(count)) * log1p(len(split.train) / (frequencies[term] or 1))
                for term, count in counts.items()
            }
            length = hypot(*weights.values())
            self.vectors[user] = {term: weight / length for term, weight in weights.items()}

    def cosine(self, user: str, others: Sequence[str]) -> float:
        """Return the mean cosine over a list's places. An empty place or a silent person gives 0."""
        own, theirs = self.vectors[user], [self.vectors.get(other, {}) for other in others]
        return sum(own[term] * one[term] for one in theirs for term in own.keys() & one.keys()) / _PLACES

    def ndcg(self, user: str, others: Sequence[str]) -> float:
        """Return the nDCG@10 of the terms that weigh most in the others' vectors together."""
        votes: Counter[str] = Counter()
        for other in others:
            votes.update(self.vectors.get(other, {}))
        ranked, own = sorted(votes, key=lambda term: (-votes[term], term)), self.vectors[user]
        return metrics.ndcg(metrics.hits(ranked[:10], own, 10), len(own))[-1]


def neighbours(data: Path, earlier: bool) -> Iterator[list[str]]:
    """Yield rows that compare `similar_users` with the busiest users, on the newest fifth of each site."""
    for name, terms in _PREDICTED.items():
        split = splits.newest_of_all(_read(data, name), 20)
        split = splits.newest_of_all(split.train, 20) if earlier else split
        later, sizes = Later(split, terms), Counter(post.user for post in split.train)
        users = sorted(user for user, vector in later.vectors.items() if vector and sizes[user] >= 2)
        users = random.Random(0).sample(users, min(len(users), _USERS))
        lately = Counter(post.user for post in split.train[-len(split.train) // 10 :])
        lists = {"busiest": _busiest(sizes, users), "busiest lately": _busiest(lately, users)}
        fooled = []
        with Recommender(":memory:") as recommender:
            recommender.add(split.train)
            lists["`similar_users`"] = _similar(recommender, users)
            for copied in (split.train[-_COPIED:], split.train[:-_COPIED]):
                recommender.add(replace(post, user=_COPIER) for post in copied)
                fooled.append(fmean(_COPIER in others for others in _similar(recommender, users)))
        for method, found in lists.items():
            scores = (fmean(map(score, users, found)) for score in (later.cosine, later.ndcg))
            people = len({other for others in found for other in others})
            copier = "; ".join(f"{share:.0%}" for share in fooled) if "similar" in method else ""
            yield [f"{name}, {len(users)} users", method, *map(figure, scores), str(people), copier]


def trends(data: Path) -> Iterator[list[str]]:
    """Yield how often any tag is listed, and one that scores over 1, with real and with shuffled times."""
    for name in ("lobsters", "movielens", "travel"):
        posts, shares = sorted(_read(data, name), key=time_of), []
        times, chance = list(map(time_of, posts)), random.Random(0)
        shuffled = sorted(times, key=lambda moment: (moment // (365 * _DAY), chance.random()))
        for given in (times, shuffled):
            with Recommender(":memory:") as recommender:
                recommender.add(
                    Post(p.user, p.item, p.tags, time=t) for p, t in zip(posts, given, strict=True)
                )
                lists = [recommender.trending_tags(now=now) for now in _moments(times)]
            best = [found[0].score if found else 0 for found in lists]
            shares.append("; ".join(f"{fmean(score > least for score in best):.0%}" for least in (0, 1)))
        yield [name, *shares]


def speed(data: Path) -> Iterator[list[str]]:
    """Yield each call's median and 95th percentile on the embedded store. Busy users ask more often."""
    busy = (replace(post, time=1e9 + n * _DAY / 5_000) for n, post in enumerate(generated.posts(300_000)))
    for name, posts in (("lobsters", _read(data, "lobsters")), ("generated", list(busy))):
        users = [post.user for post in random.Random(0).sample(posts, _MOMENTS)]
        moments = _moments(sorted(map(time_of, posts))[len(posts) // 2 :])
        with Recommender(":memory:") as recommender:
            recommender.add(posts)
            recommender.warm(items=False)
            yield [
                f"{name}, {len(posts):,} posts",
                _timed(partial(recommender.similar_users, user) for user in users),
                _timed(partial(recommender.trending_tags, now=now) for now in moments),
            ]


def _read(data: Path, name: str) -> list[Post]:
    return list({(post.user, post.item): post for post in read_posts(data / f"{name}.jsonl.gz")}.values())


def _busiest(sizes: Counter[str], users: Sequence[str]) -> list[list[str]]:
    busiest = [other for other, _ in sizes.most_common(_PLACES + 1)]
    return [[other for other in busiest if other != user][:_PLACES] for user in users]


def _similar(recommender: Recommender, users: Sequence[str]) -> list[list[str]]:
    return [[found.user for found in recommender.similar_users(user, limit=_PLACES)] for user in users]


def _moments(times: Sequence[float]) -> Sequence[float]:
    """Return some evenly spaced ones of a site's ascending times, after its first tenth."""
    return times[len(times) // 10 :: len(times) // _MOMENTS]


def _timed(calls: Iterable[Callable[[], object]]) -> str:
    seconds = []
    for call in calls:
        began = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - began)
    cuts = quantiles(seconds, n=20)
    return f"{cuts[9] * 1000:.1f} ms; {cuts[18] * 1000:.1f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["neighbours", "trends", "speed"])
    parser.add_argument("--earlier", action="store_true", help="Use the cut on which settings are chosen.")
    given = parser.parse_args()
    tables = {
        "neighbours": (
            ["Site", "List", "Cosine", "nDCG@10", "People listed", "Lists with a copier"],
            neighbours(given.data, given.earlier),
        ),
        "trends": (["Site", "Real times", "Shuffled times"], trends(given.data)),
        "speed": (["Site", "`similar_users`", "`trending_tags`"], speed(given.data)),
    }
    for name, (head, rows) in tables.items():
        if given.only in (None, name):
            print(table(head, list(rows)), end="\n\n")


if __name__ == "__main__":
    main()
