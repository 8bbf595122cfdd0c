"""Local OpenSearch."""

import shutil
from pathlib import Path
from typing import Any

import yaml

from .distributions import opensearch_prefix
from .node import Node


class OpenSearchNode(Node):
    """One node, without plugins and so without security. It takes the options of `Node`."""

    def __init__(self, **options: Any) -> None:
        self._prefix = opensearch_prefix()
        super().__init__(**options)
        # The server writes into its home and wants folders that the package lacks: make it its own.
        package = self._prefix / "libexec/opensearch"
        shutil.copytree(package / "config", self.folder / "config")
        for name in ("agent", "bin", "lib", "modules"):
            (self.folder / name).symlink_to(package / name)
        for name in ("extensions", "plugins"):
            (self.folder / name).mkdir()

    def _prepare(self) -> tuple[Path, dict[str, str]]:
        (self.folder / "config/opensearch.yml").write_text(yaml.safe_dump(self.settings))
        return self.folder / "bin/opensearch", {
            "OPENSEARCH_HOME": str(self.folder),
            "OPENSEARCH_JAVA_HOME": str(self._prefix / "lib/jvm"),
            "OPENSEARCH_JAVA_OPTS": self.java_options,
            "OPENSEARCH_PATH_CONF": str(self.folder / "config"),
            "OPENSEARCH_TMPDIR": str(self.folder / "tmp"),
        }
