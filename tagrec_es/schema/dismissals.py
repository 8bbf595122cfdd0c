"""A dismissal as the stores keep it."""

from __future__ import annotations

import msgspec

from tagrec_es.schema.ids import long_hash, page_hash, post_id
from tagrec_es.schema.links import canonical_item, page_of


class StoredDismissal(msgspec.Struct, frozen=True, gc=False):
    """A user's "not interested" in an item. It is stored as JSON, and its ids are derived from that."""

    user: str
    item: str
    time: int
    """When the item was dismissed, in microseconds since 1970."""

    @property
    def id(self) -> str:
        """The id under which it is stored."""
        return dismissal_id(self.user, self.item)

    @property
    def owner(self) -> str:
        """The long hash of the user."""
        return long_hash(self.user)

    @property
    def page_hash(self) -> int:
        """The hash of the item's page."""
        return page_hash(self.item)


def dismissal_id(user: str, item: str) -> str:
    """Return the id of a user's dismissal of an item, which is never the id of a post.

    A dismissal covers all the links to a page, so they share the id, and any of them can take it back.
    """
    return long_hash(f"dismissed {post_id(user, page_of(canonical_item(item)))}")


def encode_dismissal(dismissal: StoredDismissal) -> str:
    """Return a dismissal as JSON."""
    return msgspec.json.encode(dismissal).decode()


decode_dismissal = msgspec.json.Decoder(StoredDismissal).decode
