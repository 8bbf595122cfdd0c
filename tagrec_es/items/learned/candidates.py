"""The few hundred items that are worth ranking, and the walks that led to them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tagrec_es.items.arrays import Floats, Ints, pooled
from tagrec_es.items.learned import walks
from tagrec_es.items.learned.taste import Taste
from tagrec_es.items.learned.walks import Steps, Trails, Votes
from tagrec_es.items.method import ItemQuery

_CANDIDATES = 200

SAY = {"nearby": 1.0, "peers": 0.5, "tagged": 0.7, "topical": 0.5, "worded": 0.5, "trend": 0.4, "top": 0.4}
"""Each walk's say in who becomes a candidate."""


class Arrivals(NamedTuple):
    """The votes of one walk that went to a candidate."""

    votes: Ints
    """Their places among all the walk's votes."""
    candidates: Ints
    posts: Ints
    weights: Floats


class Candidates(NamedTuple):
    items: Ints
    usual: int
    """How many of the first items are candidates whatever the filters and the limit are."""
    arrivals: dict[str, Arrivals]
    trails: Trails
    steps: Steps
    """One for each arrival of the walk "nearby"."""


def gather(query: ItemQuery, taste: Taste, say: dict[str, float]) -> Candidates:
    """The most promising items, and after them as many more as the filters and the limit call for."""
    snapshot = query.snapshot
    trails = walks.trails(snapshot, taste)
    steps = walks.steps(snapshot, trails)
    votes = {
        "nearby": walks.saved_nearby(trails, steps),
        "peers": walks.saved_by_peers(snapshot, trails),
        "tagged": walks.sharing_terms(snapshot.by_tag, taste.tags),
        "topical": walks.sharing_terms(snapshot.by_tag, taste.topics),
        "worded": walks.sharing_terms(snapshot.by_word, taste.words),
        "trend": walks.trending(snapshot, query.now),
        "top": walks.most_saved(snapshot),
    }
    posts = np.concatenate([each.posts for each in votes.values()])
    pool, places = pooled(snapshot.item.take(posts), len(snapshot.items))
    stops = np.cumsum([len(each.posts) for each in votes.values()]).tolist()
    ends = {name: places[start:stop] for name, start, stop in zip(votes, [0, *stops], stops, strict=False)}

    unseen, promise = query.unseen(pool), np.zeros(len(pool))
    for name, weight in say.items():
        sums = np.bincount(ends[name], votes[name].weights, len(pool)) * unseen
        promise += sums * (weight / (sums.max(initial=0) or 1))
    usual = _best(query, pool, promise, promise.nonzero()[0], _CANDIDATES)
    chosen = usual
    if query.filtered or len(usual) < query.limit:
        pool = np.concatenate([pool, np.setdiff1d(_reserve(query), pool)])
        promise = np.pad(promise, (0, len(pool) - len(promise)))
        admitted = _best(query, pool, promise, query.admits(pool).nonzero()[0], max(_CANDIDATES, query.limit))
        chosen = np.concatenate([usual, admitted[~np.isin(admitted, usual)]])

    slots = np.full(len(pool), -1)
    slots[chosen] = np.arange(len(chosen))
    arrivals = {name: _arrivals(votes[name], slots.take(ends[name])) for name in votes}
    steps = Steps._make(column.take(arrivals["nearby"].votes) for column in steps)
    return Candidates(pool[chosen], len(usual), arrivals, trails, steps)


def _best(query: ItemQuery, pool: Ints, promise: Floats, places: Ints, count: int) -> Ints:
    return places[query.snapshot.best_items(pool[places], promise[places], count)]


def _arrivals(votes: Votes, slots: Ints) -> Arrivals:
    arrived = (slots >= 0).nonzero()[0]
    return Arrivals(arrived, slots.take(arrived), votes.posts.take(arrived), votes.weights.take(arrived))


def _reserve(query: ItemQuery) -> Ints:
    """Enough items that pass the filters to fill the list, though no walk should find any."""
    snapshot = query.snapshot
    if query.filters.only is not None:
        items = snapshot.items.find(query.filters.only)
        return items[items >= 0]
    posts, depth = query.filters.haystack(snapshot), max(_CANDIDATES, query.limit)
    while depth < len(posts) and query.admits(np.unique(snapshot.item[posts[-depth:]])).sum() < query.limit:
        depth *= 4
    return snapshot.item[posts[-depth:]]
