"""The item ranker's features. Each function returns one value for every candidate.

To add a feature, write its function and list it at the end of this file. Trained rankers know it by the
function's name.
"""

from __future__ import annotations

from collections.abc import Callable, Container

import numpy as np

from tagrec_es.items.learned.candidates import CandidateItems
from tagrec_es.items.learned.profile import POSTS_PER_ITEM
from tagrec_es.items.learned.tf_idf import TermRows
from tagrec_es.snapshot.arrays import Floats, Ints, Mask, look_up, unique_inverse
from tagrec_es.snapshot.columns import DAY

Feature = Callable[[CandidateItems], Floats]

_MONTH = 30
"""The length of a month in days."""
_SESSION = 600
"""The gap in seconds at which two posts are as likely as not to be from one visit to the site."""


def nearby(candidates: CandidateItems) -> Floats:
    """Measure how strongly other users saved a candidate within ten posts of one of the user's items."""
    return _nearby(candidates, candidates.co_saves.strengths)


def nearby_after(candidates: CandidateItems) -> Floats:
    """Measure `nearby` over only the posts that came after the user's item."""
    return _nearby(candidates, candidates.co_saves.strengths, candidates.windows.offsets > 0)


def nearby_in_session(candidates: CandidateItems) -> Floats:
    """Measure `nearby`, favouring the posts that were made within minutes of the user's item."""
    time, co_saves, windows = candidates.snapshot.time, candidates.co_saves, candidates.windows
    gaps = abs(time.take(windows.posts) - time.take(co_saves.posts).take(windows.co_save))
    return _nearby(candidates, co_saves.strengths, _SESSION / (_SESSION + gaps))


def nearby_recently(candidates: CandidateItems) -> Floats:
    """Measure `nearby`, favouring the posts of the last few months."""
    co_saves = candidates.co_saves
    return _nearby(candidates, co_saves.strengths / np.sqrt(1 + _days(candidates, co_saves.posts) / _MONTH))


def after_last_item(candidates: CandidateItems) -> Floats:
    """Measure how strongly other users saved a candidate straight after the user's newest item."""
    newest = candidates.co_saves.shares * (candidates.co_saves.profile_item == 0)
    return _nearby(candidates, newest, np.where(candidates.windows.offsets > 0, candidates.closeness, 0.2))


