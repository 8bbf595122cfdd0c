"""The TF-IDF cosines, against dense arithmetic."""

import numpy as np
import pytest

from tagrec_es.items.learned.tf_idf import TermRows, TermVector
from tagrec_es.snapshot.arrays import CooPairs


def sparse_rows(dense):
    return TermRows(CooPairs(*dense.nonzero()), dense[dense.nonzero()], len(dense))


def unit(dense):
    return dense / np.linalg.norm(dense, axis=1, keepdims=True).clip(1e-9)


@pytest.mark.parametrize("terms", [0, 10, 1_000])
def test_cosines_equal_those_of_dense_vectors(terms):
    random = np.random.default_rng(0)
    first, second = (random.uniform(-2, 1, (rows, terms)).clip(0) for rows in (7, 5))
    first[-1] = 0
    expected = unit(first) @ unit(second).T
    assert sparse_rows(first).pairwise_cosines(sparse_rows(second)) == pytest.approx(expected)
    vector = TermVector.unit(np.arange(terms), second[0])
    assert sparse_rows(first).cosines(vector, terms) == pytest.approx(expected[:, 0])


def test_a_repeated_pair_adds_more_to_the_product_than_to_the_length():
    rows = TermRows(CooPairs(np.array([0, 0]), np.array([3, 3])), np.ones(2), 1)
    assert rows.cosines(TermVector.unit(np.array([3]), np.ones(1)), 4) == pytest.approx([np.sqrt(2)])
