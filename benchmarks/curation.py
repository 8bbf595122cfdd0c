"""Times the curation calls on a generated site with many tags, against one pass over its posts.

python -m benchmarks.curation [--posts 200000] [--url CLUSTER]
"""

from __future__ import annotations

import argparse
import random
import string
import time
from collections import Counter

from tagrec_es import Post, Settings
from tagrec_es.evaluation.scratch import scratch_store


def generated(size: int) -> list[Post]:
    """Return posts that each have one of 20 common tags and two tags of their own."""
    rng = random.Random(0)

    def rare() -> str:
        return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(5, 14)))

    return [Post(f"u{rng.randrange(5_000)}", f"i{n}", [f"t{n % 20}", rare(), rare()]) for n in range(size)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=200_000)
    parser.add_argument("--url", help="A cluster to run on. By default, the embedded store.")
    given = parser.parse_args()
    posts = generated(given.posts)
    with scratch_store(posts, Settings(), given.url, lambda *_: None) as recommender:
        recommender.warm(items=False)
        counts = {info.tag: info.posts for info in recommender.tags()}
        assert counts == Counter(tag for post in posts for tag in post.tags)
        print(f"{len(posts):,} posts, {len(counts):,} tags")
        calls = {
            "posts": lambda: sum(1 for _ in recommender.posts()),
            "tags": recommender.tags,
            "related_tags, of a tag on 5% of the posts": lambda: recommender.related_tags("t0"),
            "duplicate_tags": recommender.duplicate_tags,
            "merge_tags, of that tag": lambda: recommender.merge_tags(["t0"], "t1"),
        }
        seconds = {}
        for name, call in calls.items():
            began, cpu = time.perf_counter(), time.process_time()
            call()
            seconds[name], cpu = time.perf_counter() - began, time.process_time() - cpu
            print(
                f"{name}: {seconds[name]:.2f} s ({cpu:.2f} s of CPU), {seconds[name] / seconds['posts']:.2f}×"
            )


if __name__ == "__main__":
    main()
