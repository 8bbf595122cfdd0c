"""Ridge regression over a post's neighbours. Unlike in a vote, similar neighbours share their weight.

Site-wide counts of word and tag are not kept, since they add no F1 beside it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tagrec_es.schema.term_counts import TERM_COUNT
from tagrec_es.tags.learned.matrix import Floats

MAX_NEIGHBOURS = 96
"""From 100 rows on, BLAS would wake its threads to solve the regression."""
_PENALTY = 1.0


def ridge_weights(between: NDArray[Any], to_query: NDArray[Any]) -> Floats:
    """Return each neighbour's weight, given their similarities to each other and to the query.

    The prediction for a tag is the summed weight of the neighbours that carry it.
    """
    return np.asarray(np.linalg.solve(between + _PENALTY * np.eye(len(to_query)), to_query), np.float64)


def compare_terms(query: bytes, posts: Sequence[bytes]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Return the cosines among a query and some posts, and which of the query's terms each post has.

    Each is given by its packed terms, and the query has the first row. The terms have no idf, because the
    search has already favoured the rare ones, and common words such as "release" lead to tags too.
    """
    entries = np.frombuffer(b"".join([query, *posts]), TERM_COUNT)
    sizes = np.array([len(query), *map(len, posts)]) // TERM_COUNT.itemsize
    rows = np.arange(len(sizes)).repeat(sizes)
    columns = _numbered(entries["term"])
    values = 1 + np.log(entries["count"], dtype=np.float32)
    values /= np.sqrt(np.bincount(rows, values * values)).take(rows)
    by_term = np.zeros((columns.max() + 1, len(sizes)), np.float32)
    by_term[columns, rows] = values
    by_post = csr_array((values, columns, np.concatenate([[0], sizes.cumsum()])), by_term.T.shape)
    return by_post @ by_term, by_term.take(columns[: sizes[0]], axis=0)[:, 1:] > 0


def _numbered(hashes: NDArray[np.uint32]) -> NDArray[np.int32]:
    """Give equal hashes one number. Sorting them with their positions is much quicker than `np.unique`."""
    pairs = np.sort(hashes.astype(np.uint64) << 32 | np.arange(len(hashes), dtype=np.uint64))
    numbers, in_order = np.zeros(len(hashes), np.int32), pairs >> 32
    numbers[pairs[1:].astype(np.uint32)] = (in_order[1:] != in_order[:-1]).cumsum()
    return numbers