def supporting_items(candidates: CandidateItems) -> Floats:
    """Sum the weights of the user's items that a candidate was saved near, counting each item once."""
    width = max(len(candidates.profile.items), 1)
    items = candidates.co_saves.profile_item.take(candidates.windows.co_save)
    pairs, _ = unique_inverse(candidates.votes["nearby"].candidates * width + items, len(candidates) * width)
    return candidates.sum(pairs // width, candidates.profile.weights.take(pairs % width))


def neighbour_votes(candidates: CandidateItems) -> Floats:
    """Sum the similarities of the nearest users who saved a candidate."""
    return candidates.vote_totals("neighbours")


def walk(candidates: CandidateItems) -> Floats:
    """Measure how often a random walk from the user's items through their neighbours ends at a candidate."""
    return candidates.neighbourhood.scores_of(candidates.neighbourhood.walk, candidates.items)


def ridge(candidates: CandidateItems) -> Floats:
    """Return a candidate's value in the mix of neighbours that best explains the user's own items."""
    return candidates.neighbourhood.scores_of(candidates.neighbourhood.ridge, candidates.items)


def cirtt(candidates: CandidateItems) -> Floats:
    """Estimate CIRTT's score, Σ cos(i, j) × BLL(u, j), from each item's newest savers."""
    co_saves, savers, saves = candidates.co_saves, candidates.savers, candidates.saves
    weights = candidates.profile.levels[co_saves.profile_item] * co_saves.shares
    affinities = np.bincount(candidates.co_saver_of, weights).astype(float)
    shares = look_up(candidates.co_savers, affinities, savers.column, len(candidates.snapshot.users))
    return candidates.sum(savers.row, shares) / np.minimum(saves, POSTS_PER_ITEM) * np.sqrt(saves)


def tag_votes(candidates: CandidateItems) -> Floats:
    """Sum a candidate's votes from the newest posts with the user's tags."""
    return candidates.vote_totals("tags")


def community_tag_votes(candidates: CandidateItems) -> Floats:
    """Sum a candidate's votes from the newest posts with the tags that others gave the user's items."""
    return candidates.vote_totals("community_tags")


def word_votes(candidates: CandidateItems) -> Floats:
    """Sum a candidate's votes from the newest posts with the words of the user's items."""
    return candidates.vote_totals("words")


def tag_cosine(candidates: CandidateItems) -> Floats:
    """Compare a candidate's tags with the user's."""
    snapshot = candidates.snapshot
    vectors = TermRows.by_idf(candidates.tags, len(candidates), snapshot.by_tag, snapshot.post_count)
    return vectors.cosines(candidates.profile.tags, len(snapshot.tags))


def word_cosine(candidates: CandidateItems) -> Floats:
    """Compare the words of a candidate's newest post with those of the user's items."""
    snapshot = candidates.snapshot
    rows, posts = candidates.posts
    newest = posts.take(rows.searchsorted(np.arange(len(candidates)), "right") - 1)
    vectors = TermRows.by_idf(
        snapshot.words_of.gather(newest), len(candidates), snapshot.by_word, snapshot.post_count
    )
    return vectors.cosines(candidates.profile.words, len(snapshot.words))


def saves(candidates: CandidateItems) -> Floats:
    """Count the people who have saved, liked or viewed a candidate in public."""
    return candidates.saves


def trend(candidates: CandidateItems) -> Floats:
    """Sum a candidate's votes from the site's last thousand posts."""
    return candidates.vote_totals("trending")


def recent_saves(candidates: CandidateItems) -> Floats:
    """Sum (1 + age in days)^−0.5 over a candidate's newest interactions, as base-level learning does."""
    rows, newest = candidates.interactions
    return candidates.sum(rows, 1 / np.sqrt(1 + _days(candidates, newest)))


def early_popularity(candidates: CandidateItems) -> Floats:
    """Measure how far a candidate is both new and already saved by several users."""
    return np.sqrt(candidates.saves) / (1 + np.abs(age(candidates)) / _MONTH)


def age(candidates: CandidateItems) -> Floats:
    """Count the days since a candidate's first post."""
    snapshot = candidates.snapshot
    return (candidates.query.now - snapshot.time.take(candidates.first_posts)) / DAY


def relative_popularity(candidates: CandidateItems) -> Floats:
    """Return the log of how much more a candidate is saved than the user's items are."""
    profile = candidates.profile
    usual = np.log1p(candidates.snapshot.by_item.lengths(profile.items)) * profile.weights
    return np.log(candidates.saves) - float(usual.sum() / (profile.weights.sum() or 1))


def idle_time(candidates: CandidateItems) -> Floats:
    """Count the seconds since the user's last post. During a visit, the last few items matter most."""
    return np.full(len(candidates), max(candidates.query.now - candidates.profile.latest, 0.0))


def overlap(candidates: CandidateItems) -> Floats:
    """Count the items that the user shares with a typical neighbour. With many, tags and words add little."""
    return np.full(len(candidates), candidates.neighbourhood.overlap)


def future_share(candidates: CandidateItems) -> Floats:
    """Return the share of all interactions that are later than `now`.

    It is 0 on a live site, so the ranker can set aside whatever holds only in examples that see the future.
    """
    snapshot = candidates.snapshot
    later = snapshot.posts_until(candidates.query.horizon) - snapshot.posts_until(candidates.query.now)
    return np.full(len(candidates), round(later / max(snapshot.size, 1), 2))


def _nearby(candidates: CandidateItems, by_co_save: Floats, by_post: Floats | Mask | float = 1.0) -> Floats:
    """Sum the weighted posts in the windows. Popular items are near everything, so their sums are damped."""
    weights = by_co_save.take(candidates.windows.co_save) * candidates.closeness * by_post
    return candidates.sum(candidates.votes["nearby"].candidates, weights) / np.sqrt(np.sqrt(candidates.saves))


def _days(candidates: CandidateItems, posts: Ints) -> Floats:
    return np.abs(candidates.query.now - candidates.snapshot.time.take(posts)) / DAY


def _by_name(*functions: Feature) -> dict[str, Feature]:
    return {function.__name__: function for function in functions}


VERSION = 3
"""Raise this whenever a feature's name or values change, since a trained ranker depends on both."""

COLLABORATIVE = _by_name(
    nearby,
    nearby_after,
    nearby_in_session,
    nearby_recently,
    after_last_item,
    supporting_items,
    neighbour_votes,
    cirtt,
    walk,
    ridge,
)
TAGS = _by_name(tag_votes, community_tag_votes, tag_cosine)
TEXT = _by_name(word_votes, word_cosine)
POPULARITY = _by_name(saves, trend, recent_saves, early_popularity)
CONTEXT = _by_name(age, relative_popularity, idle_time, overlap, future_share)
EVIDENCE = COLLABORATIVE | TAGS | TEXT | POPULARITY
"""These features speak for a candidate, and are 0 if nothing does."""

RELATIVE = {name: f"{name}_share" for name in EVIDENCE}
"""The name of the column that holds each of them as a share of the best candidate's."""

NAMES = (*RELATIVE.values(), *EVIDENCE, *CONTEXT)
"""The names of all columns, in order."""


def matrix(candidates: CandidateItems, needed: Container[str] = NAMES) -> Floats:
    """Return candidates × `NAMES`, with zeros for the features that are not `needed`.

    Shares refer to the best candidate that there would be without filters.
    """
    columns = np.zeros((len(NAMES), len(candidates)))
    shares, evidence = columns[: len(EVIDENCE)], columns[len(EVIDENCE) : 2 * len(EVIDENCE)]
    for column, (name, feature) in zip(columns[len(EVIDENCE) :], (EVIDENCE | CONTEXT).items(), strict=True):
        if name in needed:
            column[:] = feature(candidates)
    # One co-saver is often the only one, so a share of the best discounted value would undo the discount.
    evidence[len(COLLABORATIVE) :] *= candidates.discounts
    best = evidence[:, : candidates.unfiltered_count].max(axis=1, initial=0, keepdims=True)
    evidence[: len(COLLABORATIVE)] *= candidates.discounts
    np.divide(evidence, np.where(best > 0, best, 1), out=shares)
    return columns.T
