"""Reads stored posts: whole, or as summaries."""

from __future__ import annotations

import heapq
from collections.abc import Collection, Iterable, Iterator
from functools import partial

from tagrec_es.post import Post
from tagrec_es.results import UserInfo
from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.records import MAX_TAG_BYTES, decode_post
from tagrec_es.schema.search import PostSearch
from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.documents import LARGE, OWNERS_RECORD, personal_prefix, post_in
from tagrec_es.stores.cluster.search.index import Index
from tagrec_es.stores.cluster.search.queries import (
    MAX_BUCKETS,
    NEWEST,
    aggregate,
    any_of,
    commonest,
    doc_values,
    either,
    exists,
    term,
    top,
    where,
)
from tagrec_es.stores.cluster.search.replies import SearchHit, binary, records_of
from tagrec_es.stores.cluster.search.stripped import read_stripped
from tagrec_es.stores.retrying import retrying

_PAGE_BYTES = 8_000_000
_UNKNOWN_BYTES = (100_000,)
"""The size that is assumed for a post in an older index, which does not record it."""
_RECORDS_AT_ONCE = 1_000


EVERY_POST = either(exists("owner"), exists("post_bytes"))
"""A query for the posts of any format. It also finds those that have lost their derived fields."""
_PUBLIC_POST = where(exists("owner"), exists("public_record"))


def all_posts(index: Index, user: str | None, start: int = 0, retries: int = 0) -> Iterator[tuple[int, Post]]:
    """Yield a user's posts, or everybody's, with their short ids and in that order.

    The index may be in any format.
    """
    query = exists("owner") if user is None else term("owner", long_hash(user))
    return _whole_posts(
        index, index.scan(query, doc_values("post_bytes"), start=start, retries=retries), retries
    )


def with_click_ids(index: Index, users: Collection[str], shown: Collection[int], retries: int) -> list[Post]:
    """Do what `Store.with_click_ids` describes."""
    query = where(any_of("shown_item", shown), any_of("owner", map(long_hash, users)))
    hits = index.scan(query, doc_values("post_bytes"), retries=retries)
    stripped = (post for post in read_stripped(index, Post, retries) if post.user in users)
    return [*(post for _, post in _whole_posts(index, hits, retries)), *stripped]


def posts_with_tags(index: Index, user: str | None, keys: Collection[str], children: bool) -> Iterator[Post]:
    """Do what `Store.posts_with_tags` describes. Every post with more tags than are indexed is large."""
    visible = _PUBLIC_POST if user is None else term("owner", long_hash(user))
    if children:  # A server may forbid a search by prefix, so the posts' records are read and sifted here.
        parents = tuple(f"{key}/" for key in keys)
        records = ("public_record",) if user is None else OWNERS_RECORD
        every_hit = index.scan(visible, doc_values("post_bytes", *records))
        hits: Iterable[SearchHit] = (hit for hit in every_hit if _may_have_tag_under(parents, hit))
    else:
        fields = ["public_tags"] if user is None else ["public_tags", "private_tags"]
        tagged = either(*(any_of(field, keys) for field in fields), term("flags", LARGE))
        hits = index.scan(where(tagged, visible), doc_values("post_bytes"))
    yield from (post for post in read_stripped(index, Post) if user in (None, post.user))
    yield from (post for _, post in _whole_posts(index, hits, retries=0))


def search_posts(index: Index, search: PostSearch) -> list[Post]:
    """Do what `Store.search_posts` describes."""
    owner = long_hash(search.user)
    words = (
        either(term("personal", personal_prefix(owner) + one), term("labels", one)) for one in search.terms
    )
    tags = (either(term("public_tags", key), term("private_tags", key)) for key in search.keys)
    query = where(term("owner", owner), *words, *tags)
    [reply] = index.search([top(query, NEWEST, search.offset + search.limit, "post_bytes")], same_copy=True)
    return [post for _, post in _whole_posts(index, reply.hits[search.offset :], retries=0)]


def newest_public(index: Index, limit: int) -> list[Post]:
    """Return the newest public posts, newest first."""
    [reply] = index.search([top(_PUBLIC_POST, NEWEST, limit, "post_bytes")])
    return [post for _, post in _whole_posts(index, reply.hits, retries=0) if not post.private]


def highest_stamp(index: Index) -> int:
    """Return the stamp of the last post to arrive. The server reads it from its index, and visits no post."""
    [reply] = index.search([aggregate({"match_all": {}}, {"stamp": {"max": {"field": "arrival.stamp"}}})])
    return int(reply.aggregations["stamp"]["value"] or 0)


