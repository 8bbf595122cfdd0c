"""Simulated sites on which many people tag the same items, each in their own way.

The real sets that the shipped tag ranker may learn from have no such site. These teach it that another
person's tags on the same item are a hint and no more, and that people tag in bursts.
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
    ways: list[float]
    """How inclined they are to describe, to copy others, to use a habit of their own, and to coin a tag."""
    habits: list[str]
    size: float
    themed: float
    saved: set[str] = field(default_factory=set)
    used: list[str] = field(default_factory=list)


def site(seed: int, size: int) -> list[Post]:
    """One site's posts, oldest first. The seed also picks what kind of site it is."""
    chance = random.Random(seed)
    items = _items(chance, size // chance.choice([3, 6, 12]))
    by_tag: dict[str, list[_Item]] = {}
    for item in items:
        for tag in item.tags:
            by_tag.setdefault(tag, []).append(item)
    leaning = [
        chance.uniform(0.5, 1.5),
        chance.uniform(0.2, 1),
        chance.uniform(0.2, 1),
        chance.uniform(0.1, 0.8),
    ]
    users = [_user(chance, number, leaning) for number in range(size // 15)]
    posts: list[Post] = []
    time = 1e9
    while len(posts) < size:
        user = _zipf(chance, users, 0.8)
        time += chance.expovariate(1 / _DAY) * 0.2
        theme = None
        for _ in range(min(int(chance.paretovariate(0.9)), 80)):
            if theme is None or chance.random() < 0.15:
                themes = user.habits if chance.random() < 0.4 else _zipf(chance, items, 0.7).tags
                theme = _zipf(chance, themes, 1) if chance.random() < user.themed else ""
            item = _zipf(chance, by_tag.get(theme, items), 0.7)
            if item.name not in user.saved:
                time += chance.lognormvariate(2.5 if theme else 4, 1.2)
                posts.append(
                    Post(user.name, item.name, _tags(chance, user, item, theme), item.title, item.text, time)
                )
    return posts


def _tags(chance: random.Random, user: _User, item: _Item, theme: str) -> list[str]:
    tags = [theme] if theme else []
    while not tags or (len(tags) < 12 and chance.random() < user.size * (0.4 if theme else 1)):
        [way] = chance.choices(range(4), user.ways)
        if way == 0:
            familiar = [tag for tag in item.tags if tag in user.used]
            tags.append(_zipf(chance, familiar if familiar and chance.random() < 0.6 else item.tags, 0.8))
        elif way == 1:
            tags.append(chance.choice(item.given or item.tags))
        elif way == 2:
            tags.append(chance.choice(user.used[-30:] + user.habits[:1]))
        else:
            tags.append(_word(chance))
    user.saved.add(item.name)
    user.used += tags
    item.given += tags
    return tags


def _items(chance: random.Random, count: int) -> list[_Item]:
    words = [_word(chance) for _ in range(3 * count)]
    topics = [[_word(chance) for _ in range(40)] for _ in range(chance.randint(10, 40))]
    telling = chance.uniform(0, 0.5)
    items = []
    for number in range(count):
        about = [_zipf(chance, topics, 0.7) for _ in range(chance.randint(1, 3))]
        tags = [_zipf(chance, chance.choice(about), 0.9) for _ in range(5)]
        tags += [_zipf(chance, words, 0.6) for _ in range(3)]
        chance.shuffle(tags)
        title = [
            chance.choice(tags) if chance.random() < telling else _zipf(chance, words, 0.8)
            for _ in range(chance.randint(2, 6))
        ]
        items.append(_Item(str(number), " ".join(title), " ".join(topic[0] for topic in about), tags))
    return items


def _user(chance: random.Random, number: int, leaning: list[float]) -> _User:
    ways = [chance.gammavariate(each, 1) + 0.01 for each in leaning]
    habits = [_word(chance) for _ in range(chance.randint(1, 8))]
    return _User(str(number), ways, habits, chance.betavariate(1.5, 2.5), chance.betavariate(0.7, 1))


def _word(chance: random.Random) -> str:
    return "".join(chance.choices(string.ascii_lowercase, k=7))


def _zipf(chance: random.Random, values: list, skew: float):
    """An early value more often than a late one: the n-th with a chance near n^−skew."""
    top, power = len(values) + 1, 1 - min(skew, 0.99)
    return values[int((1 + chance.random() * (top**power - 1)) ** (1 / power)) - 1]
