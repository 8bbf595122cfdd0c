"""Searches a user's own posts. SQLite finds the rows that hold each word anywhere, and Python checks them."""

from __future__ import annotations

import heapq

from tagrec_es.post import Post
from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.search import PostSearch
from tagrec_es.stores.embedded.namespace import EmbeddedNamespace
from tagrec_es.stores.embedded.tables import unpack


def search_posts(namespace: EmbeddedNamespace, search: PostSearch) -> list[Post]:
    """Do what `Store.search_posts` describes. A packed post holds its terms and keys as plain UTF-8."""
    needed = [word.encode() for word in search.terms | search.keys]
    conditions = "".join(
        f" AND (instr(indexed_post, ?{number}) OR instr(CAST(labels AS BLOB), ?{number}))"
        for number in range(3, 3 + len(needed))
    )
    query = f"SELECT indexed_post, labels FROM post WHERE namespace = ?1 AND owner = ?2{conditions}"
    with namespace.transaction() as connection:
        rows = connection.execute(query, (namespace.id, long_hash(search.user), *needed))
        matches = (
            (-post.own.time, post.own.id)
            for packed, labels in rows
            if search.keys.issubset((post := unpack(packed)).own.tags)
            and all(f" {term} " in f" {post.terms} {labels} " for term in search.terms)
        )
        page = [id_ for _, id_ in heapq.nsmallest(search.offset + search.limit, matches)[search.offset :]]
        posts = namespace.fetch(page, whole=True)
    return [posts[id_] for id_ in page]
