"""All that the store asks of a client library. `elastic` and `opensearch` each fit one to it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

CONNECTIONS = 32
"""To each node, in a client that we make."""


class Request(NamedTuple):
    method: str
    path: str
    params: Mapping[str, str]
    headers: dict[str, str]
    body: bytes | None
    shape: Any = Any
    """The type, as msgspec reads it, to which a successful reply is decoded."""


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    """Names match in any case."""
    body: Any
    """Decoded, if it is JSON."""


class Client(Protocol):
    product: str
    """The server that the library is for."""
    urls: list[str]

    def send(self, request: Request, timeout: float) -> Reply:
        """One try on one node, whatever the status. Raises the built-in TimeoutError or ConnectionError."""

    def reconnect(self) -> None:
        """Drops the open connections, which a forked process would share with its parent."""

    def close(self) -> None: ...
