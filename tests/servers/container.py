"""Elasticsearch in Docker, through testcontainers."""

from collections.abc import Iterator
from contextlib import contextmanager

from docker.errors import DockerException
from testcontainers.community.elasticsearch import ElasticSearchContainer
from testcontainers.core.config import testcontainers_config

from .api import Api
from .distributions import ELASTICSEARCH_VERSION, UnavailableError
from .node import LOOPBACK


@contextmanager
def elasticsearch_container(image: str | None = None, *, heap: str = "512m") -> Iterator[str]:
    """Run the image, by default the local node's version, and yield its URL."""
    try:
        container = ElasticSearchContainer(image or f"elasticsearch:{ELASTICSEARCH_VERSION}")
    except DockerException as error:  # The client asks the engine for its version as it is made.
        raise UnavailableError(f"Docker is not running ({error})") from error
    if container.get_docker_client().host() not in ("localhost", LOOPBACK):
        raise UnavailableError("Docker runs on another host, whose loopback is out of reach")

    # `with_bind_ports` takes no address, but `ports` goes to Docker's client as it is.
    container.ports[str(container.port)] = (LOOPBACK, None)
    # The reaper would publish a port of its own on every interface.
    testcontainers_config.ryuk_disabled = True
    container.with_env("ES_JAVA_OPTS", f"-Xms{heap} -Xmx{heap}")
    container.with_env("discovery.type", "single-node")
    container.with_env("cluster.routing.allocation.disk.threshold_enabled", "false")
    with container:
        api = Api(f"http://{LOOPBACK}:{container.get_exposed_port(container.port)}")
        api.wait_until_healthy()
        yield api.url
