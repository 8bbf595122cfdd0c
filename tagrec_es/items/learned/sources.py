"""The candidate sources. Each leads from a weighted profile to some posts, which vote for their items.

A source reads only the newest few posts of any list, so its work is bounded however large the site is.
The order of those lists does not depend on the snapshot's indices, so every sum repeats exactly.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tagrec_es import ranking
from tagrec_es.items.learned.neighbourhood import Neighbourhood
from tagrec_es.items.learned.profile import WeightedProfile
from tagrec_es.items.learned.tf_idf import TermVector
from tagrec_es.items.method import ItemQuery
from tagrec_es.schema.records import LONG_AGO
from tagrec_es.snapshot.arrays import Floats, Ints, ranges, sum_by_key
from tagrec_es.snapshot.columns import DAY
from tagrec_es.snapshot.lists import CsrLists
from tagrec_es.snapshot.snapshot import Snapshot

_TREND_POSTS = 1_000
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
_NEIGHBOURHOOD_ITEMS = 300
_TERM_POSTS = 600
"""About how many posts are read over all the terms of one vector."""
_PROBES = (np.arange(6) + 0.5) / 6
"""Where a run of posts is sampled. It is a flood if one account made all but one of the samples."""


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
    """Return other users' newest posts of the profile's items, except those of the profile's `authors`."""
    scale = min(_SAVERS, _ALL_SAVERS / max(profile.weights.sum(), 1))
    found = snapshot.by_item.gather(profile.items, np.ceil(scale * profile.weights).astype(np.intp) + 1)
    users = snapshot.user.take(found.column)
    others = (users != profile.user) & (users != profile.authors.take(found.row))
    item, posts = found.where(others)
    read = np.bincount(item, minlength=len(profile.items))
    # The user counts once among each item's savers, whether their post is public or not.
    savers = snapshot.by_item.lengths(profile.items) - np.bincount(found.row[~others], minlength=len(read))
    shares = (savers / np.maximum(read, 1) / np.sqrt(savers + 1))[item]
    return CoSaves(item, posts, users[others], shares, shares * profile.weights[item])


def find_windows(snapshot: Snapshot, co_saves: CoSaves) -> Windows:
    """Return the posts around each co-save in its user's history, unless all of them have one time."""
    histories = snapshot.by_user
    starts, stops = histories.starts(co_saves.users), histories.starts(co_saves.users + 1)
    positions = snapshot.history_positions(co_saves.posts, starts)
    starts, stops = np.maximum(positions - _WINDOW, starts), np.minimum(positions + _WINDOW + 1, stops)
    has_order = snapshot.time.take(histories.at(starts)) != snapshot.time.take(histories.at(stops - 1))
    stops = np.where(has_order, stops, starts)
    return Windows(*histories.between(starts, stops), ranges(starts - positions, stops - starts))


def saved_nearby(co_saves: CoSaves, windows: Windows) -> WeightedPosts:
    """Return what other users saved just before or just after one of the profile's items."""
    return WeightedPosts(windows.posts, co_saves.strengths.take(windows.co_save) * windows.closeness())


def saved_by_neighbours(snapshot: Snapshot, co_saves: CoSaves) -> WeightedPosts:
    """Return the nearest users' newest posts. The profile's new and rare items count most in the cosine."""
    if not len(co_saves.posts):
        return WeightedPosts(co_saves.posts, co_saves.strengths)
    users, shared = sum_by_key(co_saves.users, co_saves.strengths, len(snapshot.users))
    similarities = shared / np.sqrt(snapshot.by_user.lengths(users))
    nearest = snapshot.best_users(users, similarities, _NEIGHBOURS)
    found = snapshot.by_user.gather(users[nearest], _POSTS_PER_NEIGHBOUR)
    return WeightedPosts(found.column, similarities[nearest].take(found.row))


def best_of_neighbourhood(query: ItemQuery, neighbourhood: Neighbourhood) -> WeightedPosts:
    """Return one post of each of the items that the neighbourhood's two scores put first."""
    if not len(neighbourhood.items):
        return WeightedPosts(neighbourhood.items, np.zeros(0))
    unseen = query.unseen(neighbourhood.items)
    scores = sum(
        one[unseen] / (one[unseen].max(initial=0) or 1) for one in (neighbourhood.walk, neighbourhood.ridge)
    )
    items, scores = neighbourhood.items[unseen], ranking.round_scores(scores, 6)
    best = query.snapshot.best_items(items, scores, _NEIGHBOURHOOD_ITEMS)
    return WeightedPosts(query.snapshot.first_posts(items[best]), scores[best])


