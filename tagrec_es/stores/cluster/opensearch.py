"""`Client` on opensearch-py, which the extra `opensearch` installs."""

from __future__ import annotations

from typing import Any
from urllib.parse import urlsplit

import msgspec
import opensearchpy

from tagrec_es.stores.cluster.address import Address
from tagrec_es.stores.cluster.client import CONNECTIONS, Reply, Request

_ANY_STATUS = range(100, 600)


class OpenSearchClient:
    product = "OpenSearch"

    def __init__(self, client: opensearchpy.OpenSearch) -> None:
        self._transport: Any = client.transport
        self._connections = [each for each, _ in self._transport.connection_pool.connection_opts]
        self.urls = sorted(each.host + each.url_prefix for each in self._connections)

    @classmethod
    def at(cls, address: Address) -> OpenSearchClient:
        hosts = [
            {"host": url.hostname, "port": url.port, "url_prefix": url.path, "use_ssl": url.scheme == "https"}
            for url in map(urlsplit, address.urls)
        ]
        options: dict[str, Any] = {
            "ca_certs": address.ca_file,
            "pool_maxsize": CONNECTIONS,
            "dead_timeout": 1,
        }
        return cls(opensearchpy.OpenSearch(hosts, headers=address.headers, verify_certs=True, **options))

    def send(self, request: Request, timeout: float) -> Reply:
        # Straight to a connection: the layer above it retries unasked, and hides the reply's headers.
        method, path, params, headers, body, shape = request
        connection = self._transport.get_connection()
        try:
            status, reply_headers, text = connection.perform_request(
                method, path, params, body, timeout=timeout, ignore=_ANY_STATUS, headers=headers
            )
        except opensearchpy.ConnectionError as error:
            self._transport.connection_pool.mark_dead(connection)
            if isinstance(error, opensearchpy.ConnectionTimeout):
                raise TimeoutError from error
            raise ConnectionError(error.error) from error
        self._transport.connection_pool.mark_live(connection)
        try:
            return Reply(
                status, reply_headers, msgspec.json.decode(text, type=shape if status < 300 else Any)
            )
        except msgspec.DecodeError:
            return Reply(status, reply_headers, text)

    def reconnect(self) -> None:
        self.close()  # A connection opens again when it is used.

    def close(self) -> None:
        for connection in self._connections:
            connection.close()
