"""A post's indexed tags, as a store lists them for the calls that count or rewrite tags."""

from __future__ import annotations

from collections.abc import Sequence

import msgspec

from tagrec_es.schema.records import MAX_TAG_BYTES


class TagList(msgspec.Struct, frozen=True, gc=False):
    """The indexed tags of one post: its public ones, or all of them if its owner asks."""

    id: int
    owner: str
    """The long hash of the user."""
    tags: Sequence[str]
    """The tags as they are spelt on the post, in no useful order."""
    post_bytes: int
    """The size of the whole post."""

    @property
    def may_be_cut(self) -> bool:
        """Whether the tags fill the indexed bytes, so that the post itself may have more."""
        return self.post_bytes > MAX_TAG_BYTES and len("".join(self.tags).encode()) >= MAX_TAG_BYTES
