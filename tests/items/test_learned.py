"""Tests what the default methods find and what they keep private."""

import random
from dataclasses import replace
from math import sqrt

import pytest

from tagrec_es import InputError, Post, Reason, Settings
from tagrec_es.items.learned import features
from tagrec_es.items.method import ItemQuery
from tagrec_es.items.request import ItemFilters
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import in_order_of_time
from tagrec_es.snapshot.profile import Profile
from tagrec_es.snapshot.snapshot import Snapshot
from tests.items import test_cirtt
from tests.items.sites import DAY, NOW, first_block, holding, kinds, names, random_site, record

LINKS = [
    Post("ada", "own", ["rust"], "Borrow checker internals", time=1),
    Post("bo", "tagged", ["Rust"], "Cargo workspaces", time=2),
    Post("cy", "worded", ["compilers"], "Writing a borrow checker", time=3),
    *(Post(f"cook{n}", "soup", ["food"], "Leek soup", time=4) for n in range(5)),
]


def history(user, items, **fields):
    return [
        Post(user, item, title=item.upper(), time=index, **fields) for index, item in enumerate(items.split())
    ]


def candidates_for(posts, user="ada", now=NOW):
    own = Profile(user, (record(post) for post in posts if post.user == user))
    query = ItemQuery(Snapshot.of(map(record, posts)), own, now, ItemFilters(), Settings())
    return first_block(query)


def values(feature, candidates, items):
    found = dict(
        zip(candidates.snapshot.items.ids[candidates.items].tolist(), feature(candidates), strict=True)
    )
    return [found[short_hash(item)] for item in items.split()]


def test_nearby_weighs_distance_recency_and_popularity():
    candidates = candidates_for(history("ada", "j k") + history("bo", "p j q r") + history("cy", "k r"))
    j, k = 2**-0.7 / sqrt(2), 1 / sqrt(2)
    assert values(features.nearby, candidates, "p q r") == pytest.approx([j, j, (j / sqrt(2) + k) / 2**0.25])
    assert values(features.nearby_after, candidates, "p q") == pytest.approx([0, j])


def test_nearby_reaches_ten_places():
    candidates = candidates_for(history("ada", "x0") + history("bo", " ".join(f"x{n}" for n in range(12))))
    assert values(features.nearby, candidates, "x10 x11") == pytest.approx([1 / sqrt(2 * 10), 0])


def test_the_cirtt_feature_is_cirtts_score():
    posts, now = test_cirtt.ADA + test_cirtt.OTHERS, test_cirtt.NOW
    with holding(posts) as recommender:
        found = recommender.recommend_items("ada", method="cirtt", now=now)
    ours = values(features.cirtt, candidates_for(posts, now=now), " ".join(names(found)))
    assert ours == pytest.approx([result.score for result in found])


def test_what_others_saved_next_comes_first():
    others = [post for user in ("bo", "cy") for post in history(user, "far1 far2 far3 j next")]
    with holding(history("ada", "j") + others) as recommender:
        first = recommender.recommend_items("ada", now=NOW)[0]
    assert (first.item, first.reasons[0]) == ("next", Reason("saved-with", subject="J"))


def test_tags_and_text_carry_a_site_where_nobody_shares_items():
    with holding(LINKS) as recommender:
        found = {result.item: result.reasons for result in recommender.recommend_items("ada", now=NOW)}
    assert found["tagged"][0] == Reason("shared-tag", subject="Rust")
    assert found["worded"][0] == Reason("similar-text", subject="Borrow checker internals")
    assert list(found.items())[2:] == [("soup", (Reason("fallback"), Reason("popular-item", 5)))]
    assert Reason("fallback") not in found["tagged"] + found["worded"]


@pytest.mark.parametrize("user", ["stranger", None])
def test_a_stranger_gets_popular_items_and_is_told_so(user):
    with holding(LINKS) as recommender:
        found = recommender.recommend_items(user, now=NOW)
    assert names(found)[0] == "soup"
    assert [kinds(result) for result in found] == [["fallback", "popular-item"]] + 3 * [
        ["fallback", "saved-by"]
    ]


