"""CIRTT, from the paper "Recommending Items in Social Tagging Systems Using Tag and Time Information".

The nearest users supply the candidates, which are ranked by their similarity to the user's own items. An own
item counts for more if the user has used its tags often and lately, as measured by base-level learning (BLL).
As printed, equations 3 and 4 give every unseen item 0. docs/reference/methods.md says how we read them.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from tagrec_es import bll
from tagrec_es.items import cf
from tagrec_es.items.method import ItemQuery, ReasonReference, Scores
from tagrec_es.items.verbs import verb_for_items
from tagrec_es.snapshot.arrays import CooPairs, Floats, Ints, is_in_sorted, sum_by_key
from tagrec_es.snapshot.profile import Profile

_EXPLAINED_AT_ONCE = 100
"""This bounds the memory that a long list takes for a user with many posts."""
_TIE = 1e-10
"""Shares that differ by less than this fraction are equal."""


def post_levels(profile: Profile, now: float, decay: float) -> Floats:
    """Return equation 3: BLL(u, j) = Σ BLL(u, t) over the tags that u gave j.

    An untagged post gets the mean of the tagged posts, or 1 if there are none.
    """
    posts, tags = profile.tag_uses
    if not len(posts):
        return np.ones(len(profile))
    tag_levels = bll.normalised(bll.base_level(tags, profile.times[posts], now, decay))
    levels = np.bincount(posts, tag_levels[tags], minlength=len(profile))
    tagged = np.bincount(posts, minlength=len(profile)) > 0
    return np.where(tagged, levels, levels[tagged].mean())


def cirtt(query: ItemQuery) -> Scores:
    """Score items by equations 1 and 4: score(u, i) = Σ over the user's items j of cos(i, j) × BLL(u, j)."""
    savers = cf.other_savers(query)
    neighbours = cf.nearest(query, cf.user_cosines(query, savers))
    saved = query.snapshot.saved(neighbours.users)
    their_items, _ = sum_by_key(saved.column, None, len(query.snapshot.items))
    candidates = their_items[query.allows(their_items)]
    levels = post_levels(query.history, query.now, query.settings.decay)

    def explain(items: Ints) -> list[list[ReasonReference]]:
        weights = levels / np.sqrt(np.bincount(savers.row, minlength=len(levels)) + 1)
        shared = np.flatnonzero(is_in_sorted(query.own_items, their_items))[::-1]  # The newest wins a tie.
        sources, counts = _strongest_sources(items, saved, query.own_items[shared], weights[shared])
        posts, own_items = query.history.posts[shared], query.own_items[shared]
        verb = partial(verb_for_items, query.snapshot)
        return [
            [
                ReasonReference(
                    "saved-with", post=int(posts[source]), verb=verb(item, int(own_items[source]))
                ),
                ReasonReference("similar-users", count, verb=verb(item)),
            ]
            for item, source, count in zip(items.tolist(), sources, counts, strict=True)
        ]

    return Scores(candidates, cf.weighted_item_cosines(query, candidates, savers, levels), explain)


def _strongest_sources(
    items: Ints, saved: CooPairs, own_items: Ints, weights: Floats
) -> tuple[list[int], list[int]]:
    """Return which of the user's items counts most for each item, and how many neighbours saved it."""
    both = saved.incidence(int(saved.row[-1]) + 1, np.concatenate([items, own_items]))
    savers, own_shares = both[:, : len(items)].T, both[:, len(items) :] * weights
    sources = []
    for start in range(0, len(items), _EXPLAINED_AT_ONCE):
        shares = savers[start : start + _EXPLAINED_AT_ONCE] @ own_shares
        largest = shares >= shares.max(axis=1, keepdims=True) * (1 - _TIE)
        sources += largest.argmax(axis=1).tolist()
    return sources, savers.sum(axis=1).astype(int).tolist()
