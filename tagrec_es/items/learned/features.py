"""The item ranker's features. Each function returns one value for every candidate."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tagrec_es.items.arrays import Floats, Groups, Ints, Keys, Links, look_up, pooled
from tagrec_es.items.learned import walks
from tagrec_es.items.learned.evidence import Evidence
from tagrec_es.items.learned.taste import POSTS_READ, Terms, idf

Feature = Callable[[Evidence], Floats]

_DAY = 86_400
_MONTH = 30
_SITTING = 600
"""Seconds."""
_GUESSES = 10


def nearby(seen: Evidence) -> Floats:
    """Saved within ten places of one of the user's items, in somebody else's history."""
    return _nearby(seen, seen.trails.strengths)


def nearby_after(seen: Evidence) -> Floats:
    """The same, if saved after the user's item."""
    return _nearby(seen, seen.trails.strengths, seen.steps.offsets > 0)


def nearby_at_once(seen: Evidence) -> Floats:
    """The same, if saved at one sitting."""
    time = seen.snapshot.time
    gaps = abs(time.take(seen.steps.posts) - time.take(seen.trails.posts).take(seen.steps.trail))
    return _nearby(seen, seen.trails.strengths, _SITTING / (_SITTING + gaps))


def nearby_lately(seen: Evidence) -> Floats:
    """The same, if saved within a few months of now."""
    return _nearby(seen, seen.trails.strengths / np.sqrt(1 + _days(seen, seen.trails.posts) / _MONTH))


def comes_next(seen: Evidence) -> Floats:
    """What others saved straight after the user's very last item."""
    last = seen.trails.shares * (seen.trails.source == 0)
    return _nearby(seen, last, np.where(seen.steps.offsets > 0, seen.closeness, 0.2))


