"""Measures a generated site with very many reactions, of which nine in ten are private views.

python -m benchmarks.reactions [--url URL] [--reactions 10000000]
"""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from time import sleep

import numpy as np
from elasticsearch import Elasticsearch

from benchmarks.speed import generated
from benchmarks.speed.measuring import Bench, command, in_turns, seconds
from tagrec_es import Post, Reaction, Recommender
from tagrec_es.stores.cluster.write_ids import OVERLAP

_CHUNK = 100_000
_CALLS = 300


def reactions(posts: Sequence[Post], count: int) -> Iterator[Reaction]:
    """Yield reactions in the order of time. Users and items are skewed, and most items are recent."""
    chance = np.random.default_rng(0)
    activity = np.cumsum(chance.lognormal(0, 1.5, count // 50))
    times = np.array([post.time.timestamp() for post in posts])
    for start in range(0, count, _CHUNK):
        size = min(_CHUNK, count - start)
        newest = (start + np.arange(size)) * len(posts) // count
        items = newest - ((newest + 1) ** chance.random(size)).astype(int) + 1
        users = activity.searchsorted(chance.random(size) * activity[-1])
        columns = users, items, chance.random(size) < 0.1, times[newest] + 60
        for user, item, is_like, time in zip(*(column.tolist() for column in columns), strict=True):
            yield Reaction(f"user-{user}", posts[item].item, "like" if is_like else "view", time=time)


def run(bench: Bench, store: str, namespace: str, count: int) -> None:
    """Load the site, and report its rates, sizes and times."""
    posts, cache = list(generated.posts(count // 100)), bench.scratch / "cache"

    def disk() -> int:
        if not bench.url:
            return Path(store).stat().st_size
        with Elasticsearch(bench.url, request_timeout=600) as client:
            client.indices.flush(index=namespace)
            return client.indices.stats(index=namespace)["_all"]["primaries"]["store"]["size_in_bytes"]

    with Recommender(store, namespace=namespace, settings={"cache": str(cache)}) as site:
        bench.fact("Posts stored a second", f"{len(posts) / seconds(site.add, posts):,.0f}")
        before = disk()
        suggest = [partial(site.suggest_tags, user=post.user, title=post.title) for post in posts[-_CALLS:]]
        bench.latency("Tags, before the reactions", [seconds(call) for call in suggest * 2][_CALLS:])
        bench.fact(
            "Reactions stored a second", f"{count / seconds(site.react, reactions(posts, count)):,.0f}"
        )
        if bench.url:  # For this long, every poll of the change feed still looks at the load's writes.
            sleep(OVERLAP)
            bench.wait_for_merges(namespace)
        bench.fact("Reactions", f"{(stored := site.status().reactions):,}")
        bench.fact("Disk, in bytes a reaction", f"{(disk() - before) / stored:.0f}")
        bench.fact("Building the snapshot again", f"{seconds(site.warm):.1f} s")
        bench.fact("The snapshot", f"{sum(file.stat().st_size for file in cache.iterdir()) / 1e6:.0f} MB")
        # The users are drawn as the reactions' are, so that busy ones ask most often.
        users = [one.user for one, _ in zip(reactions(posts, count), range(_CALLS), strict=False)]
        now = posts[-1].time

        def feed(user: str) -> object:
            return site.recommend_items(user, now=now)

        def view(user: str) -> object:
            return site.react([Reaction(user, posts[-1].item, "view")])

        bench.latency("Tags", [seconds(call) for call in suggest * 2][_CALLS:])
        bench.latency("A user's first feed", [seconds(feed, user) for user in users])
        bench.latency("A later feed", [seconds(feed, user) for user in users])
        bench.latency("A feed right after a view", [seconds(feed, user) for user in users if view(user)])
        bench.latency(
            "A feed after the same view again", [seconds(feed, user) for user in users if view(user)]
        )
        writes = {
            "`add` of one post": lambda user: site.add([Post(user, "new", ["tag"], "A new title")]),
            "`react` with one view": lambda user: site.react([Reaction(user, "new", "view")]),
            "`react` with one like": lambda user: site.react([Reaction(user, "new")]),
        }
        for name, taken in in_turns(writes, list(dict.fromkeys(users))).items():
            bench.latency(name, taken)
        bench.fact("`remove_item` of the first item", f"{seconds(site.remove_item, posts[0].item):.2f} s")
    arguments = "--store", store, "--namespace", namespace, "--set", f"cache={cache}"
    taken, memory = command("recommend", *arguments, "--user", users[0])
    bench.fact("`tagrec-es recommend`", f"{taken:.2f} s, {memory:.0f} MB")


def main() -> None:
    """Run the benchmark that the command line describes."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reactions", description=__doc__)
    parser.add_argument(
        "--url", default="", help="an Elasticsearch; by default the embedded store is measured"
    )
    parser.add_argument("--reactions", type=int, default=10_000_000)
    arguments = parser.parse_args()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        bench = Bench(scratch, arguments.url, scratch)
        namespace = stack.enter_context(bench.namespace()) if arguments.url else "tagrec"
        run(bench, arguments.url or str(scratch / "site.db"), namespace, arguments.reactions)
    print(bench.markdown())


if __name__ == "__main__":
    main()
