"""H, a baseline of the CIRTT paper, after Huang et al.

It has CIRTT's two steps, but it compares users and items by their tags, and a tag's weight decays linearly.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from tagrec_es.items import cf, weighted_cf
from tagrec_es.items.method import ItemQuery, Scores
from tagrec_es.snapshot.arrays import CooMatrix, CooPairs, Floats, Ints
from tagrec_es.snapshot.columns import DAY
from tagrec_es.snapshot.profile import Profile
from tagrec_es.snapshot.snapshot import Snapshot


class TfIdf(NamedTuple):
    """The TF-IDF tag vectors of all users or of all items."""

    unit_rows: sparse.csr_array
    idf: Floats
    """Each tag's idf. An extra last value, which the index -1 finds, is for tags with no public post."""


def tf_idf(counts: CooMatrix, sizes: Ints, tags: int) -> TfIdf:
    """Weight counts by ln(N / df), where N counts the rows that have any post, as `sizes` tells."""
    df = np.bincount(counts.column, minlength=tags + 1)
    idf = np.log(max(np.count_nonzero(sizes), 1) / np.maximum(df, 1))
    return TfIdf(counts.weighted(idf).unit_rows().to_csr(len(sizes), tags), idf)


def user_vectors(snapshot: Snapshot) -> TfIdf:
    """Return the users' tag vectors."""
    return tf_idf(weighted_cf.tag_counts(snapshot, snapshot.user), snapshot.by_user.sizes, len(snapshot.tags))


def item_vectors(snapshot: Snapshot) -> TfIdf:
    """Return the items' tag vectors."""
    return tf_idf(
        weighted_cf.tag_counts(snapshot, snapshot.item), snapshot.posts_of.sizes, len(snapshot.tags)
    )


def tag_weights(profile: Profile) -> Floats:
    """Return each tag's uses × (1 + ½ recency + ½ duration), as a share of the largest.

    Recency and duration are shares of the time from the user's first post to their last.
    """
    posts, tags = profile.tag_uses
    days = (profile.times - profile.times[0]) / DAY
    first, last = np.full(len(profile.tags), np.inf), np.zeros(len(profile.tags))
    np.minimum.at(first, tags, days[posts])
    np.maximum.at(last, tags, days[posts])
    span = max(days[-1], 1)
    weights: Floats = np.bincount(tags) * (1 + last / span / 2 + (last - first) / span / 2)
    return weights / float(weights.max())


def post_weights(profile: Profile) -> Floats:
    """Return the largest weight among each post's tags, or 0 for an untagged post."""
    posts, tags = profile.tag_uses
    best = np.zeros(len(profile))
    np.maximum.at(best, posts, tag_weights(profile)[tags])
    return best


def own_item_vectors(query: ItemQuery, own_tags: Ints, idf: Floats) -> CooMatrix:
    """Return unit tag vectors of the user's items, from others' public tags and all of the user's own."""
    snapshot, own = query.snapshot, query.history.tag_uses
    posts = snapshot.posts_of.gather(query.own_items)
    others = snapshot.tag_uses(posts.where(snapshot.user[posts.column] != query.user))
    # Each tag with no public post gets a column of its own, past the snapshot's.
    width = len(snapshot.tags)
    columns = np.where(own_tags < 0, width + np.arange(len(own_tags)), own_tags)[own.column]
    uses = CooPairs(np.concatenate([others.row, own.row]), np.concatenate([others.column, columns]))
    rows, tags, counts = uses.counted()
    return CooMatrix(rows, tags, counts * idf[np.minimum(tags, width)]).unit_rows()


def huang(query: ItemQuery) -> Scores:
    """Score each item i of the nearest users by Σ over the user's items j of cos(i, j) × weight(j)."""
    users, items = query.snapshot.cached(user_vectors), query.snapshot.cached(item_vectors)
    tags, counts = weighted_cf.own_tag_counts(query)
    neighbours = weighted_cf.nearest(query, users.unit_rows, tags, counts * users.idf[tags])
    candidates = cf.neighbour_votes(query, neighbours)
    if not len(candidates.items):
        return candidates
    own, width = own_item_vectors(query, tags, items.idf), len(query.snapshot.tags)
    # The user's vectors are summed first, so that one product serves every item.
    summed = np.bincount(own.column, own.value * post_weights(query.history)[own.row], width)[:width]
    return candidates._replace(values=(items.unit_rows @ summed)[candidates.items])
