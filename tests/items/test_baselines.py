"""Checks the CIRTT paper's baselines against small worked examples."""

from math import log, sqrt

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from tagrec_es import Post, Recommender
from tagrec_es.items import huang, zheng
from tagrec_es.schema.analysis import Analysis, Analyzer
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import index_post
from tagrec_es.snapshot.arrays import CooMatrix, CooPairs
from tagrec_es.snapshot.columns import DAY
from tagrec_es.snapshot.profile import Profile

BASELINES = ["popular", "cf-binary", "cf-tags", "zheng", "huang"]


def saved(user, *entries, **fields):
    """Return posts from entries of the form "item tag tag", a day apart."""
    return [
        Post(user, item, tags, time=day * DAY, **fields)
        for day, (item, *tags) in enumerate(map(str.split, entries))
    ]


ADA = ("a x", "b x y")
OTHERS = [*saved("bo", "a x", "c x"), *saved("cy", "a y", "b y", "c z", "d y"), *saved("di", "e w")]


def scores(posts, method, user="ada", **settings):
    with Recommender(":memory:", settings=settings) as recommender:
        recommender.add(posts)
        return listed(recommender, method, user)


def listed(recommender, method, user="ada"):
    return {
        result.item: result.score for result in recommender.recommend_items(user, method=method, now=9 * DAY)
    }


def cosine(a, b):
    return np.dot(a, b) / np.linalg.norm(a) / np.linalg.norm(b)


def test_popular_counts_posts():
    assert scores(saved("ada", *ADA) + OTHERS, "popular") == {"c": 2, "d": 1, "e": 1}


def test_cf_binary_sums_the_cosines_of_those_who_have_the_item():
    bo, cy = 1 / sqrt(2 * 2), 2 / sqrt(2 * 4)
    assert scores(saved("ada", *ADA) + OTHERS, "cf-binary") == approx({"c": bo + cy, "d": cy})


def test_cf_tags_finds_neighbours_by_tag_counts():
    bo, cy = cosine([2, 1, 0], [2, 0, 0]), cosine([2, 1, 0], [0, 3, 1])
    assert scores(saved("ada", *ADA) + OTHERS, "cf-tags") == approx({"c": bo + cy, "d": cy})


@pytest.mark.parametrize(("method", "items"), [("cf-binary", {"c", "d"}), ("cf-tags", {"c"})])
def test_only_the_nearest_users_vote(method, items):
    assert set(scores(saved("ada", *ADA) + OTHERS, method, neighbours=1)) == items


def test_zheng_weighs_a_post_by_its_tags_shares_of_its_own_user():
    users, uses = np.array([0, 0, 0, 1]), CooPairs(np.array([0, 1, 1, 3]), np.array([7, 7, 8, 7]))
    assert zheng.tag_weights(users, uses) == approx([2 / 3, 2 / 3 + 1 / 3, 0, 1])


def test_zheng_halves_a_post_over_its_users_span_of_at_least_a_day():
    users, days = np.array([0, 0, 0, 1, 1, 2]), np.array([0, 5, 10, 3, 3.5, 4])
    assert zheng.time_weights(users, days * DAY) == approx([0.5, 2**-0.5, 1, 2**-0.5, 1, 1])


def test_zheng_finds_neighbours_by_both_weights():
    ada = [2 / 3 + 1 / 2, 1 + 1, 0, 0]
    bo = cosine(ada, [1 + 1 / 2, 0, 1 + 1, 0])
    cy = cosine(ada, [3 / 4 + 1 / 2, 3 / 4 + 2 ** (-2 / 3), 1 / 4 + 2 ** (-1 / 3), 3 / 4 + 1])
    assert scores(saved("ada", *ADA) + OTHERS, "zheng") == approx({"c": bo + cy, "d": cy})


