"""CF_T, a baseline of the CIRTT paper: the items of the users who use the same tags."""

from __future__ import annotations

from scipy import sparse

from tagrec_es.items import cf, vectors
from tagrec_es.items.method import ItemQuery, Scores
from tagrec_es.items.snapshot import Snapshot


def tag_profiles(snapshot: Snapshot) -> sparse.csr_array:
    """Users × tags: counts of uses, in rows of unit length."""
    counts = vectors.tag_counts(snapshot, snapshot.user)
    return counts.unit_rows().matrix(len(snapshot.users), len(snapshot.tags))


def cf_tags(query: ItemQuery) -> Scores:
    profiles = query.snapshot.derived(tag_profiles)
    return cf.neighbour_votes(query, vectors.nearest_by(query, profiles, *vectors.own_tag_counts(query)))
