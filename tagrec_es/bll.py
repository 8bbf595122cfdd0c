"""Base-level learning: how present a tag is in a person's memory (Anderson and Schooler)."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


def base_level(tags: NDArray[Any], times: NDArray[Any], now: float, decay: float) -> NDArray[np.float64]:
    """CIRTT's equation 2: BLL(u, t) = ln Σ age^−d, given each use's tag (0, 1, ...) and time.

    Ages are in seconds plus one, and a use later than `now` counts as made at `now`.
    """
    ages = np.maximum(now - times, 0) + 1
    return np.log(np.bincount(tags, ages**-decay))


def normalised(levels: NDArray[np.float64]) -> NDArray[np.float64]:
    """The softmax over a user's tags, which maps their levels into 0 to 1."""
    weights: NDArray[np.float64] = np.exp(levels - levels.max(initial=-np.inf))
    return weights / (weights.sum() or 1)
