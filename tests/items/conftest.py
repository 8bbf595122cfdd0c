"""Fixtures for several recommenders that share one site and one cache folder."""

import pytest

from tagrec_es import Recommender
from tagrec_es.stores.cluster.search.feed import ClusterFeed
from tagrec_es.stores.embedded.feed import EmbeddedFeed
from tests.items.sites import holding
from tests.items.workers import SITE


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TAGREC_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def worker(store, namespace, folder):
    """Return a function that opens a further recommender on a site whose cache file exists."""
    opened = []

    def open_one(**settings):
        opened.append(Recommender(store, namespace=namespace, settings=settings))
        return opened[-1]

    with holding(SITE, store, namespace=namespace) as first:
        first.warm()
    yield open_one
    for recommender in opened:
        recommender.close()


@pytest.fixture
def loads(worker, monkeypatch):
    """Return a list that gets an entry whenever all posts are read from the store under test."""
    calls = []
    for feed in (ClusterFeed, EmbeddedFeed):
        monkeypatch.setattr(
            feed, "everything", lambda self, read=feed.everything: calls.append(self) or read(self)
        )
    return calls
