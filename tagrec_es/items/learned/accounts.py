"""Keeps one account from deciding what everybody sees.

- An item that rests on one account's post takes one of that account's places, which `reranking` limits.
- Such an item counts for less if the account has far more of them than others, or the post has many tags.
- An account that saves or likes many of other people's items can neither lift nor bury them.
"""

from __future__ import annotations

from statistics import median_low
from typing import NamedTuple

import numpy as np

from tagrec_es.items.learned.reranking import NO_ACCOUNT, PLACES_PER_ACCOUNT
from tagrec_es.schema.records import POST
from tagrec_es.snapshot.arrays import Floats, Ints, unique_inverse
from tagrec_es.snapshot.snapshot import Snapshot

NO_POST = -1

_FREE_ITEMS = 3
"""An account may always have this many candidates at full weight."""
_LAST_SAVES = 4
"""Among more saves than this, one account's matters little."""
_BUSIEST = 5
_FEW_TAGS = 4
"""This many tags on a post are usual on any site."""
_SAMPLE = 200
"""About how many posts are read to learn how many tags are usual. A reaction stands for its item's post."""


class AccountLimits(NamedTuple):
    """The limits on some items. Each array has one value for each item."""

    ignored_posts: Ints
    """The item's post that adds nothing to its popularity, tags and words, or `NO_POST`."""
    accounts: Ints
    """The one user on whose post the item depends, or `NO_ACCOUNT`."""
    discounts: Floats
    """A factor from 0 to 1 for the item's evidence. It is 1 if the item depends on no one user."""


def account_limits(snapshot: Snapshot, items: Ints, co_savers: Ints) -> AccountLimits:
    """Return the limits on some items, given the users who share an item with the profile."""
    ignored = _ignored_posts(snapshot, items)
    saves = snapshot.by_item.lengths(items) - (ignored != NO_POST)
    # An item rests on its first post until three posts count, or on an ignored post that alone leads to it.
    sole_posts = np.where(saves <= 2, snapshot.first_posts(items), NO_POST)
    linked = _linked_by_ignored_post(snapshot, items, ignored, co_savers)
    sole_posts[linked] = ignored[linked]

    dependent = np.flatnonzero(sole_posts != NO_POST)
    posts, accounts, discounts = sole_posts[dependent], np.full(len(items), NO_ACCOUNT), np.ones(len(items))
    accounts[dependent] = snapshot.user.take(posts)
    saved_twice = (saves == 2) & (ignored == NO_POST)
    accounts[saved_twice] = _busier_savers(snapshot, items[saved_twice])
    by_account = np.maximum(_excess(snapshot, posts, _FREE_ITEMS), 1) ** -0.5
    usual = snapshot.cached(_usual_tags)
    discounts[dependent] = by_account * (usual / np.maximum(snapshot.tags_of.lengths(posts), usual))
    return AccountLimits(ignored, accounts, discounts)


def _ignored_posts(snapshot: Snapshot, items: Ints) -> Ints:
    """Return, of each item's last few saves, that of the busiest account, if it has too many of those.

    The post is ignored and the item is not held back, or an account could bury items by saving them.
    """
    ignored = np.full(len(items), NO_POST)
    rows, posts = snapshot.by_item.gather(items, np.minimum(snapshot.by_item.lengths(items) - 1, _LAST_SAVES))
    excess = np.maximum(
        _excess(snapshot, posts, PLACES_PER_ACCOUNT),
        _excess(snapshot, posts, snapshot.cached(_usual_tags), snapshot.tags_of.lengths(posts)),
    )
    most = np.ones(len(items))
    np.maximum.at(most, rows, excess)
    is_busiest = (excess > 1) & (excess == most.take(rows))
    ignored[rows[is_busiest]] = posts[is_busiest]
    return ignored


def _linked_by_ignored_post(snapshot: Snapshot, items: Ints, ignored: Ints, co_savers: Ints) -> Ints:
    """Return the positions of the items whose only co-saver is the user of their ignored post."""
    is_co_saver = np.zeros(len(snapshot.users), np.bool_)
    is_co_saver[co_savers] = True
    linked = np.flatnonzero(ignored != NO_POST)
    linked = linked[is_co_saver.take(snapshot.user.take(ignored[linked]))]
    if not len(linked):
        return linked
    rows, savers = snapshot.savers(items[linked])
    return linked.compress(np.bincount(rows, is_co_saver.take(savers), len(linked)) == 1)


def _busier_savers(snapshot: Snapshot, items: Ints) -> Ints:
    """Return, for items with two savers, the one who saved more of these items, or else the later one."""
    posts = np.concatenate([snapshot.by_item.first(items), snapshot.by_item.last(items)])
    earlier, later = _excess(snapshot, posts, 1).reshape(2, -1)
    savers: Ints = snapshot.user.take(np.where(earlier > later, *posts.reshape(2, -1)))
    return savers


def _usual_tags(snapshot: Snapshot) -> float:
    """Return twice the median of how many tags people give a post, from a sample with one post of each."""
    rows = snapshot.timeline.at(np.arange(0, snapshot.size, snapshot.size // _SAMPLE + 1))
    posts = np.where(snapshot.kind.take(rows) == POST, rows, snapshot.first_posts(snapshot.item.take(rows)))
    by_user = dict(zip(snapshot.user[posts].tolist(), snapshot.tags_of.lengths(posts).tolist(), strict=True))
    return max(2 * median_low([count for count in by_user.values() if count] or [0]), _FEW_TAGS)


def _excess(snapshot: Snapshot, posts: Ints, least: float, values: Ints | None = None) -> Floats:
    """Return, for each of some posts, its user's number of them or sum of `values`, as a multiple of a limit.

    The limit is twice that of the fifth busiest user, but no lower than `least`.
    """
    _, users = unique_inverse(snapshot.user.take(posts), len(snapshot.users))
    totals = np.bincount(users, values).astype(np.float64)
    usual = np.partition(totals, -_BUSIEST)[-_BUSIEST] if len(totals) >= _BUSIEST else 0
    excess: Floats = totals.take(users) / max(2 * usual, least)
    return excess
