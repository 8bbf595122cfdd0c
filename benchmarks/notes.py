"""Times each step of tagging a folder of Markdown:  python -m benchmarks.notes [--sizes 5000 50000]

The notes are generated. Each has YAML front matter and about 2 KB of Markdown, and one in five has no tags.
If the tagging is stopped at its limit, each of those is given one tag, so that there is something to write.
"""

from __future__ import annotations

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

from benchmarks.speed import generated
from tagrec_es import Recommender

STEPS = {
    "`ingest`": "ingest notes --user me",
    "`suggest --untagged --apply`": "suggest --untagged --user me --apply",
    "`export --in-place`": "export --original notes --in-place",
    "`export --in-place` again": "export --original notes --in-place",
}
FAILED = "It failed or was stopped."


def write_notes(count: int, folder: Path) -> None:
    """Write a site's posts as notes. A body mixes the titles of its own topic with any others."""
    posts, chance = list(generated.posts(count)), random.Random(count)
    topics: dict[str, list[str]] = {}
    for post in posts:
        topics.setdefault(post.tags[0], []).append(post.title)
    for number, post in enumerate(posts):
        sentences = chance.choices(topics[post.tags[0]], k=20) + [
            p.title for p in chance.choices(posts, k=35)
        ]
        chance.shuffle(sentences)
        paragraphs = [". ".join(sentences[start : start + 11]) + "." for start in range(0, 55, 11)]
        tags = f"tags: [{', '.join(post.tags)}]\n" * bool(number % 5)
        path = folder / f"{post.time:%Y/%m}/{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            f"---\ntitle: {post.title}\ndate: {post.time:%Y-%m-%d}\n{tags}---\n\n## {sentences[0]}\n\n"
            f"- **{sentences[1]}**\n- [{sentences[2]}]({post.item})\n\n" + "\n\n".join(paragraphs) + "\n"
        )


def tag_the_rest(store: Path) -> None:
    with Recommender(store) as recommender:
        recommender.add([replace(post, tags=["other"]) for post in recommender.posts() if not post.tags])


def run(step: str, folder: Path, limit: int) -> str:
    """Run a command, and return its times, its peak memory and what it said."""
    began = time.monotonic()
    command = ["timeout", str(limit), sys.executable, "-m", "tagrec_es", *step.split()]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        said = " ".join(process.stderr.read().decode().split())
        _, status, usage = os.wait4(process.pid, 0)
    ending = said[:100] if status == 0 else f"{FAILED} {said[-100:]}"
    times = f"{time.monotonic() - began:.1f} s | {usage.ru_utime + usage.ru_stime:.1f} s"
    return f"{times} | {usage.ru_maxrss / 1024:.0f} MB | {ending}"


def main(sizes: list[int], limit: int) -> None:
    print("| Notes | Step | Time | CPU time | Peak memory | Outcome |\n|---|---|---|---|---|---|")
    for count in sizes:
        # The pool does the work that takes memory, because a child's peak starts from its parent's.
        with tempfile.TemporaryDirectory() as name, get_context("spawn").Pool(1) as pool:
            pool.apply(write_notes, (count, Path(name, "notes")))
            for label, step in STEPS.items():
                outcome = run(step, Path(name), limit if step.startswith("suggest") else 0)
                print(f"| {count:,} | {label} | {outcome} |", flush=True)
                if FAILED in outcome:
                    pool.apply(tag_the_rest, (Path(name, "tagrec.db"),))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[5_000, 50_000])
    parser.add_argument("--limit", type=int, default=3600, help="the most seconds for the tagging")
    main(**vars(parser.parse_args()))
