"""Rebuilds the tag models that ship in the package:  python -m benchmarks.ship_tags DATA_FOLDER

The ranker learns from the training posts of four data sets whose terms allow it, from two of those sets
recast as other kinds of site, and from simulated sites. The two rerankers learn from the same four sets, as
they are and as young sites with a list of tags, and from simulated sites.
"""

from __future__ import annotations

import argparse
from functools import cache
from pathlib import Path

from benchmarks import listed_sites, recast, shared_sites
from tagrec_es import Post, Settings
from tagrec_es.meaning import vectors
from tagrec_es.meaning.encoder import Encoder
from tagrec_es.ranker.model import Model
from tagrec_es.readers import read_posts
from tagrec_es.tags.learned import FEATURES, MEANING_RERANKER_FEATURES, shipped
from tagrec_es.tags.learned.reranking import LIST_RERANKER_FEATURES
from tagrec_es.tags.name_vectors import NameVectors
from tagrec_es.training import splits
from tagrec_es.training.tag_examples import Site, TagExample, post_hash, replay
from tagrec_es.training.tag_ranker import fit_reranker, fit_trees

SOURCES = ("lobsters", "travel", "cardano", "bookmarks")
_RECAST = {"travel": (recast.as_a_blog, recast.as_a_news_site), "bookmarks": (recast.as_a_news_site,)}
_TREES = 170
ENCODER = "Xenova/all-MiniLM-L6-v2"
_RERANKER_TREES = 150
_ENCODED_POSTS = 20_000
_LISTED_SITES = 120


def ranker(data: Path, without: str = "") -> Model:
    """Fit the shipped ranker, or the one that the same recipe gives without one of its data sets."""
    examples = [example for name in SOURCES if name != without for example in _real(data, name)]
    return Model(fit_trees(examples + _simulated(), _TREES).text, "shipped")


def rerankers(data: Path, first_stage: Model, without: str = "") -> tuple[Model, Model]:
    """Fit the rerankers for posts with and without a vector, from all the data sets or without one."""
    examples = [example for name in SOURCES if name != without for example in _with_lists(data, name)]
    examples += _simulated_with_vectors()
    by_meaning = [example for example in examples if example.inputs.has_vector]
    by_list = [example for example in examples if not example.inputs.has_vector]
    return fit_reranker(by_meaning, first_stage, _RERANKER_TREES), fit_reranker(
        by_list, first_stage, _RERANKER_TREES
    )


@cache
def _with_lists(data: Path, name: str) -> list[TagExample]:
    posts = splits.newest_tagged(read_posts(data / f"{name}.jsonl.gz")).train[-_ENCODED_POSTS:]
    site = _encoded(posts)
    young = (listed_sites.examples(posts, site, f"{name} {seed}") for seed in range(_LISTED_SITES))
    return _replay(posts, 1_500, site) + [example for examples in young for example in examples]


@cache
def _real(data: Path, name: str) -> list[TagExample]:
    earlier = splits.newest_tagged(read_posts(data / f"{name}.jsonl.gz")).train
    recasts = (convert(earlier) for convert in _RECAST.get(name, ()))
    return _replay(earlier, 2_500) + [example for posts in recasts for example in _replay(posts, 1_200)]


@cache
def _simulated() -> list[TagExample]:
    sites = (shared_sites.site(seed, 6_000) for seed in range(4))
    return [example for posts in sites for example in _replay(posts, 500)]


@cache
def _simulated_with_vectors() -> list[TagExample]:
    """Return examples of sites where people share items. Their words mean nothing, so the ranker is right."""
    sites = (shared_sites.site(seed, 6_000) for seed in range(4, 10))
    return [example for posts in sites for example in _replay(posts, 400, _encoded(posts))]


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
    return replay(posts, min(most, len(posts) - 1), Settings(), lambda *_: None, site)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"a folder with {', '.join(SOURCES)}, each as NAME.jsonl.gz")
    parser.add_argument("--only-rerankers", action="store_true", help="keep the ranker as it is")
    arguments = parser.parse_args()
    model = shipped() if arguments.only_rerankers else ranker(arguments.data)
    model.ship("tags", FEATURES)
    with_vector, without_vector = rerankers(arguments.data, model)
    with_vector.ship("tags-meaning", MEANING_RERANKER_FEATURES)
    without_vector.ship("tags-listed", LIST_RERANKER_FEATURES)
