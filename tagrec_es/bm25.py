"""Okapi BM25 with Lucene's idf: STaR's equations 3 and 4. The cluster's copy is in mappings/."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

K1 = 2.0
B = 0.75


def idf(frequency: ArrayLike, posts: float) -> NDArray[np.float64]:
    """How telling a term is that `frequency` of `posts` posts contain."""
    df: NDArray[np.float64] = np.asarray(frequency, np.float64)
    return np.log1p((posts - df + 0.5) / (df + 0.5))


def saturation(count: ArrayLike, length: ArrayLike, mean_length: float) -> NDArray[np.float64]:
    """What `count` occurrences in a post of `length` terms are worth, from 0 towards 1."""
    tf: NDArray[np.float64] = np.asarray(count, np.float64)
    return tf / (tf + K1 * (1 - B + B * np.asarray(length, np.float64) / mean_length))