def sharing_terms(query: ItemQuery, posts_of: CsrLists, vector: TermVector) -> WeightedPosts:
    """Return the newest posts with each tag or word of a vector. A weightier term gets more posts."""
    terms, weights = vector
    if not len(terms):
        return WeightedPosts(terms, weights)
    quotas = np.ceil(_TERM_POSTS * weights / (weights.sum() or 1)).astype(np.intp)
    starts, stops = posts_of.starts(terms), _dated_stops(query, posts_of, terms)
    rows, positions = _positions_to_read(query.snapshot, posts_of, starts, stops, quotas)
    return WeightedPosts(posts_of.at(positions), (weights / np.sqrt(posts_of.lengths(terms))).take(rows))


def sharing_tags(query: ItemQuery, vector: TermVector) -> WeightedPosts:
    """Do `sharing_terms` for tags. Each alias is read too, and its posts vote as strongly as the tag's."""
    snapshot = query.snapshot
    if query.vocabulary:
        positions, hashes = query.vocabulary.forms(snapshot.tags.ids[vector.terms])
        forms = snapshot.tags.find(hashes)
        sizes = snapshot.by_tag.lengths(forms)
        positions, forms, sizes = positions[sizes > 0], forms[sizes > 0], sizes[sizes > 0]
        shares = sizes / np.bincount(positions, sizes)[positions]
        vector = TermVector(forms, vector.weights[positions] * np.sqrt(shares))
    return sharing_terms(query, snapshot.by_tag, vector)


def trending(query: ItemQuery) -> WeightedPosts:
    """Return the posts nearest in time to `now`. On a live site they are the newest.

    A post that is dated months after `now` counts ever less.
    """
    snapshot, timeline = query.snapshot, query.snapshot.timeline
    present, dated = snapshot.posts_until(query.now), _dated_stops(query, timeline, np.array([0]))
    stop = np.minimum(max(present + _TREND_POSTS // 2, _TREND_POSTS), dated)
    _, positions = _positions_to_read(snapshot, timeline, np.array([0]), stop, np.array([_TREND_POSTS]))
    posts = timeline.at(positions)
    months_ahead = (snapshot.time.take(posts) - query.now) / (30 * DAY)
    return WeightedPosts(
        posts, 1 / np.sqrt(1 + abs(positions - present + 0.5) / 10) / np.maximum(months_ahead, 1)
    )


def most_saved(snapshot: Snapshot) -> WeightedPosts:
    """Return one post of each of the most saved items, weighted by the item's count of posts."""
    items = snapshot.most_saved()
    return WeightedPosts(snapshot.first_posts(items), snapshot.by_item.lengths(items).astype(np.float64))


def _dated_stops(query: ItemQuery, lists: CsrLists, keys: Ints) -> Ints:
    """Return where each key's list stops, without the posts that are dated in the future."""
    snapshot = query.snapshot
    if snapshot.cached(_last_time) <= query.horizon:
        return lists.starts(keys + 1)
    return lists.search(keys, lambda posts: snapshot.time.take(posts, mode="clip") <= query.horizon)


def _positions_to_read(
    snapshot: Snapshot, lists: CsrLists, starts: Ints, stops: Ints, quotas: Ints
) -> tuple[Ints, Ints]:
    """Return the last few positions of some lists of posts, with the row of each.

    Where one account has made nearly all of those posts, as many again are read from the rest of the list, at
    ever longer steps. So a flood of any size hides nobody else's posts, and the work stays bounded.
    """
    lengths = np.minimum(quotas, stops - starts).astype(np.intp)
    firsts = stops - lengths
    rows, positions = np.arange(len(starts)).repeat(lengths), ranges(firsts, lengths)
    cut = np.flatnonzero((firsts > starts) & (lengths >= len(_PROBES)))
    probes = firsts[cut, None] + (lengths[cut, None] * _PROBES).astype(np.intp)
    users = np.sort(snapshot.user.take(lists.at(probes)), axis=1)
    flooded = cut[(users[:, 0] == users[:, -2]) | (users[:, 1] == users[:, -1])]
    if not len(flooded):
        return rows, positions
    more = flooded.repeat(lengths[flooded])
    steps = ranges(np.ones_like(flooded), lengths[flooded]) / lengths[more]
    deeper = stops[more] - (lengths[more] * ((stops - starts)[more] / lengths[more]) ** steps).round().astype(
        np.intp
    )
    kept = (deeper < firsts[more]) & (np.diff(deeper, prepend=-1) != 0)
    return np.concatenate([rows, more[kept]]), np.concatenate([positions, deeper[kept]])


def _last_time(snapshot: Snapshot) -> float:
    return float(snapshot.latest(snapshot.timeline, np.array([0]))[0]) if snapshot.size else LONG_AGO
