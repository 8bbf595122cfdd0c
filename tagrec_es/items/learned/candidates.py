"""The first stage, which picks the few hundred items that are worth ranking.

To add a candidate source, write it in `sources` and call it in `CandidatePool`.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tagrec_es import ranking
from tagrec_es.concurrency.forks import cached_property
from tagrec_es.items.description import Description, title_posts
from tagrec_es.items.learned import sources
from tagrec_es.items.learned.accounts import NO_POST, AccountLimits, account_limits
from tagrec_es.items.learned.ageing import Ageing
from tagrec_es.items.learned.neighbourhood import Neighbourhood
from tagrec_es.items.learned.profile import POSTS_PER_ITEM, WeightedProfile
from tagrec_es.items.learned.reranking import UNKNOWN_TITLE, Entry
from tagrec_es.items.learned.sources import WeightedPosts, Windows
from tagrec_es.items.method import ItemQuery
from tagrec_es.snapshot.arrays import Floats, Ints, Mask, is_in_sorted, unique_inverse, without

_BLOCKS = (200, 1_200, 5_000, 25_000)
"""How many candidates there are up to the end of each block."""
_CO_SAVER_SOURCES = ("nearby", "neighbours", "neighbourhood")
_NEWEST = 100
"""With an encoder, this many of the newest posts are candidates too."""
_new_entry = partial(tuple.__new__, Entry)  # This is three times as quick as `Entry._make`.


class CandidateVotes(NamedTuple):
    """Those of one source's votes that went to a candidate."""

    positions: Ints
    """Each vote's position among all of the source's votes."""
    candidates: Ints
    posts: Ints
    weights: Floats


