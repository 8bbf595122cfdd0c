"""Small pieces of the query language. A caller's text only ever goes where the server takes it literally."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.documents import person_hash

MAX_BUCKETS = 10_000
"""The most buckets that one aggregation asks for. A server allows 65,536 in a search by default."""

NEWEST = [{"time": "desc"}, "id"]


def term(field: str, value: object) -> Json:
    """Return a query for one exact value."""
    return {"term": {field: value}}


def any_of(field: str, values: Iterable[object]) -> Json:
    """Return a query for any of several exact values."""
    return {"terms": {field: list(values)}}


def either(*queries: Json) -> Json:
    """Return a query for the documents that match any of some queries."""
    return {"bool": {"should": queries, "minimum_should_match": 1}}


def posts_by(owner: str, users: Collection[int]) -> list[Json]:
    """Return queries for the posts of an owner, if there is one, and of some users by their short hashes."""
    return [term("owner", owner)] * bool(owner) + [any_of("person", map(person_hash, users))] * bool(users)


def exists(field: str) -> Json:
    """Return a query for the documents that have a field."""
    return {"exists": {"field": field}}


def where(*required: Json, without: Iterable[Json] = ()) -> Json:
    """Return an unscored query that needs all of some queries and none of some others."""
    return {"bool": {"filter": required, "must_not": list(without)}}


def doc_values(*fields: str) -> Json:
    """Return the options that fetch from doc values alone, which is much quicker than from `_source`."""
    return {"stored_fields": "_none_", "docvalue_fields": fields}


def top(query: Json, sort: object, size: int, *fields: str) -> Json:
    """Return a search for the first matches and some of their doc values. The sort must leave no ties."""
    return {"query": query, "sort": sort, "size": size, "track_total_hits": False} | doc_values(*fields)


def aggregate(query: Json, aggregations: Json) -> Json:
    """Return a search for aggregations alone."""
    return {"query": query, "size": 0, "track_total_hits": False, "aggs": aggregations}


def commonest(field: str, size: int = MAX_BUCKETS) -> Json:
    """Return an aggregation of a field's commonest values.

    It counts in a map. By default a server would number all the field's values first, again after each
    refresh.
    """
    return {"terms": {"field": field, "size": size, "execution_hint": "map"}}


def in_sample(bits: int) -> Json:
    """Return a query for the one document in 2 ** `bits` whose id starts with that many zeros."""
    return {"range": {"id": {"lte": (2**63 - 1) >> bits}}}


def counting(queries: Iterable[Json]) -> Json:
    """Return an aggregation that counts each query's matches, in order."""
    return {"filters": {"filters": list(queries)}}
