"""Which post speaks for an item."""

from __future__ import annotations

import numpy as np

from tagrec_es.items.arrays import Ints
from tagrec_es.items.snapshot import Snapshot


def title_posts(snapshot: Snapshot, items: Ints) -> list[int]:
    """For each item, the id of the newest public post that has its commonest title."""
    posts = snapshot.by_item.gather(items)
    chosen = snapshot.by_item.last(items)
    newest = snapshot.title[chosen]
    agree = np.bincount(posts.row, snapshot.title[posts.column] == newest[posts.row], minlength=len(items))
    for at in np.flatnonzero((2 * agree < snapshot.by_item.sizes[items]) | (newest == 0)):
        rows = snapshot.by_item[items[at]][::-1]
        titles, first, counts = np.unique(snapshot.title[rows], return_index=True, return_counts=True)
        chosen[at] = rows[first[np.lexsort((first, -counts, titles == 0))[0]]]
    ids: list[int] = snapshot.posts.ids[chosen].tolist()
    return ids
