"""Collaborative filtering on weighted vectors, for the baselines that compare more than ones and zeros.

All users' vectors form a sparse matrix, which the snapshot caches. The asking user's
vector comes from their profile, so their private posts count for them and for nobody else.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse

from tagrec_es.items import cf
from tagrec_es.items.method import ItemQuery, Scores
from tagrec_es.snapshot.arrays import CooMatrix, CooPairs, Floats, Ints
from tagrec_es.snapshot.snapshot import Snapshot


def tag_counts(snapshot: Snapshot, owners: Ints) -> CooMatrix:
    """Count the uses of each tag by each user or on each item, given `snapshot.user` or `snapshot.item`."""
    posts = snapshot.live_posts()
    return snapshot.tag_uses(CooPairs(owners[posts], posts)).counted()


def own_tag_counts(query: ItemQuery) -> tuple[Ints, Floats]:
    """Return the snapshot's index of each of the user's tags, or -1, and how often the user gave it."""
    profile = query.history
    return query.snapshot.tags.find(profile.tags), np.bincount(profile.tag_uses.column).astype(np.float64)


def nearest(query: ItemQuery, unit_rows: sparse.csr_array, columns: Ints, values: Floats) -> cf.SimilarUsers:
    """Return the users whose rows have the best cosines with a vector that has `values` at `columns`.

    The column -1 is a tag or an item with no public post. It adds to the vector's length and matches nobody.
    """
    vector = np.zeros(unit_rows.shape[1])
    vector[columns[columns >= 0]] = values[columns >= 0]
    cosines = unit_rows @ vector / (np.sqrt(np.square(values).sum()) or 1)
    return cf.nearest(query, cf.SimilarUsers(np.arange(len(cosines)), cosines))


def cf_tags(query: ItemQuery) -> Scores:
    """Score the items of the users who use the same tags. This is the CIRTT paper's baseline CF_T."""
    return cf.neighbour_votes(
        query, nearest(query, query.snapshot.cached(_user_tags), *own_tag_counts(query))
    )


def _user_tags(snapshot: Snapshot) -> sparse.csr_array:
    return tag_counts(snapshot, snapshot.user).unit_rows().to_csr(len(snapshot.users), len(snapshot.tags))
