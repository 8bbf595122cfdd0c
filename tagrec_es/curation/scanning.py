"""Reads the tags of many posts as a stream, including any tags beyond a post's indexed bytes.

Without a user, these functions see the public tags of everybody's posts. With one, they see all the tags of
that user's posts.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Set

from tagrec_es.post import Post, tag_key
from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.tag_lists import TagList
from tagrec_es.stores.protocol import Store

_FETCHED_POSTS = 1_000
_FETCHED_BYTES = 8_000_000


def visible_tags(post: Post, user: str | None) -> Sequence[str]:
    """Return the tags of a post that a call counts or changes."""
    return post.public_tags if user is None else post.tags


def tags_of_posts(
    store: Store, user: str | None, keys: Set[str] | None = None
) -> Iterator[tuple[str, Sequence[str]]]:
    """Yield the owner's hash and all the tags of each post, or of each post that has one of some keys."""
    cut: list[TagList] = []
    for listed in store.tag_lists(user, keys):
        if listed.may_be_cut:
            cut.append(TagList(listed.id, listed.owner, (), listed.post_bytes))
        elif _has_any(listed.tags, keys):
            yield listed.owner, listed.tags
    for post in _whole_posts(store, cut):
        if _has_any(tags := visible_tags(post, user), keys):
            yield long_hash(post.user), tags


def posts_with(store: Store, user: str | None, keys: Set[str]) -> Iterator[Post]:
    """Yield each whole post that has one of some keys."""
    likely = (each for each in store.tag_lists(user, keys) if each.may_be_cut or _has_any(each.tags, keys))
    return (post for post in _whole_posts(store, likely) if _has_any(visible_tags(post, user), keys))


def _has_any(tags: Iterable[str], keys: Set[str] | None) -> bool:
    return keys is None or not keys.isdisjoint(map(tag_key, tags))


def _whole_posts(store: Store, lists: Iterable[TagList]) -> Iterator[Post]:
    """Fetch posts with requests that are bounded by count and by size."""
    ids: list[int] = []
    size = 0
    for listed in lists:
        ids.append(listed.id)
        size += listed.post_bytes
        if len(ids) == _FETCHED_POSTS or size > _FETCHED_BYTES:
            yield from store.fetch(ids, whole=True).values()
            ids, size = [], 0
    if ids:
        yield from store.fetch(ids, whole=True).values()
