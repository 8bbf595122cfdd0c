"""Two OpenSearch nodes with segment replication, where a refresh reaches only the primaries."""

from contextlib import ExitStack

import pytest

from tagrec_es import Post, Recommender
from tests.servers import QUICK_START, OpenSearchNode
from tests.servers.node import LOOPBACK, free_ports

pytestmark = pytest.mark.faults


@pytest.fixture(scope="module")
def nodes():
    ports = free_ports(2)
    shared = {
        "discovery.type": "zen",
        "discovery.seed_hosts": [f"{LOOPBACK}:{port}" for port in ports],
        "cluster.initial_cluster_manager_nodes": ["node-0"],
        "cluster.indices.replication.strategy": "SEGMENT",
    }
    with ExitStack() as running:
        started = []
        for number, port in enumerate(ports):
            settings = shared | {"node.name": f"node-{number}", "transport.port": port}
            started.append(OpenSearchNode(settings=settings, java_options=QUICK_START))
            running.callback(started[-1].close)
            started[-1].start(wait=False)
        for node in started:
            node.wait_until_healthy(nodes=2)
        yield started


def test_a_process_sees_its_own_writes_and_forgets_all_of_them(nodes, namespace):
    api = nodes[0].api
    with Recommender([node.url for node in nodes], namespace=namespace) as recommender:
        recommender.add([Post("first", "item", time=None)])
        api.request("GET", f"/_cluster/health/{namespace}?wait_for_status=green&wait_for_active_shards=2")
        [index] = api.request("GET", f"/{namespace}/_settings").values()
        assert index["settings"]["index"]["replication"]["type"] == "SEGMENT"
        for turn in range(12):
            with Recommender(nodes[turn % 2].url, namespace=namespace) as process:
                process.add([Post("ada", f"item-{turn}", [f"tag-{turn}"], f"word{turn}")])
                assert process.suggest_tags(title=f"word{turn}", method="star")[0].tag == f"tag-{turn}"
                process.add([Post("ada", "second")])
                assert process.forget("ada") == 2
                assert list(process.posts()) == [Post("first", "item")]
