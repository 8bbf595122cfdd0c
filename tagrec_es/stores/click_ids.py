"""Finds a user's posts by the link that results show, which is theirs without `gclid`, `fbclid` and the like.

Each click id makes another post, so the post's own id cannot be worked out from that link.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

from tagrec_es.post import Post
from tagrec_es.schema.ids import exact_hash, id_of, shown_id
from tagrec_es.schema.links import is_link
from tagrec_es.stores.protocol import Store


def saved_with_click_ids(store: Store, posts: Collection[Post]) -> list[Post]:
    """Return the stored posts that have the user and the link of one of some posts, but for a click id."""
    if not (links := [post for post in posts if is_link(post.item)]):
        return []
    found = store.with_click_ids({post.user for post in links}, {exact_hash(post.item) for post in links})
    wanted = set(map(id_of, links)) if found else set()
    return [post for post in found if id_of(post) != shown_id(post) in wanted]


def posts_named_by(store: Store, post: Post) -> Iterator[Post]:
    """Yield a post, and then the stored ones that results show under its link.

    They are looked up only once the caller has dealt with the first, whose removal stops an earlier import
    from storing more of them.
    """
    yield post
    yield from saved_with_click_ids(store, [post])
