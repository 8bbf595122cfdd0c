"""MP (most popular), the CIRTT paper's simplest baseline."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tagrec_es.items.method import ItemQuery, ReasonReference, Scores
from tagrec_es.items.verbs import count_kinds, verb_for
from tagrec_es.snapshot.arrays import Ints
from tagrec_es.snapshot.snapshot import Snapshot

_SURELY_POPULAR = 10
"""An item of this many savers is called popular, however many the site's top item has."""


def popular(query: ItemQuery) -> Scores:
    """Score items by how many people have saved or liked them in public."""
    snapshot, items = query.snapshot, query.snapshot.most_saved()
    if query.allows(items).sum() < query.limit:
        items = np.flatnonzero(snapshot.posts_of.sizes)

    def explain(chosen: Ints) -> list[list[ReasonReference]]:
        return [[reason] for reason in savers_reasons(snapshot, chosen)]

    return Scores(items, snapshot.by_item.lengths(items).astype(np.float64), explain)


def savers_reasons(snapshot: Snapshot, items: Ints) -> Iterator[ReasonReference]:
    """Count each item's commonest kind of interaction, and call it popular if that is many for this site."""
    for item, people in zip(items.tolist(), snapshot.by_item.lengths(items).tolist(), strict=True):
        counts = count_kinds(snapshot, item).tolist() if snapshot.has_reactions else [people]
        most = max(counts)
        kind = "popular-item" if most >= snapshot.cached(popular_from) else "saved-by"
        yield ReasonReference(kind, most, verb=verb_for([counts.index(most)]))


def popular_from(snapshot: Snapshot) -> float:
    """Return how many savers make an item popular: a tenth of what the top item has, and from 3 to 10."""
    most = int(snapshot.by_item.lengths(snapshot.most_saved()[:1]).sum())
    return min(max(most / 10, 3), _SURELY_POPULAR)
