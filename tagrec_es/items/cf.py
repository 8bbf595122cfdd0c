"""Collaborative filtering (CF) on the binary user-item matrix. It reads only the rows that it needs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tagrec_es import ranking
from tagrec_es.items.method import ItemQuery, ReasonReference, Scores
from tagrec_es.items.verbs import verb_for_items
from tagrec_es.snapshot.arrays import CooPairs, Floats, Ints, look_up, sum_by_key
from tagrec_es.snapshot.snapshot import Snapshot


class SimilarUsers(NamedTuple):
    """Some users, each with their similarity to the asking user."""

    users: Ints
    similarities: Floats


def other_savers(query: ItemQuery) -> CooPairs:
    """Return the user's items × the other users who saved them in public."""
    savers = query.snapshot.savers(query.own_items)
    return savers.where(savers.column != query.user)


def user_cosines(query: ItemQuery, savers: CooPairs) -> SimilarUsers:
    """Return everyone who shares an item with the user, with the cosine of their two rows."""
    snapshot = query.snapshot
    users, shared = sum_by_key(savers.column, None, len(snapshot.users))
    return SimilarUsers(users, shared / np.sqrt(float(len(query.history)) * snapshot.by_user.lengths(users)))


def nearest(query: ItemQuery, everyone: SimilarUsers) -> SimilarUsers:
    """Return the user's k nearest neighbours among the other users whose similarity is above 0."""
    users, similarities = everyone
    kept = np.flatnonzero((similarities > 0) & (users != query.user))
    kept = kept[query.snapshot.best_users(users[kept], similarities[kept], query.settings.neighbours)]
    return SimilarUsers(users[kept], ranking.round_scores(similarities[kept]))


def neighbour_votes(query: ItemQuery, neighbours: SimilarUsers) -> Scores:
    """Score each of the neighbours' items by the summed similarities of its savers (user-based CF)."""
    saved, size = query.snapshot.saved(neighbours.users), len(query.snapshot.items)

    def explain(items: Ints) -> list[list[ReasonReference]]:
        counts = look_up(*sum_by_key(saved.column, None, size), items, size)
        return [[reason] for reason in _counted("similar-users", query.snapshot, items, counts)]

    return Scores(*sum_by_key(saved.column, neighbours.similarities[saved.row], size), explain)


def weighted_item_cosines(query: ItemQuery, candidates: Ints, savers: CooPairs, weights: Floats) -> Floats:
    """Return, for each candidate i, Σ over the user's items j of cos(i, j) × weights[j] (item-based CF).

    If B is the user-item matrix and n counts each item's savers, this is Bᵀ(B(weights / √n)) / √n. So two
    sparse products replace an items × items matrix. The user counts among the savers of each j, even where
    their post is private.
    """
    snapshot = query.snapshot
    per_saver = weights / np.sqrt(np.bincount(savers.row, minlength=len(weights)) + 1)
    affinities = sum_by_key(savers.column, per_saver[savers.row], len(snapshot.users))
    candidate_savers = snapshot.savers(candidates)
    shares = look_up(*affinities, candidate_savers.column, len(snapshot.users))
    sums = np.bincount(candidate_savers.row, shares, minlength=len(candidates))
    return sums / np.sqrt(snapshot.by_item.lengths(candidates))


def cf_binary(query: ItemQuery) -> Scores:
    """Score the items of the users who saved the same items. This is the CIRTT paper's baseline CF_B."""
    return neighbour_votes(query, nearest(query, user_cosines(query, other_savers(query))))


def similar_by_savers(query: ItemQuery) -> Scores:
    """Score items by the cosine between their savers and those of the item `query.similar_to`."""
    snapshot = query.snapshot
    item = query.similar_item
    users = snapshot.savers(np.array([item])).column
    saved = snapshot.saved(users).column
    items, shared = sum_by_key(saved[saved != item], None, len(snapshot.items))

    def explain(chosen: Ints) -> list[list[ReasonReference]]:
        counts = shared[items.searchsorted(chosen)]
        return [[reason] for reason in _counted("shared-savers", snapshot, chosen, counts, item)]

    return Scores(items, shared / np.sqrt(float(len(users)) * snapshot.by_item.lengths(items)), explain)


def _counted(
    kind: str, snapshot: Snapshot, items: Ints, people: Floats, *other: int
) -> list[ReasonReference]:
    """Return for each item a reason that counts some of its people, who also have any `other` item."""
    return [
        ReasonReference(kind, int(count), verb=verb_for_items(snapshot, item, *other))
        for item, count in zip(items.tolist(), people.tolist(), strict=True)
    ]
