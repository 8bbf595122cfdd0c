"""Which post speaks for an item."""

from __future__ import annotations

import numpy as np

from tagrec_es.items.arrays import Ints
from tagrec_es.items.snapshot import CROWDED, Snapshot


def title_posts(snapshot: Snapshot, items: Ints) -> list[int]:
    """For each item, the id of the newest public post that has its commonest title."""
    posts = snapshot.by_item.gather(items, CROWDED)
    chosen, sizes = snapshot.by_item.last(items), snapshot.by_item.sizes[items]
    newest = snapshot.title[chosen]
    agree = np.bincount(posts.row, snapshot.title[posts.column] == newest[posts.row], minlength=len(items))
    # Most often the newest post's title has a majority, and nothing need be counted.
    for at in ((2 * agree < sizes) | (newest == 0)).nonzero()[0]:
        chosen[at] = snapshot.about_item(_commonest, int(items[at]))
    ids: list[int] = snapshot.posts.ids[chosen].tolist()
    return ids


def _commonest(snapshot: Snapshot, item: int) -> int:
    rows = snapshot.by_item[item][::-1]
    titles, first, counts = np.unique(snapshot.title[rows], return_index=True, return_counts=True)
    return int(rows[first[np.lexsort((first, -counts, titles == 0))[0]]])
