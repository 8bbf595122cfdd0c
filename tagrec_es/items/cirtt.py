"""CIRTT: "Recommending Items in Social Tagging Systems Using Tag and Time Information".

Near users supply the candidates. Each is ranked by its likeness to the user's items, and an item counts
for more the more present its tags are in the user's memory. docs/methods.md says how equations 3 and 4
are read, since as printed they give every unseen item 0.
"""

from __future__ import annotations

import numpy as np

from tagrec_es import bll, ranking
from tagrec_es.items import cf
from tagrec_es.items.arrays import Floats, Ints, Links, totals
from tagrec_es.items.method import Clue, ItemQuery, Scores
from tagrec_es.items.profile import Profile


def post_levels(profile: Profile, now: float, decay: float) -> Floats:
    """Equation 3: BLL(u, j) = Σ BLL(u, t) over the tags that u gave j. An untagged post gets the mean."""
    posts, tags = profile.tag_uses
    if not len(posts):
        return np.ones(len(profile))
    tag_levels = bll.normalised(bll.base_level(tags, profile.times[posts], now, decay))
    levels = np.bincount(posts, tag_levels[tags], minlength=len(profile))
    tagged = np.bincount(posts, minlength=len(profile)) > 0
    return np.where(tagged, levels, levels[tagged].mean())


def cirtt(query: ItemQuery) -> Scores:
    """Equations 1 and 4: score(u, i) = Σ over the user's items j of cos(i, j) × BLL(u, j)."""
    savers = cf.other_savers(query)
    neighbours = cf.nearest(query, cf.user_cosines(query, savers))
    saved = query.snapshot.saved(neighbours.users)
    theirs, _ = totals(saved.column, None, len(query.snapshot.items))
    candidates = theirs[query.admits(theirs)]
    levels = post_levels(query.profile, query.now, query.settings.decay)
    scores = cf.weighted_item_cosines(query, candidates, savers, levels)
    return Scores(candidates, scores, lambda items: _explain(query, items, saved, savers, levels))


def _explain(query: ItemQuery, items: Ints, saved: Links, savers: Links, levels: Floats) -> list[list[Clue]]:
    """For each item: how many neighbours have it, and which of the user's items counts most through them."""
    held = _held(saved, np.concatenate([items, query.own_items]))
    have, had = held[:, : len(items)], held[:, len(items) :]
    shares = have.T @ had * (levels / np.sqrt(np.bincount(savers.row, minlength=len(levels)) + 1))
    sources = query.profile.posts[::-1][ranking.round_scores(shares)[:, ::-1].argmax(axis=1)]
    return [
        [Clue("saved-with", post=post), Clue("similar-users", int(count))]
        for post, count in zip(sources.tolist(), have.sum(axis=0).tolist(), strict=True)
    ]


def _held(saved: Links, items: Ints) -> Floats:
    """Users × the given items, with a 1 where the user has the item."""
    by_number = items.argsort()
    at = by_number.take(items[by_number].searchsorted(saved.column), mode="clip")
    found = (items.take(at) == saved.column).nonzero()[0]
    held = np.zeros((saved.row[-1] + 1, len(items)))
    held[saved.row[found], at[found]] = 1
    return held
