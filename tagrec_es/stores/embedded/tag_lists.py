"""Lists each post's indexed tags from the file, so that no index need be loaded into memory."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import msgspec

from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.records import MAX_TAG_BYTES, IndexedPost
from tagrec_es.schema.tag_lists import TagList
from tagrec_es.stores.embedded.namespace import EmbeddedNamespace

_PAGE_ROWS = 1_000
_unpack = msgspec.msgpack.Decoder(IndexedPost).decode


def tag_lists(
    namespace: EmbeddedNamespace, user: str | None, keys: Collection[str] | None
) -> Iterator[TagList]:
    """Do what `Store.tag_lists` describes. It reads in pages, so that writers get their turn."""
    conditions, values = ["post NOT NULL"], list[object]()
    if user is not None:
        conditions.append("owner = ?")
        values.append(long_hash(user))
    if keys is not None:  # A packed post holds each of its keys as plain UTF-8.
        listed = ", ".join(["(?)"] * len(keys))
        has_key = f"EXISTS (SELECT 1 FROM (VALUES {listed}) WHERE instr(indexed_post, column1))"
        conditions.append(f"({has_key} OR length(post) > {MAX_TAG_BYTES})")
        values += map(str.encode, keys)
    query = (
        f"SELECT short_id, length(post), indexed_post FROM post WHERE namespace = ? "
        f"AND {' AND '.join(conditions)} AND short_id > ? ORDER BY short_id LIMIT {_PAGE_ROWS}"
    )
    last = -1
    while rows := namespace.rows(query, *values, last):
        for id_, size, packed in rows:
            post = _unpack(packed)
            if tags := post.public_tags if user is None else post.own_tags:
                yield TagList(id_, post.owner, [tag.spelling for tag in tags], size)
        last = rows[-1][0]
