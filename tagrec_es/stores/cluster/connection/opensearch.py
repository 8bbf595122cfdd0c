"""Implements `Client` with opensearch-py, which the extra `opensearch` installs."""

from __future__ import annotations

from copy import copy
from typing import Any
from urllib.parse import urlsplit

import msgspec
import opensearchpy

from tagrec_es.stores.cluster.connection.address import Address
from tagrec_es.stores.cluster.connection.client import CONNECTIONS, HttpRequest, Reply

_ANY_STATUS = range(100, 600)


class OpenSearchClient:
    """Sends each request once. The library picks a live node, and passes over a failed one for a while."""

    product = "OpenSearch"

    def __init__(self, transport: opensearchpy.Transport) -> None:
        self._transport: Any = transport
        self._connections = [connection for connection, _ in self._transport.connection_pool.connection_opts]
        self.urls = sorted(connection.host + connection.url_prefix for connection in self._connections)

    @classmethod
    def at(cls, address: Address) -> OpenSearchClient:
        """Make a client of our own."""
        hosts = [
            {"host": url.hostname, "port": url.port, "url_prefix": url.path, "use_ssl": url.scheme == "https"}
            for url in map(urlsplit, address.urls)
        ]
        options: dict[str, Any] = {
            "ca_certs": address.ca_file,
            "pool_maxsize": CONNECTIONS,
            "dead_timeout": 1,
        }
        return cls(
            opensearchpy.OpenSearch(hosts, headers=address.headers, verify_certs=True, **options).transport
        )

    def send(self, request: HttpRequest, timeout: float) -> Reply:
        # This goes straight to a connection, because the layer above retries unasked and hides the reply's
        # headers.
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

    def with_new_connections(self) -> OpenSearchClient:
        transport = copy(self._transport)
        hosts = [host for _, host in transport.connection_pool.connection_opts]
        del transport.connection_pool  # Otherwise the library would reuse the connections in it.
        transport.set_connections(hosts)
        return OpenSearchClient(transport)

    def close(self) -> None:
        for connection in self._connections:
            connection.close()
