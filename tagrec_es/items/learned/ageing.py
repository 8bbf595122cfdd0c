"""Measures how fast a site's items age, from the ages of those that its people are busy with now.

On a news site nearly all the activity is about this week's items, and on a site of films it is not. So the
same rule keeps the first feed fresh and leaves the second alone, before any training.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tagrec_es.items.learned.sources import WeightedPosts
from tagrec_es.snapshot.arrays import Floats, Ints, earlier_with_key
from tagrec_es.snapshot.columns import DAY
from tagrec_es.snapshot.snapshot import Snapshot

_INTERACTIONS = 300
"""How many of the interactions nearest to the present are looked at."""
_PER_PERSON = 20
"""This is under a tenth of those, so that no one account decides the lifetime."""
_SHORTEST = 7 * DAY


class Ageing(NamedTuple):
    """How a site's items age."""

    present: float
    """The time from which ages are counted. On a quiet site, it is that of the last activity."""
    lifetime: float
    """The age in seconds within which nine in ten of the latest interactions find their items."""

    @classmethod
    def of(cls, snapshot: Snapshot, trending: WeightedPosts, now: float) -> Ageing:
        """Measure the ageing from the interactions nearest to `now`."""
        rows = trending.posts[np.argsort(-trending.weights, kind="stable")]
        rows = rows[earlier_with_key(snapshot.user.take(rows)) < _PER_PERSON][:_INTERACTIONS]
        rows = rows[snapshot.has_post(snapshot.item.take(rows))]
        if not len(rows):
            return cls(now, _SHORTEST)
        present = min(now, float(snapshot.time.take(rows).max()))
        ages = present - snapshot.time.take(snapshot.first_posts(snapshot.item.take(rows)))
        return cls(present, max(float(np.sort(ages)[len(ages) * 9 // 10]), _SHORTEST))

    def freshness(self, snapshot: Snapshot, items: Ints) -> Floats:
        """Return a factor for each item, which is 1 within the lifetime and falls as 1 / age after it."""
        ages = self.present - snapshot.time.take(snapshot.first_posts(items))
        return self.lifetime / np.maximum(ages, self.lifetime)
