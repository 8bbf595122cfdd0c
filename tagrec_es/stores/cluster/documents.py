"""The three kinds of document: a post, a tombstone and an asset. docs/architecture.md lists their fields."""

from __future__ import annotations

from binascii import a2b_base64
from collections.abc import Iterable, Mapping
from hashlib import blake2b
from typing import Any, NamedTuple

import msgspec

from tagrec_es.post import Post
from tagrec_es.schema.ids import short_id
from tagrec_es.schema.records import IndexedPost, PostRecord, decode_post, encode_post
from tagrec_es.stores.cluster.replies import Fetched
from tagrec_es.stores.evidence import Usage, count_uses

# Values of `flags`. They mark the exceptions, so that the usual search has little to leave out.
PRIVATE = "private"
UNTAGGED = "untagged"
NO_PUBLIC_TAGS = "no-public-tags"
NO_PUBLIC_WORDS = "no-public-words"
TOMBSTONE = "tombstone"
ASSET = "asset"

POST = {"_source": ["post"]}
"""What a search fetches for `post_of`."""

_PADDING = "=="  # OpenSearch leaves it out of binary values.

_json = msgspec.json.Encoder().encode
_pack = msgspec.msgpack.Encoder().encode
_unpack = msgspec.msgpack.Decoder(PostRecord).decode


class Document(NamedTuple):
    id: str
    checksum: str | None
    """Tells whether the stored document is this one already. None for a tombstone."""
    source: bytes
    """A JSON object, less the stamp that each attempt to write it adds."""


def post_document(post: Post, entry: IndexedPost) -> Document:
    stored = encode_post(post)
    checksum = _checksum(stored)
    own, shared, terms = entry.own, entry.shared, entry.terms
    labels = [f"{label.form} {label.mentioned:d}{label.spelling}" for label in entry.labels]
    forms = [label.form for label in entry.labels]
    record = _pack(own)
    source: dict[str, object] = {
        "post": msgspec.Raw(stored),
        "checksum": checksum,
        "number": own.id,
        "owner": entry.owner,
        "item": str(own.item),
        "time": own.time,
        "own": record,
        "own_tags": own.tags,
        "own_forms": forms,
        "own_labels": labels,
    }
    if entry.host:
        source["host"] = entry.host
    if terms:
        prefix = personal_prefix(entry.owner)
        source["personal"] = prefix + terms.replace(" ", " " + prefix)
        source["terms"] = terms.encode()
        source["length"] = terms.count(" ") + 1
    if shared:
        if shared is not own:
            record = _pack(shared)
            labels = [text for text, label in zip(labels, entry.labels, strict=True) if label.public]
            forms = [label.form for label in entry.labels if label.public]
        if terms:
            source["community"] = terms
        source |= {"shared": record, "tags": shared.tags, "forms": forms, "labels": labels}
    if not (shared and shared.tags and terms):
        flags = {
            PRIVATE: post.private,
            UNTAGGED: not own.tags,
            NO_PUBLIC_TAGS: not (shared and shared.tags),
            NO_PUBLIC_WORDS: not (shared and terms),
        }
        source["flags"] = [flag for flag, holds in flags.items() if holds]
    return Document(entry.id, checksum, _json(source))


def tombstone(post_id: str) -> Document:
    return Document(
        post_id, None, _json({"number": short_id(post_id), "flags": [TOMBSTONE, NO_PUBLIC_WORDS]})
    )


def asset_id(name: str) -> str:
    return f"asset-{name}"


def asset_document(name: str, value: str) -> Document:
    checksum = _checksum(value.encode())
    source = {"asset": name, "flags": [ASSET, NO_PUBLIC_WORDS], "value": value, "checksum": checksum}
    return Document(asset_id(name), checksum, _json(source))


def personal_prefix(owner: str) -> str:
    """Put before each term of `personal`, it gives every user postings of their own."""
    return owner[:12]


def post_of(hit: Fetched) -> Post:
    return decode_post(_json(hit.source["post"]))


def records_of(hits: Iterable[Fetched]) -> list[PostRecord]:
    """From hits that were fetched with either `shared` or `own`."""
    return [_unpack(a2b_base64((hit.fields.shared or hit.fields.own)[0] + _PADDING)) for hit in hits]


def terms_of(hit: Fetched) -> list[str]:
    return a2b_base64(hit.fields.terms[0] + _PADDING).decode().split()


def add_usage(usage: Usage, buckets: Iterable[Mapping[str, Any]]) -> None:
    """Reads an aggregation of `labels` or `own_labels`."""
    for bucket in buckets:
        count_uses(usage, *read_label(bucket["key"]), bucket["doc_count"])


def read_label(label: str) -> tuple[str, str, bool]:
    """A tag's form, its spelling, and whether the post mentions it."""
    form, rest = label.split(" ", 1)
    return form, rest[1:], rest[0] == "1"


def _checksum(value: bytes) -> str:
    return blake2b(value, digest_size=12).hexdigest()
