"""What an encoder costs: in a suggestion, in an ingest, and on the first call of a site with many tags."""

from __future__ import annotations

import random
from functools import partial

import numpy as np

from benchmarks.ship_tags import ENCODER
from benchmarks.speed.measuring import Bench, in_turns, seconds
from benchmarks.speed.tags import after_an_add, suggest
from tagrec_es import Post, Recommender
from tagrec_es.meaning.encoder import Encoder
from tagrec_es.meaning.vectors import post_text
from tagrec_es.readers import read_posts

_STORED, _ASKED, _TURN = 20_000, 1_000, 5_000
_MANY_TAGS = 100_000


def run(bench: Bench) -> None:
    posts = list(read_posts(bench.data / "lobsters.jsonl.gz"))[-_STORED - 2 * _ASKED :]
    stored, warming, asked = posts[:_STORED], posts[_STORED:-_ASKED], posts[-_ASKED:]
    encoder = Encoder.named(ENCODER)
    for name, address in (("embedded", bench.scratch / "meaning.db"), ("Elasticsearch", bench.url)):
        with (
            bench.namespace() as namespace,
            Recommender(address, namespace=f"{namespace}-words") as plain,
            Recommender(address, namespace=namespace, settings={"encoder": ENCODER}) as encoded,
        ):
            plain.add(stored)
            ratio = _ingest_ratio(encoded, encoder, stored)
            bench.ratio(f"Ingest with an encoder, {name}, to the bare encoder", ratio, most=1.3)
            calls = {"without": partial(suggest, plain, None), "with": partial(suggest, encoded, None)}
            in_turns(calls, warming)
            taken = in_turns(calls, asked)
            for how, times in taken.items():
                bench.latency(f"Default tags {how} an encoder, {name}", times)
            ratio = np.median(taken["with"]) / np.median(taken["without"])
            bench.ratio(f"Default tags for a title with an encoder, {name}, to those without", ratio, most=2)
            ratio = after_an_add(encoded, calls["with"], asked[:100])
            bench.ratio(f"The same right after an `add`, {name}, to a steady call", ratio, most=2)
        _many_tags(bench, name, address, stored)


def _ingest_ratio(recommender: Recommender, encoder: Encoder, posts: list[Post]) -> float:
    """Return the time of `add` over that of encoding the same texts, with which it takes turns."""
    bare = whole = 0.0
    for start in range(0, len(posts), _TURN):
        some = posts[start : start + _TURN]
        bare += seconds(encoder.encode, [post_text(post.title, post.text) for post in some])
        whole += seconds(recommender.add, some)
    return whole / bare


def _many_tags(bench: Bench, name: str, address: object, posts: list[Post]) -> None:
    """Time a new recommender's first two calls where 100,000 tags are both in use and on the list."""
    rng = random.Random(0)
    words = sorted({word for post in posts for word in post.title.lower().split() if word.isalpha()})
    tags = list(dict.fromkeys("-".join(rng.sample(words, 2)) for _ in range(2 * _MANY_TAGS)))[:_MANY_TAGS]
    site = [
        Post(post.user, post.item, tags[start::_TURN], post.title) for start, post in enumerate(posts[:_TURN])
    ]
    with bench.namespace() as namespace:
        with Recommender(address, namespace=namespace, settings={"encoder": ENCODER}) as writer:
            writer.add(site)
            writer.save_vocabulary(tags)
        with Recommender(address, namespace=namespace) as recommender:
            first, second = (seconds(suggest, recommender, None, post) for post in posts[-2:])
    bench.fact(
        f"The first two calls with {_MANY_TAGS:,} tags, {name}", f"{first:.1f} s and {1000 * second:.0f} ms"
    )
