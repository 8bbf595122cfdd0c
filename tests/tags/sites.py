"""An invented site that the shipped tag ranker gets wrong, so that training has something to learn."""

from tagrec_es import Post

QUERY = {"user": "user-3", "title": "A note", "now": 303 * 9e4}
"""A query on the site. The right tag is "topic3a"."""


def rotating_posts(count=300):
    """Return posts whose users take their three tags in turn, so that the last tag used is never right."""
    return [
        Post(f"user-{n % 10}", f"item-{n}", [f"topic{n % 10}{'abc'[n // 10 % 3]}"], "A note", time=n * 9e4)
        for n in range(count)
    ]


def private_library(user):
    """Return one user's private posts, which take three tags in turn. The next one gets "shelf-a"."""
    return [
        Post(user, f"own-{n}", [f"shelf-{'abc'[n % 3]}"], "A note", time=n * 9e4, private=True)
        for n in range(300)
    ]
