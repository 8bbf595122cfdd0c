"""Small invented sites for the item tests."""

import random

from tagrec_es import Post, Recommender
from tagrec_es.items.learned.candidates import CandidatePool
from tagrec_es.items.learned.profile import user_profile
from tagrec_es.schema.analysis import Analysis, Analyzer
from tagrec_es.schema.records import index_post

DAY = 86_400
NOW = 10_000 * DAY

_ANALYZER = Analyzer(Analysis.of("english"))


def record(post):
    return index_post(post, _ANALYZER).own


def first_block(query):
    return next(CandidatePool(query, user_profile(query)).blocks())


def holding(posts, store=":memory:", **options):
    recommender = Recommender(store, **options)
    recommender.add(posts)
    return recommender


def names(found):
    return [result.item for result in found]


def kinds(recommendation):
    return [reason.kind for reason in recommendation.reasons]


def random_post(rng, users=30, items=400):
    """Return a post with one of only a few times, tags and words, so that ties are common."""
    item = int(items * rng.random() ** 2)
    return Post(
        user=f"u{rng.randrange(users)}",
        item=f"i{item}",
        tags=[f"t{rng.randrange(25)}" for _ in range(rng.randrange(3))],
        title=f"w{item % 31} w{item % 47} n{item}" if rng.random() < 0.8 else f"w{rng.randrange(47)}",
        time=None if rng.random() < 0.05 else rng.randrange(40) * DAY,
    )


def random_site(seed, size=900, **sizes):
    rng = random.Random(seed)
    posts = (random_post(rng, **sizes) for _ in range(size))
    return list({(post.user, post.item): post for post in posts}.values())


def novelty_site(users=150):
    """Return a site whose users save only what has just come out, which the fixed blend cannot know."""
    rng = random.Random(0)
    posts = {}
    for day in range(300):
        for user in rng.sample(range(users), 6):
            item = max(2 * day - rng.randrange(10), 0)
            posts[user, item] = Post(
                f"u{user}", f"i{item}", [f"t{item % 13}"], f"w{item % 17}", time=day * DAY
            )
    return sorted(posts.values(), key=lambda post: post.time)


def news_site(size=1_200):
    """Return a site where each link has one saver, with 30 tags of which a few are common."""
    rng = random.Random(0)
    return [
        Post(
            f"u{rng.randrange(150)}",
            f"https://news.example/{n}",
            [f"t{int(30 * rng.random() ** 2)}" for _ in range(2)],
            " ".join(f"w{rng.randrange(900)}" for _ in range(5)),
            time=NOW - (size - n) * 3_600,
        )
        for n in range(size)
    ]
