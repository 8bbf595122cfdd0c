import pytest

from tagrec_es import Recommender


@pytest.fixture
def rec():
    with Recommender(":memory:") as recommender:
        yield recommender
