"""Simulated sites on which many people tag the same items, each in their own way.

The real sets that the shipped tag ranker may learn from have no such site. These sites teach it that
another person's tags on the same item are only a hint, and that people tag in bursts.
"""

from __future__ import annotations

import random
import string
from dataclasses import dataclass, field

from tagrec_es import Post

_DAY = 86_400


@dataclass
class _Item:
    name: str
    title: str
    text: str
    tags: list[str]
    given: list[str] = field(default_factory=list)


@dataclass
class _User:
    name: str
    inclinations: list[float]
    """How inclined the user is to describe the item, copy others, reuse an own tag, or invent a tag."""
    habits: list[str]
    size: float
    """The probability that the user adds one more tag to a post."""
    themed: float
    """The probability that a burst of the user's posts shares a tag."""
    saved: set[str] = field(default_factory=set)
    used: list[str] = field(default_factory=list)


def site(seed: int, size: int) -> list[Post]:
    """Return one site's posts, oldest first. The seed also picks what kind of site it is."""
    rng = random.Random(seed)
    items = _items(rng, size // rng.choice([3, 6, 12]))
    by_tag: dict[str, list[_Item]] = {}
    for item in items:
        for tag in item.tags:
            by_tag.setdefault(tag, []).append(item)
    leaning = [
        rng.uniform(0.5, 1.5),
        rng.uniform(0.2, 1),
        rng.uniform(0.2, 1),
        rng.uniform(0.1, 0.8),
    ]
    users = [_user(rng, index, leaning) for index in range(size // 15)]
    posts: list[Post] = []
    time = 1e9
    while len(posts) < size:
        user = _zipf(rng, users, 0.8)
        time += rng.expovariate(1 / _DAY) * 0.2
        theme = None
        for _ in range(min(int(rng.paretovariate(0.9)), 80)):
            if theme is None or rng.random() < 0.15:
                themes = user.habits if rng.random() < 0.4 else _zipf(rng, items, 0.7).tags
                theme = _zipf(rng, themes, 1) if rng.random() < user.themed else ""
            item = _zipf(rng, by_tag.get(theme, items), 0.7)
            if item.name not in user.saved:
                time += rng.lognormvariate(2.5 if theme else 4, 1.2)
                posts.append(
                    Post(user.name, item.name, _tags(rng, user, item, theme), item.title, item.text, time)
                )
    return posts


def _tags(rng: random.Random, user: _User, item: _Item, theme: str) -> list[str]:
    tags = [theme] if theme else []
    while not tags or (len(tags) < 12 and rng.random() < user.size * (0.4 if theme else 1)):
        [source] = rng.choices(range(4), user.inclinations)
        if source == 0:
            familiar = [tag for tag in item.tags if tag in user.used]
            tags.append(_zipf(rng, familiar if familiar and rng.random() < 0.6 else item.tags, 0.8))
        elif source == 1:
            tags.append(rng.choice(item.given or item.tags))
        elif source == 2:
            tags.append(rng.choice(user.used[-30:] + user.habits[:1]))
        else:
            tags.append(_word(rng))
    user.saved.add(item.name)
    user.used += tags
    item.given += tags
    return tags


def _items(rng: random.Random, count: int) -> list[_Item]:
    words = [_word(rng) for _ in range(3 * count)]
    topics = [[_word(rng) for _ in range(40)] for _ in range(rng.randint(10, 40))]
    tags_in_titles = rng.uniform(0, 0.5)
    items = []
    for index in range(count):
        about = [_zipf(rng, topics, 0.7) for _ in range(rng.randint(1, 3))]
        tags = [_zipf(rng, rng.choice(about), 0.9) for _ in range(5)]
        tags += [_zipf(rng, words, 0.6) for _ in range(3)]
        rng.shuffle(tags)
        title = [
            rng.choice(tags) if rng.random() < tags_in_titles else _zipf(rng, words, 0.8)
            for _ in range(rng.randint(2, 6))
        ]
        items.append(_Item(str(index), " ".join(title), " ".join(topic[0] for topic in about), tags))
    return items


def _user(rng: random.Random, index: int, leaning: list[float]) -> _User:
    inclinations = [rng.gammavariate(shape, 1) + 0.01 for shape in leaning]
    habits = [_word(rng) for _ in range(rng.randint(1, 8))]
    return _User(str(index), inclinations, habits, rng.betavariate(1.5, 2.5), rng.betavariate(0.7, 1))


def _word(rng: random.Random) -> str:
    return "".join(rng.choices(string.ascii_lowercase, k=7))


def _zipf(rng: random.Random, values: list, skew: float):
    """Pick a value at random, the n-th with a probability that is about proportional to n^−skew."""
    top, power = len(values) + 1, 1 - min(skew, 0.99)
    return values[int((1 + rng.random() * (top**power - 1)) ** (1 / power)) - 1]
