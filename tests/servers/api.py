"""Plain HTTP to either server, independent of the clients under test."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import requests


@dataclass(frozen=True)
class Api:
    url: str
    auth: tuple[str, str] | None = None
    ca_file: Path | None = None

    def request(self, method: str, path: str, body: Any = None, *, timeout: float = 30) -> Any:
        """Return the JSON reply, or raise a `requests.RequestException`."""
        with requests.Session() as http:
            http.trust_env = False  # A proxy cannot reach our loopback.
            reply = http.request(
                method,
                self.url.rstrip("/") + path,
                json=body,
                auth=self.auth,
                verify=str(self.ca_file) if self.ca_file else True,
                timeout=timeout,
            )
        if not reply.ok:
            raise requests.HTTPError(f"{method} {path}: {reply.status_code} {reply.text}", response=reply)
        return reply.json()

    def wait_until_healthy(
        self, *, nodes: int = 1, timeout: float = 180, alive: Callable[[], bool] = lambda: True
    ) -> None:
        """Wait until that many nodes have joined and every primary shard is active."""
        health = f"/_cluster/health?wait_for_status=yellow&wait_for_nodes=>={nodes}&timeout=1s"
        deadline = time.monotonic() + timeout
        while alive():
            try:
                self.request("GET", health, timeout=5)
                return
            except requests.RequestException as error:
                if time.monotonic() > deadline:
                    raise TimeoutError(f"the server is not healthy after {timeout:g} s") from error
                time.sleep(0.2)
        raise RuntimeError("the server exited before it was healthy")

    def indices(self, prefix: str) -> list[str]:
        rows = self.request("GET", f"/_cat/indices/{prefix}*?expand_wildcards=all&format=json&h=index")
        return sorted(row["index"] for row in rows)

    def delete_indices(self, prefix: str) -> None:
        """Delete by name, because Elasticsearch refuses to delete by wildcard."""
        for index in self.indices(prefix):
            self.request("DELETE", f"/{index}")
