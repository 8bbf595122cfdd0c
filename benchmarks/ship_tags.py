"""Rebuilds the tag ranker that ships in the package:  python -m benchmarks.ship_tags DATA_FOLDER

The ranker learns from the training posts of four data sets whose terms allow it, from two of those sets
recast as other kinds of site, and from simulated sites.
"""

from __future__ import annotations

import argparse
from functools import cache
from pathlib import Path

from benchmarks import recast, shared_sites
from tagrec_es import Post, Settings
from tagrec_es.ranker.model import Model
from tagrec_es.readers import read_posts
from tagrec_es.tags.learned import FEATURES
from tagrec_es.training import splits
from tagrec_es.training.tag_examples import TagExample, replay
from tagrec_es.training.tag_ranker import fit_trees

SOURCES = ("lobsters", "travel", "cardano", "bookmarks")
_RECAST = {"travel": (recast.as_a_blog, recast.as_a_news_site), "bookmarks": (recast.as_a_news_site,)}
_TREES = 170


def ranker(data: Path, without: str = "") -> Model:
    """Fit the shipped ranker, or the one that the same recipe gives without one of its data sets."""
    examples = [example for name in SOURCES if name != without for example in _real(data, name)]
    return Model(fit_trees(examples + _simulated(), _TREES).text, "shipped")


@cache
def _real(data: Path, name: str) -> list[TagExample]:
    earlier = splits.newest_tagged(read_posts(data / f"{name}.jsonl.gz")).train
    recasts = (convert(earlier) for convert in _RECAST.get(name, ()))
    return _replay(earlier, 2_500) + [example for posts in recasts for example in _replay(posts, 1_200)]


@cache
def _simulated() -> list[TagExample]:
    sites = (shared_sites.site(seed, 6_000) for seed in range(4))
    return [example for posts in sites for example in _replay(posts, 500)]


def _replay(posts: list[Post], most: int) -> list[TagExample]:
    """Replay the newest posts. A small site is replayed from its second post, to teach a site's first day."""
    return replay(posts, min(most, len(posts) - 1), Settings(), lambda *_: None)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"a folder with {', '.join(SOURCES)}, each as NAME.jsonl.gz")
    ranker(parser.parse_args().data).ship("tags", FEATURES)
