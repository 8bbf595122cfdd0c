"""Reads the asking user's posts and dismissals from the store, and caches those of recent users."""

from __future__ import annotations

from collections import OrderedDict
from typing import NamedTuple

import numpy as np

from tagrec_es.concurrency.forks import Lock
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.retrieval import DismissedItems
from tagrec_es.snapshot.live import SnapshotState
from tagrec_es.snapshot.profile import NO_DISMISSALS, Dismissals, Profile
from tagrec_es.stores.protocol import Revision, Store, UserRecords

_CACHED_POSTS = 500_000
"""How many posts and dismissals the cached users may have between them."""
_PROFILE_OVERHEAD = 20
"""An empty profile takes about as much memory as this many posts."""
_LONG_HISTORY = 200
"""A user with fewer public posts than this is read from the store alone, which is as quick."""


class _CachedUser(NamedTuple):
    """A user's posts and dismissals. Each has the store's revision, unless it changed while it was read."""

    profile: Profile
    revision: Revision | None
    dismissals: Dismissals
    dismissals_revision: Revision | None

    @property
    def size(self) -> int:
        return len(self.profile) + len(self.dismissals.items) + _PROFILE_OVERHEAD


class Users:
    """The users who have asked most recently. Threads may share it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = Lock(reset=self.clear)
        self.clear()

    def clear(self) -> None:
        """Drop every cached user."""
        with self._lock:
            self._cached: OrderedDict[int, _CachedUser] = OrderedDict()
            self._size = 0

    def current(self, user: str | None, state: SnapshotState) -> tuple[Profile, Dismissals]:
        """Return a user's posts and dismissals. The store is asked every time, but sends only what is new."""
        if user is None:
            return Profile(None, ()), NO_DISMISSALS
        with self._lock:
            known = self._cached.get(short_hash(user))
        found = None if known else _profile_from_snapshot(user, state)
        profile, answer = found or self._profile_from_store(user, known)
        if not answer.dismissals.posts:
            dismissals = NO_DISMISSALS
        elif known and known.dismissals_revision == answer.dismissals:
            dismissals = known.dismissals
        else:
            dismissals = Dismissals.of(self._store.retrieve([DismissedItems(user)])[0])
        is_whole = len(dismissals.items) == answer.dismissals.posts
        self._keep(_CachedUser(profile, answer.revision, dismissals, answer.dismissals if is_whole else None))
        return profile, dismissals

    def _profile_from_store(self, user: str, known: _CachedUser | None) -> tuple[Profile, UserRecords]:
        answer = self._store.user_records(user, known.revision if known else None)
        if known is None or answer.whole:
            return Profile(user, answer.records), answer
        return known.profile.plus(answer.records) if answer.records else known.profile, answer

    def _keep(self, user: _CachedUser) -> None:
        with self._lock:
            self._evict(user.profile.user)
            self._cached[user.profile.user] = user
            self._size += user.size
            while self._size > _CACHED_POSTS:
                self._evict(next(iter(self._cached)))

    def _evict(self, user: int) -> None:
        if cached := self._cached.pop(user, None):
            self._size -= cached.size


def _profile_from_snapshot(user: str, state: SnapshotState) -> tuple[Profile, UserRecords] | None:
    """Take a long history from the snapshot, and fetch only the posts that it may lack or show differently.

    Return None if the history is short, or if the snapshot still has a post that the user has removed.
    """
    snapshot = state.snapshot
    posts = snapshot.by_user[snapshot.users.get(short_hash(user))]
    if len(posts) < _LONG_HISTORY:
        return None
    answer = state.feed.unread_records(user)
    profile = Profile(user, answer.records)
    posts = posts[~np.isin(snapshot.posts.ids[posts], profile.posts)]
    if answer.revision is None or len(posts) + len(profile) != answer.revision.posts:
        return None
    return profile.joined(snapshot.columns_of(posts)), answer
