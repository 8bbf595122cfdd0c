"""Every test in this folder runs on every store."""

import pytest

from tagrec_es import Recommender


@pytest.fixture
def open_recommender(store, namespace):
    """Opens the store again, as another process would."""
    opened = []

    def open_(suffix="", **settings):
        opened.append(Recommender(store, namespace=namespace + suffix, settings=settings))
        return opened[-1]

    yield open_
    for recommender in opened:
        recommender.close()


@pytest.fixture
def rec(open_recommender):
    return open_recommender()
