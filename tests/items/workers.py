"""What the tests of the item graph and of its cache file share."""

import threading

from tagrec_es import Post
from tests.items.sites import NOW, holding, random_site

SITE = random_site(0, 300)
MANY = [Post(f"u{n % 30}", f"new{n % 401}", [f"t{n % 25}"], time=n) for n in range(1_200)]
"""These posts make a delta that is worth a new base."""


def answers(recommender, user="u1"):
    methods = (None, "cirtt", "popular", "huang")
    return [recommender.recommend_items(user, method=method, now=NOW) for method in methods]


def expected(recommender, user="u1"):
    with holding(recommender.posts()) as fresh:
        return answers(fresh, user)


def graph_of(recommender):
    return recommender._connection.run(lambda configuration: configuration.views.live)


class Gate:
    """Wraps a function so that its first call waits until the gate is opened."""

    def __init__(self, function):
        self.function, self.reached, self.opened = function, threading.Event(), threading.Event()

    def __call__(self, *arguments):
        if not self.reached.is_set():
            self.reached.set()
            assert self.opened.wait(120)
        return self.function(*arguments)
