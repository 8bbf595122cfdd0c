"""Finds a user's posts by the link that results show, which is theirs without `gclid`, `fbclid` and the like.

Links that differ in such a click id are different items, so the post's own id cannot be worked out from it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

from tagrec_es.post import Post, with_privacy_of
from tagrec_es.schema.changes import Change
from tagrec_es.schema.ids import id_of, item_hash, shown_id
from tagrec_es.schema.links import is_link
from tagrec_es.stores.protocol import Store

_LOOKED_UP_AT_ONCE = 2_000


def saved_with_click_ids(store: Store, posts: Collection[Post]) -> list[Post]:
    """Return the stored posts that have the user and the link of one of some posts, but for a click id."""
    if not (links := [post for post in posts if is_link(post.item)]):
        return []
    found = store.with_click_ids({post.user for post in links}, {item_hash(post.item) for post in links})
    wanted = set(map(id_of, links)) if found else set()
    return [post for post in found if shown_id(post) in wanted]


def posts_named_by(store: Store, post: Post) -> Iterator[Post]:
    """Yield a post, and then the stored ones that results show under its link.

    They are looked up only once the caller has dealt with the first, whose write stops an earlier import from
    storing more of them.
    """
    yield post
    yield from saved_with_click_ids(store, [post])


class PostsWithClickIds:
    """Passes the privacy of the posts that one call stores on to the same links with a click id.

    A post that the call stores itself stays as it was given.
    """

    def __init__(self) -> None:
        self._private: list[Post] = []
        self._own_ids: set[str] = set()
        self._changes: list[Change] = []

    def note(self, stored: Post | None, store: Store) -> None:
        """Take note of what the call has done with one of its posts."""
        if stored is None or not is_link(stored.item):
            return
        if ("?" in stored.item or "#" in stored.item) and (id_ := id_of(stored)) != shown_id(stored):
            self._own_ids.add(id_)
        elif stored.private or stored.private_tags:
            self._private.append(replace(stored, text="") if stored.text else stored)
            if len(self._private) == _LOOKED_UP_AT_ONCE:
                self._look_up(store)

    def changes(self, store: Store) -> list[Change]:
        """Return the changes to make, once all the call's own posts are stored."""
        self._look_up(store)
        return [change for change in self._changes if id_of(change.post) not in self._own_ids]

    def _look_up(self, store: Store) -> None:
        if found := saved_with_click_ids(store, self._private):
            private = {id_of(post): post for post in self._private}
            self._changes += (
                Change(post, partial(_as_private_as, private[shown_id(post)])) for post in found
            )
        self._private = []


def _as_private_as(other: Post, stored: Post | None) -> Post | None:
    return stored and with_privacy_of(stored, other)
