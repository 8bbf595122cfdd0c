"""A generated site and four queries on it, which together give every tag feature several values."""

import random

from tagrec_es import Post, Tag

NOW = 1_700_000_000
TOPICS = {
    "baking": ["bread", "sourdough starter", "rye", "oven", "rye-bread", "crust"],
    "sailing": ["boat", "sea charts", "wind", "harbour", "knots", "tide"],
    "garden": ["roses", "cold frame", "compost", "seeds", "pruning", "soil"],
}
FILLERS = ["notes", "guide", "winter", "simple", "mistakes", "first", "local", "weekend"]
LISTED = [Tag("frame-repair"), Tag("shears", "Tools for pruning")]

QUERIES = [
    {
        "user": "user-0",
        "item": "https://baking.example/rye/0",
        "title": "A simple rye bread",
        "text": "Feed the sourdough starter, and heat the oven for a dark crust.",
    },
    {
        "user": "user-1",
        "item": "https://sailing.example/tide/4",
        "title": "Winter charts of the harbour",
        "text": "The wind comes from the sea.",
        "tags": ["sailing", "knots"],
    },
    {"user": "user-5", "title": "Pruning roses in a cold frame"},
    {"title": "Quokka", "prefix": "b"},
]


def posts():
    """Return 300 posts by six users, of whom the first two post most. Some posts and tags are private."""
    rng = random.Random(0)
    site = []
    for index in range(300):
        user = rng.choices(range(6), [6, 4, 1, 1, 1, 1])[0]
        topic = list(TOPICS)[user % 3 if rng.random() < 0.6 else rng.randrange(3)]
        subjects = rng.sample(TOPICS[topic], 3)
        tags = [tag for tag in (topic, *subjects, f"list-{user}") if rng.random() < 0.5] or [topic]
        site.append(
            Post(
                f"user-{user}",
                f"https://{topic}.example/{subjects[0].split()[0]}/{rng.randrange(6)}",
                tags,
                " ".join([*subjects[:2], *rng.sample(FILLERS, 2)]),
                " ".join(rng.sample(TOPICS[topic] + FILLERS, rng.randrange(5))),
                NOW - (300 - index) * 40_000,
                private=rng.random() < 0.1,
                private_tags=[tag for tag in tags if tag.startswith("list-")],
            )
        )
    return site
