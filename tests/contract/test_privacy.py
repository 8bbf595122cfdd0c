"""A private post or tag serves its owner fully, and changes nothing that anyone else gets."""

from dataclasses import replace

import pytest

from tagrec_es import Post
from tests.contract.helpers import ITEM_METHODS, TAG_METHODS, recommended, suggested
from tests.stores import site

PUBLIC = [replace(post, private=False) for post in site.posts(200)]


def everything_told(rec, user):
    asked = {"user": user, "now": site.NOW}
    post = {"title": "ranking bread with a secret query", "item": PUBLIC[5].item}
    return [
        *(rec.suggest_tags(method=method, **post, **asked) for method in TAG_METHODS),
        rec.suggest_tags(prefix="s", **asked),
        rec.suggest_tags(tags=["search"], min_users=3, **asked),
        *(rec.recommend_items(method=method, **asked) for method in ITEM_METHODS),
        rec.recommend_items(with_tags=["secret"], **asked),
        *(rec.similar_items(PUBLIC[5].item, method=method, **asked) for method in (None, "cirtt")),
    ]


def test_private_posts_change_no_tag_item_score_or_reason(rec):
    rec.add(PUBLIC)
    before = [everything_told(rec, user) for user in ("user-1", "stranger")]
    assert all(before[0][: len(TAG_METHODS) + 2])
    rec.add(
        Post("spy", item, ["secret", "SEARCH", "Baking"], "secret ranking " * 9, time=site.NOW, private=True)
        for item in [post.item for post in PUBLIC] + [f"https://example.org/only-{n}" for n in range(50)]
    )
    assert [everything_told(rec, user) for user in ("user-1", "stranger")] == before


def test_private_tags_change_nothing_for_others(open_recommender):
    plain, secretive = open_recommender("-plain"), open_recommender("-secretive")
    bare = [Post("spy", post.item, title="ranking bread", time=post.time) for post in PUBLIC[:20]]
    plain.add(PUBLIC + bare)
    secretive.add(
        post
        if post.user == "user-1"
        else replace(post, tags=(*post.tags, "secret"), private_tags=("secret",))
        for post in PUBLIC + bare
    )
    assert everything_told(secretive, "user-1") == everything_told(plain, "user-1")
    assert suggested(secretive, user="spy", title="ranking bread", method="star")[0] == "secret"


def test_a_lone_users_private_posts_serve_them_as_public_ones_would(open_recommender):
    posts = [replace(post, user="ada", item=f"{post.item}/{n}") for n, post in enumerate(PUBLIC[:60])]
    public, private = open_recommender("-public"), open_recommender("-private")
    public.add(posts)
    private.add(replace(post, private=True) for post in posts)
    for asked in ({"title": "Sailing in a tide"}, {"item": "https://example.org/x"}, {"prefix": "s"}):
        theirs, ours = (
            recommender.suggest_tags(user="ada", now=site.NOW, **asked) for recommender in (public, private)
        )
        assert ours
        assert [(result.tag, pytest.approx(result.score, abs=1e-3)) for result in ours] == [
            (result.tag, result.score) for result in theirs
        ]
        assert private.suggest_tags(user="bo", **asked) == []


def test_private_posts_find_their_owner_the_same_items(open_recommender):
    public, private = open_recommender("-public"), open_recommender("-private")
    public.add(PUBLIC)
    private.add(replace(post, private=post.user == "user-1") for post in PUBLIC)
    theirs, ours = (
        recommender.recommend_items("user-1", method="cirtt", now=site.NOW)
        for recommender in (public, private)
    )
    assert ours == theirs


def test_a_post_turned_private_is_never_again_a_hit_a_tag_or_an_item(rec):
    post = Post("ada", "diary", ["Confession"], "My confession")
    rec.add([post, Post("ada", "kiln"), Post("bo", "kiln")])
    assert (suggested(rec, title="confession"), recommended(rec, "bo")) == (["Confession"], ["diary"])
    rec.add([replace(post, private=True)])
    for method in TAG_METHODS:
        assert suggested(rec, user="bo", item="diary", title="confession", method=method) == []
    for method in ITEM_METHODS:
        assert recommended(rec, "bo", method=method) == []
    assert suggested(rec, prefix="con") == []
    assert suggested(rec, user="ada", title="confession") == ["Confession"]


def test_no_reason_names_another_user(rec):
    rec.add(PUBLIC)
    reasons = [
        reason for found in everything_told(rec, "user-1") for result in found for reason in result.reasons
    ]
    assert len(reasons) > 50
    assert not any("user-" in f"{reason} {reason.subject}" for reason in reasons)


@pytest.mark.parametrize("private", [True, False])
def test_a_heavy_users_best_match_is_found_however_many_posts_others_have(rec, private):
    rec.add(Post("ada", f"n{n}", ["news"], f"Python weekly newsletter issue{n}", time=n) for n in range(150))
    rec.add([Post("ada", "k", ["k8s"], "Kubernetes operators explained simply", time=0)])
    asked = {"user": "ada", "title": "Python weekly newsletter: Kubernetes", "now": 200, "only_mine": True}
    before = rec.suggest_tags(**asked)
    rec.add(
        Post("bo", f"b{n}", ["other"], f"Sails rigged afresh part{n}", private=private) for n in range(2_000)
    )
    assert suggested(rec, method="star", **asked)[0] == "k8s"
    assert not private or rec.suggest_tags(**asked) == before
    [found] = rec.suggest_tags(allow=["k8s"], **asked | {"title": "Weekly: Kubernetes"})
    assert "own-similar" in {reason.kind for reason in found.reasons}
