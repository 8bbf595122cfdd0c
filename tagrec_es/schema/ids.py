"""When two tags, items or posts are the same one.

Stored ids come from these functions, so changing any of them changes the storage format.
"""

from __future__ import annotations

from hashlib import blake2b

from ada_url import normalize_url


def is_link(item: str) -> bool:
    return item[:8].lower().startswith(("http://", "https://"))


def canonical_item(item: str) -> str:
    """What items are compared by: a link in its WHATWG form less `utm_*` parameters, anything else as is."""
    if not is_link(item):
        return item
    try:
        link: str = normalize_url(item)
    except ValueError:
        return item
    if "utm_" not in link.lower():
        return link
    address, hash_sign, fragment = link.partition("#")
    path, _, query = address.partition("?")
    kept = "&".join(pair for pair in query.split("&") if not pair.lower().startswith("utm_"))
    return path + ("?" if kept else "") + kept + hash_sign + fragment


def long_hash(value: str) -> str:
    """128 bits in hex: for ids that must never collide, since they guard who sees what."""
    return blake2b(value.encode(), digest_size=16).hexdigest()


def short_hash(value: str) -> int:
    """63 bits: for ids that are held by the million."""
    return int.from_bytes(blake2b(value.encode(), digest_size=8).digest()) >> 1


def item_hash(item: str) -> int:
    return short_hash(canonical_item(item))


def post_id(user: str, canonical: str) -> str:
    """The opaque id of one user's saving of one canonical item."""
    return long_hash(f"{len(user)}:{user}{canonical}")


def short_id(post_id: str) -> int:
    """The first 63 bits of a post's id."""
    return int(post_id[:16], 16) >> 1
