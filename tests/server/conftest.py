import pytest

from tagrec_es import Recommender, sample
from tests.server.running import serving


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    """The path of a store with the sample's posts. A test that writes to it cleans up after itself."""
    path = tmp_path_factory.mktemp("site") / "site.db"
    with Recommender(path) as recommender:
        recommender.add(sample.posts())
    return path


@pytest.fixture(scope="package")
def library(site):
    with Recommender(site) as recommender:
        yield recommender


@pytest.fixture(scope="package")
def service(site):
    """Two workers on that store, with bodies of up to 1 MiB."""
    with serving(site, "--workers", 2, "--max-body", 1) as running:
        yield running


@pytest.fixture
def user(library, namespace):
    """A new user, who is forgotten after the test."""
    yield namespace
    library.forget(namespace)
