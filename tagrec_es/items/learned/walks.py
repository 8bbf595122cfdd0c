"""Short walks through the snapshot, from a taste to other items.

Each reads only the newest few of any list, so its work is bounded however large the community is.
Lists are in an order that does not depend on the snapshot's numbering, and so every sum repeats exactly.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tagrec_es.items.arrays import Floats, Groups, Ints, totals
from tagrec_es.items.learned.taste import POSTS_READ, Taste, Terms, fading
from tagrec_es.items.snapshot import Snapshot

TREND_POSTS = 1_000
_SAVERS = 200
"""Savers read of the newest item. Older items get fewer, in step with their weight."""
_ALL_SAVERS = 2_000
_REACH = 10
_CLOSENESS = np.maximum(abs(np.arange(-_REACH, _REACH + 1)), 1) ** -0.5
_PEERS = 40
_PEER_POSTS = 100
_TERM_POSTS = 600


class Votes(NamedTuple):
    """The posts at which a walk ends, each with a weight for its item."""

    posts: Ints
    weights: Floats


class Trails(NamedTuple):
    """Other people's posts of the taste's items."""

    source: Ints
    """Places in the taste."""
    posts: Ints
    users: Ints
    shares: Floats
    """Each post's part in its item's unit vector of savers, scaled up for those that were not read."""
    strengths: Floats
    """The same, times the item's weight in the taste."""


class Steps(NamedTuple):
    """The posts within a few places of each trail's, in its user's history."""

    trail: Ints
    posts: Ints
    offsets: Ints
    """Positive if saved after the trail's post."""


def trails(snapshot: Snapshot, taste: Taste) -> Trails:
    scale = min(_SAVERS, _ALL_SAVERS / max(taste.weights.sum(), 1))
    found = snapshot.by_item.gather(taste.items, np.ceil(scale * taste.weights).astype(np.intp) + 1)
    users = snapshot.user.take(found.column)
    others = users != taste.user
    source, posts = found.where(others)
    read = np.bincount(source, minlength=len(taste.items))
    # The user counts once among each item's savers, whether their post is public or not.
    savers = snapshot.by_item.lengths(taste.items) - np.bincount(found.row[~others], minlength=len(read))
    shares = (savers / np.maximum(read, 1) / np.sqrt(savers + 1))[source]
    return Trails(source, posts, users[others], shares, shares * taste.weights[source])


def steps(snapshot: Snapshot, trails: Trails) -> Steps:
    places = snapshot.place.take(trails.posts)
    stops = np.minimum(places + _REACH + 1, snapshot.by_user.sizes.take(trails.users))
    trail, posts = snapshot.by_user.slices(trails.users, np.maximum(places - _REACH, 0), stops)
    return Steps(trail, posts, snapshot.place.take(posts) - places.take(trail))


def closeness(steps: Steps) -> Floats:
    """1/√distance, in places."""
    return _CLOSENESS.take(steps.offsets + _REACH)


def saved_nearby(trails: Trails, steps: Steps) -> Votes:
    """What people saved just before or just after one of the taste's items."""
    return Votes(steps.posts, trails.strengths.take(steps.trail) * closeness(steps))


def saved_near(snapshot: Snapshot, items: Ints) -> Votes:
    """The same walk from a few other items, best first, and over their newest savers only."""
    source, posts = snapshot.by_item.gather(items, POSTS_READ)
    shares = (fading(len(items)) / np.minimum(snapshot.by_item.sizes.take(items), POSTS_READ))[source]
    found = Trails(source, posts, snapshot.user.take(posts), shares, shares)
    taken = steps(snapshot, found)
    return Votes(taken.posts, saved_nearby(found, taken).weights * (taken.offsets != 0))


def saved_by_peers(snapshot: Snapshot, trails: Trails) -> Votes:
    """User-based CF, with a cosine in which the taste's new and rare items count most."""
    users, shared = totals(trails.users, trails.strengths, len(snapshot.users))
    similarities = shared / np.sqrt(snapshot.by_user.sizes.take(users))
    nearest = snapshot.best_users(users, similarities, _PEERS)
    found = snapshot.by_user.gather(users[nearest], _PEER_POSTS)
    return Votes(found.column, similarities[nearest].take(found.row))


def sharing_terms(posts_of: Groups, terms: Terms) -> Votes:
    """The newest posts with each of some tags or words. A heavier term gets more of them."""
    quotas = np.ceil(_TERM_POSTS * terms.weights / (terms.weights.sum() or 1)).astype(np.intp)
    found = posts_of.gather(terms.keys, quotas)
    return Votes(found.column, (terms.weights / np.sqrt(posts_of.sizes.take(terms.keys))).take(found.row))


def trending(snapshot: Snapshot, now: float) -> Votes:
    """The posts nearest to `now`: on a live site, the newest."""
    at = snapshot.posts_until(now)
    start = max(min(at - TREND_POSTS // 2, snapshot.size - TREND_POSTS), 0)
    posts = snapshot.timeline[start : start + TREND_POSTS]
    distances = abs(np.arange(start, start + len(posts)) - at + 0.5)
    return Votes(posts, 1 / np.sqrt(1 + distances / 10))


def most_saved(snapshot: Snapshot) -> Votes:
    items = snapshot.most_saved()
    return Votes(snapshot.by_item.last(items), snapshot.by_item.sizes.take(items).astype(np.float64))
