"""The seam between the store and a client library: one request in, JSON or one of our errors out."""

from __future__ import annotations

import random
import time
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

import elasticsearch
import msgspec
from elasticsearch.serializer import JsonSerializer

from tagrec_es import bm25
from tagrec_es.errors import InputError, StoreError, StoreUnavailableError
from tagrec_es.settings import Settings

Json = dict[str, Any]

_PASSING = {408, 429, 502, 503, 504}


class ServerError(StoreError):
    """The server said no, and would say so again."""

    def __init__(self, message: str, status: int = 0, kind: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.kind = kind


def explain(location: str, status: int, error: object) -> StoreError:
    """Our error for a failed request, search or document."""
    kind, reason = "", str(error)[:300]
    if isinstance(error, Mapping):
        cause = next(iter(error.get("root_cause", ())), error)
        kind, reason = cause.get("type", ""), str(cause.get("reason"))[:300]
    message = f"{location} answered {status} {kind}: {reason}"
    if status in _PASSING or status >= 500:
        return StoreUnavailableError(message)
    return ServerError(message, status, kind)


def attempts(retries: int) -> Iterator[bool]:
    """Yields once for each try, after a growing pause: True for the last."""
    for attempt in range(retries + 1):
        if attempt:
            time.sleep(min(0.1 * 2**attempt, 10) * random.uniform(0.5, 1))
        yield attempt == retries


class _QuickJson(JsonSerializer):
    def json_loads(self, data: bytes) -> Any:
        return msgspec.json.decode(data)


class Transport:
    score_scale = bm25.K1 + 1
    """The factor by which this kind of server's BM25 scores exceed Lucene's."""

    def __init__(self, client: elasticsearch.Elasticsearch, settings: Settings, *, owned: bool) -> None:
        self._client = client.options(request_timeout=settings.timeout, max_retries=0)
        self._owned = owned
        self._timeout = settings.timeout
        self._nodes = len(client.transport.node_pool.all())
        self.location = ",".join(sorted(node.base_url for node in client.transport.node_pool.all()))

    def send(self, method: str, path: str, body: Json | bytes | None = None, **params: str) -> Json:
        """One try. A body of bytes is newline-delimited JSON."""
        headers = {"accept": "application/json"}
        if body is not None:
            headers["content-type"] = (
                "application/x-ndjson" if isinstance(body, bytes) else "application/json"
            )
        try:
            reply = self._client.perform_request(method, path, params=params, headers=headers, body=body)
        except elasticsearch.UnsupportedProductError as error:
            raise ServerError(f"{self.location} is not Elasticsearch") from error
        except elasticsearch.ApiError as error:
            detail = error.body.get("error", error.body) if isinstance(error.body, dict) else error.body
            raise explain(self.location, error.status_code, detail) from error
        except elasticsearch.ConnectionTimeout as error:
            raise StoreUnavailableError(f"{self.location} did not answer in {self._timeout:g} s") from error
        except elasticsearch.TransportError as error:
            cause = error.errors[0] if error.errors else error.message
            raise StoreUnavailableError(f"cannot reach {self.location}: {cause}") from error
        answer: Json = reply.body
        return answer

    def read(self, method: str, path: str, body: Json | bytes | None = None, **params: str) -> Json:
        """A request that changes nothing. While there is time, each node gets a try, and one a second."""
        deadline = time.monotonic() + self._timeout
        for _ in range(self._nodes):
            try:
                return self.send(method, path, body, **params)
            except StoreUnavailableError:
                if time.monotonic() >= deadline:
                    raise
        return self.send(method, path, body, **params)

    def close(self) -> None:
        if self._owned:
            self._client.close()


def connect(target: object, settings: Settings) -> Transport:
    """A transport for a URL, several with commas between, or the caller's own client."""
    if isinstance(target, elasticsearch.Elasticsearch):
        return Transport(target, settings, owned=False)
    if not isinstance(target, str):
        raise InputError(f"store must be a URL, a path or a client, not {type(target).__name__}")
    hosts = [_with_port(url.strip()) for url in target.split(",")]
    client = elasticsearch.Elasticsearch(hosts, serializer=_QuickJson(), connections_per_node=32)
    return Transport(client, settings, owned=True)


def _with_port(url: str) -> str:
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
        if parts.hostname:
            return url if parts.port else parts._replace(netloc=f"{parts.netloc}:{port}").geturl()
    except (KeyError, ValueError):
        pass
    raise InputError("a cluster's URL looks like http://localhost:9200 or https://search.example.org")
