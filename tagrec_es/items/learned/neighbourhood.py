"""Collaborative filtering among the user's nearest neighbours, which needs neither times nor any fit.

The two scores are those that drew level with matrix factorisation. Factors would keep a forgotten user's
traces until the next fit.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import sparse

from tagrec_es import ranking
from tagrec_es.items.learned.profile import WeightedProfile
from tagrec_es.snapshot.arrays import CooPairs, Floats, Ints, look_up, offsets_of, sum_by_key, unique_inverse
from tagrec_es.snapshot.snapshot import Snapshot

_NEIGHBOURS = 150
"""The walk and the regression take only this many users, so that their cost does not grow with the site."""
_ITEMS_PER_NEIGHBOUR = 250
_SAVERS_PER_ITEM = 200
_ALL_SAVERS = 20_000
"""About how many savers are read over all of the user's items."""
_PENALTY = 4
_STEPS = 4
"""The penalty makes the ridge's equations so well conditioned that this many steps solve them."""
_DAMPING = 0.3


class Neighbourhood:
    """The users whose items are most like the profile's by cosine, and the scores that they give to items.

    Attributes:
        users: The neighbours, nearest first.
        interactions: The neighbours × their newest interactions.
        items: The distinct items of those, in ascending order.
        walk: For each item, the chance of a random walk from the user's items through a neighbour to it,
            damped by the item's popularity. This is RP3β, after Paudel et al.
        ridge: Each item's value in the ridge regression of the user's row on the neighbours' rows.
    """

    def __init__(self, snapshot: Snapshot, profile: WeightedProfile) -> None:
        self._size = len(snapshot.items)
        self.users, arrivals = _nearest(snapshot, profile)
        self.interactions = snapshot.by_user.gather(self.users, _ITEMS_PER_NEIGHBOUR)
        self.items, columns = unique_inverse(snapshot.item.take(self.interactions.column), self._size)
        self.walk = self.ridge = np.zeros(0)
        self.overlap = 0.0
        if not len(self.users):
            return
        counts = np.bincount(self.interactions.row)
        rows = sparse.csr_array(
            ((counts**-0.5).repeat(counts), columns, offsets_of(counts)), (len(counts), len(self.items))
        )
        transposed, own = rows.T, look_up(profile.all_items, profile.all_weights, self.items, self._size)
        self.overlap = round(float((rows @ (own > 0) * np.sqrt(counts)).sum()) / _NEIGHBOURS, 6)
        leaving = arrivals / snapshot.by_user.lengths(self.users) * np.sqrt(counts)
        self.walk = transposed @ leaving / snapshot.by_item.lengths(self.items) ** _DAMPING
        coefficients = _conjugate_gradients(lambda x: rows @ (transposed @ x) + _PENALTY * x, rows @ own)
        self.ridge = np.maximum(transposed @ coefficients, 0)

    def scores_of(self, scores: Floats, items: Ints) -> Floats:
        """Return `walk` or `ridge` for some items."""
        return ranking.round_scores(look_up(self.items, scores, items, self._size), 6)


def _nearest(snapshot: Snapshot, profile: WeightedProfile) -> tuple[Ints, Floats]:
    """Return the nearest users, and for each the chance of a step from the user's items to them."""
    items = profile.all_items
    found = snapshot.by_item.gather(items, min(_SAVERS_PER_ITEM, _ALL_SAVERS // max(len(items), 1)))
    savers = CooPairs(found.row, snapshot.user.take(found.column))
    rows, users = savers.where(
        (savers.column != profile.user) & (savers.column != profile.all_authors.take(found.row))
    )
    if not len(users):
        return users, np.zeros(0)
    # Those who were read stand for all of an item's savers.
    totals = snapshot.by_item.lengths(items)
    shares = profile.all_weights * totals / np.maximum(np.bincount(found.row, minlength=len(items)), 1)
    distinct, shared = sum_by_key(users, shares.take(rows), len(snapshot.users))
    _, arrivals = sum_by_key(users, (shares / np.maximum(totals, 1)).take(rows), len(snapshot.users))
    nearest = snapshot.best_users(distinct, shared / np.sqrt(snapshot.by_user.lengths(distinct)), _NEIGHBOURS)
    return distinct[nearest], arrivals[nearest]


def _conjugate_gradients(product: Callable[[Floats], Floats], target: Floats) -> Floats:
    """Solve `product(x) = target`. Importing scipy's solver would add a third to a command's time."""
    solution, residual, direction = np.zeros(len(target)), target, target
    enough = 1e-12 * (target @ target)
    for _ in range(_STEPS):
        if (length := residual @ residual) <= enough:
            break
        image = product(direction)
        step = length / (direction @ image)
        solution, residual = solution + step * direction, residual - step * image
        direction = residual + (residual @ residual) / length * direction
    return solution