def test_huang_weighs_tags_by_uses_recency_and_duration_and_a_post_by_its_best():
    analyzer = Analyzer(Analysis.of("english"))
    posts = saved("ada", "a old long", "b", "c long mid", "d mid", "e new")
    profile = Profile("ada", [index_post(post, analyzer).own for post in posts])
    raw = {"old": 1, "long": 2 * (1 + 2 / 8 + 2 / 8), "mid": 2 * (1 + 3 / 8 + 1 / 8), "new": 1 + 4 / 8}
    weights = dict(zip(profile.tags.tolist(), huang.tag_weights(profile), strict=True))
    assert weights == approx({short_hash(tag): weight / 3 for tag, weight in raw.items()})
    assert huang.post_weights(profile) == approx([1, 0, 1, 1, 0.5])


def test_huang_counts_only_rows_with_posts_in_idf():
    counts = CooMatrix(np.array([0, 0, 2]), np.array([0, 1, 0]), np.array([5.0, 2, 1]))
    rows, idf = huang.tf_idf(counts, np.array([7, 0, 1]), tags=2)
    assert idf == approx([0, log(2), log(2)])
    assert rows.toarray().tolist() == [[0, 1], [0, 0], [0, 0]]


def test_huang_ranks_by_likeness_of_tags_to_the_users_items():
    idf = np.log(5 / np.array([3, 3, 1]))  # These are for x, y and z, over five items.
    a, b, c, d = np.array([[2, 1, 0], [1, 2, 0], [1, 0, 1], [0, 1, 0]]) * idf
    # x is ada's weightiest tag and is on both of her items, so each weighs 1.
    expected = {"c": cosine(c, a) + cosine(c, b), "d": cosine(d, a) + cosine(d, b)}
    assert scores(saved("ada", *ADA) + OTHERS, "huang") == approx(expected)


@pytest.mark.parametrize("method", ["cf-binary", "cf-tags", "zheng"])
def test_private_posts_serve_their_owner_as_public_ones_do(method):
    entries = (*ADA, "only-mine secret")
    public = scores(saved("ada", *entries) + OTHERS, method)
    assert scores(saved("ada", *entries, private=True) + OTHERS, method) == approx(public)


def test_huang_counts_private_tags_on_the_owners_items():
    x, y, z, secret = np.log(5 / np.array([2, 3, 1, 1]))  # The public tags alone decide the idf.
    mine = [0, y, 0, secret]
    expected = {
        "a": cosine([x, y, 0, 0], mine),
        "b": cosine([0, y, 0, 0], mine),
        "d": cosine([0, y, 0, 0], mine),
    }
    found = scores(saved("ada", "only-mine y secret", private=True) + OTHERS, "huang")
    assert found == approx(expected | {"c": cosine([x, 0, z, 0], mine)})


@pytest.mark.parametrize("method", BASELINES)
def test_private_posts_and_tags_change_nothing_for_others(method):
    posts = saved("ada", *ADA) + OTHERS
    hidden = [
        *saved("eve", "a x", "f x y", private=True),
        Post("di", "e", ["w", "x"], time=0, private_tags=["x"]),
    ]
    assert scores(posts + hidden, method) == scores(posts, method)


@pytest.mark.parametrize("method", BASELINES)
def test_a_change_counts_at_once(method, store, namespace):
    posts, later = saved("ada", *ADA) + OTHERS, saved("eve", "a x new", "f x y")
    with Recommender(store, namespace=namespace) as recommender:
        recommender.add(posts)
        assert listed(recommender, method) == approx(scores(posts, method))
        recommender.add(later)
        recommender.remove("cy", "d")
        recommender.remove("di", "e")
        left = [post for post in posts + later if post.item not in "de"]
        assert listed(recommender, method) == approx(scores(left, method))


@pytest.mark.parametrize("method", BASELINES[1:])
def test_no_neighbour_means_no_list(method):
    assert scores(OTHERS, method, user="di") == {}
    assert scores(OTHERS, method, user="stranger") == {}
    assert scores(saved("ada", *ADA, private=True), method) == {}


@pytest.mark.parametrize(("method", "items"), [("cf-tags", []), ("zheng", ["b"]), ("huang", [])])
def test_posts_need_neither_tags_nor_times(method, items):
    assert list(scores([Post("ada", "a"), Post("bo", "a"), Post("bo", "b")], method)) == items
