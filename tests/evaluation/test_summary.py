import numpy as np
import pytest
from scipy import stats

from tagrec_es.evaluation import items, tags
from tagrec_es.evaluation.results import Answer
from tagrec_es.evaluation.summary import bootstrap_means, estimate, summarise


def answers(right, users=None, histories=None):
    """Return answers of one tag each, which are right or wrong."""
    users, histories = users or range(len(right)), histories or [1] * len(right)
    cases = zip(right, users, histories, strict=True)
    return [Answer(str(user), history, ["a"], ["a" if ok else "b"], [1]) for ok, user, history in cases]


def test_intervals_agree_with_scipy():
    values = np.random.default_rng(1).exponential(size=400)
    ours = estimate(values.mean(), bootstrap_means(values, range(400)))
    theirs = stats.bootstrap([values], np.mean, method="percentile", random_state=2).confidence_interval
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs), abs=0.015)


def test_a_gap_is_resampled_in_pairs_so_noise_is_told_from_a_small_steady_win():
    best = [index % 2 == 0 for index in range(200)]
    steady = [ok and index >= 16 for index, ok in enumerate(best)]
    unrelated = [not ok for ok in best[:184]] + [False] * 16
    group = summarise(
        {"steady": answers(steady), "best": answers(best), "unrelated": answers(unrelated)}, tags.MEASURES
    )["all"]
    assert group.best == "best"
    assert [result.gap.value for result in group.methods.values()] == pytest.approx([-0.04, 0, -0.04])
    assert [result.gap.is_clear for result in group.methods.values()] == [True, False, False]


def test_a_users_posts_are_resampled_together_unless_users_are_too_few():
    right = [user % 2 == 0 for user in range(20) for _ in range(20)]
    many = summarise({"m": answers(right, [index // 20 for index in range(400)])}, tags.MEASURES)["all"]
    one = summarise({"m": answers(right, ["ada"] * 400)}, tags.MEASURES)["all"]
    assert (many.resampled, one.resampled) == ("users", "posts")
    assert many.methods["m"].metrics["F1"].low < 0.35
    assert 0.44 < one.methods["m"].metrics["F1"].low < 0.5


def test_users_are_grouped_by_their_stored_posts():
    groups = summarise({"m": answers([False, True, False, True], histories=[0, 1, 19, 20])}, items.MEASURES)
    found = {name: (group.cases, group.methods["m"].metrics["nDCG"].value) for name, group in groups.items()}
    assert found == {"all": (4, 0.5), "new": (1, 0), "known": (3, 2 / 3), "light": (2, 0.5), "heavy": (1, 1)}
    assert list(summarise({"m": answers([True])}, items.MEASURES)) == ["all", "light"]


def test_no_list_lowers_the_metrics_and_coverage_but_not_diversity():
    given = [*answers([True]), Answer("bo", 1, ["a"], [], [])]
    result = summarise({"m": given}, items.MEASURES, {"m": np.array([0.8, np.nan])})["all"].methods["m"]
    assert (result.metrics["recall"].value, result.coverage, result.diversity) == (0.5, 0.5, 0.8)
