"""Okapi BM25 with Lucene's idf (STaR's equations 3 and 4). mappings/ gives a cluster the same k1 and b."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

K1 = 2.0
B = 0.75


def idf(frequency: ArrayLike, posts: float) -> NDArray[np.float64]:
    """Return the inverse document frequency of a term that occurs in `frequency` out of `posts` posts."""
    df: NDArray[np.float64] = np.asarray(frequency, np.float64)
    return np.log1p((posts - df + 0.5) / (df + 0.5))


def saturation(count: ArrayLike, length: ArrayLike, mean_length: float) -> NDArray[np.float64]:
    """Return the weight, between 0 and 1, of `count` occurrences of a term in a post of `length` terms."""
    tf: NDArray[np.float64] = np.asarray(count, np.float64)
    return tf / (tf + K1 * (1 - B + B * np.asarray(length, np.float64) / mean_length))
