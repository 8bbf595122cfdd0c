"""A list of posts as voters for the tags that they carry: a sparse posts × tags matrix of ones."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tagrec_es.schema.records import PostRecord

Floats = NDArray[np.float64]


class Votes:
    """Each result has a value for every tag in `numbers`, and a last one for a tag on no post.

    The products are `bincount`s. At this size scipy's cost more to set up, and BLAS's would wake threads.
    """

    def __init__(self, records: Sequence[PostRecord], numbers: dict[str, int]) -> None:
        """Tags that `numbers` lacks are added to it. Ask nothing until every list has added its own."""
        self.records = records
        self._numbers = numbers
        self._tags = np.array(
            [numbers.setdefault(t, len(numbers)) for record in records for t in record.tags], np.intp
        )
        self.sizes = np.array([len(record.tags) for record in records], np.intp)
        self.ranks = np.arange(len(records))
        self._posts = self.ranks.repeat(self.sizes)
        self.uses = len(self._tags)

    def __len__(self) -> int:
        return len(self.records)

    @cached_property
    def counts(self) -> Floats:
        return np.bincount(self._tags, None, len(self._numbers) + 1).astype(np.float64)

    def total(self, weights: NDArray[Any]) -> Floats:
        """The summed weight of the posts that carry the tag."""
        if not self.uses:
            return self.counts
        sums: NDArray[Any] = np.bincount(self._tags, weights.take(self._posts), len(self._numbers) + 1)
        return sums

    def share(self, weights: NDArray[Any]) -> Floats:
        """The same as a share of all the posts' weight."""
        return self.total(weights / (weights.sum() or 1)) if self.uses else self.counts

    def totals(self, weights: Floats) -> Floats:
        """A row of `total` for each row of weights."""
        width = len(self._numbers) + 1
        cells = np.add.outer(np.arange(0, len(weights) * width, width), self._tags)
        sums = np.bincount(cells.ravel(), weights.take(self._posts, axis=1).ravel(), len(weights) * width)
        return sums.reshape(-1, width).astype(np.float64, copy=False)

    def at_first(self, values: NDArray[Any], otherwise: float) -> Floats:
        """The value of the first post that carries the tag."""
        return np.concatenate((values, (float(otherwise),))).take(self._first)

    def of_posts(self, values: NDArray[Any]) -> Floats:
        """For each post, the sum of its tags' values."""
        return np.bincount(self._posts, values.take(self._tags), len(self)).astype(np.float64, copy=False)

    def company(self, likely: Floats) -> Floats:
        """Σ over the other tags s of likely[s] × the share of s's posts that carry the tag too."""
        each = likely / (self.counts + 1)
        return np.maximum(self.total(self.of_posts(each)) - each * self.counts - 1e-9, 0)

    def agreement(self) -> float:
        """The chance that a tag of one post is also on another."""
        if len(self) < 2:
            return -1.0
        return float(self.counts @ (self.counts - 1)) / (self.uses * (len(self) - 1))

    @cached_property
    def _first(self) -> NDArray[np.intp]:
        places = np.full(len(self._numbers) + 1, len(self))
        np.minimum.at(places, self._tags, self._posts)
        return places
