"""Servers that tests may break, and the tally of what was done to them."""

from collections import Counter

import pytest

from tests.servers import QUICK_START, ElasticsearchNode, OpenSearchNode

NODES = {"elasticsearch": ElasticsearchNode, "opensearch": OpenSearchNode}
_LEDGER = pytest.StashKey()


class Ledger:
    def __init__(self):
        self.faults = Counter()
        self.acknowledged = self.lost = 0

    def injected(self, fault):
        self.faults[fault] += 1

    def audit(self, recommender, acknowledged):
        """Each acknowledged post is in the store as it was given, and no post is there twice."""
        stored = list(recommender.posts())
        lost = set(acknowledged) - set(stored)
        self.acknowledged += len(acknowledged)
        self.lost += len(lost)
        assert not lost
        assert len({(post.user, post.item) for post in stored}) == len(stored)
        return len(stored)


@pytest.fixture
def ledger(request):
    return request.config.stash.setdefault(_LEDGER, Ledger())


def pytest_terminal_summary(terminalreporter, config):
    if ledger := config.stash.get(_LEDGER, None):
        kinds = ", ".join(f"{fault} {count}" for fault, count in ledger.faults.most_common())
        terminalreporter.write_line(f"{ledger.faults.total()} faults injected: {kinds}")
        terminalreporter.write_line(f"{ledger.lost} of {ledger.acknowledged:,} acknowledged posts lost")


@pytest.fixture(scope="module", params=list(NODES))
def _node(request):
    # The server checks a search's timeout against a clock that otherwise ticks five times a second.
    settings = {"thread_pool.estimated_time_interval": 0, "cluster.info.update.interval": "10s"}
    with NODES[request.param](java_options=QUICK_START, settings=settings) as node:
        yield node


@pytest.fixture
def node(_node, namespace):
    """A server of each kind, which is mended after the test."""
    yield _node
    if _node.running:
        _node.resume()
    else:
        _node.start(wait=False)
    _node.api.request("PUT", "/_cluster/settings", {"persistent": {"*": None}})
    _node.api.delete_indices(namespace)
    _node.wait_until_healthy()
