from pathlib import Path

import yaml

from tests.servers.distributions import ELASTICSEARCH_VERSION

COMPOSE = yaml.safe_load((Path(__file__).parents[1] / "docker-compose.yml").read_text())
NODE = COMPOSE["services"]["elasticsearch"]


def test_it_is_one_node_of_the_tested_version():
    assert list(COMPOSE["services"]) == ["elasticsearch"]
    assert NODE["image"] == f"elasticsearch:{ELASTICSEARCH_VERSION}"
    assert NODE["environment"]["discovery.type"] == "single-node"


def test_it_is_published_on_loopback_only():
    assert NODE["ports"] == ["127.0.0.1:9200:9200"]
    assert "network_mode" not in NODE


def test_the_health_check_waits_for_the_shards():
    assert "/_cluster/health?wait_for_status=yellow" in NODE["healthcheck"]["test"][-1]


def test_the_data_is_on_a_named_volume():
    [mount] = NODE["volumes"]
    volume, target = mount.split(":")
    assert volume in COMPOSE["volumes"]
    assert target == "/usr/share/elasticsearch/data"
