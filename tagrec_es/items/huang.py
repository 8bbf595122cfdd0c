"""H, a baseline of the CIRTT paper, after Huang et al.

It has CIRTT's two steps, but compares users and items by their tags, and forgets along a straight line.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from tagrec_es.items import cf, vectors
from tagrec_es.items.arrays import Floats, Ints, Links
from tagrec_es.items.method import ItemQuery, Scores
from tagrec_es.items.profile import Profile
from tagrec_es.items.snapshot import Snapshot


class TfIdf(NamedTuple):
    unit_rows: sparse.csr_array
    idf: Floats
    """By tag. One more at the end, which the number -1 finds, is for a tag that is nowhere public."""


def tf_idf(counts: vectors.Cells, sizes: Ints, tags: int) -> TfIdf:
    """Counts × ln(N / df), where N counts the rows whose size, in posts, is not 0."""
    df = np.bincount(counts.column, minlength=tags + 1)
    idf = np.log(max(np.count_nonzero(sizes), 1) / np.maximum(df, 1))
    return TfIdf(counts.weighted(idf).unit_rows().matrix(len(sizes), tags), idf)


def user_vectors(snapshot: Snapshot) -> TfIdf:
    return tf_idf(vectors.tag_counts(snapshot, snapshot.user), snapshot.by_user.sizes, len(snapshot.tags))


def item_vectors(snapshot: Snapshot) -> TfIdf:
    return tf_idf(vectors.tag_counts(snapshot, snapshot.item), snapshot.by_item.sizes, len(snapshot.tags))


def tag_weights(profile: Profile) -> Floats:
    """uses × (1 + ½ recency + ½ duration), as a share of the largest. Both are shares of the user's span."""
    posts, tags = profile.tag_uses
    days = (profile.times - profile.times[0]) / vectors.DAY
    first, last = np.full(len(profile.tags), np.inf), np.zeros(len(profile.tags))
    np.minimum.at(first, tags, days[posts])
    np.maximum.at(last, tags, days[posts])
    span = max(days[-1], 1)
    weights: Floats = np.bincount(tags) * (1 + last / span / 2 + (last - first) / span / 2)
    return weights / float(weights.max())


def post_weights(profile: Profile) -> Floats:
    """The best weight among each post's tags; 0 if it has none."""
    posts, tags = profile.tag_uses
    best = np.zeros(len(profile))
    np.maximum.at(best, posts, tag_weights(profile)[tags])
    return best


def own_item_vectors(query: ItemQuery, own_tags: Ints, idf: Floats) -> vectors.Cells:
    """The user's items × tags: other people's public tags and all of the user's, in rows of unit length."""
    snapshot, own = query.snapshot, query.profile.tag_uses
    posts = snapshot.by_item.gather(query.own_items)
    posts = posts.where(snapshot.user[posts.column] != query.user)
    theirs = snapshot.tags_of.gather(posts.column)
    # Each tag that is nowhere public gets a column of its own, past the snapshot's.
    unseen = len(snapshot.tags)
    columns = np.where(own_tags < 0, unseen + np.arange(len(own_tags)), own_tags)[own.column]
    uses = Links(np.concatenate([posts.row[theirs.row], own.row]), np.concatenate([theirs.column, columns]))
    rows, tags, counts = vectors.Cells.counting(uses)
    return vectors.Cells(rows, tags, counts * idf[np.minimum(tags, unseen)]).unit_rows()


def huang(query: ItemQuery) -> Scores:
    """score(u, i) = Σ over the user's items j of cos(i, j) × weight(j), summed before the product with i."""
    users, items = query.snapshot.derived(user_vectors), query.snapshot.derived(item_vectors)
    tags, counts = vectors.own_tag_counts(query)
    neighbours = vectors.nearest_by(query, users.unit_rows, tags, counts * users.idf[tags])
    candidates = cf.neighbour_votes(query, neighbours)
    if not len(candidates.items):
        return candidates
    own, width = own_item_vectors(query, tags, items.idf), len(query.snapshot.tags)
    taste = np.bincount(own.column, own.value * post_weights(query.profile)[own.row], width)[:width]
    return candidates._replace(values=(items.unit_rows @ taste)[candidates.items])
