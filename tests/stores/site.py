"""An invented site, and the ways in which the tests of stores look at one."""

import multiprocessing
import random
import time

import elasticsearch
import opensearchpy
from click.testing import CliRunner

from tagrec_es import Post
from tagrec_es.cli import main

NOW = 1_800_000_000
TOPICS = {
    "search": ["index", "ranking", "query", "lucene", "stemming"],
    "baking": ["bread", "oven", "flour", "yeast", "crust"],
    "sailing": ["boat", "wind", "harbour", "knots", "tide"],
    "garden": ["roses", "compost", "seeds", "pruning", "soil"],
}

# Workers come from a process that has imported the library already, and has no threads.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["tagrec_es.recommender", "tests.stores.site"])


def post(number):
    """A site's nth post. Each has another user and item, and about one in ten is private."""
    chance = random.Random(number)
    user, turn = number % 23, number // 23
    item = 3 * turn + chance.randrange(3)
    topic = list(TOPICS)[item % len(TOPICS)]
    words = chance.sample(TOPICS[topic], chance.randint(2, 4))
    return Post(
        user=f"user-{user}",
        item=f"https://example.org/{item}",
        title=" ".join(words),
        tags=[topic, words[0]],
        time=NOW - 10_000_000 + 60 * number,
        private=chance.random() < 0.1,
    )


def posts(count, start=0):
    return [post(number) for number in range(start, start + count)]


def in_order(found):
    return sorted(found, key=lambda each: (each.user, each.item))


def answers(recommender, user="user-1"):
    """What the papers' methods and the default ones tell a user."""
    asked = {"user": user, "now": NOW}
    tags = [
        recommender.suggest_tags(title=title, method=method, **asked)
        for title in ("ranking a query", "bread and roses")
        for method in ("star", None)
    ]
    items = [recommender.recommend_items(method=method, **asked) for method in ("cirtt", None)]
    return [[(each.tag, round(each.score, 3)) for each in found] for found in tags] + [
        [(each.item, round(each.score, 3)) for each in found] for found in items
    ]


def eventually(condition, seconds=60):
    """Waits for what another process or the server does in its own time."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found


def command(*arguments, **environment):
    return CliRunner().invoke(main, list(map(str, arguments)), env=environment, catch_exceptions=False)


def own_client(server, url, **options):
    library = elasticsearch.Elasticsearch if server == "elasticsearch" else opensearchpy.OpenSearch
    return library(url, **options)
