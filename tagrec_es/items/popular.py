"""MP (most popular), the CIRTT paper's simplest baseline."""

from __future__ import annotations

import numpy as np

from tagrec_es.items.method import ItemQuery, ReasonReference, Scores
from tagrec_es.snapshot.arrays import Ints
from tagrec_es.snapshot.snapshot import Snapshot

_SURELY_POPULAR = 10


def popular(query: ItemQuery) -> Scores:
    """Score items by how many public posts they have."""
    posts, items = query.snapshot.by_item, query.snapshot.most_saved()
    if query.allows(items).sum() < query.limit:
        items = np.flatnonzero(posts.sizes)

    def explain(chosen: Ints) -> list[list[ReasonReference]]:
        return [[savers_reason(query.snapshot, count)] for count in posts.lengths(chosen).tolist()]

    return Scores(items, posts.lengths(items).astype(np.float64), explain)


def savers_reason(snapshot: Snapshot, savers: int) -> ReasonReference:
    """Say how many people saved an item, and call it popular only if that is many for this site."""
    return ReasonReference("popular-item" if savers >= snapshot.cached(popular_from) else "saved-by", savers)


def popular_from(snapshot: Snapshot) -> float:
    """Return how many savers make an item popular: a tenth of what the top item has, and from 3 to 10."""
    most = int(snapshot.by_item.lengths(snapshot.most_saved()[:1]).sum())
    return min(max(most / 10, 3), _SURELY_POPULAR)
