"""Measures how fast a site's items age, from the ages of those that its people are busy with now.

On a news site nearly all the activity is about this week's items, and on a site of films it is not. So the
same rule keeps the first feed fresh and leaves the second alone, before any training.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tagrec_es.schema.records import LONG_AGO
from tagrec_es.snapshot.arrays import Floats, Ints, earlier_with_key, unique_inverse
from tagrec_es.snapshot.columns import DAY, PostColumns
from tagrec_es.snapshot.snapshot import Snapshot

_INTERACTIONS, _PER_PERSON = 300, 20
"""How many of the latest interactions are looked at, and how many of them may be one person's."""
_READ = (600, 6_000, 60_000)
"""How far back those are sought. The longer searches get past a flood."""
_SHORTEST = 21 * DAY
"""No lifetime is shorter, or a feed would run out of items about its user's interests."""
_OLDEST = np.array([0.7, 0.75, 0.8, 0.85, 0.9])
"""The lifetime is the geometric mean of these quantiles of the ages, so that it moves smoothly."""


class Ageing(NamedTuple):
    """How a site's items age."""

    present: float
    """The time from which ages are counted. On a quiet site, it is that of the last activity."""
    lifetime: float
    """The age in seconds within which most people's latest interactions find their items."""

    @classmethod
    def at(cls, snapshot: Snapshot, now: float) -> Ageing:
        """Measure the ageing from the interactions up to a time."""
        return snapshot.cached(_Measure(snapshot.posts_until(now)))

    def for_user(self, snapshot: Snapshot, interests: PostColumns) -> Ageing:
        """Lengthen the lifetime to the usual age of what a user likes and views, even in private."""
        if not len(interests.ids):
            return self
        ages = _ages(snapshot, snapshot.items.find(interests.items[-_PER_PERSON:]), self.present)
        return self._replace(lifetime=max(self.lifetime, float(np.median(ages))))

    def freshness(self, snapshot: Snapshot, items: Ints) -> Floats:
        """Return a factor for each item, which is 1 within the lifetime and falls as 1 / age after it."""
        return self.lifetime / np.maximum(_ages(snapshot, items, self.present), self.lifetime)


@dataclass(frozen=True, slots=True)
class _Measure:
    """Measures the ageing at a position in the timeline. It is also the result's key in the cache."""

    stop: int

    def __call__(self, snapshot: Snapshot) -> Ageing:
        for depth in _READ:
            rows = snapshot.timeline.at(np.arange(max(self.stop - depth, 0), self.stop))[::-1]
            rows = rows[snapshot.has_post(snapshot.item.take(rows))]
            rows = rows[earlier_with_key(snapshot.user.take(rows)) < _PER_PERSON][:_INTERACTIONS]
            if len(rows) == _INTERACTIONS or depth >= self.stop:
                break
        if not len(rows):
            return Ageing(LONG_AGO, _SHORTEST)
        _, people = unique_inverse(snapshot.user.take(rows), len(snapshot.users))
        shares = (1 / np.bincount(people)).take(people)
        [present] = _quantiles(snapshot.time.take(rows), shares, np.array([0.9])).tolist()
        oldest = _quantiles(_ages(snapshot, snapshot.item.take(rows), present), shares, _OLDEST)
        return Ageing(present, float(np.exp(np.log(np.maximum(oldest, _SHORTEST)).mean())))


def _ages(snapshot: Snapshot, items: Ints, present: float) -> Floats:
    """Return each item's age in seconds.

    An item dates from its first interaction. If it has several posts and at least three interactions, it
    dates from the median time of the first three.
    """
    lists = snapshot.by_item
    starts = lists.starts(items)
    has_three = (lists.lengths(items) > 2) & (snapshot.posts_of.lengths(items) > 1)
    first, second, third = (snapshot.time.take(lists.at(starts + n * has_three)) for n in range(3))
    median = np.clip(first, np.minimum(second, third), np.maximum(second, third))
    return present - median


def _quantiles(values: Floats, weights: Floats, levels: Floats) -> Floats:
    """Return weighted quantiles, given weights that add up to 1 for each person.

    The top unit of weight is left out, so that one person's high values cannot decide among few people.
    """
    order = values.argsort(kind="stable")
    sums = weights[order].cumsum().round(6)
    positions = sums.searchsorted(np.maximum(np.minimum(levels * sums[-1], sums[-1] - 1), levels))
    found: Floats = values.take(order.take(positions))
    return found
