"""The stores and servers that tests run on. docs/contributing.md says how each server is found."""

import os
import secrets
from contextlib import ExitStack, contextmanager

import hypothesis
import pytest

from tagrec_es import EncoderError
from tagrec_es.meaning.encoder import Encoder
from tests.servers import (
    QUICK_START,
    Api,
    ElasticsearchNode,
    OpenSearchNode,
    UnavailableError,
    elasticsearch_container,
)

SERVERS = ["elasticsearch", "opensearch"]

hypothesis.settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("repeatable")


@pytest.fixture(scope="session", autouse=True)
def _clean_environment(tmp_path_factory):
    """Keep a developer's own store, credentials and cache folder out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("TAGREC_") and not name.startswith("TAGREC_TEST_"):
                patch.delenv(name)
        patch.setenv("TAGREC_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark each test with the servers that its fixtures or its parameters ask for."""
    for item in items:
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        asked = {*item.fixturenames, *(value for value in parameters if isinstance(value, str))}
        for server in SERVERS:
            if asked & {server, f"{server}_url", f"{server}_store"}:
                item.add_marker(server)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    """Skip a test that cannot get its server, except under CI, where it must run."""
    try:
        return (yield)
    except UnavailableError as error:
        reason = str(error)
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


pytest_runtest_call = pytest_runtest_setup  # For tests that start a node themselves.


@pytest.fixture(scope="session")
def elasticsearch_url():
    if url := os.environ.get("TAGREC_TEST_ELASTICSEARCH_URL"):
        yield url
    elif image := os.environ.get("TAGREC_TEST_ELASTICSEARCH_IMAGE"):
        # No fallback: a local node would pass the tests on another version than the one asked for.
        yield from _first_available(image, elasticsearch_container(image))
    else:
        yield from _first_available("Elasticsearch", elasticsearch_container(), _local(ElasticsearchNode))


@pytest.fixture(scope="session")
def opensearch_url():
    if url := os.environ.get("TAGREC_TEST_OPENSEARCH_URL"):
        yield url
    else:
        yield from _first_available("OpenSearch", _local(OpenSearchNode))


@pytest.fixture(scope="session")
def encoder():
    """The name of a small sentence encoder, which is downloaded from the model hub once."""
    name = os.environ.get("TAGREC_TEST_ENCODER", "Xenova/all-MiniLM-L6-v2")
    try:
        Encoder.named(name)
    except EncoderError as error:
        raise UnavailableError(str(error)) from error
    return name


@pytest.fixture
def namespace():
    """A fresh prefix for index names."""
    return f"t{secrets.token_hex(4)}"


@pytest.fixture(params=SERVERS)
def cluster_url(request, namespace):
    """Each server's URL. The indices `<namespace>*` are deleted afterwards."""
    return _borrow_server(request, namespace)


@pytest.fixture(params=["embedded", *SERVERS])
def store(request, namespace, tmp_path):
    """Each store's address: a file's path, then what `cluster_url` gives."""
    if request.param == "embedded":
        return str(tmp_path / "tagrec.db")
    return _borrow_server(request, namespace)


@pytest.fixture
def elasticsearch_store(request, namespace):
    """What `cluster_url` gives, for a test that one kind of server is enough for."""
    return _borrow_server(request, namespace, "elasticsearch")


@pytest.fixture
def server_setting(request):
    """Returns a function that changes one of a server's settings until the test ends."""

    def change(url, name, value):
        request.addfinalizer(
            lambda: Api(url).request("PUT", "/_cluster/settings", {"persistent": {name: None}})
        )
        Api(url).request("PUT", "/_cluster/settings", {"persistent": {name: value}})

    return change


def _borrow_server(request, namespace, server=None):
    url = request.getfixturevalue(f"{server or request.param}_url")
    request.addfinalizer(lambda: Api(url).delete_indices(namespace))
    return url


@contextmanager
def _local(node_class):
    with node_class(java_options=QUICK_START) as node:
        yield node.url


def _first_available(name, *servers):
    reasons = []
    with ExitStack() as running:
        for server in servers:
            try:
                url = running.enter_context(server)
            except UnavailableError as error:
                reasons.append(str(error))
            else:
                yield url
                return
    raise UnavailableError(f"cannot run {name}: {'; '.join(reasons)}")
