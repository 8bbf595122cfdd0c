"""A seeded site of any size, skewed as real ones are.

Users' sizes are log-normal. Words, tags, hosts and items follow power laws, and their numbers grow with
the site. An item belongs to a topic, which gives it some of its words and most of its tags. A title's words
are as common as on lobsters: their posts come to 2% of all at the median, and 7% at the 95th percentile. The
commonest tag is on under 2% of the posts, as on MovieLens.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

import numpy as np

from tagrec_es import Post

_CHUNK = 100_000
_SYLLABLES = ["".join(letters) for letters in product("bdfgkmnprtvz", "aiou")]
_START, _YEARS = 1.3e9, 10


def posts(count: int, seed: int = 0) -> Iterator[Post]:
    """Oldest first. The same count gives the same site, and another seed other posts on it."""
    site = np.random.default_rng(count)
    activity = np.cumsum(site.lognormal(0, 2, count // 16))
    names = [_name(number) for number in range(int(120 * count**0.5))]
    topics = len(names) // 40
    chance = np.random.default_rng([count, seed])
    for start in range(0, count, _CHUNK):
        size = min(_CHUNK, count - start)
        users = activity.searchsorted(chance.random(size) * activity[-1])
        # Half of the posts are of items that many may save, and half of items that nobody else has.
        shared = _zipf(chance.random(size), count // 8, 0.7)
        items = np.where(chance.random(size) < 0.5, shared, count * (seed + 1) + start + np.arange(size))
        # What belongs to the item is drawn from its number, and so is the same on each of its posts.
        fixed = _uniform(items[:, None] * 16 + np.arange(16))
        topic = _zipf(fixed[:, :1], topics, 0.9)
        topical = (40 * topic + _zipf(fixed[:, 1:4], 200, 0.8)) % len(names)
        words = np.hstack([topical, _zipf(fixed[:, 4:11], len(names), 1.4, head=35)])
        lengths = 2 + (fixed[:, 11] * 8).astype(int)
        hosts = _zipf(fixed[:, 12], count // 4, 0.95)
        tags = 40 * topic + _zipf(chance.random((size, 5)), 30, 1.6)
        tags = np.where(
            chance.random((size, 5)) < 0.2, _zipf(chance.random((size, 5)), len(names), 0.9), tags
        )
        tag_counts = np.minimum(chance.geometric(0.45, size), 5)
        columns = users, items, hosts, words, lengths, tags, tag_counts
        for at, row in enumerate(zip(*(column.tolist() for column in columns), strict=True), start):
            user, item, host, its_words, length, its_tags, tag_count = row
            yield Post(
                user=f"user-{user}",
                item=f"https://site{host}.example/{item}",
                tags=[names[tag] for tag in its_tags[:tag_count]],
                title=" ".join([names[word] for word in its_words[:length]]),
                time=_START + _YEARS * 365 * 86_400 * (at / count + seed),
            )


def _zipf(uniform: np.ndarray, size: int, skew: float, head: int = 3) -> np.ndarray:
    """Numbers below `size`, the n-th with a chance near (n + head)^−skew."""
    power = 1 - skew
    low, high = head**power, (size + head) ** power
    return np.minimum(((low + uniform * (high - low)) ** (1 / power)).astype(int) - head, size - 1).clip(0)


def _uniform(numbers: np.ndarray) -> np.ndarray:
    """A hash of each number, from 0 to 1."""
    mixed = numbers.astype(np.uint64)
    for _ in range(3):
        mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed >> np.uint64(11)) / 2**53


def _name(number: int) -> str:
    number += len(_SYLLABLES)
    syllables = []
    while number:
        number, last = divmod(number, len(_SYLLABLES))
        syllables.append(_SYLLABLES[last])
    return "".join(syllables)
