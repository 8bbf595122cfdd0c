"""Discounts the evidence for items that only one account saved, if that account takes more than its share."""

from __future__ import annotations

import numpy as np

from tagrec_es.items.arrays import Floats, Ints, unique_inverse
from tagrec_es.items.learned.sources import tag_credit
from tagrec_es.items.method import ItemQuery

_FREE_ITEMS = 3
"""An account may always have this many candidates at full weight."""
_MISDATED = 0.01


def account_credits(query: ItemQuery, items: Ints) -> Floats:
    """Return a factor from 0 to 1 for each of some items. It is 1 for an item that several people saved.

    It falls as the item's account has more of these items, and as its post has more tags than is usual. A
    post that is dated in the future counts for very little.
    """
    snapshot, credits = query.snapshot, np.ones(len(items))
    lone = np.flatnonzero(snapshot.by_item.lengths(items) == 1)
    posts = snapshot.by_item.first(items[lone])
    _, accounts = unique_inverse(snapshot.user.take(posts), len(snapshot.users))
    by_account = np.sqrt(np.sqrt(_FREE_ITEMS / np.maximum(np.bincount(accounts), _FREE_ITEMS)))
    misdated = np.where(snapshot.time.take(posts) > query.horizon, _MISDATED, 1)
    credits[lone] = by_account[accounts] * tag_credit(snapshot, posts) * misdated
    return credits
