"""The metrics of ranked lists. A curve holds a metric's value at each list length from 1 to k."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from tagrec_es.normalization import normalize

Floats = NDArray[np.float64]

TAGS = 5
"""The length of a list of tags in the ECML PKDD 2009 Discovery Challenge."""
ITEMS = 20
"""The length of a list of items in the CIRTT paper."""
RELATED = 10
"""The length of a list of related items."""


def challenge_form(tag: str) -> str:
    """Return a tag's letters and digits without case, as the challenge compares them, or else the tag."""
    return "".join(filter(str.isalnum, normalize("NFKC", tag).casefold())) or tag


def precision_recall(suggested: Sequence[str], given: Iterable[str], k: int = TAGS) -> Floats:
    """Return the curves of precision and recall for one post.

    Precision divides the hits by the tags suggested, and is 0 if there are none. Recall divides them by the
    tags that the post was given. Tags with the same challenge form count once, on either side.
    """
    truth = set(map(challenge_form, given))
    forms = [challenge_form(tag) for tag in suggested[:k]]
    returned = [set(forms[:length]) for length in range(1, k + 1)]
    hits = np.array([len(listed & truth) for listed in returned])
    return np.array([hits / [len(listed) or 1 for listed in returned], hits / (len(truth) or 1)])


def f1(precision: ArrayLike, recall: ArrayLike) -> Floats:
    """Return the harmonic mean. The challenge takes it after averaging precision and recall over posts."""
    total = np.add(precision, recall)
    return np.asarray(2 * np.multiply(precision, recall) / np.where(total > 0, total, 1), np.float64)


def challenge_f1(answers: Iterable[tuple[Sequence[str], Iterable[str]]], k: int = TAGS) -> float:
    """Return F1@k over some posts, given the suggested and the true tags of each."""
    pairs = [precision_recall(suggested, given, k)[:, -1] for suggested, given in answers]
    return float(f1(*np.mean(pairs, axis=0))) if pairs else 0.0


def hits(ranked: Sequence[Hashable], relevant: Collection[Hashable], k: int = ITEMS) -> Floats:
    """Return 1 for each of the first k ranks that brings a relevant item, and 0 for the others.

    `ndcg`, `average_precision` and `recall` take these hits and the count of relevant items. To score many
    lists at once, give them a row of hits for each list and a column of counts.
    """
    found = [item in relevant and item not in ranked[:rank] for rank, item in enumerate(ranked[:k])]
    return np.array(found + [False] * (k - len(found)), np.float64)


def tag_hits(suggested: Sequence[str], given: Iterable[str], k: int = TAGS) -> tuple[Floats, int]:
    """Return the `hits` of some tags and the count of relevant ones. Both go by the challenge form."""
    truth = set(map(challenge_form, given))
    return hits([challenge_form(tag) for tag in suggested[:k]], truth, k), len(truth)


def precision(hits: Floats) -> Floats:
    """Return the curve of hits / k, in which a rank that a short list leaves empty is a miss."""
    return np.cumsum(hits, axis=-1) / np.arange(1, hits.shape[-1] + 1)


def ndcg(hits: Floats, relevant: int | Floats) -> Floats:
    """Return the curve of nDCG. The ideal list is cut at the same length."""
    ranks = np.arange(hits.shape[-1])
    gains = 1 / np.log2(ranks + 2)
    return np.cumsum(hits * gains, axis=-1) / np.cumsum(gains * (ranks < relevant), axis=-1)


def average_precision(hits: Floats, relevant: int | Floats) -> Floats:
    """Return the curve of AP, which sums the precision at each hit and divides by `relevant`."""
    return np.cumsum(hits * precision(hits), axis=-1) / relevant


def recall(hits: Floats, relevant: int | Floats) -> Floats:
    """Return the curve of recall."""
    return np.cumsum(hits, axis=-1) / relevant


def reciprocal_rank(hits: Floats) -> Floats:
    """Return the curve of 1 / the rank of the first hit, which is 0 until there is one."""
    return np.maximum.accumulate(hits / np.arange(1, hits.shape[-1] + 1), axis=-1)


def diversity(lists: sparse.csr_array, unit_vectors: sparse.csr_array) -> Floats:
    """Return the mean of 1 − cosine over each list's pairs of items, or NaN for a list with no pair.

    `lists` is a matrix of lists × items. The cosines of all ordered pairs add up to |Σ v|² − Σ |v|², so no
    pair is ever formed.
    """
    cosines = _squared_lengths(lists @ unit_vectors) - lists @ _squared_lengths(unit_vectors)
    lengths = lists.sum(axis=1)
    return np.asarray(1 - cosines / np.where(lengths > 1, lengths * (lengths - 1), np.nan), np.float64)


def _squared_lengths(rows: sparse.csr_array) -> Floats:
    return sparse.csr_array((rows.data**2, rows.indices, rows.indptr), rows.shape).sum(axis=1)
