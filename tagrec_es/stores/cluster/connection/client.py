"""The interface that the store needs from a client library. `elastic` and `opensearch` implement it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

CONNECTIONS = 32
"""How many connections to each node a client of our own making may open."""


class HttpRequest(NamedTuple):
    """One request to a cluster."""

    method: str
    path: str
    params: Mapping[str, str]
    headers: dict[str, str]
    body: bytes | None
    shape: Any = Any
    """The type, as msgspec reads it, to which a successful reply is decoded."""


class Reply(NamedTuple):
    """A server's answer, whatever its status."""

    status: int
    headers: Mapping[str, str]
    """The names of the headers match in any case."""
    body: Any
    """The body is decoded if it is JSON."""


class Client(Protocol):
    """A connection to one cluster."""

    product: str
    """The server that the library is for."""
    urls: list[str]

    def send(self, request: HttpRequest, timeout: float) -> Reply:
        """Send a request once, to one node. Raise the built-in TimeoutError or ConnectionError."""

    def with_new_connections(self) -> Client:
        """Return a copy that shares no socket with this client, for a forked child to use."""

    def close(self) -> None:
        """Close the connections."""
