"""Says why a candidate was chosen. Each reason is read from the same posts that the features counted."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tagrec_es.items.arrays import CooPairs, Floats, Ints, Mask, is_in_sorted, look_up, sum_by_key
from tagrec_es.items.learned import sources
from tagrec_es.items.learned.candidates import CandidateItems
from tagrec_es.items.method import ReasonReference

Explainer = Callable[[CandidateItems, Ints], dict[int, ReasonReference]]
"""Takes the positions of some chosen candidates, and returns a reason of one kind for each that has one."""


def saved_with(candidates: CandidateItems, chosen: Ints) -> dict[int, ReasonReference]:
    """Name the user's item that leads to a candidate most strongly through the users who saved both."""
    co_saves, votes = candidates.co_saves, candidates.votes["nearby"]
    kept = _is_chosen(candidates, chosen).take(votes.candidates).nonzero()[0]
    items = co_saves.profile_item.take(candidates.windows.co_save.take(kept))
    found = _strongest_item(votes.candidates.take(kept), items, votes.weights.take(kept))
    if rest := [candidate for candidate in chosen.tolist() if candidate not in found]:
        savers = _posts_read(candidates, np.array(rest), "neighbours").map_columns(candidates.snapshot.user)
        savers = savers.where(is_in_sorted(savers.column, candidates.co_savers))
        newest_co_save = np.unique(candidates.co_saver_of, return_index=True)[1]
        newest = newest_co_save[candidates.co_savers.searchsorted(savers.column)]
        found |= _strongest_item(savers.row, co_saves.profile_item[newest], co_saves.strengths[newest])
    posts = candidates.profile.posts.tolist()
    return {candidate: ReasonReference("saved-with", post=posts[item]) for candidate, item in found.items()}


def shared_savers(candidates: CandidateItems, chosen: Ints) -> dict[int, ReasonReference]:
    """Count the users who saved both a candidate and the item given to `similar_items`."""
    snapshot = candidates.snapshot
    savers = snapshot.savers(candidates.items[chosen])
    both = savers.row[np.isin(savers.column, snapshot.savers(candidates.profile.items).column)]
    counts = zip(chosen.tolist(), np.bincount(both, minlength=len(chosen)).tolist(), strict=True)
    return {candidate: ReasonReference("shared-savers", count) for candidate, count in counts if count}


def shared_tag(candidates: CandidateItems, chosen: Ints) -> dict[int, ReasonReference]:
    """Name a candidate's tag that weighs most in the profile."""
    snapshot, profile = candidates.snapshot, candidates.profile
    posts = _posts_read(candidates, chosen, "tags", "community_tags")
    post_of_use, tags = snapshot.tags_of.gather(posts.column)
    size = len(snapshot.tags)
    weights = look_up(*profile.tags, tags, size) + look_up(*profile.community_tags, tags, size)
    owners = posts.row.take(post_of_use)
    best = _largest_of_each(owners, weights)
    post_ids, tag_hashes = snapshot.posts.ids[posts.column[post_of_use[best]]], snapshot.tags.ids[tags[best]]
    found = zip(owners[best].tolist(), post_ids.tolist(), tag_hashes.tolist(), strict=True)
    return {candidate: ReasonReference("shared-tag", post=post, tag=tag) for candidate, post, tag in found}


def similar_text(candidates: CandidateItems, chosen: Ints) -> dict[int, ReasonReference]:
    """Name the user's item that shares the weightiest words with a candidate."""
    snapshot, profile, votes = candidates.snapshot, candidates.profile, candidates.votes["words"]
    voters = CooPairs(votes.candidates, votes.posts).where(
        _is_chosen(candidates, chosen).take(votes.candidates)
    )
    newest_posts = snapshot.by_item.last(candidates.items[chosen])
    post_of_use, words = snapshot.words_of.gather(np.concatenate([newest_posts, voters.column]))
    uses = CooPairs(np.concatenate([chosen, voters.row]).take(post_of_use), words)
    terms, weights = profile.words
    shared = uses.incidence(len(candidates), terms)[chosen]
    overlaps = shared @ (profile.words_of.incidence(len(profile.items), terms) * weights).T
    # The sums are rounded, so that the order of adding cannot change which item wins.
    posts = profile.posts[overlaps.round(9).argmax(axis=1)]
    found = zip(chosen.tolist(), posts.tolist(), shared.sum(axis=1).tolist(), strict=True)
    return {
        candidate: ReasonReference("similar-text", post=post) for candidate, post, count in found if count
    }


def popular(candidates: CandidateItems, chosen: Ints) -> dict[int, ReasonReference]:
    """Count a candidate's savers. If it has only one post and that is among the newest, say so instead."""
    snapshot, saves = candidates.snapshot, candidates.saves[chosen]
    since = snapshot.time[snapshot.posts_between(snapshot.size - sources.TREND_POSTS, snapshot.size)[0]]
    new = (saves == 1) & (snapshot.latest(snapshot.by_item, candidates.items[chosen]) >= since)
    return {
        candidate: ReasonReference("recent-item") if is_new else ReasonReference("popular-item", int(count))
        for candidate, is_new, count in zip(chosen.tolist(), new.tolist(), saves.tolist(), strict=True)
    }


def _is_chosen(candidates: CandidateItems, chosen: Ints) -> Mask:
    return np.bincount(chosen, minlength=len(candidates)) > 0


def _posts_read(candidates: CandidateItems, chosen: Ints, *source_names: str) -> CooPairs:
    """Return the chosen candidates × their newest posts, and any older posts that these sources found."""
    votes = [candidates.votes[name] for name in source_names]
    posts = CooPairs(
        np.concatenate([candidates.posts.row, *(source.candidates for source in votes)]),
        np.concatenate([candidates.posts.column, *(source.posts for source in votes)]),
    )
    return posts.where(_is_chosen(candidates, chosen).take(posts.row))


def _largest_of_each(owners: Ints, weights: Floats) -> Ints:
    """Return the position of each owner's largest weight, if it is above 0. The first wins a tie."""
    kept = weights.nonzero()[0]
    kept = kept[np.lexsort((-weights[kept], owners[kept]))]
    return kept[np.diff(owners[kept], prepend=-1) > 0]


def _strongest_item(candidates: Ints, items: Ints, weights: Floats) -> dict[int, int]:
    """Return, for each candidate, the profile item whose weights for it have the largest sum."""
    width = int(items.max(initial=0)) + 1
    pairs, sums = sum_by_key(
        candidates * width + items, weights, (int(candidates.max(initial=0)) + 1) * width
    )
    best = pairs[_largest_of_each(pairs // width, sums)]
    return dict(zip((best // width).tolist(), (best % width).tolist(), strict=True))
