"""Sends a request through either client library, and returns its JSON or raises one of our errors."""

from __future__ import annotations

import math
import os
import re
import sys
import time
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from itertools import repeat
from typing import Any

import elasticsearch
import msgspec

from tagrec_es.concurrency.forks import Lock, loading
from tagrec_es.errors import InputError, StoreError, StoreUnavailableError
from tagrec_es.installing import install_command
from tagrec_es.settings import CREDENTIALS, Settings
from tagrec_es.stores.cluster.connection.address import Address
from tagrec_es.stores.cluster.connection.client import Client, HttpRequest, Reply
from tagrec_es.stores.cluster.connection.elastic import ElasticsearchClient
from tagrec_es.stores.protocol import StoreMovedError
from tagrec_es.stores.retrying import time_left

Json = dict[str, Any]

_TEMPORARY = {408, 429}
_SHARD_MOVED = {
    "illegal_index_shard_state_exception",
    "index_shard_closed_exception",
    "search_context_missing_exception",
    "shard_not_found_exception",
}
_SHARD_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)
_NDJSON = "application/x-ndjson"
_ADVICE = {
    401: "check the API key, or the username and password",
    403: "docs/reference/operating.md lists the privileges that are needed",
}


class ServerError(StoreError):
    """The server refused a request, and would refuse it again."""

    def __init__(self, message: str, status: int = 0, kind: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.kind = kind


class ShardAwayError(StoreUnavailableError):
    """A shard is starting, moving or being deleted, which takes a moment. It may also be lost."""


def explain(location: str, status: int, error: object) -> StoreError:
    """Return our error for a failed request, search or document."""
    kind, reason = "", str(error)[:300]
    if isinstance(error, Mapping):
        cause = next(iter(error.get("root_cause", ())), error.get("caused_by", error))
        kind, reason = cause.get("type", ""), str(cause.get("reason"))[:300]
    message = f"{location} answered {status} {kind}".rstrip() + f": {reason}"
    if kind == "no_shard_available_action_exception" or "due to missing shards" in reason:
        message = f"{location} has no live copy of one of the index's shards: see the cluster's health"
    if (status == 503 and kind) or kind in _SHARD_MOVED:
        return ShardAwayError(message)
    if status in _TEMPORARY or status >= 500:
        return StoreUnavailableError(message)
    if kind == "media_type_header_exception":
        message = f"{location} refuses version 8 of the API, so it is not Elasticsearch 8 or 9"
    elif status in _ADVICE and kind != "cluster_block_exception":
        message += f"; {_ADVICE[status]}"
    return ServerError(message, status, kind)


class Transport:
    """A connection to a cluster, which learns from the first reply what server it is.

    If it was made from an `address`, and not from a caller's client, it then switches to the right library.
    """

    def __init__(self, client: Client, timeout: float, address: Address | None = None) -> None:
        self.timeout = timeout
        self.location = ",".join(client.urls)
        self.server = ""
        """The server's name, with its version if the reply had one. It is empty until the first reply."""
        # Where there is another host to try, one that has stalled must not use up all the time.
        self._share_per_try = 1 / min(len(client.urls), 2)
        self._client = client
        self._address = address
        self._process = os.getpid()
        self._lock = Lock()

    def send(self, method: str, path: str, body: Json | bytes | None = None, **params: str) -> Json:
        """Send a request once. A body of bytes is newline-delimited JSON."""
        return self._send(_request(method, path, body, params), self.timeout)

    def read(
        self,
        method: str,
        path: str,
        body: Json | bytes | None = None,
        *,
        shape: Any = Any,
        check: Callable[[Json], None] | None = None,
        **params: str,
    ) -> Json:
        """Send a request that changes nothing, and try again while the timeout lasts.

        Each host gets a try, and a shard that is away gets three seconds. A try also fails if `check`
        finds its answer incomplete. The libraries' own retries would give each host the whole timeout.
        """
        request, pauses = _request(method, path, body, params, shape), iter(_SHARD_PAUSES)
        # At first a dead host may be met twice: once by each library.
        failovers = repeat(0.0, len(self._client.urls) * (1 if self.server else 2))
        left = allowed = min(self.timeout, time_left())
        deadline = time.monotonic() + allowed
        while True:
            try:
                answer = self._send(request, min(left, self.timeout * self._share_per_try))
                if check:
                    check(answer)
                return answer
            except StoreMovedError:
                raise
            except StoreUnavailableError as error:
                pause = next(pauses if isinstance(error, ShardAwayError) else failovers, math.inf)
                left = deadline - time.monotonic() - pause
                if left <= allowed / 10:
                    raise
                time.sleep(pause)

    def close(self) -> None:
        """Close the connections, unless the client is the caller's own."""
        if self._address:
            self._client.close()

    def _send(self, request: HttpRequest, timeout: float) -> Json:
        if not (timeout := min(timeout, time_left() * self._share_per_try)):
            raise self._timed_out()
        if self._process != os.getpid():  # On a shared socket, one process would read another's reply.
            with self._lock:
                if self._process != os.getpid():
                    self._client, self._process = self._client.with_new_connections(), os.getpid()
        reply = self._exchange(request, timeout) if self.server else self._first(request, timeout)
        if reply.status >= 300 or not isinstance(reply.body, dict):
            raise self._failure(reply)
        return reply.body

    def _exchange(self, request: HttpRequest, timeout: float, client: Client | None = None) -> Reply:
        try:
            return (client or self._client).send(request, timeout)
        except TimeoutError as error:
            raise self._timed_out() from error
        except ConnectionError as error:
            if problem := re.search(r"certificate verify failed[^(]*", str(error)):
                advice = "if your own authority signed it, name its certificate in ca_file or TAGREC_CA_FILE"
                raise ServerError(f"{self.location}: {problem[0].strip()}; {advice}") from error
            if "WRONG_VERSION_NUMBER" in str(error) or "RECORD_LAYER_FAILURE" in str(error):
                raise ServerError(f"{self.location} does not speak TLS: is it http?") from error
            raise StoreUnavailableError(f"cannot reach {self.location}: {_cause(error)}") from error

    def _timed_out(self) -> StoreError:
        waited = f"in {self.timeout:g} s" if time_left() > 0.1 else "within write_timeout"
        return StoreUnavailableError(f"{self.location} did not answer {waited}")

    def _first(self, request: HttpRequest, timeout: float) -> Reply:
        client = self._client
        reply = self._exchange(request, timeout, client)
        if reply.headers.get("x-elastic-product") == "Elasticsearch":
            if client.product != "Elasticsearch":
                raise ServerError(
                    f"{self.location} is Elasticsearch: pass its URL or an elasticsearch client"
                )
            self.server = "Elasticsearch"
            return reply
        if reply.status in (401, 403, *_TEMPORARY) or reply.status >= 500 or _refuses_version(reply):
            return reply  # Elasticsearch does not name itself to strangers, and a proxy may have answered.
        version = self._opensearch_version(reply, timeout)
        if client.product != "OpenSearch":
            if not self._address or not find_spec("opensearchpy"):
                advice = (
                    "pass its URL or an opensearchpy client"
                    if find_spec("opensearchpy")
                    else f"it needs the extra `opensearch`: {install_command('opensearch')}"
                )
                raise ServerError(f"{self.location} is OpenSearch: {advice}")
            with loading:
                from tagrec_es.stores.cluster.connection.opensearch import OpenSearchClient

            self._client = OpenSearchClient.at(self._address)
            reply = self._exchange(request, timeout)
        self.server = f"OpenSearch {version}"
        return reply

    def _opensearch_version(self, reply: Reply, timeout: float) -> str:
        if named := re.match(r"OpenSearch/(\d\S*)", reply.headers.get("x-opensearch-version", "")):
            return named[1]
        root = self._exchange(_request("GET", "/", None, {}), timeout)
        match root.body:
            case {"version": {"distribution": "opensearch", "number": str(version)}}:
                return version
            case {"tagline": str(tagline)} if "OpenSearch" in tagline:
                return "2"  # It poses as Elasticsearch 7, which version 3 cannot.
        if root.status in (401, 403, *_TEMPORARY) or root.status >= 500:
            raise self._failure(root)
        raise ServerError(f"{self.location} is neither Elasticsearch 8 or later nor OpenSearch")

    def _failure(self, reply: Reply) -> StoreError:
        detail = reply.body.get("error", reply.body) if isinstance(reply.body, dict) else reply.body
        return explain(self.location, reply.status, detail)


def connect(target: object, settings: Settings) -> Transport:
    """Return a transport for one or more URLs, or for the caller's own client."""
    if isinstance(target, str) or (
        isinstance(target, list | tuple) and all(isinstance(url, str) for url in target)
    ):
        address = Address.of(target, settings)
        return Transport(ElasticsearchClient.at(address), settings.timeout, address)
    client: Client
    if isinstance(target, elasticsearch.Elasticsearch):
        client = ElasticsearchClient(target)
    elif "opensearchpy" in sys.modules and isinstance(target, sys.modules["opensearchpy"].OpenSearch):
        with loading:
            from tagrec_es.stores.cluster.connection.opensearch import OpenSearchClient

        client = OpenSearchClient(target.transport)
    else:
        raise InputError(f"store must be a URL, a path or a synchronous client, not {type(target).__name__}")
    if given := [name for name in CREDENTIALS if getattr(settings, name)]:
        raise InputError(f"your own client brings its own credentials: leave out {' and '.join(given)}")
    return Transport(client, settings.timeout)


def _request(
    method: str, path: str, body: Json | bytes | None, params: Mapping[str, str], shape: Any = Any
) -> HttpRequest:
    headers = {"accept": "application/json"}
    if body is not None:
        headers["content-type"] = _NDJSON if isinstance(body, bytes) else "application/json"
    encoded = msgspec.json.encode(body) if isinstance(body, dict) else body
    return HttpRequest(method, path, params, headers, encoded, shape)


def _refuses_version(reply: Reply) -> bool:
    return reply.status == 400 and "media_type_header_exception" in str(reply.body)


def _cause(error: BaseException) -> str:
    """Return the innermost error, such as "Connection refused", without the libraries' wrapping."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or str(error)
