"""A generated site with enough pattern in it for the methods to differ."""

import json
import random

from tagrec_es import Post

TOPICS = ["tea", "bread", "bicycle", "python", "garden"]


def posts(users=30, seed=0):
    """Each user mostly saves items of one topic, and tags them with it and with a word of their own."""
    rng, found = random.Random(seed), []
    for user in range(users):
        mine = TOPICS[user % len(TOPICS)]
        items = [(topic, n) for topic in TOPICS for n in range(25)]
        weights = [(20 if topic == mine else 1) / (n + 2) for topic, n in items]
        for topic, n in dict.fromkeys(rng.choices(items, weights, k=60 if user % 6 == 0 else 10)):
            tags = [topic, f"{topic}-{n % 3}", f"mine-{user}"][: rng.randint(1, 3)]
            title = f"Notes on {topic}, kind{n % 3} part{n}"
            found.append(Post(f"u{user}", f"{topic}/{n}", tags, title, time=rng.randrange(10**8)))
    return found


def write(path, posts):
    fields = ("user", "item", "tags", "title")
    rows = (
        {name: getattr(post, name) for name in fields} | {"time": post.time.isoformat()} for post in posts
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
