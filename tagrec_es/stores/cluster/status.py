"""What `status` says of a cluster."""

from __future__ import annotations

from tagrec_es.results import Status
from tagrec_es.stores.cluster.documents import PRIVATE
from tagrec_es.stores.cluster.index import Index
from tagrec_es.stores.cluster.queries import aggregate, exists, term
from tagrec_es.stores.cluster.transport import ServerError
from tagrec_es.stores.protocol import FORMAT


def read_status(index: Index) -> Status:
    counts = {
        "posts": {"filter": {"match_all": {}}},
        "private": {"filter": term("flags", PRIVATE)},
        "users": {"cardinality": {"field": "owner", "precision_threshold": 40_000}},
        "items": {"cardinality": {"field": "item", "precision_threshold": 40_000}},
    }
    found = index.search([aggregate(exists("owner"), counts)])[0]["aggregations"]
    try:
        nodes = index.transport.read("GET", "/_nodes", filter_path="nodes.*.version")["nodes"].values()
        server = f"Elasticsearch {', '.join(sorted({node['version'] for node in nodes}))}"
    except ServerError:  # A reader may not ask.
        server = "Elasticsearch"
    posts, private = found["posts"]["doc_count"], found["private"]["doc_count"]
    return Status(server, FORMAT, posts, private, found["users"]["value"], found["items"]["value"])
