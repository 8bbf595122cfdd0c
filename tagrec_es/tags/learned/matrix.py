"""A list of posts as a sparse posts × tags matrix of ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tagrec_es.concurrency.forks import cached_property
from tagrec_es.schema.records import PostRecord
from tagrec_es.snapshot.arrays import count_distinct

Floats = NDArray[np.float64]


class TagMatrix:
    """A matrix with a row for each post and a column for each tag, plus a last column that is all zeros.

    The last column gives the features of a tag that is on no fetched post. Products use `bincount`, because
    at this size scipy's cost more to set up, and those of BLAS would wake its threads.
    """

    def __init__(self, posts: Sequence[PostRecord], columns: Mapping[str, int]) -> None:
        self.posts = posts
        self.ranks = np.arange(len(posts))
        self.sizes = np.array([len(post.tags) for post in posts], np.intp)
        """The number of tags on each post."""
        self._width = len(columns) + 1
        self._rows = self.ranks.repeat(self.sizes)
        self._columns = np.array([columns[key] for post in posts for key in post.tags], np.intp)
        self.assignments = len(self._columns)
        """The number of ones in the matrix."""
        self.counts: Floats = np.bincount(self._columns, None, self._width).astype(np.float64)
        """The number of posts that carry each tag."""

    def __len__(self) -> int:
        return len(self.posts)

    def tag_sums(self, weights: NDArray[Any]) -> Floats:
        """Return, for each tag, the summed weight of the posts that carry it."""
        if not self.assignments:
            return self.counts
        sums: NDArray[Any] = np.bincount(self._columns, weights.take(self._rows), self._width)
        return sums

    def tag_shares(self, weights: NDArray[Any]) -> Floats:
        """Return `tag_sums` as shares of the weight of all the posts."""
        return self.tag_sums(weights / (weights.sum() or 1)) if self.assignments else self.counts

    def people_shares(self) -> Floats:
        """Return, for each tag, the smoothed share of the posts' users who gave it."""
        numbers: dict[int, int] = {}
        users = np.array([numbers.setdefault(post.user, len(numbers)) for post in self.posts])
        return count_distinct(self._columns, users.take(self._rows), self._width) / (len(numbers) + 1)

    def many_tag_sums(self, weights: Floats) -> Floats:
        """Return a row of `tag_sums` for each row of weights."""
        size = len(weights) * self._width
        cells = np.add.outer(np.arange(0, size, self._width), self._columns)
        sums = np.bincount(cells.ravel(), weights.take(self._rows, axis=1).ravel(), size)
        return sums.reshape(-1, self._width).astype(np.float64, copy=False)

    def post_sums(self, values: NDArray[Any]) -> Floats:
        """Return, for each post, the sum of the values of its tags."""
        return np.bincount(self._rows, values.take(self._columns), len(self)).astype(np.float64, copy=False)

    def at_first_post(self, values: NDArray[Any], otherwise: float) -> Floats:
        """Return, for each tag, the value of the first post that carries it, or `otherwise` if none does."""
        return np.concatenate((values, (float(otherwise),))).take(self._first_rows)

    def cooccurrence(self, weights: Floats) -> Floats:
        """Return, for each tag t, the sum over other tags s of weights[s] × the share of s's posts with t."""
        per_post = weights / (self.counts + 1)
        return np.maximum(self.tag_sums(self.post_sums(per_post)) - per_post * self.counts - 1e-9, 0)

    def agreement(self) -> float:
        """Return the probability that a tag of one post is on another too, or NaN without two posts."""
        if len(self) < 2 or not self.assignments:
            return np.nan
        return float(self.counts @ (self.counts - 1)) / (self.assignments * (len(self) - 1))

    @cached_property
    def _first_rows(self) -> NDArray[np.intp]:
        rows = np.full(self._width, len(self))
        np.minimum.at(rows, self._columns, self._rows)
        return rows