class CandidatePool:
    """Every item that a source has voted for in one call, with its first-stage score.

    Every source counts equally. The items are ranked in blocks, the best first. What a block holds does
    not depend on the list's length.
    """

    def __init__(
        self, query: ItemQuery, profile: WeightedProfile, search_hits: WeightedPosts | None = None
    ) -> None:
        """With `search_hits` the pool is one of related items, to which popularity adds nothing."""
        self.query, self.profile = query, profile
        snapshot = query.snapshot
        self.co_saves = sources.find_co_saves(snapshot, profile)
        self.co_savers, self.co_saver_of = unique_inverse(self.co_saves.users, len(snapshot.users))
        self.windows = sources.find_windows(snapshot, self.co_saves)
        self.found = {
            "nearby": sources.saved_nearby(self.co_saves, self.windows),
            "neighbours": sources.saved_by_neighbours(snapshot, self.co_saves),
            "tags": sources.sharing_tags(query, profile.tags),
            "community_tags": sources.sharing_tags(query, profile.community_tags),
            "words": sources.sharing_terms(query, snapshot.by_word, profile.words),
        }
        self.neighbourhood = Neighbourhood(snapshot, profile)
        self._ageing = None
        if search_hits is None:
            self.found |= {
                "neighbourhood": sources.best_of_neighbourhood(query, self.neighbourhood),
                "trending": sources.trending(query),
                "most_saved": sources.most_saved(snapshot),
            }
            if query.filters.only is None:  # A caller who names the items has chosen their ages too.
                self._ageing = Ageing.at(snapshot, query.now).for_user(snapshot, query.interests)
        else:
            self.found["search"] = search_hits
        self._needs_backfill = search_hits is None or query.filters.active

        posts = np.concatenate([votes.posts for votes in self.found.values()])
        self.items, positions = unique_inverse(snapshot.item.take(posts), len(snapshot.items))
        stops = np.cumsum([len(votes.posts) for votes in self.found.values()]).tolist()
        self.voted_for = {
            name: positions[start:stop]
            for name, start, stop in zip(self.found, [0, *stops], stops, strict=False)
        }
        """The position in `items` of each vote's item, by the source's name."""
        self._unseen = query.unseen_pages(self.items)
        self.limits = self.limits_of(self.items)
        self._scores, discounts = np.zeros(len(self.items)), self._unseen * self.limits.discounts
        for name, (posts, weights) in self.found.items():
            if not len(posts):
                continue
            if name not in _CO_SAVER_SOURCES:
                is_counted = posts != self.limits.ignored_posts.take(self.voted_for[name])
                is_counted &= ~is_in_sorted(posts, snapshot.repeats)
                self.found[name] = WeightedPosts(posts, weights * is_counted)
            sums = np.bincount(self.voted_for[name], self.found[name].weights, len(self.items)) * discounts
            self._scores += sums / (sums.max(initial=0) or 1)

    def limits_of(self, items: Ints) -> AccountLimits:
        """Return the limits on some items. In a feed, their discounts include those for age."""
        snapshot = self.query.snapshot
        limits = account_limits(snapshot, items, np.concatenate([self.co_savers, self.neighbourhood.users]))
        if self._ageing:
            limits.discounts[:] *= self._ageing.freshness(snapshot, items)
        return limits

    def blocks(self) -> Iterator[CandidateItems]:
        """Yield the candidates block by block. The first block is enough for nearly every list."""
        query = self.query
        unfiltered = self._best(self._unseen, _BLOCKS[0])
        allowed = self._allowed(self.items) if query.filters.active else self._unseen
        done = np.zeros(0, np.intp)
        for total in _BLOCKS:
            best = self._best(allowed, total) if query.filters.active or total > _BLOCKS[0] else unfiltered
            if len(best) < total and self._needs_backfill:
                best = np.concatenate([best, self._backfill(total - len(best))])
            is_last = len(best) < total
            if len(done):
                best = without(best, done)
            else:
                if (hits := self.voted_for.get("search")) is not None:  # A hit joins whatever its score.
                    best = np.concatenate([best, without(self.items[np.sort(hits[allowed[hits]])], best)])
                if query.read_vectors and len(self.profile.posts):
                    best = np.concatenate([best, without(self._newest(), best)])
            if len(done) or query.filters.active:
                items = np.concatenate([unfiltered, without(best, unfiltered)])
                yield CandidateItems(
                    self, items, len(unfiltered), is_in_sorted(items, np.sort(best)).nonzero()[0]
                )
            else:
                yield CandidateItems(self, best, len(unfiltered), np.arange(len(best)))
            if is_last:
                return
            done = np.concatenate([done, best])

    def _allowed(self, items: Ints) -> Mask:
        kept = self.query.unseen_pages(items)
        kept[kept] = self.query.filters.allows(self.query.snapshot, items[kept], self.query.vocabulary)
        return kept

    def _best(self, among: Mask, count: int) -> Ints:
        items = self.items[among]
        return items[self.query.snapshot.best_items(items, self._scores[among], count)]

    def _newest(self) -> Ints:
        """Return the newest items, which may be close in meaning though they share no tag, word or saver."""
        posts, weights = sources.trending(self.query)
        items = np.unique(self.query.snapshot.item[posts[np.argsort(-weights, kind="stable")[:_NEWEST]]])
        return items[self._allowed(items)]

    def _backfill(self, count: int) -> Ints:
        """Return the newest of the items that pass the filters and that no source has found."""
        snapshot, filters = self.query.snapshot, self.query.filters
        if filters.only is not None:
            items = snapshot.items.find(filters.only)
            items = items[(items >= 0) & ~is_in_sorted(items, self.items)]
            items = items[self._allowed(items)]
            return items[snapshot.best_items(items, np.zeros(len(items)), count)]
        (lists, keys, length), depth = filters.posts_to_search(snapshot), _BLOCKS[0] + count
        while True:
            posts = lists.gather(keys, min(depth, length)).column
            if len(keys) > 1:
                posts = posts[np.lexsort((snapshot.posts.ids[posts], snapshot.time[posts]))][-depth:]
            items = snapshot.item[posts[::-1]]
            items = items[np.sort(np.unique(items, return_index=True)[1])]
            items = items[self._allowed(items) & ~is_in_sorted(items, self.items)]
            if depth >= length or len(items) >= count:
                return items[:count]
            depth *= 4


