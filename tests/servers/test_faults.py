"""The faults that other tests inject really happen."""

import pytest
import requests

from tests.servers import (
    QUICK_START,
    Api,
    ElasticsearchCluster,
    ElasticsearchNode,
    OpenSearchNode,
    Security,
    User,
)

pytestmark = pytest.mark.faults


@pytest.mark.parametrize("node_class", [ElasticsearchNode, OpenSearchNode])
def test_a_node_stalls_crashes_and_comes_back_with_its_data(node_class):
    with node_class(java_options=QUICK_START) as node:
        node.api.request("PUT", "/notes/_doc/1", {"text": "kept"})

        node.pause()
        with pytest.raises(requests.ReadTimeout):
            node.api.request("GET", "/notes/_doc/1", timeout=1)
        node.resume()
        assert node.api.request("GET", "/notes/_doc/1")["found"]

        node.kill()
        with pytest.raises(requests.ConnectionError):
            node.api.request("GET", "/notes/_doc/1")
        node.start()
        assert node.api.request("GET", "/notes/_source/1") == {"text": "kept"}

        node.stop()
        assert "] closed" in node.log_tail()
    assert not node.folder.exists()


def test_a_secured_cluster_checks_its_callers_and_outlives_a_node():
    security = Security(
        users=[User("ada", "ada-password", ["reader"])],
        roles={"reader": {"indices": [{"names": ["notes"], "privileges": ["read"]}]}},
    )
    with ElasticsearchCluster(security=security, java_options=QUICK_START) as cluster:
        first, second, _ = cluster.nodes
        first.api.request("PUT", "/notes?wait_for_active_shards=all", {"settings": {"number_of_replicas": 2}})
        first.api.request("PUT", "/notes/_doc/1", {"text": "kept"})

        reader = Api(second.url, ("ada", "ada-password"), cluster.ca_file)
        with pytest.raises(requests.HTTPError, match=": 403 "):
            reader.request("DELETE", "/notes")
        with pytest.raises(requests.HTTPError, match=": 401 "):
            Api(second.url, ca_file=cluster.ca_file).request("GET", "/notes/_doc/1")
        with pytest.raises(requests.exceptions.SSLError):
            Api(second.url, reader.auth).request("GET", "/notes/_doc/1")

        first.kill()
        second.wait_until_healthy(nodes=2)
        assert reader.request("GET", "/notes/_source/1") == {"text": "kept"}

        cluster.start()
        assert first.api.request("GET", "/_cluster/health")["number_of_nodes"] == 3
