"""Checks each of CIRTT's formulas against a worked example."""

from math import exp, log, sqrt

import numpy as np
import pytest

from tagrec_es import Post, Reason, Settings, bll
from tagrec_es.items import cf
from tagrec_es.items.cirtt import post_levels
from tagrec_es.items.method import ItemQuery
from tagrec_es.items.request import ItemFilters
from tagrec_es.schema.ids import short_hash
from tagrec_es.snapshot.profile import Profile
from tagrec_es.snapshot.snapshot import Snapshot
from tests.items.sites import holding, names, record

# At NOW the ages plus one are 16 and 4, so a use of a tag is worth 1/4 or 1/2.
NOW = 100
ADA = [Post("ada", "a", ["x"], "A", time=85), Post("ada", "b", ["x", "y"], "B", time=97)]
X, Y = 0.75 / 1.25, 0.5 / 1.25
HAVE = {"bo": "ac", "cy": "abcd", "di": "de"}
OTHERS = [Post(user, item, time=1) for user, items in HAVE.items() for item in items]


def query(**settings):
    snapshot = Snapshot.of(map(record, ADA + OTHERS))
    return ItemQuery(snapshot, Profile("ada", map(record, ADA)), NOW, ItemFilters(), Settings(**settings))


def by_name(query, neighbours):
    known = {short_hash(user): user for user in HAVE}
    return {known[query.snapshot.users.ids[user]]: value for user, value in zip(*neighbours, strict=True)}


def test_base_level_is_the_log_of_the_decayed_uses():
    levels = bll.base_level(np.array([0, 0, 1]), np.array([85.0, 97, 97]), NOW, 0.5)
    assert levels == pytest.approx([log(1 / 4 + 1 / 2), log(1 / 2)])


def test_base_level_follows_the_decay():
    assert bll.base_level(np.array([0]), np.array([97.0]), NOW, 2) == pytest.approx([log(1 / 16)])


def test_a_use_after_now_counts_as_made_now():
    assert bll.base_level(np.array([0, 1]), np.array([100.0, 500]), NOW, 0.5) == pytest.approx([0, 0])


@pytest.mark.parametrize("shift", [0, -2_000, 2_000])
def test_levels_are_normalised_by_softmax(shift):
    expected = [1 / (1 + exp(1)), exp(1) / (1 + exp(1))]
    assert bll.normalised(np.array([0.0, 1]) + shift) == pytest.approx(expected)


def test_a_post_weighs_the_sum_of_its_tags_levels():
    assert post_levels(Profile("ada", map(record, ADA)), NOW, 0.5) == pytest.approx([X, X + Y])


def test_an_untagged_post_weighs_the_mean_of_the_tagged_or_one():
    untagged = Post("ada", "z", time=99)
    levels = post_levels(Profile("ada", map(record, [*ADA, untagged])), NOW, 0.5)
    assert levels == pytest.approx([X, X + Y, (2 * X + Y) / 2])
    assert post_levels(Profile("ada", [record(untagged)]), NOW, 0.5) == pytest.approx([1])


def test_users_are_compared_by_the_cosine_of_their_items():
    item_query = query()
    cosines = cf.user_cosines(item_query, cf.other_savers(item_query))
    assert by_name(item_query, cosines) == pytest.approx({"bo": 1 / sqrt(2 * 2), "cy": 2 / sqrt(2 * 4)})


def test_only_the_nearest_users_are_neighbours():
    item_query = query(neighbours=1)
    assert list(
        by_name(item_query, cf.nearest(item_query, cf.user_cosines(item_query, cf.other_savers(item_query))))
    ) == ["cy"]


@pytest.mark.parametrize("private", [False, True])
def test_the_score_sums_item_cosines_times_levels(private):
    own = [Post(post.user, post.item, post.tags, post.title, time=post.time, private=private) for post in ADA]
    with holding(own + OTHERS) as recommender:
        found = recommender.recommend_items("ada", method="cirtt", now=NOW)
    # a has 3 savers, and b, c and d have 2. Only di has e, and di is no neighbour.
    c = 2 / sqrt(2 * 3) * X + 1 / sqrt(2 * 2) * (X + Y)
    d = 1 / sqrt(2 * 3) * X + 1 / sqrt(2 * 2) * (X + Y)
    assert [(result.item, result.score) for result in found] == [
        ("c", pytest.approx(c)),
        ("d", pytest.approx(d)),
    ]
    assert found[1].reasons == (Reason("saved-with", subject="B"), Reason("similar-users", 1))


def test_a_user_with_no_neighbour_gets_nothing():
    with holding([*OTHERS, Post("ada", "z")]) as recommender:
        assert recommender.recommend_items("ada", method="cirtt") == []


def test_similar_items_are_ranked_by_the_cosine_of_their_savers():
    with holding(ADA + OTHERS) as recommender:
        found = recommender.similar_items("d", method="cirtt")
    assert names(found)[0] == "e"
    expected = {"e": 1 / sqrt(2), "b": 1 / 2, "c": 1 / 2, "a": 1 / sqrt(6)}
    assert {result.item: result.score for result in found} == pytest.approx(expected)