class CandidateItems:
    """One block of candidates, with what the features and the reasons read about them.

    A candidate is known by its position in `items`.

    Attributes:
        items: The candidates' indices in the snapshot.
        unfiltered_count: How many of the first items are the best without filters. They are in every block,
            and scores are relative to them.
        listed: The positions of the candidates that this block offers for the list.
        votes: The votes of each source, by its name.
        co_saves: Other users' posts of the profile's items.
        co_savers, co_saver_of: The distinct users of the co-saves, and each co-save's position among them.
        windows, closeness: The window post behind each vote of the source "nearby", and its closeness.
        accounts, discounts: These are as in `AccountLimits`.
        first_posts: Each candidate's first post.
        savers: The candidates × the users of their newest interactions.
        saves: Each candidate's count of interactions. This and the next three leave out its ignored one.
        interactions: The candidates × their newest interactions.
        posts, tags: The candidates × their newest posts, and those posts' tags.
    """

    def __init__(self, pool: CandidatePool, items: Ints, unfiltered_count: int, listed: Ints) -> None:
        self.query, self.profile, self.co_saves = pool.query, pool.profile, pool.co_saves
        self.neighbourhood = pool.neighbourhood
        self.snapshot = snapshot = pool.query.snapshot
        self.items, self.unfiltered_count, self.listed = items, unfiltered_count, listed
        in_pool = is_in_sorted(items, pool.items)
        positions, candidate_of = pool.items.searchsorted(items[in_pool]), np.full(len(pool.items), -1)
        candidate_of[positions] = in_pool.nonzero()[0]
        self.co_savers, self.co_saver_of = pool.co_savers, pool.co_saver_of
        limits = AccountLimits._make(np.empty(len(items), column.dtype) for column in pool.limits)
        for column, values in zip(limits, pool.limits, strict=True):
            column[in_pool] = values[positions]
        if len(positions) < len(items):
            backfilled = pool.limits_of(items[~in_pool])
            for column, values in zip(limits, backfilled, strict=True):
                column[~in_pool] = values
        ignored_posts, self.accounts, self.discounts = limits
        self.votes = {
            name: _votes_for_candidates(votes, candidate_of.take(pool.voted_for[name]))
            for name, votes in pool.found.items()
        }
        self.windows = Windows._make(column.take(self.votes["nearby"].positions) for column in pool.windows)
        self.closeness = self.windows.closeness()
        self.saves: Floats = snapshot.by_item.lengths(items).astype(np.float64) - (ignored_posts != NO_POST)
        self.first_posts = snapshot.first_posts(items)
        newest = snapshot.by_item.gather(items, POSTS_PER_ITEM)
        self.savers = newest.map_columns(snapshot.user)
        self.interactions = self.posts = newest.where(newest.column != ignored_posts.take(newest.row))
        if snapshot.has_reactions:
            posts = snapshot.posts_of.gather(items, POSTS_PER_ITEM)
            self.posts = posts.where(posts.column != ignored_posts.take(posts.row))
        self.tags = pool.query.vocabulary.tag_uses(snapshot, self.posts)

    def __len__(self) -> int:
        return len(self.items)

    def entries(
        self, block: int, chosen: Ints, scores: Floats, interests: Ints | None = None
    ) -> Iterator[Entry]:
        """Return some of the candidates for reranking, best first, given the scores of all."""
        snapshot = self.snapshot
        chosen = chosen[snapshot.best_items(self.items[chosen], scores[chosen], len(chosen))]
        posts, is_shared = self.first_posts[chosen], snapshot.posts_of.lengths(self.items[chosen]) > 1
        columns = (
            ranking.round_scores(scores[chosen]),
            snapshot.items.ids[self.items[chosen]],
            snapshot.pages(self.items[chosen]),
            np.where(is_shared, UNKNOWN_TITLE, snapshot.title[posts].astype(np.int64)),
            self.accounts[chosen],
            np.zeros_like(chosen) if interests is None else interests[chosen],
            np.full(len(chosen), block),
            chosen,
        )
        return map(_new_entry, zip(*(column.tolist() for column in columns), strict=True))

    @cached_property
    def title_posts(self) -> Ints:
        """The post that supplies each candidate's title. It is the first, unless others disagree."""
        return title_posts(self.snapshot, self.items, self.query.vocabulary)

    def describe(self, candidate: int) -> Description:
        """Return the posts from which a candidate is shown."""
        return self.query.describe(int(self.items[candidate]))

    def sum(self, candidates: Ints, values: Floats) -> Floats:
        """Return each candidate's total, given some values and the candidate that each belongs to."""
        return np.bincount(candidates, values, len(self.items)).astype(np.float64, copy=False)

    def vote_totals(self, source: str) -> Floats:
        """Return the total weight of each candidate's votes from one source."""
        return self.sum(self.votes[source].candidates, self.votes[source].weights)


def _votes_for_candidates(votes: WeightedPosts, candidates: Ints) -> CandidateVotes:
    kept = (candidates >= 0).nonzero()[0]
    return CandidateVotes(kept, candidates.take(kept), votes.posts.take(kept), votes.weights.take(kept))
