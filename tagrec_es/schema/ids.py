"""The hashes that stand for users, items, tags and posts. Changing one changes the storage format."""

from __future__ import annotations

from hashlib import blake2b

from tagrec_es.post import Post
from tagrec_es.schema.links import bare_item, canonical_item, page_of


def long_hash(value: str) -> str:
    """Return a 128-bit hash in hex. It is for ids that must never collide, because they guard privacy."""
    return blake2b(value.encode(), digest_size=16).hexdigest()


def short_hash(value: str) -> int:
    """Return a 63-bit hash. It is for ids that are held in memory by the million."""
    return int.from_bytes(blake2b(value.encode(), digest_size=8).digest()) >> 1


def item_hash(item: str) -> int:
    """Return the 63-bit hash of an item, which is the same for every form of its link and every click id."""
    return short_hash(bare_item(canonical_item(item)))


def exact_hash(item: str) -> int:
    """Return the hash of an item that keeps its click ids, so that links which differ in them stay apart."""
    return short_hash(canonical_item(item))


def page_hash(item: str) -> int:
    """Return the 63-bit hash of the page to which an item leads, which all the links to that page share."""
    return short_hash(page_of(canonical_item(item)))


def post_id(user: str, canonical: str) -> str:
    """Return the id of a user's post of an item, given its canonical form. Each click id makes another."""
    return long_hash(f"{len(user)}:{user}{canonical}")


def id_of(post: Post) -> str:
    """Return a post's id."""
    return post_id(post.user, canonical_item(post.item))


def shown_id(post: Post) -> str:
    """Return the id that a post would have under the link that results show, which has no click id."""
    return post_id(post.user, bare_item(canonical_item(post.item)))


def erasure_id(owner_or_item: str | int) -> str:
    """Return the id that marks when all the posts of a user's long hash, or of an item, were deleted."""
    return long_hash(f"erased {owner_or_item}")


def sync_id(owner: str | None, kind: str | None = None) -> str:
    """Return the id that marks the last sync of a user's long hash or of everybody.

    It is a sync of the posts, or else of the reactions of one kind.
    """
    return long_hash(f"synced {owner} {kind}")


def short_id(post_id: str) -> int:
    """Return the first 63 bits of a post's id, by which scoring code knows the post."""
    return int(post_id[:16], 16) >> 1