def whole_posts(index: Index, ids: Collection[int], retries: int = 0) -> dict[int, Post]:
    """Return those of a few posts that exist, in one request to the copy that the feed follows."""
    query = where(any_of(index.fields.id, ids), exists("owner"))
    search = {"query": query, "sort": [index.fields.id], "size": len(ids), "_source": ["post", "arrival"]}
    [reply] = retrying(retries, partial(index.search, [search], same_copy=True))
    return {hit.sort[0]: post_in(hit.source) for hit in reply.hits}


def summaries(index: Index, ids: Collection[int]) -> dict[int, Post]:
    """Return those of some posts that exist, and a large one as its summary.

    They are read from the copy that the feed follows.
    """
    found: dict[int, Post] = {}
    listed = list(ids)
    for start in range(0, len(listed), _RECORDS_AT_ONCE):
        chunk = listed[start : start + _RECORDS_AT_ONCE]
        posts, large = where(any_of("id", chunk), exists("owner")), term("flags", LARGE)
        whole = {
            "query": where(posts, without=[large]),
            "sort": ["id"],
            "size": len(chunk),
            "_source": ["post"],
        }
        searches = [whole, top(where(posts, large), ["id"], len(chunk), "summary")]
        small_posts, large_posts = index.search(searches, same_copy=True)
        found |= {hit.sort[0]: post_in(hit.source) for hit in small_posts.hits}
        found |= {hit.sort[0]: decode_post(binary(hit.fields.summary)) for hit in large_posts.hits}
    return found


def users_with_most_posts(index: Index, limit: int, offset: int) -> list[UserInfo]:
    """Do what `Store.users` describes. Each name is read from one of the user's posts."""
    page = heapq.nsmallest(offset + limit, _post_counts(index), lambda pair: (-pair[1], pair[0]))[offset:]
    if not (counts := dict(page)):
        return []
    owners = commonest("owner", limit) | {
        "aggs": {"post": {"top_hits": {"size": 1, "_source": ["post.user"]}}}
    }
    [reply] = index.search([aggregate(any_of("owner", counts), {"owners": owners})], same_copy=True)
    sources = {
        bucket["key"]: bucket["post"]["hits"]["hits"][0]["_source"] for bucket in reply.buckets("owners")
    }
    return [UserInfo(sources[owner]["post"]["user"], posts) for owner, posts in page if owner in sources]


def _post_counts(index: Index) -> Iterator[tuple[str, int]]:
    """Yield each owner with their number of posts. A terms aggregation would miscount on several shards."""
    composite: Json = {"size": MAX_BUCKETS, "sources": [{"owner": {"terms": {"field": "owner"}}}]}
    while True:
        [reply] = index.search(
            [aggregate({"match_all": {}}, {"owners": {"composite": composite}})], same_copy=True
        )
        buckets = reply.buckets("owners")
        yield from ((bucket["key"]["owner"], bucket["doc_count"]) for bucket in buckets)
        if len(buckets) < MAX_BUCKETS:
            return
        composite["after"] = reply.aggregations["owners"]["after_key"]


def _may_have_tag_under(parents: tuple[str, ...], hit: SearchHit) -> bool:
    """Return whether a post is large, or has one of some tags or a child of one. Each ends in a slash."""
    if (hit.fields.post_bytes or _UNKNOWN_BYTES)[0] > MAX_TAG_BYTES:
        return True
    return any(f"{key}/".startswith(parents) for record in records_of([hit]) for key in record.tags)


def _whole_posts(index: Index, hits: Iterable[SearchHit], retries: int) -> Iterator[tuple[int, Post]]:
    """Fetch the posts of some hits, in order, with requests that are bounded in bytes."""
    for ids in _by_size(hits):
        found = whole_posts(index, ids, retries)
        yield from ((id_, found[id_]) for id_ in ids if id_ in found)


def _by_size(hits: Iterable[SearchHit]) -> Iterator[list[int]]:
    ids: list[int] = []
    size = 0
    for hit in hits:
        ids.append(hit.sort[-1])
        size += (hit.fields.post_bytes or _UNKNOWN_BYTES)[0]
        if size > _PAGE_BYTES or len(ids) == _RECORDS_AT_ONCE:
            yield ids
            ids, size = [], 0
    if ids:
        yield ids
