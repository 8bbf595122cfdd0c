"""What `status` says of a cluster."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tagrec_es.results import Status
from tagrec_es.stores.cluster.documents import PRIVATE
from tagrec_es.stores.cluster.namespace import Namespace
from tagrec_es.stores.cluster.queries import aggregate, exists, term
from tagrec_es.stores.cluster.rebuild import drafts
from tagrec_es.stores.cluster.transport import Json, ServerError, Transport
from tagrec_es.stores.protocol import UNFINISHED_REINDEX

_BLOCKS = {
    "write": f"writes are refused: {UNFINISHED_REINDEX}",
    "read_only_allow_delete": "writes are refused: a node's disk is past the flood-stage watermark",
    "read_only": "writes are refused: index.blocks.read_only is set",
}
_PROMPT_REFRESH = re.compile(r"\d{1,3}ms|[1-5]s")


def read_status(namespace: Namespace) -> Status:
    index, transport = namespace.current[0], namespace.transport
    counts = {
        "posts": {"filter": {"match_all": {}}},
        "private": {"filter": term("flags", PRIVATE)},
        "users": {"cardinality": {"field": "owner", "precision_threshold": 40_000}},
        "items": {"cardinality": {"field": "item", "precision_threshold": 40_000}},
    }
    found = index.search([aggregate(exists("owner"), counts)])[0].aggregations
    description = index.describe()
    settings = description["settings"]["index"]
    return Status(
        server=_server(transport),
        format=description["mappings"]["_meta"]["format"],
        language=index.catalog.analyzer.analysis.language,
        posts=found["posts"]["doc_count"],
        private_posts=found["private"]["doc_count"],
        users=found["users"]["value"],
        items=found["items"]["value"],
        shards=index.shards,
        replicas=int(settings.get("number_of_replicas", 0)),
        problems=(
            *_health(transport, index.name),
            *_risks(settings),
            *(f"the index {name} is an unfinished reindex's copy" for name in drafts(namespace, index)),
        ),
    )


def _server(transport: Transport) -> str:
    nodes = _if_allowed(transport, "/_nodes", filter_path="nodes.*.version").get("nodes", {})
    versions = ", ".join(sorted({node["version"] for node in nodes.values()}))
    return f"{transport.server.split()[0]} {versions}" if versions else transport.server


def _health(transport: Transport, index: str) -> Iterator[str]:
    health = _if_allowed(transport, f"/_cluster/health/{index}")
    if health.get("status", "green") != "green":
        missing = health["unassigned_shards"] + health["initializing_shards"]
        copies = missing + health["active_shards"]
        yield f"health is {health['status']}: {missing} of {copies} shard copies are not running"


def _risks(settings: Json) -> Iterator[str]:
    """Index settings that break a promise. The store sets none of them for good."""
    yield from (text for name, text in _BLOCKS.items() if settings.get("blocks", {}).get(name) == "true")
    if not _PROMPT_REFRESH.fullmatch(interval := settings.get("refresh_interval", "1s")):
        yield f"refresh_interval is {interval}: other processes may miss the posts of a long ingest"
    if settings.get("translog", {}).get("durability", "").lower() == "async":
        yield "translog.durability is async: a crash may lose acknowledged posts"


def _if_allowed(transport: Transport, path: str, **params: str) -> Json:
    """Nothing for a user without the `monitor` privilege, or on a service that hides its nodes."""
    try:
        return transport.read("GET", path, None, check=None, **params)
    except ServerError:
        return {}
