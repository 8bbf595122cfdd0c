"""The order of every ranked list: the best score first, then the newest, then the lowest hash of the id."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def round_scores(scores: ArrayLike, digits: int = 10) -> NDArray[np.float64]:
    """Round scores to about `digits` significant digits, so that the order of a sum cannot break a tie."""
    mantissa, exponent = np.frexp(np.asarray(scores, np.float64))
    return np.ldexp(mantissa.round(digits), exponent)


def shortlist(scores: NDArray[np.float64], limit: int) -> NDArray[np.intp]:
    """Return the positions of the `limit` best scores, and of any that may tie with the last of them."""
    if len(scores) <= limit or limit == 0:
        return np.arange(min(len(scores), limit))
    last = np.partition(scores, -limit)[-limit]
    return np.flatnonzero(scores >= last - abs(last) * 1e-5)


def order(scores: NDArray[np.float64], times: NDArray[Any], ids: NDArray[Any]) -> NDArray[np.intp]:
    """Return the positions of some entries, best first. The scores must come from `round_scores`."""
    return np.lexsort((ids, -times, -scores))
