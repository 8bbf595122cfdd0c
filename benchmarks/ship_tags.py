"""Rebuilds the tag ranker that ships in the package:  python -m benchmarks.ship_tags DATA_FOLDER

It learns from the training posts of five data sets whose terms allow it: as they are, with an encoder, as
young sites, and recast as other kinds of site. It also learns from simulated sites.
"""

from __future__ import annotations

import argparse
from functools import cache
from pathlib import Path

from benchmarks import recast, regular_sites, shared_sites, young_sites
from tagrec_es import Post, Settings
from tagrec_es.meaning import vectors
from tagrec_es.meaning.encoder import Encoder
from tagrec_es.ranker.model import Model
from tagrec_es.readers import read_posts
from tagrec_es.tags.learned import FEATURES
from tagrec_es.tags.name_vectors import NameVectors
from tagrec_es.training import splits
from tagrec_es.training.tag_examples import Site, TagExample, post_hash, replay
from tagrec_es.training.tag_ranker import REPLAYED, fit_trees

SOURCES = ("lobsters", "travel", "cardano", "bookmarks", "jser")
ENCODER = "Xenova/all-MiniLM-L6-v2"
_RECAST = {"travel": (recast.as_a_blog, recast.as_a_news_site), "bookmarks": (recast.as_a_news_site,)}
_TREES = 180
_ENCODED_POSTS = 20_000
_YOUNG_SITES, _REGULAR_SITES, _SHARED_SITES = 340, 700, 20


def ranker(data: Path, without: str = "") -> Model:
    """Fit the shipped ranker, or the one that the same recipe gives without one of its data sets."""
    examples = [example for name in SOURCES if name != without for example in _real(data, name)]
    return Model(fit_trees(examples + _simulated(), num_iterations=_TREES).text, "shipped")


@cache
def _real(data: Path, name: str) -> list[TagExample]:
    posts = splits.newest_tagged(read_posts(data / f"{name}.jsonl.gz")).train
    # A site's ranker must beat the shipped one on these newest posts, so the shipped one may not know them.
    posts = posts[: -min(len(posts), REPLAYED) // 5]
    examples = _replay(posts, 2_000)
    for convert in _RECAST.get(name, ()):
        examples += _replay(convert(posts), 1_000)
    posts = posts[-_ENCODED_POSTS:]
    site = _encoded(posts)
    for seed in range(_YOUNG_SITES):
        examples += young_sites.examples(posts, site, f"{name} {seed}")
    return examples + _replay(posts, 1_000, site)


@cache
def _simulated() -> list[TagExample]:
    """Return examples of simulated sites. Their words mean nothing to an encoder."""
    examples = []
    for seed in range(100, 100 + _SHARED_SITES):
        posts = shared_sites.site(seed, 6_000 if seed % 2 else 1_500)
        examples += _replay(posts, 400, _encoded(posts) if seed % 7 == 0 else None)
    for seed in range(_REGULAR_SITES):
        examples += young_sites.examples(regular_sites.site(seed, 700), Site(), str(seed))
    return examples


def _encoded(posts: list[Post]) -> Site:
    encoder = Encoder.named(ENCODER)
    texts = {post_hash(post): text for post in posts if (text := vectors.post_text(post.title, post.text))}
    distinct = sorted(set(texts.values()))
    pairs = zip(distinct, encoder.encode(distinct), strict=True)
    packed = {text: vectors.pack(encoder.id, text, vector) for text, vector in pairs}
    stored = {id_: packed[text] for id_, text in texts.items()}
    return Site(name_vectors=NameVectors(encoder), post_vectors=stored)


def _replay(posts: list[Post], most: int, site: Site | None = None) -> list[TagExample]:
    """Replay the newest posts. A small site is replayed from its second post, to teach a site's first day."""
    return replay(posts, range(1, len(posts))[-most:], Settings(), lambda *_: None, site)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"a folder with {', '.join(SOURCES)}, each as NAME.jsonl.gz")
    ranker(parser.parse_args().data).ship("tags", FEATURES)
