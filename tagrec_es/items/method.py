"""What an item method is given, and what it returns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagrec_es.items.arrays import Floats, Ints
from tagrec_es.items.filters import ItemFilters, item_ids, tag_ids
from tagrec_es.items.profile import Profile
from tagrec_es.items.snapshot import Snapshot
from tagrec_es.settings import Settings


class Seeds(NamedTuple):
    """The ids of tags and items that a person says they like."""

    tags: tuple[int, ...] = ()
    items: tuple[int, ...] = ()

    @classmethod
    def of(cls, tags: object, items: object) -> Seeds:
        return cls(tag_ids("tags", tags), item_ids("items", items))


NO_SEEDS = Seeds()


@dataclass(frozen=True)
class ItemQuery:
    snapshot: Snapshot
    profile: Profile
    now: float
    filters: ItemFilters
    settings: Settings
    like: int = -1
    """For `similar_items`: the item's id."""
    seeds: Seeds = NO_SEEDS
    limit: int = 20
    """How many items will make the cut."""

    @cached_property
    def user(self) -> int:
        """The asking user's number in the snapshot, or -1 if they have no public post."""
        return self.snapshot.users.get(self.profile.user)

    @cached_property
    def own_items(self) -> Ints:
        """The item of each post of the profile as a number in the snapshot, or -1."""
        return self.snapshot.items.find(self.profile.items)

    @property
    def filtered(self) -> bool:
        return self.filters != _NO_FILTERS

    def unseen(self, items: Ints) -> NDArray[np.bool_]:
        """Which items are in public use, and neither the user's own nor one that the query names."""
        ids = self.snapshot.items.ids.take(items)
        kept = ~self.profile.holds(ids)
        kept &= (self.snapshot.by_item.sizes.take(items) > 0) & (ids != self.like)
        if self.seeds.items:
            kept &= ~np.isin(ids, self.seeds.items)
        return kept

    def admits(self, items: Ints) -> NDArray[np.bool_]:
        """Which items may be recommended: unseen, and past the filters."""
        kept = self.unseen(items)
        if self.filtered:
            kept[kept] = self.filters.admits(self.snapshot, items[kept])
        return kept


_NO_FILTERS = ItemFilters()


class Clue(NamedTuple):
    """A `Reason` whose subject is still to be read from a post: its title, or one of its tags."""

    kind: str
    number: int = 0
    """The reason's `count`."""
    post: int | None = None
    """The id of a public post, or of one of the user's own."""
    tag: int | None = None


class Scores(NamedTuple):
    """A method's candidates. Own items and those that the filters bar may be among them."""

    items: Ints
    """Distinct numbers in the snapshot."""
    values: Floats
    explain: Callable[[Ints], Sequence[Sequence[Clue]]] | None = None
    """Given the items that made the cut, each one's clues."""


ItemMethod = Callable[[ItemQuery], Scores]
