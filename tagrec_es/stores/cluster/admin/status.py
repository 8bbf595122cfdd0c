"""Counts a namespace's posts, and looks for anything in the cluster that needs attention."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tagrec_es.results import Status
from tagrec_es.stores.cluster.admin.namespace import ClusterNamespace
from tagrec_es.stores.cluster.connection.transport import Json, ServerError, Transport
from tagrec_es.stores.cluster.documents import NO_VECTOR, PRIVATE
from tagrec_es.stores.cluster.search.index import FOREIGN_WRITE_BLOCK
from tagrec_es.stores.cluster.search.posts import EVERY_POST
from tagrec_es.stores.cluster.search.queries import aggregate, term
from tagrec_es.stores.cluster.search.reactions import reactions_of
from tagrec_es.stores.cluster.search.stripped import count_stripped
from tagrec_es.stores.protocol import UNFINISHED_REINDEX
from tagrec_es.stores.vectorizer import vectors_missing

_PROMPT_REFRESH = re.compile(r"\d{1,3}ms|[1-5]s")


def read_status(namespace: ClusterNamespace) -> Status:
    """Return the status of a namespace in any format."""
    index, transport = namespace.current(any_format=True).index, namespace.transport
    counts = {
        "posts": {"filter": {"match_all": {}}},
        "private": {"filter": term("flags", PRIVATE)},
        "no_vector": {"filter": term("flags", NO_VECTOR)},
        "users": {"cardinality": {"field": "owner", "precision_threshold": 40_000}},
        "items": {"cardinality": {"field": "item", "precision_threshold": 40_000}},
    }
    counted = {"query": reactions_of(index, None), "size": 0, "track_total_hits": True}
    posts, reactions = index.search([aggregate(EVERY_POST, counts), counted])
    found = posts.aggregations
    settings, drafts, analyzer = (
        index.describe()["settings"]["index"],
        index.drafts(),
        index.metadata.analyzer,
    )
    return Status(
        server=_server(transport),
        format=index.format,
        language=analyzer.analysis.language,
        posts=found["posts"]["doc_count"],
        private_posts=found["private"]["doc_count"],
        users=found["users"]["value"],
        items=found["items"]["value"],
        shards=index.shards,
        replicas=int(settings.get("number_of_replicas", 0)),
        encoder=analyzer.analysis.encoder.name if analyzer.analysis.encoder else None,
        reactions=reactions.count,
        problems=(
            *filter(None, [analyzer.problem]),
            *_stripped(count_stripped(index)),
            *vectors_missing(found["no_vector"]["doc_count"]),
            *_health(transport, index.name),
            *_blocks(settings, is_being_rebuilt=bool(drafts)),
            *_risks(settings),
            *(f"the index {name} is an unfinished reindex's copy" for name in drafts),
        ),
    )


def _server(transport: Transport) -> str:
    nodes = _if_allowed(transport, "/_nodes", filter_path="nodes.*.version").get("nodes", {})
    versions = ", ".join(sorted({node["version"] for node in nodes.values()}))
    return f"{transport.server.split()[0]} {versions}" if versions else transport.server


def _stripped(documents: int) -> Iterator[str]:
    if documents:
        yield (
            f"the server has indexed {documents:,} of the documents again, which stripped them of what "
            "searches need: run `tagrec-es reindex`"
        )


def _health(transport: Transport, index: str) -> Iterator[str]:
    health = _if_allowed(transport, f"/_cluster/health/{index}")
    if health.get("status", "green") != "green":
        missing = health["unassigned_shards"] + health["initializing_shards"]
        copies = missing + health["active_shards"]
        yield f"health is {health['status']}: {missing} of {copies} shard copies are not running"


def _blocks(settings: Json, is_being_rebuilt: bool) -> Iterator[str]:
    causes = {
        "write": UNFINISHED_REINDEX if is_being_rebuilt else f"the index {FOREIGN_WRITE_BLOCK}",
        "read_only_allow_delete": "a node's disk is past the flood-stage watermark",
        "read_only": "index.blocks.read_only is set",
    }
    blocks = settings.get("blocks", {})
    return (f"writes are refused: {cause}" for block, cause in causes.items() if blocks.get(block) == "true")


def _risks(settings: Json) -> Iterator[str]:
    """Describe the index settings that break a promise. The store itself never sets them."""
    if not _PROMPT_REFRESH.fullmatch(interval := settings.get("refresh_interval", "1s")):
        yield f"refresh_interval is {interval}: other processes may miss the posts of a long ingest"
    if settings.get("translog", {}).get("durability", "").lower() == "async":
        yield "translog.durability is async: a crash may lose acknowledged posts"


def _if_allowed(transport: Transport, path: str, **params: str) -> Json:
    """Return nothing for a user without the `monitor` privilege, or on a service that hides its nodes."""
    try:
        return transport.read("GET", path, None, check=None, **params)
    except ServerError:
        return {}
