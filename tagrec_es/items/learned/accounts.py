"""Limits what one account can do for items, whether it is their only saver or saves other people's again."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tagrec_es.items.learned.reranking import NO_ACCOUNT, PLACES_PER_ACCOUNT
from tagrec_es.items.learned.sources import tag_discount, usual_tags
from tagrec_es.items.method import ItemQuery
from tagrec_es.items.popular import popular_from
from tagrec_es.snapshot.arrays import Floats, Ints, unique_inverse
from tagrec_es.snapshot.snapshot import Snapshot

NO_POST = -1

_FREE_ITEMS = 3
"""An account may always have this many candidates at full weight."""
_MISDATED = 0.01


class AccountLimits(NamedTuple):
    """The limits on some items. Each array has one value for each item."""

    ignored_posts: Ints
    """The item's post that adds nothing to its popularity, tags and words, or `NO_POST`."""
    accounts: Ints
    """The one user on whose post the item depends, or `NO_ACCOUNT`."""
    discounts: Floats
    """A factor from 0 to 1 for the item's evidence. It is 1 if the item depends on no one user."""


def account_limits(query: ItemQuery, items: Ints, co_savers: Ints) -> AccountLimits:
    """Return the limits on some items, given the users who share an item with the profile, in order.

    An item depends on its ignored post if nothing else links it to the profile, and otherwise on its first
    post until three of its posts count. It is discounted as that post's account has more such items, and
    as the post has more tags than is usual. A post that is dated in the future counts for very little.
    """
    snapshot = query.snapshot
    ignored = _ignored_posts(snapshot, items)
    saves = snapshot.by_item.lengths(items) - (ignored != NO_POST)
    sole_posts = np.where(saves <= 2, snapshot.first_posts(items), NO_POST)
    is_co_saver = np.zeros(len(snapshot.users), np.bool_)
    is_co_saver[co_savers] = True
    linked = np.flatnonzero((ignored != NO_POST) & is_co_saver.take(snapshot.user.take(ignored)))
    rows, savers = snapshot.savers(items[linked])
    linked = linked[np.bincount(rows, is_co_saver.take(savers), len(linked)) == 1]
    sole_posts[linked] = ignored[linked]

    dependent = np.flatnonzero(sole_posts != NO_POST)
    posts, accounts, discounts = sole_posts[dependent], np.full(len(items), NO_ACCOUNT), np.ones(len(items))
    accounts[dependent] = snapshot.user.take(posts)
    saved_twice = (saves == 2) & (ignored == NO_POST)
    accounts[saved_twice] = _busier_savers(snapshot, items[saved_twice])
    by_account = np.sqrt(np.sqrt(_FREE_ITEMS / np.maximum(_user_totals(snapshot, posts), _FREE_ITEMS)))
    misdated = np.where(snapshot.time.take(posts) > query.horizon, _MISDATED, 1)
    discounts[dependent] = by_account * tag_discount(snapshot, posts) * misdated
    return AccountLimits(ignored, accounts, discounts)


def _ignored_posts(snapshot: Snapshot, items: Ints) -> Ints:
    """Return the last save of each item that is not popular without it, if its account has too many of those.

    An account may have as many as it may have places, with as many tags between them as one usual post.
    The post is ignored and the item is not held back, or an account could bury items by saving them.
    """
    saves, ignored = snapshot.by_item.lengths(items), np.full(len(items), NO_POST)
    rows = np.flatnonzero((saves > 1) & (saves - 1 < snapshot.cached(popular_from)))
    posts = snapshot.by_item.last(items[rows])
    too_many = _user_totals(snapshot, posts) > PLACES_PER_ACCOUNT
    too_many |= _user_totals(snapshot, posts, snapshot.tags_of.lengths(posts)) > snapshot.cached(usual_tags)
    ignored[rows[too_many]] = posts[too_many]
    return ignored


def _busier_savers(snapshot: Snapshot, items: Ints) -> Ints:
    """Return, for items with two savers, the one who saved more of these items, or else the later one."""
    posts = np.concatenate([snapshot.by_item.first(items), snapshot.by_item.last(items)])
    earlier, later = _user_totals(snapshot, posts).reshape(2, -1)
    savers: Ints = snapshot.user.take(np.where(earlier > later, *posts.reshape(2, -1)))
    return savers


def _user_totals(snapshot: Snapshot, posts: Ints, values: Ints | None = None) -> Floats:
    """Return, for each of some posts, how many of them its user made, or the sum of their `values`."""
    _, users = unique_inverse(snapshot.user.take(posts), len(snapshot.users))
    return np.bincount(users, values).astype(np.float64).take(users)
