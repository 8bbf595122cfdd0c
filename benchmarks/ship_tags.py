"""Rebuilds the tag ranker that ships in the package:  python -m benchmarks.ship_tags DATA_FOLDER

It learns from simulated sites and from four sets whose terms allow it, and never from their test posts.
"""

from __future__ import annotations

import argparse
from functools import cache
from pathlib import Path

from benchmarks import shared_sites
from tagrec_es import Settings
from tagrec_es.evaluation import splits
from tagrec_es.model import Model
from tagrec_es.readers import read_posts
from tagrec_es.tags.learned.examples import Example, replay
from tagrec_es.tags.learned.training import grow

SOURCES = ("lobsters", "travel", "cardano", "bookmarks")
_TREES = 250


def ranker(data: Path, without: str = "") -> Model:
    """The shipped ranker, or the one that the same recipe gives without one of its sets."""
    examples = [each for name in SOURCES if name != without for each in _real(data / f"{name}.jsonl.gz")]
    return Model(grow(examples + _simulated(), _TREES).text, "shipped")


@cache
def _real(path: Path) -> list[Example]:
    earlier = splits.newest_tagged(read_posts(path)).train
    return replay(earlier, min(3_000, len(earlier) * 49 // 50), Settings(), lambda *_: None)


@cache
def _simulated() -> list[Example]:
    sites = (shared_sites.site(seed, 6_000) for seed in range(4))
    return [each for posts in sites for each in replay(posts, 700, Settings(), lambda *_: None)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"a folder with {', '.join(SOURCES)}, each as NAME.jsonl.gz")
    ranker(parser.parse_args().data).ship("tags")
