"""MP, the CIRTT paper's simplest baseline: the items with the most public posts."""

from __future__ import annotations

import numpy as np

from tagrec_es.items.arrays import Ints
from tagrec_es.items.method import Clue, ItemQuery, Scores


def popular(query: ItemQuery) -> Scores:
    posts, items = query.snapshot.by_item.sizes, query.snapshot.most_saved()
    if query.admits(items).sum() < query.limit:
        items = np.flatnonzero(posts)

    def explain(chosen: Ints) -> list[list[Clue]]:
        return [[Clue("popular-item", count)] for count in posts[chosen].tolist()]

    return Scores(items, posts[items].astype(np.float64), explain)
