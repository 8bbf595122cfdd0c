"""Implements `Client` with the official Elasticsearch library."""

from __future__ import annotations

from contextlib import suppress
from copy import copy
from typing import Any

import elasticsearch
import msgspec
from elastic_transport import NodePool
from elasticsearch.serializer import JsonSerializer

from tagrec_es.stores.cluster.connection.address import Address
from tagrec_es.stores.cluster.connection.client import CONNECTIONS, HttpRequest, Reply

_VERSION_8 = {
    f"application/{form}": f"application/vnd.elasticsearch+{form}; compatible-with=8"
    for form in ("json", "x-ndjson")
}
"""Servers 8 and 9 both take these media types. The library would name its own version, which 8 may refuse."""


class _Unparsed(JsonSerializer):
    """Leaves the parsing of a reply to `_decoded`, which knows its shape."""

    def json_loads(self, data: bytes) -> Any:
        return data


class ElasticsearchClient:
    """Sends each request once. The library picks a live node, and passes over a failed one for a while."""

    product = "Elasticsearch"

    def __init__(self, client: elasticsearch.Elasticsearch) -> None:
        self._client = client
        self._timed: tuple[float | None, elasticsearch.Elasticsearch] = None, client
        self.urls = sorted(node.base_url for node in client.transport.node_pool.all())

    @classmethod
    def at(cls, address: Address) -> ElasticsearchClient:
        """Make a client of our own."""
        options: dict[str, Any] = {"ca_certs": address.ca_file} if address.ca_file else {}
        options |= {"serializer": _Unparsed(), "connections_per_node": CONNECTIONS}
        return cls(elasticsearch.Elasticsearch(list(address.urls), headers=address.headers, **options))

    def send(self, request: HttpRequest, timeout: float) -> Reply:
        last, client = self._timed
        if timeout != last:  # `options` builds a whole client, so its result is kept.
            client = self._client.options(request_timeout=timeout, max_retries=0, ignore_status=())
            self._timed = timeout, client
        method, path, params, headers, body, shape = request
        headers = {name: _VERSION_8.get(value, value) for name, value in headers.items()}
        try:
            reply = client.perform_request(method, path, params=params, headers=headers, body=body)
        except elasticsearch.ApiError as error:
            return Reply(error.meta.status, error.meta.headers, _decoded(error.body, Any))
        except elasticsearch.ConnectionTimeout as error:
            raise TimeoutError from error
        except elasticsearch.TransportError as error:
            raise ConnectionError(error.__cause__ or error.message) from error
        except RuntimeError as error:
            if "during iteration" not in str(error):
                raise
            # The library's list of live nodes has no lock, and another thread has just changed it.
            raise ConnectionError("a host has just failed") from None
        return Reply(reply.meta.status, reply.meta.headers, _decoded(reply.body, shape))

    def with_new_connections(self) -> ElasticsearchClient:
        client, transport = copy(self._client), copy(self._client.transport)
        nodes = transport.node_pool.all()
        transport.node_pool = NodePool([node.config for node in nodes], node_class=type(nodes[0]))
        client._transport = transport  # The library has no public way to copy a client with its credentials.
        return ElasticsearchClient(client)

    def close(self) -> None:
        self._client.close()


def _decoded(body: object, shape: Any) -> Any:
    """Decode a reply. A caller's own client has parsed the JSON already, and a proxy's page stays text."""
    with suppress(msgspec.DecodeError):
        if isinstance(body, bytes):
            return msgspec.json.decode(body, type=shape)
        return body if isinstance(body, str) else msgspec.convert(body, shape)
    raise ConnectionError("its reply is garbled")
