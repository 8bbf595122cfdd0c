"""Bad input gets one clear error that names the cause."""

import itertools
from datetime import UTC, datetime, timedelta, timezone

import pytest

from tagrec_es import InputError, Post, Recommender, Settings


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"user": 7}, "user must be a string, not int"),
        ({"item": ""}, "item is empty"),
        ({"tags": "python"}, r"write \['python'\]"),
        ({"tags": None}, "tags must be a list"),
        ({"tags": ["a", 1]}, "each of tags must be a string"),
        ({"tags": ["x" * 2_001]}, "the limit is 2,000"),
        ({"tags": map(str, range(1_001))}, "the limit is 1,000"),
        ({"title": "\ud83d"}, "surrogate"),
        ({"time": "2020-01-01"}, "datetime, Unix seconds or None"),
        ({"time": 1.7e12}, "Unix seconds"),
        ({"time": float("nan")}, "years 1 to 9999"),
        ({"time": True}, "not bool"),
        ({"private": "no"}, "True or False"),
        ({"tags": ["a"], "private_tags": ["b"]}, "not among tags"),
    ],
)
def test_a_bad_post(fields, cause):
    with pytest.raises(InputError, match=cause):
        Post(**{"user": "ada", "item": "1"} | fields)


def test_a_post_tidies_what_is_not_ambiguous():
    post = Post("ada", "1", iter(["Go", "", "GO", "c"]), private_tags=["go"])
    assert (post.tags, post.private_tags, post.public_tags) == (("Go", "c"), ("Go",), ("c",))
    noon = datetime(2020, 1, 1, 12, tzinfo=UTC)
    for time in (noon.timestamp(), noon.replace(tzinfo=None), noon.astimezone(timezone(timedelta(hours=9)))):
        assert Post("ada", "1", time=time).time.isoformat() == "2020-01-01T12:00:00+00:00"


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda rec: rec.add(Post("a", "1")), "not one Post"),
        (lambda rec: rec.suggest_tags(title="x", method="stra"), "unknown method 'stra': choose from .*star"),
        (lambda rec: rec.suggest_tags(title=None), "title must be a string"),
        (lambda rec: rec.suggest_tags(limit=-1), "limit must be a whole number"),
        (lambda rec: rec.suggest_tags(deny="spam"), "not one string"),
        (lambda rec: rec.suggest_tags(alow=["a"]), "no option 'alow'"),
        (lambda rec: rec.suggest_tags(aliases={"a": "b", "B": "A"}), "circle"),
        (lambda rec: rec.suggest_tags_many(["title"]), "must be a Post"),
        (lambda rec: rec.suggest_tags_many([], method="cirtt"), "unknown method"),
        (lambda rec: rec.recommend_items(7), "user must be a string"),
        (lambda rec: rec.recommend_items("a", method="star"), "unknown method 'star'"),
        (lambda rec: rec.similar_items("1", now="today"), "now must be a datetime"),
        (lambda rec: rec.save_settings(timeout=3), "no option 'timeout'"),
        (lambda _: Settings(alpha=1.5), "alpha: .* less than or equal to 1"),
        (lambda rec: rec.add([], progress="bar"), "progress must be a function"),
        (lambda rec: rec.suggest_tags(now=10**400), "a number of about 401 digits"),
        (lambda rec: rec.suggest_tags(limit=10**5000), "the limit is 1,000,000"),
        (lambda _: Post("a", "1", itertools.repeat("tag")), "the limit is 100,000"),
        (lambda _: Settings(timeout=1e300), "timeout: .* less than or equal to 86400"),
        (lambda _: Settings(alfa=1), "alfa: no such setting"),
        (lambda _: Settings(language="klingon"), "choose from"),
        (lambda _: Recommender(":memory:", namespace="a,*"), "namespace"),
        (lambda _: Recommender("localhost:9200"), "put http://"),
        (lambda _: Recommender(9200), "not int"),
    ],
)
def test_a_bad_call(call, cause):
    with Recommender(":memory:") as recommender, pytest.raises(InputError, match=cause):
        call(recommender)
