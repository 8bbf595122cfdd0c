"""Z, a baseline of the CIRTT paper, after Zheng et al.

It is user-based collaborative filtering in which a post weighs more if it is recent, and if its user often
gives its tags. Each formula takes many users at once, so that it serves both the snapshot and a profile.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse

from tagrec_es.items import cf, weighted_cf
from tagrec_es.items.method import ItemQuery, Scores
from tagrec_es.snapshot.arrays import CooMatrix, CooPairs, Floats, Ints
from tagrec_es.snapshot.columns import DAY
from tagrec_es.snapshot.snapshot import Snapshot


def tag_weights(users: Ints, uses: CooPairs) -> Floats:
    """Return the share of its user's tag assignments that each post's tags have. `uses` is posts × tags."""
    user = users[uses.row].astype(np.int64)
    pairs = user * (uses.column.max(initial=0) + 1) + uses.column
    _, pair, counts = np.unique(pairs, return_inverse=True, return_counts=True)
    shares = counts[pair] / np.bincount(user)[user]
    return np.asarray(np.bincount(uses.row, shares, len(users)), np.float64)


def time_weights(users: Ints, times: Floats) -> Floats:
    """Return 2^(−age / span) for each post. The posts must be sorted by user, and then by time.

    The age counts back from the user's last post. The span runs from their first post to their last, and is
    at least a day.
    """
    first, last = times[users.searchsorted(users)], times[users.searchsorted(users, "right") - 1]
    return np.exp2((times - last) / np.maximum(last - first, DAY))


def post_weights(users: Ints, times: Floats, uses: CooPairs) -> Floats:
    """Return the mean of each post's two weights."""
    return (tag_weights(users, uses) + time_weights(users, times)) / 2


def weighted_posts(snapshot: Snapshot) -> sparse.csr_array:
    """Return the posts' weights as users × items, in rows of unit length."""
    users, posts = snapshot.by_user.gather(np.arange(len(snapshot.users)))
    weights = post_weights(users, snapshot.time[posts], snapshot.tags_of.gather(posts))
    cells = CooMatrix(users, snapshot.item[posts], weights)
    return cells.unit_rows().to_csr(len(snapshot.users), len(snapshot.items))


def zheng(query: ItemQuery) -> Scores:
    """Score the items of the users whose weighted posts are most like the user's."""
    profile, everyone = query.history, query.snapshot.cached(weighted_posts)
    weights = post_weights(np.zeros(len(profile), np.intp), profile.times, profile.tag_uses)
    return cf.neighbour_votes(query, weighted_cf.nearest(query, everyone, query.own_items, weights))