def test_a_newcomer_starts_from_tags_or_items():
    with holding(LINKS) as recommender:
        by_tag = recommender.recommend_items(tags=["COMPILERS", "unheard of"], now=NOW)
        by_item = recommender.recommend_items(items=["own", "unheard of"], now=NOW)
        with_a_past = recommender.recommend_items("ada", tags=["food"], now=NOW)
        with pytest.raises(InputError, match="cannot start from tags or items"):
            recommender.recommend_items("ada", tags=["food"], method="cirtt")
    assert (by_tag[0].item, by_tag[0].reasons[0]) == ("worded", Reason("shared-tag", subject="compilers"))
    assert sorted(names(by_item)[:2]) + names(by_item)[2:] == ["tagged", "worded", "soup"]
    assert names(with_a_past)[0] == "soup"
    assert all("fallback" not in kinds(result) for result in with_a_past)


def test_a_store_of_one_user():
    with holding(replace(post, user="ada") for post in LINKS) as recommender:
        assert recommender.recommend_items("ada") == []
        assert {"tagged", "worded"} <= set(names(recommender.similar_items("own")))


def test_a_store_with_no_public_post():
    with holding(replace(post, private=True) for post in LINKS) as recommender:
        assert recommender.recommend_items("ada", tags=["rust"], items=["soup"]) == []
        assert recommender.similar_items("own") == []


def results_for_many(recommender, users=range(8)):
    return [
        (recommender.recommend_items(f"u{n}", now=NOW), recommender.similar_items(f"i{n}", now=NOW))
        for n in users
    ]


def test_private_posts_and_tags_change_nothing_for_others():
    site = random_site(0)
    secrets = [replace(post, user="mole", private=True) for post in random_site(1, 200, items=600)]
    privately_tagged = [
        replace(post, tags=(*post.tags, "t1"), private_tags=["t1"])
        for post in site
        if post.user == "u20" and "t1" not in post.tags
    ]
    with holding(site) as recommender:
        before = results_for_many(recommender)
        recommender.add(secrets + privately_tagged)
        assert results_for_many(recommender) == before


def test_private_posts_serve_their_owner():
    site = random_site(0)
    with holding(site) as recommender:
        in_public = recommender.recommend_items("u1", now=NOW)
        recommender.add(replace(post, private=True) for post in site if post.user == "u1")
        in_private = recommender.recommend_items("u1", now=NOW)
    # The lists may differ a little, since the community's term counts no longer include the posts.
    assert len(set(names(in_public)) & set(names(in_private))) >= 8
    assert all("fallback" not in kinds(result) for result in in_private)


def test_every_store_and_order_of_adding_a_backup_gives_the_same(store, namespace):
    site = list(map(in_order_of_time, random_site(0, 500)))
    late = random.Random(0).sample(site, 30)
    with holding(site) as expected, holding(set(site) - set(late), store, namespace=namespace) as recommender:
        recommender.warm()
        recommender.add([*late, Post("passing", "i0", ["t1"], time=50 * DAY)])
        recommender.warm()
        recommender.remove("passing", "i0")
        assert results_for_many(recommender) == results_for_many(expected)


def test_the_work_is_bounded_for_a_huge_user_and_a_huge_item():
    def work(size):
        posts = [Post("ada", f"i{n}", ["all"], "same", time=n) for n in range(size)]
        posts += [
            Post(f"u{n}", item, ["all"], time=n) for n in range(size) for item in (f"i{size - 1}", f"o{n}")
        ]
        candidates = candidates_for(posts)
        return (
            len(candidates.profile.items),
            len(candidates.co_saves.posts),
            len(candidates.items),
            len(candidates.posts.row),
        )

    assert work(1_500) == work(3_000)
