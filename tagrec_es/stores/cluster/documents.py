"""Encodes all that a cluster stores as documents. docs/contributing.md describes their fields."""

from __future__ import annotations

from binascii import a2b_base64
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from tagrec_es.post import Post
from tagrec_es.schema.arrival import Arrival, with_arrival
from tagrec_es.schema.ids import short_hash, short_id
from tagrec_es.schema.reactions import StoredReaction, encode_reaction
from tagrec_es.schema.records import MAX_TAG_BYTES, IndexedPost, decode_post, encode_post, summary_of
from tagrec_es.schema.term_counts import counted, packed

# These are the values of `flags`. They mark the exceptions, so that the usual search has little to leave out.
PRIVATE = "private"
UNTAGGED = "untagged"
NO_PUBLIC_TAGS = "no-public-tags"
NO_PUBLIC_WORDS = "no-public-words"
OWN_RECORD = "own-record"
LARGE = "large"
NO_VECTOR = "no-vector"
TOMBSTONE = "tombstone"
PENDING = "pending"

NEVER_PUBLIC = "never_public"
"""This field marks a reaction that has always been private, its tombstone, and an artifact that is read
on demand. The feed skips those."""

ARTIFACT_PREFIX = "artifact-"
"""The id of an artifact's document is this prefix and then its name."""

_LARGE_BYTES = MAX_TAG_BYTES
"""A post of more bytes than this also has a summary, so that naming it in a result need not load it whole.

Any post that has more tags than are indexed is therefore large, and a search for tags can find it by that.
"""

_encode_json = msgspec.json.Encoder().encode
_pack = msgspec.msgpack.Encoder().encode


class FieldNames(NamedTuple):
    """The fields that a rebuild reads, and whose names differ between formats."""

    id: str
    write_id: str
    artifact: str
    reaction_owner: str


FIELD_NAMES = {
    1: FieldNames("number", "stamp", "asset", "dismissal.owner"),
    2: FieldNames("id", "write_id", "artifact", "dismissal.owner"),
    3: FieldNames("id", "write_id", "artifact", "reaction.owner"),
}


OWNERS_RECORD = ("own_record", "public_record")
"""The fields to fetch for a post as its owner sees it. `own_record` is stored only where the two differ."""


def post_document(
    post: Post,
    indexed: IndexedPost,
    vector: bytes | None = None,
    arrival: Arrival | None = None,
    labels: str = "",
) -> bytes:
    """Return a post's document as JSON, without the write id that each attempt to store it adds.

    `vector` is what `vector_of` returns, and `labels` what `labels_of` does.
    """
    indexed = indexed.arrived(arrival)
    own, public, terms = indexed.own, indexed.public, indexed.terms
    stored, public_tags = encode_post(post), public.tags if public else ()
    source: dict[str, object] = {
        "id": own.id,
        "owner": indexed.owner,
        "person": person_hash(own.user),
        "item": indexed.exact_item,
        "time": own.time,
        "post": msgspec.Raw(stored),
        "post_bytes": len(stored),
        "labels": labels,
    }
    if arrival:
        source["arrival"] = {"stamp": arrival.stamp, "time": arrival.time}
    if is_large := len(stored) > _LARGE_BYTES:
        source["summary"] = encode_post(summary_of(post))
    if public is not own:
        source["own_record"] = _pack(own)
        source["private_tags"] = [key for key in own.tags if key not in public_tags]
    if indexed.has_click_id:
        source["shown_item"] = own.item
    if vector:
        source["vector"] = vector
    if terms:
        prefix = personal_prefix(indexed.owner)
        source["personal"] = prefix + terms.replace(" ", " " + prefix)
        source["term_counts"] = packed(counted(terms.split()))
        source["length"] = terms.count(" ") + 1
    if public:
        source["public_record"] = _pack(public)
        source["public_tags"] = public_tags
        if terms:
            source["community"] = terms
    if is_large or vector == b"" or public is not own or not (own.tags and terms):
        flags = {
            PRIVATE: post.private,
            OWN_RECORD: public is not own,
            LARGE: is_large,
            NO_VECTOR: vector == b"",
            UNTAGGED: not own.tags,
            NO_PUBLIC_TAGS: not public_tags,
            NO_PUBLIC_WORDS: not (public and terms),
        }
        source["flags"] = [flag for flag, applies in flags.items() if applies]
    return _encode_json(source)


def post_in(source: Mapping[str, Any]) -> Post:
    """Return the post in a document's source. It carries its arrival, if that was fetched too."""
    return with_arrival(decode_post(_encode_json(source["post"])), arrival_in(source))


def arrival_in(source: Mapping[str, Any]) -> Arrival | None:
    """Return the arrival in a document's source, if it has one."""
    return Arrival(**source["arrival"]) if "arrival" in source else None


def vector_in(source: Mapping[str, Any]) -> bytes | None:
    """Return the vector in a document's source, if it has one."""
    return a2b_base64(source["vector"]) if "vector" in source else None


def reaction_document(id_: str, reaction: StoredReaction) -> bytes:
    """Return the document of a reaction. It has no `owner` or `item`, so no search for posts finds it."""
    owner, *items = reaction.erased_by
    return _encode_json(
        {
            "id": short_id(id_),
            "reaction": {"owner": owner, "item": items, "kind": reaction.kind},
            "public_record" if reaction.is_shared else "own_record": _pack(reaction.record(id_)),
            "flags": [NO_PUBLIC_WORDS],
            "value": encode_reaction(reaction).decode(),
        }
    )


def tombstone(post_id: str) -> bytes:
    """Return the document that replaces a deleted post, so that readers learn of the deletion."""
    return _encode_json({"id": short_id(post_id), "flags": [TOMBSTONE, NO_PUBLIC_WORDS]})


def artifact_document(name: str, value: str) -> bytes:
    """Return the document of an artifact."""
    return _encode_json(
        {"id": short_hash(name), "artifact": name, "flags": [NO_PUBLIC_WORDS], "value": value}
    )


def personal_prefix(owner: str) -> str:
    """Return what is put before each term of `personal`, which gives every user postings of their own."""
    return owner[:12]


def person_hash(user: int) -> int:
    """Return the value of `person`, by which people are counted, given a user's short hash."""
    return user >> 32
