from math import log2, sqrt

import ir_measures
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ir_measures import AP, RR, P, R, SetP, SetR, nDCG
from scipy import sparse

from tagrec_es.evaluation import tags
from tagrec_es.evaluation.results import Answer
from tagrec_es.training import metrics

NAMES = st.sampled_from([f"n{index}" for index in range(30)])
RANKED, RELEVANT = st.lists(NAMES, min_size=1, unique=True), st.sets(NAMES, min_size=1)


def oracle(measures, ranked, relevant):
    run = {"q": {name: float(-place) for place, name in enumerate(ranked)}}
    found = ir_measures.calc_aggregate(measures, {"q": dict.fromkeys(relevant, 1)}, run)
    return pytest.approx([found[measure] for measure in measures])


@settings(max_examples=40)
@given(RANKED, RELEVANT)
def test_item_metrics_agree_with_ir_measures_at_every_length(ranked, relevant):
    hits = metrics.hits(ranked, relevant)
    for ours, theirs in ((metrics.ndcg, nDCG), (metrics.average_precision, AP), (metrics.recall, R)):
        assert ours(hits, len(relevant)) == oracle([theirs @ k for k in range(1, 21)], ranked, relevant)


@settings(max_examples=40)
@given(RANKED, RELEVANT)
def test_tag_metrics_agree_with_ir_measures_at_every_length(ranked, relevant):
    curves = metrics.precision_recall(ranked, relevant)
    for k in range(1, 6):
        assert curves[:, k - 1] == oracle([SetP, SetR], ranked[:k], relevant)


@settings(max_examples=40)
@given(RANKED, RELEVANT)
def test_tag_metrics_at_a_fixed_length_agree_with_ir_measures(ranked, relevant):
    measures = tags.measures(k=8, fill=True)
    [means] = measures.of_answers([Answer("ada", 0, [tag.upper() for tag in relevant], ranked, [])])
    curves = measures.of_means(means)
    for name, theirs in {"precision": P, "recall": R, "MRR": RR, "nDCG": nDCG}.items():
        assert curves[name] == oracle([theirs @ k for k in range(1, 9)], ranked, relevant)


def test_at_a_fixed_length_a_second_spelling_and_an_empty_rank_are_misses():
    hits, relevant = metrics.tag_hits(["x", "Web 2.0", "web20"], ["WEB-2_0", "web 2.0", "y"], k=4)
    assert (hits.tolist(), relevant) == ([0, 1, 0, 0], 2)
    assert metrics.precision(hits) == pytest.approx([0, 1 / 2, 1 / 3, 1 / 4])


def test_item_metrics_by_hand_for_many_lists_at_once():
    hits = np.array([metrics.hits(ranked, {"a", "b"}, k=3) for ranked in (["x", "a", "b"], [])])
    relevant = np.array([[4], [2]])
    gain = 1 / log2(3) + 1 / 2
    assert metrics.ndcg(hits, relevant)[:, -1] == pytest.approx([gain / (1 + gain), 0])
    assert metrics.average_precision(hits, relevant)[:, -1] == pytest.approx([(1 / 2 + 2 / 3) / 4, 0])
    assert metrics.recall(hits, relevant)[:, -1] == pytest.approx([2 / 4, 0])


def test_tags_match_by_letters_and_digits_and_a_form_counts_once():
    precision, recall = metrics.precision_recall(["Web 2.0", "web20", "🍵", "été"], ["WEB-2_0", "🚲", "ÉTÉ"])
    assert precision == pytest.approx([1, 1, 1 / 2, 2 / 3, 2 / 3])
    assert recall == pytest.approx([1 / 3, 1 / 3, 1 / 3, 2 / 3, 2 / 3])


def test_f1_is_taken_after_averaging_and_no_answer_counts_as_zero():
    answers = [(["a"], ["a", "b"]), (["a", "x", "y", "z"], ["a"]), ([], ["a"])]
    precision, recall = (1 + 1 / 4) / 3, (1 / 2 + 1) / 3
    assert metrics.challenge_f1(answers) == pytest.approx(2 * precision * recall / (precision + recall))
    assert metrics.challenge_f1([([], ["a"])]) == metrics.challenge_f1([]) == 0


def test_diversity_is_the_mean_distance_of_pairs():
    vectors = sparse.csr_array([[1, 0], [1, 0], [sqrt(0.5), sqrt(0.5)], [0, 0]])
    lists = sparse.csr_array([[1.0, 1, 0, 0], [1, 1, 1, 0], [1, 0, 0, 1], [1, 0, 0, 0], [0, 0, 0, 0]])
    expected = [0, 2 * (1 - sqrt(0.5)) / 3, 1, np.nan, np.nan]
    assert metrics.diversity(lists, vectors) == pytest.approx(expected, nan_ok=True)
