"""The measures of one ranked list. A curve holds a measure at each length from 1 to k."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Sequence
from unicodedata import normalize

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Floats = NDArray[np.float64]

TAGS = 5
"""The length of a list of tags in the ECML PKDD 2009 Discovery Challenge."""
ITEMS = 20
"""The length of a list of items in the CIRTT paper."""


def challenge_form(tag: str) -> str:
    """What the challenge compares: letters and digits, without case. A tag that has none stays whole."""
    return "".join(filter(str.isalnum, normalize("NFKC", tag).casefold())) or tag


def precision_recall(suggested: Sequence[str], given: Iterable[str], k: int = TAGS) -> Floats:
    """Two curves for one post: hits over tags returned (0 for none), and hits over the tags it was given.

    Tags of one form count once, on either side.
    """
    truth = set(map(challenge_form, given))
    forms = [challenge_form(tag) for tag in suggested[:k]]
    returned = [set(forms[:length]) for length in range(1, k + 1)]
    hits = np.array([len(each & truth) for each in returned])
    return np.array([hits / [len(each) or 1 for each in returned], hits / (len(truth) or 1)])


def f1(precision: ArrayLike, recall: ArrayLike) -> Floats:
    """The harmonic mean. The challenge takes it after averaging precision and recall over the posts."""
    total = np.add(precision, recall)
    return np.asarray(2 * np.multiply(precision, recall) / np.where(total > 0, total, 1), np.float64)


def challenge_f1(answers: Iterable[tuple[Sequence[str], Iterable[str]]], k: int = TAGS) -> float:
    """F1@k over some posts, each as the tags suggested and the tags given."""
    pairs = [precision_recall(suggested, given, k)[:, -1] for suggested, given in answers]
    return float(f1(*np.mean(pairs, axis=0))) if pairs else 0.0


def hits(ranked: Sequence[Hashable], relevant: Collection[Hashable], k: int = ITEMS) -> Floats:
    """For each of the first k places, 1 if a relevant item stands there.

    The next three take this and the number of relevant items, or rows of this and a column of numbers.
    """
    found = [item in relevant for item in ranked[:k]]
    return np.array(found + [False] * (k - len(found)), np.float64)


def ndcg(hits: Floats, relevant: int | Floats) -> Floats:
    """The curve of nDCG. The ideal list is cut at the same length."""
    places = np.arange(hits.shape[-1])
    gains = 1 / np.log2(places + 2)
    return np.cumsum(hits * gains, axis=-1) / np.cumsum(gains * (places < relevant), axis=-1)


def average_precision(hits: Floats, relevant: int | Floats) -> Floats:
    """The curve of AP: the precision at each hit, summed and divided by the number of relevant items."""
    precision = np.cumsum(hits, axis=-1) / np.arange(1, hits.shape[-1] + 1)
    return np.cumsum(hits * precision, axis=-1) / relevant


def recall(hits: Floats, relevant: int | Floats) -> Floats:
    return np.cumsum(hits, axis=-1) / relevant


def diversity(lists: sparse.csr_array, unit_vectors: sparse.csr_array) -> Floats:
    """For each row of lists × items: the mean of 1 − cosine over its pairs of items; NaN with no pair.

    The cosines of all ordered pairs add up to |Σ v|² − Σ |v|², so no pair is ever formed.
    """
    cosines = _squared_lengths(lists @ unit_vectors) - lists @ _squared_lengths(unit_vectors)
    lengths = lists.sum(axis=1)
    return np.asarray(1 - cosines / np.where(lengths > 1, lengths * (lengths - 1), np.nan), np.float64)


def _squared_lengths(rows: sparse.csr_array) -> Floats:
    return sparse.csr_array((rows.data**2, rows.indices, rows.indptr), rows.shape).sum(axis=1)
