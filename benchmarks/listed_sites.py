"""Makes examples of young sites that have a list of tags, from the posts of a real site.

No data set has such sites. So each one here has a stretch of the posts, and a list drawn from the others.
"""

from __future__ import annotations

import random
import string
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from tagrec_es import Post, Settings, Tag
from tagrec_es.meaning import vectors
from tagrec_es.meaning.encoder import Encoder
from tagrec_es.post import tag_key
from tagrec_es.schema.analysis import words
from tagrec_es.training.tag_examples import Replay, Site, TagExample, Variant
from tagrec_es.vocabulary import Vocabulary

_STORED = (0, 0, 0, 0, 1, 3, 5, 10, 30, 100, 300, 1_000)
_ASKED = 30
_LISTED_FROM = 3_000
_ONE_TOPIC_FIRST = 0.5
_OFF_TOPIC = 0.2
"""The share of the posts without any listed tag that are asked about all the same."""


def examples(posts: Sequence[Post], site: Site, seed: str) -> Iterator[TagExample]:
    """Yield the examples of one site. Each query comes once with its vector, and once without."""
    assert site.name_vectors, "the examples need an encoder"
    rng = random.Random(seed)
    size = min(rng.choice(_STORED), len(posts) // 2)
    stop = rng.randrange(size + 2 * _ASKED, len(posts) + 1)
    start = stop - size - 2 * _ASKED
    others = [*posts[:start], *posts[stop:]]
    vocabulary = _vocabulary(rng, rng.sample(others, min(len(others), _LISTED_FROM)))
    stretch = list(map(vocabulary.applied_to, posts[start:stop]))
    asked = [post for post in stretch[size:] if post.tags or rng.random() < _OFF_TOPIC][:_ASKED]
    with closing(Replay(Settings(), replace(site, vocabulary=vocabulary))) as scratch:
        stored = [post for post in stretch[:size] if post.tags]
        if stored and asked and size <= 100 and rng.random() < _ONE_TOPIC_FIRST:
            stored, asked = _one_topic_first(rng, list(map(vocabulary.applied_to, others)), size, asked)
        scratch.add(stored)
        variants = list(map(scratch.as_it_is, asked))
        if rng.random() < 0.3:  # A save form often has no more than a title.
            variants = [_encoded(replace(post, text=""), site.name_vectors.encoder) for post in asked]
        variants += (_encoded(_nonsense(rng), site.name_vectors.encoder) for _ in range(2))
        for variant in variants:
            yield scratch.example(0, "fresh", variant)
            yield scratch.example(0, "fresh", variant._replace(vector=None))


def _one_topic_first(
    rng: random.Random, posts: Sequence[Post], size: int, asked: Sequence[Post]
) -> tuple[list[Post], list[Post]]:
    """Return the posts of one author who has just tagged a few topics, and is asked about any topic."""
    tagged = [post for post in posts if post.tags]
    topics = {rng.choice(rng.choice(tagged).tags) for _ in range(rng.randint(1, 3))}
    on_topic = [post for post in tagged if not topics.isdisjoint(post.tags)]
    stored = rng.sample(on_topic, min(size, len(on_topic)))
    user, time, pause = asked[0].user, asked[0].time.timestamp(), rng.choice([1, 60, 86_400])
    stored = [replace(post, user=user, time=time - pause * age) for age, post in enumerate(stored, 1)]
    return stored, [replace(post, user=user, time=time) for post in asked]


def _vocabulary(rng: random.Random, posts: Sequence[Post]) -> Vocabulary:
    """Return a closed list of the commonest tags or an open one of them all, with or without descriptions."""
    titles = defaultdict(list)
    for post in posts:
        for tag in post.tags:
            titles[tag_key(tag)].append(post.title)
    closed = rng.random() < 0.4
    keys = sorted(titles, key=lambda key: -len(titles[key]))[: rng.choice([3, 8, 20, 60]) if closed else 600]
    rng.shuffle(keys)
    described = rng.choice([0, 0, 0.2, 1])
    everywhere = Counter(word for post in posts for word in set(words(post.title)))
    tags = [Tag(key, _description(key, titles[key], everywhere) * (rng.random() < described)) for key in keys]
    return Vocabulary(tags, closed=closed)


def _description(key: str, titles: Sequence[str], everywhere: Counter[str]) -> str:
    """Describe a tag by the words that set its posts apart, or less well by the title of one of them."""
    rng = random.Random(key)
    if rng.random() < 0.4:
        return f"Questions such as: {titles[0][:200]}"
    counts = Counter(word for title in titles for word in dict.fromkeys(words(title)))
    telling = sorted(counts, key=lambda word: -counts[word] / (everywhere[word] + 10))[:12]
    return "About " + ", ".join(rng.sample(telling, min(len(telling), rng.randint(3, 8))))


def _nonsense(rng: random.Random) -> Post:
    letters = (
        "".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 8))) for _ in range(rng.randint(1, 4))
    )
    return Post("\0nobody", "\0nothing", title=" ".join(letters), time=None)


def _encoded(post: Post, encoder: Encoder) -> Variant:
    text = vectors.post_text(post.title, post.text)
    return Variant(post, vectors.pack(encoder.id, text, encoder.encode([text])[0]) if text else None)
