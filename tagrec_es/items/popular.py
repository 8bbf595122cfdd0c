"""MP (most popular), the CIRTT paper's simplest baseline."""

from __future__ import annotations

import numpy as np

from tagrec_es.items.arrays import Ints
from tagrec_es.items.method import ItemQuery, ReasonReference, Scores


def popular(query: ItemQuery) -> Scores:
    """Score items by how many public posts they have."""
    posts, items = query.snapshot.by_item, query.snapshot.most_saved()
    if query.allows(items).sum() < query.limit:
        items = np.flatnonzero(posts.sizes)

    def explain(chosen: Ints) -> list[list[ReasonReference]]:
        return [[ReasonReference("popular-item", count)] for count in posts.lengths(chosen).tolist()]

    return Scores(items, posts.lengths(items).astype(np.float64), explain)
