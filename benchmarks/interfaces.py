"""Times the calls beyond suggesting, through the library, the service and the command.

python -m benchmarks.interfaces [--url CLUSTER] [--sizes 3000 300000]
"""

from __future__ import annotations

import argparse
import random
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

import requests

from benchmarks.speed import generated
from benchmarks.tables import table
from tagrec_es import Post, Reaction, Recommender
from tests.server.running import TOKEN, serving
from tests.servers import Api

_CALLS = 5


def calls(post: Post) -> dict[str, tuple[dict[str, object], list[str]]]:
    """Return each call's arguments for a post, and the command's."""
    user, item, title, tag, now = post.user, post.item, post.title, post.tags[0], post.time.isoformat()
    like, word = {"user": user, "item": item}, title.split()[0]
    return {
        "react": ({"reactions": [like]}, ["react", "--user", user, "--item", item]),
        "reactions": ({"user": user}, ["reactions", user]),
        "unreact": (like, ["unreact", user, item]),
        "similar_items": ({"title": title}, ["similar", "--title", title]),
        "similar_users": ({"user": user}, ["similar-users", user]),
        "trending_tags": ({"now": post.time.timestamp()}, ["trending-tags", "--now", now]),
        "users": ({"offset": 100}, ["users", "--offset", "100"]),
        "suggest_new_tags": ({"user": user, "title": title}, ["suggest-new-tags", title, "--user", user]),
        "search_posts": ({"user": user, "words": word}, ["search-posts", word, "--user", user]),
        "ignore_duplicates": (
            {"tags": [tag, f"{tag}s"], "user": user},
            ["duplicate-tags", "--ignore", tag, f"{tag}s", "--user", user],
        ),
        "training": ({}, []),
        "status": ({}, ["status"]),
        "remove_tags": ({"tags": [tag], "user": user}, ["remove-tags", tag, "--user", user]),
    }


def in_library(recommender: Recommender, name: str, arguments: dict) -> None:
    if name == "react":
        arguments = {"reactions": [Reaction(**fields) for fields in arguments["reactions"]]}
    if isinstance(result := getattr(recommender, name)(**arguments), Iterator):
        list(result)


def over_http(session: requests.Session, url: str, name: str, arguments: dict) -> None:
    session.post(f"{url}/v1/{name}", json=arguments).raise_for_status()


def milliseconds(runs: list[Callable[[], object]]) -> str:
    times = []
    for run in runs:
        began = time.perf_counter()
        run()
        times.append(1_000 * (time.perf_counter() - began))
    return f"{median(times):,.0f}" if median(times) >= 10 else f"{median(times):.1f}"


def measure(size: int, store: str, namespace: str) -> dict[str, str]:
    """Return each call's median times on a generated site, which has as many likes as posts."""
    posts, chance, found = list(generated.posts(size)), random.Random(0), {}
    place = ["--store", store, "--namespace", namespace]
    with Recommender(store, namespace=namespace) as recommender, requests.Session() as session:
        recommender.add(posts)
        recommender.react(Reaction(chance.choice(posts).user, post.item, time=post.time) for post in posts)
        recommender.warm()
        session.headers["Authorization"] = f"Bearer {TOKEN}"
        with serving(store, "--namespace", namespace) as service:
            for name in calls(posts[0]):
                asked = [calls(post)[name] for post in chance.sample(posts[-size // 10 :], 2 * _CALLS + 1)]
                command = [sys.executable, "-m", "tagrec_es", *asked[-1][1], *place]
                ways = (
                    [partial(in_library, recommender, name, given) for given, _ in asked[:_CALLS]],
                    [partial(over_http, session, service.url, name, given) for given, _ in asked[_CALLS:-1]],
                    [partial(subprocess.run, command, check=True, capture_output=True)] * bool(asked[0][1]),
                )
                found[name] = "; ".join(map(milliseconds, filter(None, ways)))
    return found


def main(url: str | None, sizes: list[int]) -> None:
    columns = {}
    for size in sizes:
        namespace = f"bench-{secrets.token_hex(4)}"
        with tempfile.TemporaryDirectory() as folder:
            try:
                columns[f"{size:,} posts"] = measure(size, url or str(Path(folder, "site.db")), namespace)
            finally:
                if url:
                    Api(url).delete_indices(namespace)
    rows = [
        [f"`{name}`", *(column[name] for column in columns.values())] for name in next(iter(columns.values()))
    ]
    print(table(["Milliseconds: library; service; command", *columns], rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", help="a cluster; by default the embedded store is used")
    parser.add_argument("--sizes", type=int, nargs="+", default=[3_000, 300_000])
    main(**vars(parser.parse_args()))
