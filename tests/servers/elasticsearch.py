"""Local Elasticsearch: one node, or a cluster of them."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from .distributions import elasticsearch_home, java_home
from .node import LOOPBACK, Node, Server, free_ports
from .security import Security


class ElasticsearchNode(Node):
    """One node, open to all unless given `security`. It also takes the options of `Node`."""

    def __init__(self, *, security: Security | None = None, **options: Any) -> None:
        self._java_home = java_home()
        self._home = elasticsearch_home()
        super().__init__(**options)
        self._config = self.folder / "config"
        shutil.copytree(self._home / "config", self._config)
        self.settings.setdefault("xpack.security.enabled", False)
        if security:
            self.settings |= security.install(self._config)
            self.api = security.api(self.port, self._config)

    @property
    def ca_file(self) -> Path | None:
        return self.api.ca_file

    def _prepare(self) -> tuple[Path, dict[str, str]]:
        (self._config / "elasticsearch.yml").write_text(yaml.safe_dump(self.settings))
        return self._home / "bin/elasticsearch", {
            "ES_JAVA_HOME": self._java_home,
            "ES_JAVA_OPTS": self.java_options,
            "ES_PATH_CONF": str(self._config),
            "ES_TMPDIR": str(self.folder / "tmp"),
        }


class ElasticsearchCluster(Server):
    """Master-eligible data nodes that share their options. Inject faults through `nodes`."""

    def __init__(self, size: int = 3, *, settings: Mapping[str, Any] | None = None, **options: Any) -> None:
        names = [f"node-{number}" for number in range(size)]
        ports = free_ports(2 * size)
        http_ports, transport_ports = ports[:size], ports[size:]
        shared = {
            "discovery.type": "multi-node",
            "discovery.seed_hosts": [f"{LOOPBACK}:{port}" for port in transport_ports],
            "cluster.initial_master_nodes": names,
            **(settings or {}),
        }
        self.nodes = [
            ElasticsearchNode(
                port=http, settings={**shared, "node.name": name, "transport.port": transport}, **options
            )
            for name, http, transport in zip(names, http_ports, transport_ports, strict=True)
        ]

    @property
    def urls(self) -> list[str]:
        return [node.url for node in self.nodes]

    @property
    def ca_file(self) -> Path | None:
        return self.nodes[0].ca_file

    def start(self) -> None:
        """Start each node that is not running, and wait until all have joined."""
        for node in self.nodes:
            if not node.running:
                node.start(wait=False)
        for node in self.nodes:
            node.wait_until_healthy(nodes=len(self.nodes))

    def stop(self) -> None:
        for node in self.nodes:
            node.stop()

    def close(self) -> None:
        for node in self.nodes:
            node.close()
