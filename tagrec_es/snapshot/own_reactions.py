"""The asking user's reactions, private ones included, in the forms that item methods need."""

from __future__ import annotations

import numpy as np

from tagrec_es.schema.records import DISMISSAL, LIKE, VIEW
from tagrec_es.snapshot.arrays import first_of_each
from tagrec_es.snapshot.columns import PostColumns

_LIKES, _VIEWS = 1_000, 50
"""How many of the newest likes and views show what a user is interested in."""


class OwnReactions:
    """What one user's reactions say. The later of a like and a dismissal counts, and else a view.

    Attributes:
        seen: The hashes of the pages of all the items that have a reaction, in ascending order.
        dismissed: The same for the items that have a dismissal.
        disliked: The hashes of the pages whose dismissals count, newest first.
        interests: The newest likes and views that count and have a weight, oldest first.
    """

    def __init__(self, reactions: PostColumns) -> None:
        """`reactions` are given oldest first."""
        pages, kinds = reactions.pages, reactions.kinds
        counts = first_of_each(pages, np.where(kinds == VIEW, len(kinds), 0) - np.arange(len(kinds)))
        self.seen = np.sort(pages[counts])
        self.dismissed = np.sort(pages[kinds == DISMISSAL])
        self.disliked = pages[counts & (kinds == DISMISSAL)][::-1]
        counts &= reactions.weights > 0
        likes, views = (np.flatnonzero(counts & (kinds == kind)) for kind in (LIKE, VIEW))
        self.interests = reactions.take(np.union1d(likes[-_LIKES:], views[-_VIEWS:]))
