"""Finds the posts that have some tags. A packed post holds each of its keys as plain UTF-8."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from tagrec_es.post import Post
from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.records import MAX_TAG_BYTES, PostRecord
from tagrec_es.schema.retrieval import OwnTaggedPosts
from tagrec_es.stores.embedded.namespace import EmbeddedNamespace
from tagrec_es.stores.embedded.tables import listed, unpack
from tagrec_es.stores.scoring import newest_of_each_tag

_MAY_HAVE_KEY = "EXISTS (SELECT 1 FROM json_each(?) WHERE instr(indexed_post, CAST(value AS BLOB)))"


def posts_with_tags(namespace: EmbeddedNamespace, user: str | None, keys: Collection[str]) -> Iterator[Post]:
    """Do what `Store.posts_with_tags` describes.

    A key is found within those of its children too. A large post may have more tags than are indexed.
    """
    if user is not None:
        return iter(namespace.posts_of(user))
    condition = f"({_MAY_HAVE_KEY} OR length(post) > {MAX_TAG_BYTES})"
    return (post for _, post in namespace.posts(condition=condition, values=[listed(keys)]))


def own_tagged_posts(namespace: EmbeddedNamespace, request: OwnTaggedPosts) -> list[PostRecord]:
    """Answer the request `OwnTaggedPosts`."""
    query = f"SELECT indexed_post FROM post WHERE namespace = ? AND owner = ? AND {_MAY_HAVE_KEY}"
    rows = namespace.rows(query, long_hash(request.user), listed(request.keys))
    return newest_of_each_tag([unpack(row).own for (row,) in rows], request)
