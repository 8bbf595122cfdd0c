"""Reads the documents that have lost their derived fields.

`_source` leaves those fields out, to save disk. So a document loses them if the server indexes it again, as
its `_update`, `_update_by_query` and `_reindex` do. No search for posts finds such a document, but its source
still has all that was given, from which a rebuild derives the rest.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, TypeVar

from tagrec_es.post import Post
from tagrec_es.schema.ids import exact_hash, item_hash, long_hash
from tagrec_es.schema.reactions import StoredReaction, decode_reaction
from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.documents import ARTIFACT_PREFIX, post_in
from tagrec_es.stores.cluster.search.index import Index
from tagrec_es.stores.cluster.search.queries import exists, where
from tagrec_es.stores.cluster.search.replies import SearchHit
from tagrec_es.stores.retrying import retrying

T = TypeVar("T")

_AT_ONCE = 200


class Artifact(NamedTuple):
    """A saved setting, ranker or list of tags."""

    name: str
    value: str


def count_stripped(index: Index) -> int:
    """Return the number of stripped documents."""
    return index.search([{"query": _stripped(index), "size": 0, "track_total_hits": True}])[0].count


def read_stripped(index: Index, kind: type[T], retries: int = 0) -> Iterator[T]:
    """Yield the stripped posts, reactions or artifacts."""
    for hit in _hits(index, retries):
        if isinstance(content := _content(hit.id, hit.source or {}), kind):
            yield content


def stripped_ids(index: Index, owner_or_item: str | int) -> Iterator[str]:
    """Yield the ids of the stripped documents that the erasure of a user's long hash or an item covers."""
    for hit in _hits(index, retries=0):
        match _content(hit.id, hit.source or {}):
            case Post(user, item) if owner_or_item in (long_hash(user), exact_hash(item), item_hash(item)):
                yield hit.id
            case StoredReaction(erased_by=erased_by) if owner_or_item in erased_by:
                yield hit.id


def _hits(index: Index, retries: int) -> Iterator[SearchHit]:
    last, seen = 0, set[str]()
    size = max(_AT_ONCE, 2 * index.shards)
    while True:
        # Each shard numbers its own writes. So a page starts with the last number again, for other shards.
        query = where(_stripped(index), {"range": {"_seq_no": {"gte": last}}})
        search = {"query": query, "sort": ["_seq_no"], "size": size, "_source": ["post", "arrival", "value"]}
        hits = retrying(retries, partial(index.search, [search], same_copy=True))[0].hits
        yield from (hit for hit in hits if hit.id not in seen)
        if len(hits) < size:
            return
        last = hits[-1].sort[0]
        seen = {hit.id for hit in hits if hit.sort[0] == last}


def _stripped(index: Index) -> Json:
    """Return the query for stripped documents. It is quick if every document has an id."""
    return where(without=[exists(index.fields.id), exists(index.fields.artifact)])


def _content(id_: str, source: Json) -> Post | StoredReaction | Artifact | None:
    """Return what a document holds. A tombstone or a pending write holds nothing."""
    if "post" in source:
        return post_in(source)
    if "value" not in source:
        return None
    if id_.startswith(ARTIFACT_PREFIX):
        return Artifact(id_.removeprefix(ARTIFACT_PREFIX), source["value"])
    return decode_reaction(source["value"])
