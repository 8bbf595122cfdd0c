"""Small pieces of the query language. Callers' text only ever goes where the server takes it literally."""

from __future__ import annotations

from collections.abc import Iterable

from tagrec_es.stores.cluster.transport import Json
from tagrec_es.stores.evidence import MAX_FETCH

MAX_BUCKETS = 10_000
NEWEST = [{"time": "desc"}, "number"]


def term(field: str, value: object) -> Json:
    return {"term": {field: value}}


def exists(field: str) -> Json:
    return {"exists": {"field": field}}


def where(*required: Json, without: Iterable[Json] = ()) -> Json:
    return {"bool": {"filter": required, "must_not": list(without)}}


def values(*fields: str) -> Json:
    """Fetches from doc values alone, which is much quicker than from `_source`."""
    return {"stored_fields": "_none_", "docvalue_fields": fields}


def top(query: Json, sort: object, size: int, *fields: str) -> Json:
    search = {"query": query, "sort": sort, "size": min(size, MAX_FETCH), "track_total_hits": False}
    return search | values(*fields)


def aggregate(query: Json, aggregations: Json) -> Json:
    return {"query": query, "size": 0, "track_total_hits": False, "aggs": aggregations}


def commonest(field: str, size: int = MAX_BUCKETS, include: object = None) -> Json:
    return {"terms": {"field": field, "size": size} | ({} if include is None else {"include": include})}


def commonest_of_few(field: str, size: int = MAX_BUCKETS, include: object = None) -> Json:
    """The same without global ordinals, which each refresh must rebuild: for one user's posts."""
    return {"terms": commonest(field, size, include)["terms"] | {"execution_hint": "map"}}


def counting(queries: Iterable[Json]) -> Json:
    """An aggregation that counts each query's matches, in order."""
    return {"filters": {"filters": list(queries)}}
