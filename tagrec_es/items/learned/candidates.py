"""The first stage, which picks the few hundred items that are worth ranking.

To add a candidate source, write it in `sources`, call it in `CandidateItems`, and give it a weight here.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tagrec_es.items.arrays import Floats, Ints, unique_inverse
from tagrec_es.items.learned import sources
from tagrec_es.items.learned.profile import POSTS_PER_ITEM, WeightedProfile
from tagrec_es.items.learned.sources import WeightedPosts, Windows
from tagrec_es.items.method import ItemQuery

_CANDIDATES = 200

PERSONAL_SOURCES = {"nearby": 1.0, "neighbours": 0.5, "tags": 0.7, "community_tags": 0.5, "words": 0.5}
"""The weight in the first-stage score of each source that depends on the profile."""
ALL_SOURCES = PERSONAL_SOURCES | {"trending": 0.4, "most_saved": 0.4}


class CandidateVotes(NamedTuple):
    """Those of one source's votes that went to a candidate."""

    positions: Ints
    """Each vote's position among all of the source's votes."""
    candidates: Ints
    posts: Ints
    weights: Floats


class CandidateItems:
    """The candidates of one call, with what the features and the reasons read about them.

    A candidate is known by its position in `items`.

    Attributes:
        items: The candidates' indices in the snapshot.
        core: How many of the first items are candidates whatever the filters and the limit are.
        votes: The votes of each source, by its name.
        co_saves: Other users' posts of the profile's items.
        co_savers, co_saver_of: The distinct users of the co-saves, and each co-save's position among them.
        windows, closeness: The window post behind each vote of the source "nearby", and its closeness.
        saves: Each candidate's count of public posts.
        posts, savers, tags: The candidates × their newest posts, those posts' users, and those posts' tags.
        words: The candidates × the words of their newest post.
    """

    def __init__(
        self, query: ItemQuery, profile: WeightedProfile, source_weights: Mapping[str, float] = ALL_SOURCES
    ) -> None:
        self.query, self.profile = query, profile
        self.snapshot = snapshot = query.snapshot
        self.co_saves = sources.find_co_saves(snapshot, profile)
        windows = sources.find_windows(snapshot, self.co_saves)
        found = {
            "nearby": sources.saved_nearby(self.co_saves, windows),
            "neighbours": sources.saved_by_neighbours(snapshot, self.co_saves),
            "tags": sources.sharing_terms(snapshot.by_tag, profile.tags),
            "community_tags": sources.sharing_terms(snapshot.by_tag, profile.community_tags),
            "words": sources.sharing_terms(snapshot.by_word, profile.words),
            "trending": sources.trending(snapshot, query.now),
            "most_saved": sources.most_saved(snapshot),
        }
        self.items, self.core, self.votes = _select(query, found, source_weights)
        self.co_savers, self.co_saver_of = unique_inverse(self.co_saves.users, len(snapshot.users))
        self.windows = Windows._make(column.take(self.votes["nearby"].positions) for column in windows)
        self.closeness = self.windows.closeness()
        self.saves = snapshot.by_item.lengths(self.items).astype(np.float64)
        self.posts = snapshot.by_item.gather(self.items, POSTS_PER_ITEM)
        self.savers = self.posts.map_columns(snapshot.user)
        self.tags = snapshot.tag_uses(self.posts)
        self.words = snapshot.words_of.gather(snapshot.by_item.last(self.items))

    def __len__(self) -> int:
        return len(self.items)

    def positions_of(self, items: Ints) -> Ints:
        """Return the positions of some items, all of which must be candidates."""
        ascending = np.argsort(self.items)
        return ascending[self.items.searchsorted(items, sorter=ascending)]

    def sum(self, candidates: Ints, values: Floats) -> Floats:
        """Return each candidate's total, given some values and the candidate that each belongs to."""
        return np.bincount(candidates, values, len(self.items)).astype(np.float64, copy=False)

    def vote_totals(self, source: str) -> Floats:
        """Return the total weight of each candidate's votes from one source."""
        return self.sum(self.votes[source].candidates, self.votes[source].weights)


def _select(
    query: ItemQuery, found: Mapping[str, WeightedPosts], source_weights: Mapping[str, float]
) -> tuple[Ints, int, dict[str, CandidateVotes]]:
    """Return the candidates, how many of them form the core, and each source's votes for them.

    The core has the best first-stage scores. After it come the items that the filters and the limit need.
    """
    snapshot = query.snapshot
    posts = np.concatenate([votes.posts for votes in found.values()])
    pool, positions = unique_inverse(snapshot.item.take(posts), len(snapshot.items))
    stops = np.cumsum([len(votes.posts) for votes in found.values()]).tolist()
    voted_for = {
        name: positions[start:stop] for name, start, stop in zip(found, [0, *stops], stops, strict=False)
    }

    unseen, scores = query.unseen(pool), np.zeros(len(pool))
    for name, weight in source_weights.items():
        sums = np.bincount(voted_for[name], found[name].weights, len(pool)) * unseen
        scores += sums * (weight / (sums.max(initial=0) or 1))
    chosen = core = _best(query, pool, scores, scores.nonzero()[0], _CANDIDATES)
    if query.filters.active or len(core) < query.limit:
        pool = np.concatenate([pool, np.setdiff1d(_backfill(query), pool)])
        scores = np.pad(scores, (0, len(pool) - len(scores)))
        allowed = _best(query, pool, scores, query.allows(pool).nonzero()[0], max(_CANDIDATES, query.limit))
        chosen = np.concatenate([core, allowed[~np.isin(allowed, core)]])

    candidate_of = np.full(len(pool), -1)
    candidate_of[chosen] = np.arange(len(chosen))
    votes = {name: _votes_for_candidates(found[name], candidate_of.take(voted_for[name])) for name in found}
    return pool[chosen], len(core), votes


def _best(query: ItemQuery, pool: Ints, scores: Floats, positions: Ints, count: int) -> Ints:
    return positions[query.snapshot.best_items(pool[positions], scores[positions], count)]


def _votes_for_candidates(votes: WeightedPosts, candidates: Ints) -> CandidateVotes:
    kept = (candidates >= 0).nonzero()[0]
    return CandidateVotes(kept, candidates.take(kept), votes.posts.take(kept), votes.weights.take(kept))


def _backfill(query: ItemQuery) -> Ints:
    """Return enough items that pass the filters to fill the list, even if no source finds any."""
    snapshot = query.snapshot
    if query.filters.only is not None:
        items = snapshot.items.find(query.filters.only)
        return items[items >= 0]
    (lists, key, length), depth = query.filters.posts_to_search(snapshot), max(_CANDIDATES, query.limit)
    while True:
        items = snapshot.item[lists.gather(key, min(depth, length)).column]
        if depth >= length or query.allows(np.unique(items)).sum() >= query.limit:
            return items
        depth *= 4
