"""Times one release's calls for `releases.py`. It uses only public names, so it runs with any release.

It reads the name of a call and a range of posts from each line of its input, and prints their seconds.
"""

from __future__ import annotations

import json
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace

from tagrec_es import Post, Recommender
from tagrec_es.readers import read_posts

HELD_OUT = 8_000


def calls(rec: Recommender, arguments: list[str], stored: list[Post]) -> dict[str, Callable[[Post], object]]:
    def suggest(post: Post, **options: object) -> object:
        return rec.suggest_tags(user=post.user, item=post.item, title=post.title, now=post.time, **options)

    def command(*words: str) -> object:
        return subprocess.run(
            [sys.executable, "-P", "-m", *words, *arguments], capture_output=True, check=True
        )

    return {
        "Default tags": suggest,
        "`star`": lambda post: suggest(post, method="star"),
        "Four keystrokes": lambda post: [suggest(post, prefix=post.tags[0][:n]) for n in range(1, 5)],
        "`similar_items`": lambda post: rec.similar_items(stored[post.time.second * 997].item, now=post.time),
        "The feed": lambda post: rec.recommend_items(post.user, now=post.time),
        "`tags()`": lambda _: rec.tags(),
        "`related_tags`": lambda post: rec.related_tags(post.tags[0]),
        "`duplicate_tags`": lambda _: rec.duplicate_tags(),
        "`tagrec-es suggest`": lambda post: command("tagrec_es", "suggest", f"on {post.title}"),
        "`tagrec-es recommend`": lambda post: command("tagrec_es", "recommend", post.user),
        "`add` of one post": lambda post: rec.add([replace(post, item=f"{post.item}#again")]),
        "`train()`": lambda _: rec.train(),
    }


def main(data: str, store: str, namespace: str) -> None:
    posts = list(read_posts(data))
    stored, later = posts[:-HELD_OUT], posts[-HELD_OUT:]
    with Recommender(store, namespace=namespace) as rec:
        started = time.perf_counter()
        if not rec.exists():
            rec.add(stored)
        print(json.dumps([time.perf_counter() - started]), flush=True)
        known = calls(rec, ["--store", store, "--namespace", namespace], stored)
        for line in sys.stdin:
            name, start, stop = json.loads(line)
            taken = []
            for post in later[start:stop]:
                started = time.perf_counter()
                known[name](post)
                taken.append(time.perf_counter() - started)
            print(json.dumps(taken), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
