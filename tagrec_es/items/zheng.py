"""Z, a baseline of the CIRTT paper, after Zheng et al.

It is user-based CF on a matrix in which a post weighs more the more usual its tags are for its user, and
the later it came. Each formula takes many users at once, so that the snapshot and a profile share it.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse

from tagrec_es.items import cf, vectors
from tagrec_es.items.arrays import Floats, Ints, Links
from tagrec_es.items.method import ItemQuery, Scores
from tagrec_es.items.snapshot import Snapshot


def tag_weights(users: Ints, uses: Links) -> Floats:
    """For each post, Σ over its tags of the tag's share of its user's assignments. `uses` is posts × tags."""
    user = users[uses.row].astype(np.int64)
    pairs = user * (uses.column.max(initial=0) + 1) + uses.column
    _, pair, counts = np.unique(pairs, return_inverse=True, return_counts=True)
    shares = counts[pair] / np.bincount(user)[user]
    return np.asarray(np.bincount(uses.row, shares, len(users)), np.float64)


def time_weights(users: Ints, times: Floats) -> Floats:
    """2^(−time before the user's last post / time from their first post to their last, at least a day).

    The posts are in order of user, then time.
    """
    first, last = times[users.searchsorted(users)], times[users.searchsorted(users, "right") - 1]
    return np.exp2((times - last) / np.maximum(last - first, vectors.DAY))


def post_weights(users: Ints, times: Floats, uses: Links) -> Floats:
    return (tag_weights(users, uses) + time_weights(users, times)) / 2


def weighted_posts(snapshot: Snapshot) -> sparse.csr_array:
    """Users × items, in rows of unit length."""
    users, posts = snapshot.by_user.gather(np.arange(len(snapshot.users)))
    weights = post_weights(users, snapshot.time[posts], snapshot.tags_of.gather(posts))
    cells = vectors.Cells(users, snapshot.item[posts], weights)
    return cells.unit_rows().matrix(len(snapshot.users), len(snapshot.items))


def zheng(query: ItemQuery) -> Scores:
    profile, everyone = query.profile, query.snapshot.derived(weighted_posts)
    weights = post_weights(np.zeros(len(profile), np.intp), profile.times, profile.tag_uses)
    return cf.neighbour_votes(query, vectors.nearest_by(query, everyone, query.own_items, weights))
