"""An invented site, and the ways in which the tests of stores look at one."""

import multiprocessing
import random
import time

import elasticsearch
import opensearchpy
import pytest
from click.testing import CliRunner

from tagrec_es import Post, Recommender, StoreUnavailableError
from tagrec_es.cli import main
from tagrec_es.snapshot.views import Router
from tests.servers import Api, Proxy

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
    return sorted(found, key=lambda saved: (saved.user, saved.item))


def answers(recommender, user="user-1"):
    """What the papers' methods and the default ones tell a user."""
    asked = {"user": user, "now": NOW}
    tags = [
        recommender.suggest_tags(title=title, method=method, **asked)
        for title in ("ranking a query", "bread and roses")
        for method in ("star", None)
    ]
    items = [recommender.recommend_items(method=method, **asked) for method in ("cirtt", None)]
    return [[(result.tag, round(result.score, 3)) for result in found] for found in tags] + [
        [(result.item, round(result.score, 3)) for result in found] for found in items
    ]


def item_answers(held):
    """Return the item part of `answers`, for a recommender or for a store that is built afresh from some
    posts.
    """
    if isinstance(held, Recommender):
        return answers(held)[-2:]
    with Recommender(":memory:") as fresh:
        fresh.add(held)
        return item_answers(fresh)


def answers_to(recommender, requests):
    """Return the results of some of the requests that tag methods make."""
    return recommender._connection.run(lambda configuration: Router(configuration.views).retrieve(requests))


def store_of(recommender):
    """Return the store under a recommender."""
    return recommender._connection.store


def abandoned_request(url, namespace, call):
    """Make a write fail for its writer, and return its bulk request, which can still be forwarded to the
    server.
    """
    with Proxy(url) as proxy, Recommender(proxy.url, namespace=namespace, settings={"retries": 0}) as writer:
        proxy.relay = lambda sent: None if "_bulk" in sent.path else sent.forward()
        with pytest.raises(StoreUnavailableError):
            call(writer)
    [request] = [sent for sent in proxy.calls if "_bulk" in sent.path]
    return request


class Backup:
    """A snapshot of a namespace's index, which lasts until the end of a `with` block."""

    def __init__(self, url, namespace):
        self._api, self._namespace = Api(url), namespace
        self._repository = f"/_snapshot/{namespace}"

    def __enter__(self):
        nodes = self._api.request("GET", "/_nodes/settings")["nodes"].values()
        if not all("repo" in node["settings"].get("path", {}) for node in nodes):
            pytest.skip("this server has no path.repo for snapshots")
        self._api.request("PUT", self._repository, {"type": "fs", "settings": {"location": self._namespace}})
        indices = {"indices": f"{self._namespace}.*", "include_global_state": False}
        self._api.request("PUT", f"{self._repository}/backup?wait_for_completion=true", indices)
        return self

    def restore(self, *, delete_first=True):
        for index in self._api.indices(f"{self._namespace}."):
            self._api.request(*(("DELETE", f"/{index}") if delete_first else ("POST", f"/{index}/_close")))
        self._api.request("POST", f"{self._repository}/backup/_restore?wait_for_completion=true")

    def __exit__(self, *_):
        self._api.request("DELETE", f"{self._repository}/backup")
        self._api.request("DELETE", self._repository)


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
