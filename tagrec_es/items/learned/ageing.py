"""Measures how fast a site's items age, from the ages of those that its people are busy with now.

On a news site nearly all the activity is about this week's items, and on a site of films it is not. So the
same rule keeps the first feed fresh and leaves the second alone, before any training.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tagrec_es.snapshot.arrays import Floats, Ints, earlier_with_key, unique_inverse
from tagrec_es.snapshot.columns import DAY
from tagrec_es.snapshot.snapshot import Snapshot

_INTERACTIONS, _PER_PERSON = 300, 20
"""How many of the latest interactions are looked at, and how many of them may be one person's."""
_READ = (600, 6_000, 60_000)
"""How far back those are sought. The longer searches get past a flood."""
_SHORTEST = 7 * DAY


class Ageing(NamedTuple):
    """How a site's items age."""

    present: float
    """The time from which ages are counted. On a quiet site, it is that of the last activity."""
    lifetime: float
    """The age in seconds within which nine in ten people's latest interactions find their items."""

    @classmethod
    def at(cls, snapshot: Snapshot, now: float) -> Ageing:
        """Measure the ageing from the interactions up to a time."""
        return snapshot.cached(_Measure(snapshot.posts_until(now)))

    def freshness(self, snapshot: Snapshot, items: Ints) -> Floats:
        """Return a factor for each item, which is 1 within the lifetime and falls as 1 / age after it."""
        ages = self.present - snapshot.time.take(snapshot.first_posts(items))
        return self.lifetime / np.maximum(ages, self.lifetime)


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
            return Ageing(-np.inf, _SHORTEST)
        _, people = unique_inverse(snapshot.user.take(rows), len(snapshot.users))
        shares = (1 / np.bincount(people)).take(people)
        present = _ninth_decile(snapshot.time.take(rows), shares)
        ages = present - snapshot.time.take(snapshot.first_posts(snapshot.item.take(rows)))
        return Ageing(present, max(_ninth_decile(ages, shares), _SHORTEST))


def _ninth_decile(values: Floats, weights: Floats) -> float:
    """Each person's weights add up to 1. Among few people, the highest still has no say."""
    order = values.argsort(kind="stable")
    sums = weights[order].cumsum().round(6)
    return float(values[order[sums.searchsorted(max(min(0.9 * sums[-1], sums[-1] - 1), 0.9))]])
