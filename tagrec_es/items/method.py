"""What an item method is given, and what it returns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tagrec_es import ranking
from tagrec_es.concurrency.forks import cached_property
from tagrec_es.items.arrays import Floats, Ints, Mask, is_in_sorted
from tagrec_es.items.profile import Profile, pages_of
from tagrec_es.items.request import NO_SEEDS, ItemFilters, Seeds, horizon_at
from tagrec_es.items.snapshot import Snapshot
from tagrec_es.schema.ids import PAGE_MASK
from tagrec_es.settings import Settings


@dataclass(frozen=True)
class ItemQuery:
    """Everything that an item method may use to score items for one call.

    Attributes:
        snapshot: The public posts. It never changes, and other threads may be reading it too.
        profile: The asking user's own posts, private ones included.
        now: The time of the call, in Unix seconds.
        filters: The caller's filters. They are applied to whatever the method returns.
        settings: The settings in force.
        similar_to: The hash of the item given to `similar_items`, or -1.
        seeds: The tags and items that the caller said the user likes.
        limit: How many items the caller wants, counting those that an offset skips.
    """

    snapshot: Snapshot
    profile: Profile
    now: float
    filters: ItemFilters
    settings: Settings
    similar_to: int = -1
    seeds: Seeds = NO_SEEDS
    limit: int = 20

    @cached_property
    def user(self) -> int:
        """The asking user's index in the snapshot, or -1 if they have no public post."""
        return self.snapshot.users.get(self.profile.user)

    @cached_property
    def own_items(self) -> Ints:
        """The snapshot's index of each item in the profile, or -1 for an item that it lacks."""
        return self.snapshot.items.find(self.profile.items)

    @cached_property
    def horizon(self) -> float:
        """The time after which no post can have been saved."""
        return horizon_at(self.now)

    def unseen_pages(self, items: Ints) -> Mask:
        """Tell which items have a public post, and lead to no page that the user has saved or named."""
        hashes = self.snapshot.items.ids.take(items)
        kept = ~self.profile.has_saved_page(hashes) & (self.snapshot.by_item.lengths(items) > 0)
        if self.similar_to >= 0 or self.seeds:
            named = self.seeds.items if self.seeds else np.array([self.similar_to])
            kept &= ~is_in_sorted(hashes & PAGE_MASK, pages_of(named))
        return kept

    def unseen(self, items: Ints) -> Mask:
        """Tell which items have a public post, and are neither the user's own nor named in the query."""
        hashes = self.snapshot.items.ids.take(items)
        kept = ~self.profile.has_saved(hashes)
        kept &= (self.snapshot.by_item.lengths(items) > 0) & (hashes != self.similar_to)
        if self.seeds:
            kept &= ~is_in_sorted(hashes, self.seeds.items)
        return kept

    def allows(self, items: Ints) -> Mask:
        """Tell which items may be recommended, because they are unseen and pass the filters."""
        kept = self.unseen(items)
        if self.filters.active:
            kept[kept] = self.filters.allows(self.snapshot, items[kept])
        return kept

    def best(self, scores: Scores) -> tuple[Ints, Floats]:
        """Return the `limit` best items that may be recommended, best first, and their scores."""
        kept = self.allows(scores.items).nonzero()[0]
        if not scores.in_order:
            kept = kept[self.snapshot.best_items(scores.items[kept], scores.values[kept], self.limit)]
        kept = kept[: self.limit]
        return scores.items[kept], ranking.round_scores(scores.values[kept])


class ReasonReference(NamedTuple):
    """A `Reason` whose subject is still to be read from a post, since the snapshot holds no text.

    Attributes:
        kind: The reason's kind.
        total: The reason's count.
        post: The id of the post that supplies the subject. It must be public, or the user's own.
        tag: The hash of the post's tag that is the subject. Without it, the subject is the post's title.
    """

    kind: str
    total: int = 0
    post: int | None = None
    tag: int | None = None


class Scores(NamedTuple):
    """The items that a method proposes. They may include the user's own, and those that a filter bars.

    Attributes:
        items: Distinct item indices of the snapshot.
        values: Each item's score. Higher is better.
        explain: An optional function that takes the items in the final list and returns each one's reasons.
        in_order: Whether the items are to be listed in the order given. Otherwise the scores decide.
    """

    items: Ints
    values: Floats
    explain: Callable[[Ints], Sequence[Sequence[ReasonReference]]] | None = None
    in_order: bool = False


ItemMethod = Callable[[ItemQuery], Scores]
