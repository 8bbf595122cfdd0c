import json
import re
import tomllib
from pathlib import Path

import yaml

from tagrec_es.cli.serve import serve
from tests.servers.distributions import ELASTICSEARCH_VERSION

ROOT = Path(__file__).parents[1]
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())
NODE, SERVICE = COMPOSE["services"]["elasticsearch"], COMPOSE["services"]["tagrec"]
# Each instruction of the Dockerfile, as it is last given.
IMAGE = dict(re.findall(r"^([A-Z]+) (.*)", (ROOT / "Dockerfile").read_text().replace("\\\n", ""), re.M))


def test_it_is_one_node_of_the_tested_version():
    assert [name for name, service in COMPOSE["services"].items() if "profiles" not in service] == [
        "elasticsearch"
    ]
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


def test_the_service_waits_for_the_node_and_is_published_on_loopback_only():
    assert SERVICE["environment"]["TAGREC_STORE"] == "http://elasticsearch:9200"
    assert SERVICE["depends_on"] == {"elasticsearch": {"condition": "service_healthy"}}
    assert SERVICE["ports"] == [f"127.0.0.1:8000:{IMAGE['EXPOSE']}"]


def test_the_service_has_no_token_of_its_own_and_sets_only_variables_that_are_read():
    assert SERVICE["environment"]["TAGREC_TOKEN"] == "${TAGREC_TOKEN:-}"
    assert "TOKEN" not in IMAGE["ENV"]
    assert set(SERVICE["environment"]) <= {option.envvar for option in serve.params}


def test_the_image_serves_the_port_that_it_exposes_and_checks_and_not_as_root():
    name, *options = json.loads(IMAGE["CMD"])
    port = serve.make_context(name, options).params["port"]
    assert (name, str(port)) == ("serve", IMAGE["EXPOSE"])
    assert f"('127.0.0.1', {port})" in IMAGE["HEALTHCHECK"]
    assert int(IMAGE["USER"].split(":")[0]) > 0


def test_the_image_is_given_what_the_package_is_built_from_and_nothing_else():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel, about = project["tool"]["hatch"]["build"]["targets"]["wheel"], project["project"]
    needed = {
        "pyproject.toml",
        about["readme"],
        *about["license-files"],
        *wheel["packages"],
        *wheel["force-include"],
    }
    rules = (ROOT / ".dockerignore").read_text().splitlines()
    assert "*" in rules
    assert {rule[1:] for rule in rules if rule.startswith("!")} == needed
    assert set(IMAGE["ARG"].removeprefix("EXTRAS=").split(",")) <= set(about["optional-dependencies"])
