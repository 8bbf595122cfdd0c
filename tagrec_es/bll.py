"""Base-level learning (BLL), Anderson and Schooler's model of how readily a person recalls something."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


def base_level(tags: NDArray[Any], times: NDArray[Any], now: float, decay: float) -> NDArray[np.float64]:
    """Return BLL(u, t) = ln Σ age^−d for each of a user's tags (CIRTT's equation 2).

    `tags` and `times` have the tag's index and the time of each use of a tag.
    Ages are in seconds plus one, and a use later than `now` counts as made at `now`.
    """
    ages = np.maximum(now - times, 0) + 1
    return np.log(np.bincount(tags, ages**-decay))


def normalised(levels: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the softmax of a user's base levels, which lie between 0 and 1 and add up to 1."""
    weights: NDArray[np.float64] = np.exp(levels - levels.max(initial=-np.inf))
    return weights / (weights.sum() or 1)
