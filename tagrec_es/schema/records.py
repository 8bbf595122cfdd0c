"""A post as stores keep it: the post itself, and what is derived from it for searching and scoring.

These structs are stored as they are, so changing a field changes the storage format.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import cache
from zlib import crc32

import msgspec

from tagrec_es.post import Post, tag_key
from tagrec_es.schema.analysis import Analyzer, words
from tagrec_es.schema.ids import canonical_item, long_hash, post_id, short_hash, short_id

LONG_AGO = -62_135_596_801.0
"""The time of an undated post: a second before the year 1."""

_KEYWORDS = 8
_HOST = re.compile(r"https?://(?:[^/?#]*@)?(?:www\.)?([^/?#]+)")


class PostRecord(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """All that scoring code sees of a post. Ids are hashes: see `identity`."""

    id: int
    user: int
    item: int
    time: float
    tags: tuple[str, ...]
    """Tag keys."""
    title: int
    """A checksum, by which an item's commonest title is found. 0 for no title."""
    keywords: str
    """The first few distinct terms, with spaces between."""


class TagAssignment(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """One tag of a post."""

    spelling: str
    form: str
    mentioned: bool
    """Whether the post's title or text has the tag in it."""
    public: bool


class IndexedPost(msgspec.Struct, array_like=True, frozen=True, gc=False):
    id: str
    owner: str
    host: str
    terms: str
    """The terms of title and text, with spaces between."""
    labels: tuple[TagAssignment, ...]
    own: PostRecord
    """The post as its owner sees it."""
    shared: PostRecord | None
    """The post as everyone else sees it."""


def index_posts(posts: Iterable[Post], analyzer: Analyzer) -> list[IndexedPost]:
    """Tags recur, so their forms are remembered, but only for one batch: no cache may outlast a `forget`."""
    form_of = cache(analyzer.tag_stem)
    return [index_post(post, analyzer, form_of) for post in posts]


def index_post(post: Post, analyzer: Analyzer, form_of: Callable[[str], str] | None = None) -> IndexedPost:
    item = canonical_item(post.item)
    id_ = post_id(post.user, item)
    read = words(post.title) + words(post.text) if post.text else words(post.title)
    terms = analyzer.terms(read)
    keys = tuple(map(tag_key, post.tags))
    labels = []
    for tag, key in zip(post.tags, keys, strict=True):
        form = (form_of or analyzer.tag_stem)(key)
        mentioned = analyzer.mentions(read, terms, form)
        labels.append(TagAssignment(tag, form, mentioned, not post.private and tag not in post.private_tags))
    own = PostRecord(
        id=short_id(id_),
        user=short_hash(post.user),
        item=short_hash(item),
        time=LONG_AGO if post.time is None else post.time.timestamp(),
        tags=keys,
        title=crc32(post.title.encode()),
        keywords=keywords(terms),
    )
    shared = None if post.private else own
    if shared and post.private_tags:
        shared = msgspec.structs.replace(own, tags=tuple(map(tag_key, post.public_tags)))
    return IndexedPost(id_, long_hash(post.user), host_of(item), " ".join(terms), tuple(labels), own, shared)


def keywords(terms: list[str]) -> str:
    return " ".join(list(dict.fromkeys(terms))[:_KEYWORDS])


def host_of(canonical: str) -> str:
    """The site of a canonical item; empty if the item is no link."""
    match = _HOST.match(canonical)
    return match[1][:255] if match else ""


class _StoredPost(msgspec.Struct, omit_defaults=True, gc=False):
    user: str
    item: str
    tags: tuple[str, ...] = ()
    title: str = ""
    text: str = ""
    time: datetime | None = None
    private: bool = False
    private_tags: tuple[str, ...] = ()


_to_json = msgspec.json.Encoder().encode
_from_json = msgspec.json.Decoder(Post).decode


def encode_post(post: Post) -> bytes:
    """The post as JSON. Equal posts give equal bytes."""
    fields = post.user, post.item, post.tags, post.title, post.text, post.time
    return _to_json(_StoredPost(*fields, post.private, post.private_tags))


def decode_post(stored: bytes | msgspec.Raw) -> Post:
    """It was checked when it was stored, and is not checked again."""
    return _from_json(stored)
