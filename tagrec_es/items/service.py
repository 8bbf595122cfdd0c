"""Runs an item method against a store, and turns its scores into a list with titles and reasons."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tagrec_es.concurrency.forks import Lock
from tagrec_es.errors import StoreUnavailableError
from tagrec_es.items.cache_file import CacheFile
from tagrec_es.items.graph import GraphState, ItemGraph
from tagrec_es.items.method import ItemMethod, ItemQuery, ReasonReference
from tagrec_es.items.profile import Profile
from tagrec_es.items.request import ItemRequest
from tagrec_es.post import Post, tag_key
from tagrec_es.results import ItemRecommendation, Reason
from tagrec_es.schema.ids import short_hash
from tagrec_es.settings import Settings
from tagrec_es.stores.protocol import Revision, Store

_CACHED_POSTS = 500_000
"""How many posts the cached profiles may hold between them."""
_PROFILE_OVERHEAD = 20
"""An empty profile takes about as much memory as this many posts."""
_LONG_HISTORY = 200
"""A user with fewer public posts than this is read from the store alone, which is as quick."""
_ATTEMPTS = 50
"""How often one call may rank. Each further attempt needs another of its posts to vanish meanwhile."""


class _RankedItem(NamedTuple):
    """An item in the final list, before any text is fetched."""

    item_hash: int
    score: float
    title_post: int
    reasons: Sequence[ReasonReference]

    def posts(self) -> set[int]:
        """Return the ids of the posts that supply its title and its reasons' subjects."""
        return {self.title_post, *(reason.post for reason in self.reasons if reason.post is not None)}


class _ProfileCache:
    """The profiles that were used most recently. Threads may share it."""

    def __init__(self) -> None:
        self._lock = Lock(reset=self.clear)
        self.clear()

    def clear(self) -> None:
        with self._lock:
            self._profiles: OrderedDict[int, tuple[Revision | None, Profile]] = OrderedDict()
            self._posts = 0

    def get(self, user: int) -> tuple[Revision | None, Profile | None]:
        with self._lock:
            return self._profiles.get(user, (None, None))

    def keep(self, revision: Revision | None, profile: Profile) -> None:
        with self._lock:
            self._evict(profile.user)
            self._profiles[profile.user] = revision, profile
            self._posts += len(profile) + _PROFILE_OVERHEAD
            while self._posts > _CACHED_POSTS:
                self._evict(next(iter(self._profiles)))

    def _evict(self, user: int) -> None:
        if cached := self._profiles.pop(user, None):
            self._posts -= len(cached[1]) + _PROFILE_OVERHEAD


