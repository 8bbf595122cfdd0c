"""Simulated sites whose titles repeat and whose tags follow the topic, as on a help desk or in a feed.

On the real sets no two posts are much alike. These sites teach the ranker that a tag is as likely as it has
been on the posts with the same words, and that one shared word may mean nothing.
"""

from __future__ import annotations

import random
import string

from tagrec_es import Post


def site(seed: int, size: int) -> list[Post]:
    """Return one site's posts, oldest first. The seed also picks what kind of site it is."""
    rng = random.Random(seed)
    topics = [_topic(rng) for _ in range(rng.choice([1, 2, 3, 5, 10, 20]))]
    users, pause, has_links = (
        rng.choice([1, 1, 6, 30, 1_000, 1_000]),
        rng.choice([1, 60, 86_400]),
        rng.random() < 0.3,
    )
    kept, numbered, stays, own_way = (rng.choice(shares) for shares in ([1, 0.7], [0, 1], [0, 0.7], [0, 0.9]))
    fillers = [_word(rng) for _ in range(rng.choice([0, 1, 1, 3]))]  # These are in titles of any topic.
    posts, topic = [], 0
    for number in range(size):
        user, topic = rng.randrange(users), topic if rng.random() < stays else rng.randrange(len(topics))
        words, ways = topics[topic]
        way = ways[user % len(ways)] if rng.random() < own_way else rng.choice(ways)
        title = [word for word in words if rng.random() < kept] + [_word(rng)] * numbered
        title += [word for word in fillers if rng.random() < 0.6]
        tags = [tag for tag, share in way.items() if rng.random() < share] or [next(iter(way))]
        item = f"https://{words[0]}.example/{number}" if has_links else str(number)
        posts.append(Post(str(user), item, tags, " ".join(title), time=1e9 + number * pause))
    return posts


def _topic(rng: random.Random) -> tuple[list[str], list[dict[str, float]]]:
    """Return a topic's words, and each way to tag it as the shares of its posts that get some tags."""
    words = [_word(rng) for _ in range(rng.randint(1, 4))]
    ways = [
        {
            rng.choice(words) if rng.random() < 0.25 else _word(rng): rng.choice([1, 1, 1, 0.75, 0.25])
            for _ in range(rng.randint(1, 3))
        }
        for _ in range(rng.choice([1, 1, 2]))
    ]
    return words, ways[:1] * rng.randint(0, 3) + ways


def _word(rng: random.Random) -> str:
    return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 10)))
