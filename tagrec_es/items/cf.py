"""Collaborative filtering on the binary user-item matrix. Only the rows that matter are ever touched."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tagrec_es import ranking
from tagrec_es.items.arrays import Floats, Ints, Links, look_up, totals
from tagrec_es.items.method import Clue, ItemQuery, Scores


class Neighbours(NamedTuple):
    users: Ints
    similarities: Floats


def other_savers(query: ItemQuery) -> Links:
    """The user's items × the other people who saved them in public."""
    savers = query.snapshot.savers(query.own_items)
    return savers.where(savers.column != query.user)


def user_cosines(query: ItemQuery, savers: Links) -> Neighbours:
    """Everyone who shares an item with the user, with the cosine of their two rows."""
    snapshot = query.snapshot
    users, shared = totals(savers.column, None, len(snapshot.users))
    return Neighbours(users, shared / np.sqrt(float(len(query.profile)) * snapshot.by_user.sizes[users]))


def nearest(query: ItemQuery, everyone: Neighbours) -> Neighbours:
    """The user's k nearest other users, of those with a similarity above 0."""
    users, similarities = everyone
    kept = np.flatnonzero((similarities > 0) & (users != query.user))
    kept = kept[query.snapshot.best_users(users[kept], similarities[kept], query.settings.neighbours)]
    return Neighbours(users[kept], ranking.round_scores(similarities[kept]))


def neighbour_votes(query: ItemQuery, neighbours: Neighbours) -> Scores:
    """User-based CF: the neighbours' items, each with the sum of its savers' similarities."""
    saved = query.snapshot.saved(neighbours.users)

    def explain(items: Ints) -> list[list[Clue]]:
        counts = (saved.column == items[:, None]).sum(axis=1)
        return [[Clue("similar-users", count)] for count in counts.tolist()]

    votes = totals(saved.column, neighbours.similarities[saved.row], len(query.snapshot.items))
    return Scores(*votes, explain)


def weighted_item_cosines(query: ItemQuery, candidates: Ints, savers: Links, weights: Floats) -> Floats:
    """Item-based CF: for each candidate i, Σ over the user's items j of cos(i, j) × weights[j].

    With B the user-item matrix and n each item's savers, that is Bᵀ(B(weights / √n)) / √n: two sparse
    products in place of an items × items matrix. The user counts among each j's savers, public or not.
    """
    snapshot = query.snapshot
    per_saver = weights / np.sqrt(np.bincount(savers.row, minlength=len(weights)) + 1)
    affinities = totals(savers.column, per_saver[savers.row], len(snapshot.users))
    theirs = snapshot.savers(candidates)
    shares = look_up(*affinities, theirs.column, len(snapshot.users))
    sums = np.bincount(theirs.row, shares, minlength=len(candidates))
    return sums / np.sqrt(snapshot.by_item.sizes[candidates])


def similar_by_savers(query: ItemQuery) -> Scores:
    """cos(i, j) on the items' user vectors, for one item j."""
    snapshot = query.snapshot
    users = snapshot.savers(snapshot.items.find([query.like])).column
    items, shared = totals(snapshot.saved(users).column, None, len(snapshot.items))

    def explain(chosen: Ints) -> list[list[Clue]]:
        return [[Clue("shared-savers", int(count))] for count in shared[items.searchsorted(chosen)]]

    return Scores(items, shared / np.sqrt(float(len(users)) * snapshot.by_item.sizes[items]), explain)
