"""Runs an item method against a store, and turns its scores into a list with titles and reasons."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from tagrec_es.concurrency.forks import Lock
from tagrec_es.concurrency.lockstep import run
from tagrec_es.errors import StoreUnavailableError
from tagrec_es.items.arrays import Ints, is_in_sorted
from tagrec_es.items.cache_file import CacheFile
from tagrec_es.items.description import describe
from tagrec_es.items.graph import GraphState, ItemGraph
from tagrec_es.items.learned import related
from tagrec_es.items.listing import RankedItem, make_listing, posts_named, visible
from tagrec_es.items.method import ItemMethod, ItemQuery
from tagrec_es.items.profile import Profile, pages_of
from tagrec_es.items.request import ItemRequest
from tagrec_es.items.snapshot import Snapshot
from tagrec_es.post import Post
from tagrec_es.results import ItemRecommendation
from tagrec_es.schema.analysis import Analyzer
from tagrec_es.schema.ids import PAGE_MASK, item_hash, short_hash
from tagrec_es.schema.links import canonical_item, page_of, without_tracking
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
        """Return a method's best items, with their titles and reasons."""
        return self._list(partial(_ranked_by, method, request.offset), request, settings)

    def related(
        self, item: str, request: ItemRequest, settings: Settings, analyzer: Analyzer
    ) -> list[ItemRecommendation]:
        """Return the items that the default method finds most like one item, whose text it searches for."""

        def rank(query: ItemQuery) -> list[RankedItem] | None:
            subject, page = related.find_subject(query), page_of(canonical_item(item))
            if not subject.posts:
                return []
            posts = visible(self._store.fetch(subject.posts, whole=True), request.user)
            if len(posts) < len(subject.posts):
                return None
            # Two pages can share the bits of the hash by which another link to the page was found.
            if any(page_of(canonical_item(post.item)) != page for post in posts.values()):
                return []
            search = related.search(
                query, subject, request.user, map(posts.__getitem__, subject.posts), analyzer
            )
            return related.rank(query, subject, run(search, self._store.retrieve), request.offset)

        return self._list(rank, request, settings)

    def erase(self, user: str) -> None:
        """Drop whatever is left in memory of a user whose posts are deleted."""
        self._graph.erase(short_hash(user))
        self._profiles.clear()

    def _list(
        self, rank: Callable[[ItemQuery], list[RankedItem] | None], request: ItemRequest, settings: Settings
    ) -> list[ItemRecommendation]:
        """Rank items, and read their text from the store. `rank` returns None if it misses a post.

        The snapshot can be a moment behind another process. If it leads to a post that has since been
        removed, made private or retagged, the snapshot catches up and the items are ranked again.
        """
        user, limit, now, filters, seeds, similar_to, _ = request
        posts: dict[int, Post] = {}
        missed_before: set[int] = set()
        for attempt in range(_ATTEMPTS):
            state = self._graph.current(catch_up=attempt > 0)
            profile = self._profile(user, state)
            if filters.only is not None:
                filters = replace(filters, only=self._with_click_ids(filters.only, state.snapshot, profile))
            ranked = rank(
                ItemQuery(state.snapshot, profile, now, filters, settings, similar_to, seeds, limit)
            )
            if ranked is None:
                continue
            # Only posts that are new to the list are fetched, so that the attempts get ever shorter.
            if wanted := posts_named(ranked) - posts.keys():
                posts |= visible(self._store.fetch(wanted), user)
            results, missed, missed_items = make_listing(ranked, posts, user)
            if missed <= missed_before:
                if not missed_items:
                    return results
                # Catching up did not help, as when a replica lags. The next best items take these places.
                filters = filters.excluding(missed_items)
            missed_before |= missed
            posts = {id_: post for id_, post in posts.items() if id_ not in missed}
        raise StoreUnavailableError(f"posts in {self._store.location} are vanishing too fast to list items")

    def _with_click_ids(self, hashes: Ints, snapshot: Snapshot, profile: Profile) -> Ints:
        """Add to some ascending item hashes those of the stored items that results give as one of them."""
        items = snapshot.items_of_pages(hashes).column
        items = items[~is_in_sorted(snapshot.items.ids.take(items), hashes)]
        own = is_in_sorted(profile.items & PAGE_MASK, pages_of(hashes)) & ~is_in_sorted(profile.items, hashes)
        ids = {*snapshot.posts.ids[snapshot.first_posts(items)].tolist(), *profile.posts[own].tolist()}
        if not ids:
            return hashes
        links = [post.item for post in self._store.fetch(ids).values()]
        shown = np.array([item_hash(without_tracking(link)) for link in links], np.int64)
        return np.union1d(
            hashes, np.array(list(map(item_hash, links)), np.int64)[is_in_sorted(shown, hashes)]
        )

    def _profile(self, user: str | None, state: GraphState) -> Profile:
        """Return the user's current posts. The store is asked every time, but sends only what is new."""
        if user is None:
            return Profile(None, ())
        revision, profile = self._profiles.get(short_hash(user))
        if profile is None and (found := _profile_from_snapshot(user, state)):
            revision, profile = found
        else:
            revision, records, whole, _ = self._store.user_records(user, revision)
            if profile is None or whole:
                profile = Profile(user, records)
            elif records:
                profile = profile.plus(records)
        self._profiles.keep(revision, profile)
        return profile


def _ranked_by(method: ItemMethod, offset: int, query: ItemQuery) -> list[RankedItem]:
    """Return a method's best items from a position on."""
    snapshot, scores = query.snapshot, method(query)
    items, values = query.best(scores)
    if not len(items := items[offset:]):
        return []
    descriptions = [describe(snapshot, item) for item in items.tolist()]
    reasons = scores.explain(items) if scores.explain else [()] * len(items)
    columns = snapshot.items.ids[items].tolist(), values[offset:].tolist(), descriptions, reasons
    return list(map(RankedItem._make, zip(*columns, strict=True)))


def _profile_from_snapshot(user: str, state: GraphState) -> tuple[Revision, Profile] | None:
    """Take a long history from the snapshot, and fetch only the posts that it may lack or show differently.

    Return None if the history is short, or if the snapshot still has a post that the user has removed.
    """
    snapshot = state.snapshot
    posts = snapshot.by_user[snapshot.users.get(short_hash(user))]
    if len(posts) < _LONG_HISTORY:
        return None
    revision, records, *_ = state.feed.unread_records(user)
    profile = Profile(user, records)
    posts = posts[~np.isin(snapshot.posts.ids[posts], profile.posts)]
    if revision is None or len(posts) + len(profile) != revision.posts:
        return None
    return revision, profile.joined(snapshot.columns_of(posts))
