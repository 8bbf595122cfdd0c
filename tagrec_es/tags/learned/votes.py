"""A list of posts as voters for the tags that they carry."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tagrec_es.stores.entry import Card

Floats = NDArray[np.float64]


class Votes:
    """Each method gives one value for every tag in `numbers`, and a last one for a tag on no post."""

    def __init__(self, cards: Sequence[Card], numbers: dict[str, int]) -> None:
        """Tags that `numbers` lacks are added to it."""
        self.cards = cards
        self._numbers = numbers
        self.tags = np.array(
            [numbers.setdefault(t, len(numbers)) for card in cards for t in card.tags], np.intp
        )
        self.sizes = np.array([len(card.tags) for card in cards], np.intp)
        self.ranks = np.arange(len(cards))
        self.posts = self.ranks.repeat(self.sizes)
        """With `tags`, the post and the tag of each use."""
        self.times = np.array([card.time for card in cards])

    def __len__(self) -> int:
        return len(self.cards)

    def total(self, weights: NDArray[Any] | None = None) -> Floats:
        """The summed weight of the posts that carry the tag."""
        each = None if weights is None else weights.take(self.posts)
        return np.bincount(self.tags, each, len(self._numbers) + 1).astype(np.float64, copy=False)

    def totals(self, weights: Floats) -> Floats:
        """`total` for each column of a matrix that has a row for each post."""
        carried = np.zeros((len(self._numbers) + 1, len(self)))
        carried[self.tags, self.posts] = 1
        return carried @ weights

    def share(self, weights: NDArray[Any]) -> Floats:
        """The same as a share of all the posts' weight."""
        return self.total(weights / (weights.sum() or 1))

    def first(self) -> NDArray[np.intp]:
        """The place of the first post that carries the tag, or `len(self)` if none does."""
        places = np.full(len(self._numbers) + 1, len(self))
        np.minimum.at(places, self.tags, self.posts)
        return places

    def of_posts(self, values: Floats) -> Floats:
        """For each post, the sum of its tags' values."""
        return np.bincount(self.posts, values.take(self.tags), len(self)).astype(np.float64, copy=False)

    def company(self, likely: Floats) -> Floats:
        """Σ over the other tags s of likely[s] × the share of s's posts that carry the tag too."""
        counts = self.total()
        each = likely / (counts + 1)
        return np.maximum(self.total(self.of_posts(each)) - each * counts, 0)

    def agreement(self) -> float:
        """The chance that a tag of one post is also on another."""
        if len(self) < 2:
            return -1.0
        counts = np.bincount(self.tags)
        return float(counts @ (counts - 1)) / (max(len(self.tags), 1) * (len(self) - 1))
