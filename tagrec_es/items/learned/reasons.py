"""Why a candidate was chosen, read back from the very posts that its signals counted."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tagrec_es.items.arrays import Floats, Ints, Links, among, look_up, totals
from tagrec_es.items.learned import walks
from tagrec_es.items.learned.evidence import Evidence
from tagrec_es.items.method import Clue

Reasoner = Callable[[Evidence, Ints], dict[int, Clue]]
"""Given some places among the candidates, a clue for each that has one of its kind."""


def saved_with(seen: Evidence, chosen: Ints) -> dict[int, Clue]:
    """The user's item that leads there most strongly through people who saved both."""
    trails, nearby = seen.trails, seen.arrivals["nearby"]
    near = _wanted(seen, chosen).take(nearby.candidates).nonzero()[0]
    sources = trails.source.take(seen.steps.trail.take(near))
    found = _strongest(nearby.candidates.take(near), sources, nearby.weights.take(near))
    if others := [each for each in chosen.tolist() if each not in found]:
        savers = _posts_met(seen, np.array(others), "peers").to(seen.snapshot.user)
        savers = savers.where(among(savers.column, seen.kin))
        newest = np.unique(seen.trail_kin, return_index=True)[1][seen.kin.searchsorted(savers.column)]
        found |= _strongest(savers.row, trails.source[newest], trails.strengths[newest])
    posts = seen.taste.posts.tolist()
    return {candidate: Clue("saved-with", post=posts[source]) for candidate, source in found.items()}


def shared_savers(seen: Evidence, chosen: Ints) -> dict[int, Clue]:
    """For `similar_items`: how many people saved both."""
    snapshot = seen.snapshot
    theirs = snapshot.savers(seen.items[chosen])
    both = theirs.row[np.isin(theirs.column, snapshot.savers(seen.taste.items).column)]
    counts = np.bincount(both, minlength=len(chosen)).tolist()
    return {at: Clue("shared-savers", n) for at, n in zip(chosen.tolist(), counts, strict=True) if n}


def shared_tag(seen: Evidence, chosen: Ints) -> dict[int, Clue]:
    """The item's tag that weighs most in the taste."""
    snapshot, taste = seen.snapshot, seen.taste
    posts = _posts_met(seen, chosen, "tagged", "topical")
    at, tags = snapshot.tags_of.gather(posts.column)
    weights = look_up(*taste.tags, tags, len(snapshot.tags)) + look_up(
        *taste.topics, tags, len(snapshot.tags)
    )
    candidates = posts.row.take(at)
    best = _heaviest(candidates, weights)
    post_ids, tag_ids = snapshot.posts.ids[posts.column[at[best]]], snapshot.tags.ids[tags[best]]
    found = zip(candidates[best].tolist(), post_ids.tolist(), tag_ids.tolist(), strict=True)
    return {candidate: Clue("shared-tag", post=post, tag=tag) for candidate, post, tag in found}


def similar_text(seen: Evidence, chosen: Ints) -> dict[int, Clue]:
    """The user's item that shares the weightiest words with it."""
    snapshot, taste = seen.snapshot, seen.taste
    reached = seen.arrivals["worded"]
    posts = Links(reached.candidates, reached.posts).where(_wanted(seen, chosen).take(reached.candidates))
    at, words = snapshot.words_of.gather(
        np.concatenate([snapshot.by_item.last(seen.items[chosen]), posts.column])
    )
    candidates = np.concatenate([chosen, posts.row]).take(at)
    has = _incidence(Links(candidates, words), taste.words.keys, len(seen.items))[chosen]
    overlaps = has @ (_incidence(taste.words_of, taste.words.keys, len(taste.items)) * taste.words.weights).T
    # Weights are rounded, so that no order of summing can change which item wins.
    sources = taste.posts[overlaps.round(9).argmax(axis=1)]
    found = zip(chosen.tolist(), sources.tolist(), has.sum(axis=1).tolist(), strict=True)
    return {candidate: Clue("similar-text", post=post) for candidate, post, shares in found if shares}


def popular(seen: Evidence, chosen: Ints) -> dict[int, Clue]:
    """How many saved it; or, if one person did and it is among the newest posts, that."""
    snapshot = seen.snapshot
    since = snapshot.time[snapshot.timeline[-walks.TREND_POSTS :][0]]
    new = (seen.saves[chosen] == 1) & (snapshot.latest(snapshot.by_item, seen.items[chosen]) >= since)
    return {
        at: Clue("recent-item") if is_new else Clue("popular-item", int(saves))
        for at, is_new, saves in zip(chosen.tolist(), new.tolist(), seen.saves[chosen].tolist(), strict=True)
    }


def _wanted(seen: Evidence, chosen: Ints) -> NDArray[np.bool_]:
    return np.bincount(chosen, minlength=len(seen.items)) > 0


def _posts_met(seen: Evidence, chosen: Ints, *walked: str) -> Links:
    """Chosen candidates × their newest posts, and any older one at which these walks ended."""
    met = Links(
        np.concatenate([seen.posts.row, *(seen.arrivals[name].candidates for name in walked)]),
        np.concatenate([seen.posts.column, *(seen.arrivals[name].posts for name in walked)]),
    )
    return met.where(_wanted(seen, chosen).take(met.row))


def _heaviest(candidates: Ints, weights: Floats) -> Ints:
    """The place of each candidate's first greatest weight, if that is above 0."""
    kept = weights.nonzero()[0]
    kept = kept[np.lexsort((-weights[kept], candidates[kept]))]
    return kept[np.diff(candidates[kept], prepend=-1) > 0]


def _strongest(candidates: Ints, sources: Ints, weights: Floats) -> dict[int, int]:
    """For each candidate, the source with the greatest sum of weights."""
    width = int(sources.max(initial=0)) + 1
    pairs, sums = totals(candidates * width + sources, weights, (int(candidates.max(initial=0)) + 1) * width)
    best = pairs[_heaviest(pairs // width, sums)]
    return dict(zip((best // width).tolist(), (best % width).tolist(), strict=True))


def _incidence(links: Links, terms: Ints, rows: int) -> Floats:
    """Rows × `terms`, with a 1 where a link joins them."""
    by_number = np.argsort(terms)
    links = links.where(among(links.column, terms[by_number]))
    table = np.zeros((rows, len(terms)))
    table[links.row, by_number[terms[by_number].searchsorted(links.column)]] = 1
    return table
