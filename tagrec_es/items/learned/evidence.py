"""What the snapshot holds about the candidates of one call, read once for all signals and reasons."""

from __future__ import annotations

import numpy as np

from tagrec_es.items.arrays import Floats, Ints, Links, pooled
from tagrec_es.items.learned import candidates, walks
from tagrec_es.items.learned.taste import POSTS_READ, Taste
from tagrec_es.items.method import ItemQuery


class Evidence:
    def __init__(self, query: ItemQuery, taste: Taste, say: dict[str, float] = candidates.SAY) -> None:
        self.query, self.taste = query, taste
        self.snapshot = snapshot = query.snapshot
        self.items, self.usual, self.arrivals, self.trails, self.steps = candidates.gather(query, taste, say)
        self.saves = snapshot.by_item.sizes.take(self.items).astype(np.float64)
        self.closeness = walks.closeness(self.steps)
        self.posts = snapshot.by_item.gather(self.items, POSTS_READ)
        """Candidates × their newest posts."""
        self.savers = self.posts.to(snapshot.user)
        tags = snapshot.tags_of.gather(self.posts.column)
        self.tags = Links(self.posts.row.take(tags.row), tags.column)
        self.words = snapshot.words_of.gather(snapshot.by_item.last(self.items))
        self.kin, self.trail_kin = pooled(self.trails.users, len(snapshot.users))
        """Those who share an item with the taste, and each trail's place among them."""

    def sum(self, candidates: Ints, values: Floats) -> Floats:
        """Each candidate's total."""
        return np.bincount(candidates, values, len(self.items)).astype(np.float64, copy=False)

    def votes(self, walk: str) -> Floats:
        return self.sum(self.arrivals[walk].candidates, self.arrivals[walk].weights)
