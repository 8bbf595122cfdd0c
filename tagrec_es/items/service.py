"""Runs an item method against a store: keep the snapshot current, score, filter, cut, name."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from tagrec_es import ranking
from tagrec_es.items.arrays import Floats, Ints
from tagrec_es.items.filters import ItemFilters
from tagrec_es.items.method import NO_SEEDS, Clue, ItemMethod, ItemQuery, Scores, Seeds
from tagrec_es.items.profile import Profile
from tagrec_es.items.snapshot import Snapshot
from tagrec_es.items.titles import title_posts
from tagrec_es.post import Post, tag_key
from tagrec_es.results import ItemRecommendation, Reason
from tagrec_es.schema.ids import short_hash
from tagrec_es.settings import Settings
from tagrec_es.stores.protocol import Feed, Revision, Store

_PROFILE_BUDGET = 500_000
"""Posts that the remembered profiles may hold between them. Each profile counts as 20 more."""


def best(query: ItemQuery, scores: Scores, limit: int) -> tuple[Ints, Floats]:
    """The items that make the cut, best first, with their scores."""
    kept = query.admits(scores.items).nonzero()[0]
    kept = kept[query.snapshot.best_items(scores.items[kept], scores.values[kept], limit)]
    return scores.items[kept], ranking.round_scores(scores.values[kept])


class ItemService:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.RLock()
        self._following: tuple[Snapshot, Feed] | None = None
        self._profiles: OrderedDict[int, tuple[Revision | None, Profile]] = OrderedDict()
        self._profiled = 0

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        """The current snapshot, which no other thread changes or reads until the block ends."""
        with self._lock:
            changes = self._following[1].changes() if self._following else None
            following, self._following = self._following, None  # Half of a change is worse than none.
            if following is None or changes is None:
                feed = self._store.feed()
                following = Snapshot(feed.everything()), feed
                self._drop_profiles()
            elif changes:
                following[0].apply(changes)
                if None in changes.values():  # Somebody may have been forgotten.
                    self._drop_profiles()
            self._following = following
            yield following[0]

    def profile(self, user: str | None) -> Profile:
        """The user's posts as they are now. The store is asked every time, but sends only what is new."""
        if user is None:
            return Profile(None, ())
        with self._lock:
            known, profile = self._profiles.get(short_hash(user), (None, None))
        revision, records, whole = self._store.user_records(user, known)
        if profile is None or whole:
            profile = Profile(user, records)
        elif records:
            profile = profile.plus(records)
        with self._lock:
            if old := self._profiles.pop(profile.user, None):
                self._profiled -= len(old[1]) + 20
            self._profiles[profile.user] = revision, profile
            self._profiled += len(profile) + 20
            while self._profiled > _PROFILE_BUDGET:
                self._profiled -= len(self._profiles.popitem(last=False)[1][1]) + 20
        return profile

    def recommend(
        self,
        method: ItemMethod,
        user: str | None,
        limit: int,
        now: float,
        filters: ItemFilters,
        settings: Settings,
        like: int = -1,
        seeds: Seeds = NO_SEEDS,
    ) -> list[ItemRecommendation]:
        profile = self.profile(user)
        with self.snapshot() as snapshot:
            query = ItemQuery(snapshot, profile, now, filters, settings, like, seeds, limit)
            scores = method(query)
            items, values = best(query, scores, limit)
            if not len(items):
                return []
            clues = scores.explain(items) if scores.explain else [()] * len(items)
            sources = title_posts(snapshot, items)
        posts = self._store.fetch({*sources, *(c.post for each in clues for c in each if c.post is not None)})
        # The snapshot may be a moment behind another process, so what is shown is checked once more.
        visible = {id_: post for id_, post in posts.items() if post.user == user or not post.private}
        return [
            ItemRecommendation(post.item, post.title, score, tuple(_reasons(its_clues, visible, user)))
            for source, score, its_clues in zip(sources, values.tolist(), clues, strict=True)
            if (post := visible.get(source))
        ]

    def purge(self) -> None:
        """Drops whatever is left in memory of posts that are gone."""
        with self._lock:
            self._drop_profiles()
            if self._following:
                with self.snapshot() as snapshot:
                    snapshot.compact()

    def _drop_profiles(self) -> None:
        self._profiles.clear()
        self._profiled = 0


def _reasons(clues: Sequence[Clue], posts: Mapping[int, Post], user: str | None) -> Iterator[Reason]:
    for clue in clues:
        if clue.post is None:
            yield Reason(clue.kind, clue.number)
        elif post := posts.get(clue.post):
            tags = post.tags if post.user == user else post.public_tags
            if clue.tag is None:
                yield Reason(clue.kind, clue.number, post.title or post.item)
            elif subject := next((tag for tag in tags if short_hash(tag_key(tag)) == clue.tag), None):
                yield Reason(clue.kind, clue.number, subject)
