"""Reads the asking user's posts and reactions from the store, and remembers those of recent users."""

from __future__ import annotations

import time
from collections import OrderedDict
from typing import NamedTuple

import numpy as np

from tagrec_es.concurrency.forks import Lock
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.retrieval import Retrieval
from tagrec_es.snapshot.live import SnapshotState
from tagrec_es.snapshot.profile import NO_POSTS, Profile
from tagrec_es.stores.protocol import OwnRecords, Revision, UserRecords

_CACHED_POSTS = 500_000
"""How many posts, tags and reactions the remembered users may have between them. The latest always stays."""
_CACHED_SECONDS = 900
"""A user who has not asked for this long is dropped, since another process may have forgotten them."""
_PROFILE_OVERHEAD = 100
"""An empty profile takes about as much memory as this many posts."""
_LONG_HISTORY = 50
"""A user with fewer public posts than this is read from the store alone, which is as quick."""


class _CachedUser(NamedTuple):
    """A user's posts or reactions, with the store's revision unless they changed while they were read."""

    profile: Profile
    revision: Revision | None
    asked: float

    @property
    def size(self) -> int:
        return len(self.profile) + len(self.profile.columns.spellings.ids) + _PROFILE_OVERHEAD


class Users:
    """The users who have asked most recently. Threads may share it."""

    def __init__(self) -> None:
        self._lock = Lock(reset=self.clear)
        self.clear()

    def clear(self) -> None:
        """Drop every remembered user."""
        with self._lock:
            self._cached: OrderedDict[tuple[int, bool], _CachedUser] = OrderedDict()
            self._size = 0

    def current(self, user: str, state: SnapshotState, of_reactions: bool) -> Retrieval[Profile]:
        """Return a user's posts, or their reactions. The store sends only what is new."""
        key = short_hash(user), of_reactions
        with self._lock:
            known = self._cached.get(key)
        request = OwnRecords(user, known.revision if known else None, of_reactions)
        found = None if known or of_reactions else (yield from _from_snapshot(request, state))
        profile, answer = found or (yield from _from_store(request, known.profile if known else None))
        self._keep(key, _CachedUser(profile, answer.revision, time.monotonic()))
        return profile

    def _keep(self, key: tuple[int, bool], user: _CachedUser) -> None:
        with self._lock:
            self._evict(key)
            self._cached[key] = user
            self._size += user.size
            while (oldest := next(iter(self._cached)))[0] != key[0] and (
                self._size > _CACHED_POSTS or self._cached[oldest].asked < user.asked - _CACHED_SECONDS
            ):
                self._evict(oldest)

    def _evict(self, key: tuple[int, bool]) -> None:
        if cached := self._cached.pop(key, None):
            self._size -= cached.size


def _from_store(request: OwnRecords, known: Profile | None) -> Retrieval[tuple[Profile, UserRecords]]:
    [answer] = yield [request]
    if known is None or answer.whole:
        if request.of_reactions and not answer.records:  # Most users have none.
            return NO_POSTS, answer
        return Profile(request.user, answer.records), answer
    return known.plus(answer.records) if answer.records else known, answer


def _from_snapshot(
    request: OwnRecords, state: SnapshotState
) -> Retrieval[tuple[Profile, UserRecords] | None]:
    """Take a long history from the snapshot, and fetch only the posts that it may lack or show differently.

    Return None if the history is short, or if the snapshot still has a post that the user has removed.
    """
    snapshot = state.snapshot
    posts = snapshot.posts_by(snapshot.users.get(short_hash(request.user)))
    if len(posts) < _LONG_HISTORY:
        return None
    [answer] = yield [OwnRecords(request.user, state.feed)]
    profile = Profile(request.user, answer.records)
    if answer.whole:
        return profile, answer
    posts = posts[~np.isin(snapshot.posts.ids[posts], profile.posts)]
    if answer.revision is None or len(posts) + len(profile) != answer.revision.posts:
        return None
    return profile.joined(snapshot.columns_of(posts)), answer