def agreement(seen: Evidence) -> Floats:
    """The weight of those of the user's items that it was saved near, each counted once."""
    width = max(len(seen.taste.items), 1)
    sources = seen.trails.source.take(seen.steps.trail)
    pairs, _ = pooled(seen.arrivals["nearby"].candidates * width + sources, len(seen.items) * width)
    return seen.sum(pairs // width, seen.taste.weights.take(pairs % width))


def second_hand(seen: Evidence) -> Floats:
    """Saved near the most promising candidates: a guess at the user's next save but one."""
    votes = walks.saved_near(seen.snapshot, seen.items[: min(seen.usual, _GUESSES)])
    size = len(seen.snapshot.items)
    slots = look_up(
        seen.items, np.arange(1.0, len(seen.items) + 1), seen.snapshot.item.take(votes.posts), size
    )
    sums = np.bincount(slots.astype(np.intp), votes.weights, len(seen.items) + 1)
    return sums[1:] / np.sqrt(np.sqrt(seen.saves))


def peers(seen: Evidence) -> Floats:
    """Σ of the similarities of the nearest users who saved it."""
    return seen.votes("peers")


def cirtt(seen: Evidence) -> Floats:
    """CIRTT's score, Σ cos(i, j) × BLL(u, j), estimated from each item's newest savers."""
    affinities = np.bincount(seen.trail_kin, seen.taste.levels[seen.trails.source] * seen.trails.shares)
    theirs = look_up(seen.kin, affinities.astype(float), seen.savers.column, len(seen.snapshot.users))
    return seen.sum(seen.savers.row, theirs) / np.minimum(seen.saves, POSTS_READ) * np.sqrt(seen.saves)


def tagged(seen: Evidence) -> Floats:
    """Among the newest posts with the user's tags."""
    return seen.votes("tagged")


def tagged_lately(seen: Evidence) -> Floats:
    """The same, if within a few months of now."""
    _, candidates, posts, weights = seen.arrivals["tagged"]
    return seen.sum(candidates, weights / np.sqrt(1 + _days(seen, posts) / _MONTH))


def tagged_mostly(seen: Evidence) -> Floats:
    """The same, for each of its posts."""
    return tagged(seen) / seen.saves


def topical(seen: Evidence) -> Floats:
    """Among the newest posts with the tags that others gave the user's items."""
    return seen.votes("topical")


def worded(seen: Evidence) -> Floats:
    """Among the newest posts with the words of the user's items."""
    return seen.votes("worded")


def tag_match(seen: Evidence) -> Floats:
    return _cosines(seen, seen.tags, seen.taste.tags, seen.snapshot.by_tag, seen.snapshot.tags)


def topic_match(seen: Evidence) -> Floats:
    return _cosines(seen, seen.tags, seen.taste.topics, seen.snapshot.by_tag, seen.snapshot.tags)


def word_match(seen: Evidence) -> Floats:
    return _cosines(seen, seen.words, seen.taste.words, seen.snapshot.by_word, seen.snapshot.words)


def saves(seen: Evidence) -> Floats:
    return seen.saves


def trend(seen: Evidence) -> Floats:
    """Among the community's last thousand posts."""
    return seen.votes("trend")


def buzz(seen: Evidence) -> Floats:
    """Base-level learning on the item: Σ days^−0.5 over its newest posts."""
    return seen.sum(seen.posts.row, 1 / np.sqrt(1 + _days(seen, seen.posts.column)))


def rising(seen: Evidence) -> Floats:
    """Trending more than its past would suggest."""
    return trend(seen) / np.sqrt(seen.saves)


def novelty(seen: Evidence) -> Floats:
    """New, and already saved by several."""
    return np.sqrt(seen.saves) / (1 + np.abs(age(seen)) / _MONTH)


def age(seen: Evidence) -> Floats:
    """Days since its first post."""
    return (seen.query.now - seen.snapshot.time.take(seen.snapshot.by_item.at(seen.items, 0))) / _DAY


def mainstream(seen: Evidence) -> Floats:
    """How much more saved it is than the user's items are, as a log."""
    usual = np.log1p(seen.snapshot.by_item.lengths(seen.taste.items)) * seen.taste.weights
    return np.log(seen.saves) - float(usual.sum() / (seen.taste.weights.sum() or 1))


def history(seen: Evidence) -> Floats:
    """How many posts the user has."""
    return np.full(len(seen.items), float(len(seen.query.profile)))


def pause(seen: Evidence) -> Floats:
    """Seconds since the user's last post: in the middle of a sitting, the last few items say most."""
    times = seen.query.profile.times
    return np.full(len(seen.items), max(seen.query.now - times[-1], 0.0) if len(times) else np.inf)


def hindsight(seen: Evidence) -> Floats:
    """The share of posts later than `now`: 0 on a live site. It keeps what only a replay can know apart."""
    later = seen.snapshot.size - seen.snapshot.posts_until(seen.query.now)
    return np.full(len(seen.items), round(later / max(seen.snapshot.size, 1), 2))


def _nearby(seen: Evidence, by_trail: Floats, by_step: Floats | NDArray[np.bool_] | float = 1.0) -> Floats:
    """Popular items are near everything, so the sum is damped."""
    weights = by_trail.take(seen.steps.trail) * seen.closeness * by_step
    return seen.sum(seen.arrivals["nearby"].candidates, weights) / np.sqrt(np.sqrt(seen.saves))


def _days(seen: Evidence, posts: Ints) -> Floats:
    return np.abs(seen.query.now - seen.snapshot.time.take(posts)) / _DAY


def _cosines(seen: Evidence, uses: Links, taste: Terms, posts_of: Groups, names: Keys) -> Floats:
    """TF-IDF cosine with the taste. An item's length is taken as if no term repeated, to reward agreement."""
    weights = idf(seen.snapshot, posts_of, uses.column)
    products = seen.sum(uses.row, weights * look_up(*taste, uses.column, len(names)))
    return products / np.sqrt(np.maximum(seen.sum(uses.row, weights * weights), 1e-12))


VERSION = 1
"""Raise this whenever a feature's name or values change, since a trained ranker depends on both."""

# Each key is the name under which trained rankers store the feature. A function may be renamed freely.
COLLABORATIVE: dict[str, Feature] = {
    "nearby": nearby,
    "nearby_after": nearby_after,
    "nearby_at_once": nearby_at_once,
    "nearby_lately": nearby_lately,
    "comes_next": comes_next,
    "agreement": agreement,
    "second_hand": second_hand,
    "peers": peers,
    "cirtt": cirtt,
}
TAGS: dict[str, Feature] = {
    "tagged": tagged,
    "tagged_lately": tagged_lately,
    "tagged_mostly": tagged_mostly,
    "topical": topical,
    "tag_match": tag_match,
    "topic_match": topic_match,
}
TEXT: dict[str, Feature] = {
    "worded": worded,
    "word_match": word_match,
}
POPULARITY: dict[str, Feature] = {
    "saves": saves,
    "trend": trend,
    "buzz": buzz,
    "rising": rising,
    "novelty": novelty,
}
CONTEXT: dict[str, Feature] = {
    "age": age,
    "mainstream": mainstream,
    "history": history,
    "pause": pause,
    "hindsight": hindsight,
}
MONOTONE = COLLABORATIVE | TAGS | TEXT | POPULARITY
"""A larger value of any of these features never makes an item a worse choice."""

RELATIVE = {name: f"{name}_share" for name in MONOTONE}
"""The stored name of the column that holds each monotone feature as a share of the best candidate's."""

NAMES = (*RELATIVE.values(), *MONOTONE, *CONTEXT)
"""The stored names of all columns, in order."""


def matrix(seen: Evidence) -> Floats:
    """Candidates × `NAMES`. The best is taken among the usual candidates, so no filter changes a score."""
    monotone = np.array([feature(seen) for feature in MONOTONE.values()])
    best = monotone[:, : seen.usual].max(axis=1, initial=0, keepdims=True)
    context = [feature(seen) for feature in CONTEXT.values()]
    return np.vstack([monotone / np.where(best > 0, best, 1), monotone, *context]).T
