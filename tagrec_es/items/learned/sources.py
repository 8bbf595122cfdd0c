"""The candidate sources. Each leads from a weighted profile to some posts, which vote for their items.

A source reads only the newest few posts of any list, so its work is bounded however large the site is.
The order of those lists does not depend on the snapshot's indices, so every sum repeats exactly.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tagrec_es.items.arrays import Floats, Ints, ranges, sum_by_key
from tagrec_es.items.learned.profile import POSTS_PER_ITEM, TermVector, WeightedProfile, rank_weights
from tagrec_es.items.lists import CsrLists
from tagrec_es.items.snapshot import Snapshot

TREND_POSTS = 1_000
"""How many posts around the present show what is trending."""
_SAVERS = 200
"""How many savers of the profile's newest item are read. Older items get fewer, in step with their weight."""
_ALL_SAVERS = 2_000
"""About how many savers are read over all of the profile's items."""
_WINDOW = 10
"""How many posts on each side of a co-saver's post are read."""
_CLOSENESS = np.maximum(abs(np.arange(-_WINDOW, _WINDOW + 1)), 1) ** -0.5
_NEIGHBOURS = 40
_POSTS_PER_NEIGHBOUR = 100
_TERM_POSTS = 600
"""About how many posts are read over all the terms of one vector."""


class WeightedPosts(NamedTuple):
    """The posts that a source found, each with the weight of its vote."""

    posts: Ints
    weights: Floats


class CoSaves(NamedTuple):
    """Other users' posts of the profile's items. Those users are the co-savers."""

    profile_item: Ints
    """The position in the profile of each post's item."""
    posts: Ints
    users: Ints
    shares: Floats
    """Each post's value in its item's unit vector of savers, scaled up for the savers that were not read."""
    strengths: Floats
    """Each post's share, multiplied by its item's weight in the profile."""


class Windows(NamedTuple):
    """The posts that each co-saver made just before and just after a co-save."""

    co_save: Ints
    """The position among the co-saves of the post that each window surrounds."""
    posts: Ints
    offsets: Ints
    """How many posts after the co-save each was made. The offset of an earlier post is negative."""

    def closeness(self) -> Floats:
        """Return 1/√distance for each post, where the distance is counted in posts."""
        return _CLOSENESS.take(self.offsets + _WINDOW)


def find_co_saves(snapshot: Snapshot, profile: WeightedProfile) -> CoSaves:
    """Return other users' newest posts of the profile's items."""
    scale = min(_SAVERS, _ALL_SAVERS / max(profile.weights.sum(), 1))
    found = snapshot.by_item.gather(profile.items, np.ceil(scale * profile.weights).astype(np.intp) + 1)
    users = snapshot.user.take(found.column)
    others = users != profile.user
    item, posts = found.where(others)
    read = np.bincount(item, minlength=len(profile.items))
    # The user counts once among each item's savers, whether their post is public or not.
    savers = snapshot.by_item.lengths(profile.items) - np.bincount(found.row[~others], minlength=len(read))
    shares = (savers / np.maximum(read, 1) / np.sqrt(savers + 1))[item]
    return CoSaves(item, posts, users[others], shares, shares * profile.weights[item])


def find_windows(snapshot: Snapshot, co_saves: CoSaves) -> Windows:
    """Return the posts around each co-save in its user's history."""
    histories = snapshot.by_user
    starts, stops = histories.starts(co_saves.users), histories.starts(co_saves.users + 1)
    positions = snapshot.history_positions(co_saves.posts, starts)
    starts, stops = np.maximum(positions - _WINDOW, starts), np.minimum(positions + _WINDOW + 1, stops)
    return Windows(*histories.between(starts, stops), ranges(starts - positions, stops - starts))


def saved_nearby(co_saves: CoSaves, windows: Windows) -> WeightedPosts:
    """Return what other users saved just before or just after one of the profile's items."""
    return WeightedPosts(windows.posts, co_saves.strengths.take(windows.co_save) * windows.closeness())


def saved_near_items(snapshot: Snapshot, items: Ints) -> WeightedPosts:
    """Return what their newest savers saved just before or just after a few items, given best first."""
    item, posts = snapshot.by_item.gather(items, POSTS_PER_ITEM)
    shares = (rank_weights(len(items)) / np.minimum(snapshot.by_item.lengths(items), POSTS_PER_ITEM))[item]
    co_saves = CoSaves(item, posts, snapshot.user.take(posts), shares, shares)
    windows = find_windows(snapshot, co_saves)
    return WeightedPosts(windows.posts, saved_nearby(co_saves, windows).weights * (windows.offsets != 0))


def saved_by_neighbours(snapshot: Snapshot, co_saves: CoSaves) -> WeightedPosts:
    """Return the nearest users' newest posts. The profile's new and rare items count most in the cosine."""
    users, shared = sum_by_key(co_saves.users, co_saves.strengths, len(snapshot.users))
    similarities = shared / np.sqrt(snapshot.by_user.lengths(users))
    nearest = snapshot.best_users(users, similarities, _NEIGHBOURS)
    found = snapshot.by_user.gather(users[nearest], _POSTS_PER_NEIGHBOUR)
    return WeightedPosts(found.column, similarities[nearest].take(found.row))


def sharing_terms(posts_of: CsrLists, vector: TermVector) -> WeightedPosts:
    """Return the newest posts with each tag or word of a vector. A weightier term gets more posts."""
    terms, weights = vector
    quotas = np.ceil(_TERM_POSTS * weights / (weights.sum() or 1)).astype(np.intp)
    found = posts_of.gather(terms, quotas)
    return WeightedPosts(found.column, (weights / np.sqrt(posts_of.lengths(terms))).take(found.row))


def trending(snapshot: Snapshot, now: float) -> WeightedPosts:
    """Return the posts nearest in time to `now`. On a live site they are the newest."""
    present = snapshot.posts_until(now)
    start = max(min(present - TREND_POSTS // 2, snapshot.size - TREND_POSTS), 0)
    posts = snapshot.posts_between(start, start + TREND_POSTS)
    distances = abs(np.arange(start, start + len(posts)) - present + 0.5)
    return WeightedPosts(posts, 1 / np.sqrt(1 + distances / 10))


def most_saved(snapshot: Snapshot) -> WeightedPosts:
    """Return one post of each of the most saved items, weighted by the item's count of posts."""
    items = snapshot.most_saved()
    return WeightedPosts(snapshot.by_item.last(items), snapshot.by_item.lengths(items).astype(np.float64))