class ItemService:
    """Answers the item calls for one namespace. Threads may share it, and it survives a fork."""

    def __init__(self, store: Store, file: CacheFile | None) -> None:
        self._store = store
        self._profiles = _ProfileCache()
        # Whenever a post is removed, a user may have been forgotten.
        self._graph = ItemGraph(store, file, on_removal=self._profiles.clear)

    def warm(self) -> None:
        """Load the snapshot now, so that the first call need not."""
        self._graph.current()

    def close(self) -> None:
        """Finish any work in the background."""
        self._graph.close()

    def recommend(
        self, method: ItemMethod, request: ItemRequest, settings: Settings
    ) -> list[ItemRecommendation]:
        """Return a method's best items, with their titles and reasons.

        The snapshot can be a moment behind another process. If it leads to a post that has since been
        removed, made private or retagged, the snapshot catches up and the items are ranked again.
        """
        posts: dict[int, Post] = {}
        missed_before: set[int] = set()
        for attempt in range(_ATTEMPTS):
            ranked = self._rank(method, request, settings, catch_up=attempt > 0)
            # Only posts that are new to the list are fetched, so that the attempts get ever shorter.
            if wanted := set[int]().union(*(item.posts() for item in ranked)) - posts.keys():
                posts |= _visible(self._store.fetch(wanted), request.user)
            recommendations, missed = _resolve(ranked, posts, request.user)
            if missed <= missed_before:
                if len(recommendations) == len(ranked):
                    return recommendations
                # Catching up did not help, as when a replica lags. The next best items take these places.
                untitled = [item.item_hash for item in ranked if item.title_post not in posts]
                request = request._replace(filters=request.filters.excluding(untitled))
            missed_before |= missed
            posts = {id_: post for id_, post in posts.items() if id_ not in missed}
        raise StoreUnavailableError(f"posts in {self._store.location} are vanishing too fast to list items")

    def erase(self, user: str) -> None:
        """Drop whatever is left in memory of a user whose posts are deleted."""
        self._graph.erase(short_hash(user))
        self._profiles.clear()

    def _rank(
        self, method: ItemMethod, request: ItemRequest, settings: Settings, catch_up: bool
    ) -> list[_RankedItem]:
        user, limit, now, filters, seeds, similar_to = request
        state = self._graph.current(catch_up=catch_up)
        snapshot, profile = state.snapshot, self._profile(user, state)
        query = ItemQuery(snapshot, profile, now, filters, settings, similar_to, seeds, limit)
        scores = method(query)
        items, values = query.best(scores)
        if not len(items):
            return []
        reasons = scores.explain(items) if scores.explain else [()] * len(items)
        columns = snapshot.items.ids[items].tolist(), values.tolist(), snapshot.title_posts(items), reasons
        return list(map(_RankedItem._make, zip(*columns, strict=True)))

    def _profile(self, user: str | None, state: GraphState) -> Profile:
        """Return the user's current posts. The store is asked every time, but sends only what is new."""
        if user is None:
            return Profile(None, ())
        revision, profile = self._profiles.get(short_hash(user))
        if profile is None and (found := _profile_from_snapshot(user, state)):
            revision, profile = found
        else:
            revision, records, whole = self._store.user_records(user, revision)
            if profile is None or whole:
                profile = Profile(user, records)
            elif records:
                profile = profile.plus(records)
        self._profiles.keep(revision, profile)
        return profile


def _profile_from_snapshot(user: str, state: GraphState) -> tuple[Revision, Profile] | None:
    """Take a long history from the snapshot, and fetch only the posts that it may lack or show differently.

    Return None if the history is short, or if the snapshot still has a post that the user has removed.
    """
    snapshot = state.snapshot
    posts = snapshot.by_user[snapshot.users.get(short_hash(user))]
    if len(posts) < _LONG_HISTORY:
        return None
    revision, records, _ = state.feed.unread_records(user)
    profile = Profile(user, records)
    posts = posts[~np.isin(snapshot.posts.ids[posts], profile.posts)]
    if revision is None or len(posts) + len(profile) != revision.posts:
        return None
    return revision, profile.joined(snapshot.columns_of(posts))


def _visible(posts: Mapping[int, Post], user: str | None) -> dict[int, Post]:
    return {id_: post for id_, post in posts.items() if post.user == user or not post.private}


def _resolve(
    ranked: Sequence[_RankedItem], posts: Mapping[int, Post], user: str | None
) -> tuple[list[ItemRecommendation], set[int]]:
    """Fill in the titles and subjects. Also return the ids of the posts that could not supply theirs."""
    recommendations, missed = [], set()
    for item in ranked:
        reasons = []
        for kind, count, post_id, tag in item.reasons:
            if post_id is None:
                reasons.append(Reason(kind, count))
            elif post_id in posts and (subject := _subject(posts[post_id], tag, user)):
                reasons.append(Reason(kind, count, subject))
            else:
                missed.add(post_id)
        if post := posts.get(item.title_post):
            recommendations.append(ItemRecommendation(post.item, post.title, item.score, tuple(reasons)))
        else:
            missed.add(item.title_post)
    return recommendations, missed


def _subject(post: Post, tag_hash: int | None, user: str | None) -> str | None:
    """Return a post's title or, given a tag's hash, its spelling of that tag if the user may see it."""
    if tag_hash is None:
        return post.title or post.item
    tags = post.tags if post.user == user else post.public_tags
    return next((tag for tag in tags if short_hash(tag_key(tag)) == tag_hash), None)
