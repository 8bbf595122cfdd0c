"""A post is valid however it was made."""

import copy
import pickle
from dataclasses import asdict, replace
from datetime import UTC, datetime

import msgspec
import pandas as pd
import pydantic
import pytest

from tagrec_es import Post, Recommender
from tagrec_es.post import ImportedPost, merge_posts

ADAPTER = pydantic.TypeAdapter(Post)
MAKERS = {
    "pydantic": ADAPTER.validate_python,
    "pydantic from JSON": lambda fields: ADAPTER.validate_json(msgspec.json.encode(fields)),
    "msgspec": lambda fields: msgspec.convert(fields, Post),
    "replace": lambda fields: replace(Post("other", "other"), **fields),
    "pickle": lambda fields: pickle.loads(pickle.dumps(Post(**fields))),
    "deepcopy": lambda fields: copy.deepcopy(ImportedPost(**fields)),
}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_a_post_is_checked_whatever_makes_it(make):
    fields = {"user": "ada", "item": "1", "tags": ["Surprise", "", "SURPRISE"], "private_tags": ["surprise"]}
    post = make(fields | {"time": datetime(2020, 1, 1)})  # noqa: DTZ001
    assert (post.tags, post.public_tags, post.time.tzinfo) == (("Surprise",), (), UTC)
    for wrong in ({"private_tags": ["other"]}, {"user": ""}, {"title": "x" * 32_001}):
        with pytest.raises(
            (ValueError, msgspec.ValidationError), match=r"not among tags|is empty|the limit is"
        ):
            make(fields | wrong)


def test_the_times_of_a_data_frame_are_stored():
    times = [
        pd.Timestamp("2020-01-01 09:00:00.000001234", tz="Asia/Tokyo"),
        pd.Timestamp("2020-01-02"),
        pd.NaT,
    ]
    with Recommender(":memory:") as recommender:
        recommender.add(Post("ada", str(number), time=time) for number, time in enumerate(times))
        stored = [post.time for post in recommender.posts("ada")]
    assert stored == [None, datetime(2020, 1, 1, 0, 0, 0, 1, UTC), datetime(2020, 1, 2, tzinfo=UTC)]


def test_two_versions_of_a_post_merge_with_the_privacy_of_both():
    first = Post("ada", "1", ["Gift", "a"], text="first", time=5)
    second = Post("ada", "1", ["gift", "b"], "Title", "second", time=3, private=True, private_tags=["gift"])
    assert merge_posts(first, second) == Post(
        "ada", "1", ["Gift", "a", "b"], "Title", "first", 3, True, ["Gift"]
    )


COPIERS = {
    "replace": lambda post: replace(post, title="Edited"),
    "pickle": lambda post: pickle.loads(pickle.dumps(post)),
    "asdict": lambda post: Post(**asdict(post)),
    "msgspec": lambda post: msgspec.json.decode(msgspec.json.encode(post), type=Post),
    "pydantic": lambda post: ADAPTER.validate_json(ADAPTER.dump_json(post)),
}


def stored_time(post):
    with Recommender(":memory:") as recommender:
        recommender.add([post])
        return next(recommender.posts()).time


@pytest.mark.parametrize("name", [name for name in MAKERS if name != "replace"])
def test_leaving_the_time_out_differs_from_none_whatever_makes_the_post(name):
    left_out, undated = (MAKERS[name]({"user": "ada", "item": "1"} | more) for more in ({}, {"time": None}))
    assert (left_out.time, left_out) == (None, undated)
    assert datetime.now(UTC) <= stored_time(left_out) <= datetime.now(UTC)
    assert stored_time(undated) is None


@pytest.mark.parametrize("copier", COPIERS.values(), ids=COPIERS)
def test_a_copy_is_dated_as_its_original_would_be(copier):
    assert stored_time(copier(Post("ada", "1"))) is not None
    assert stored_time(copier(Post("ada", "1", time=None))) is None


def test_a_time_that_replaces_a_missing_one_is_kept_and_can_be_cleared():
    dated = replace(Post("ada", "1"), time=5)
    assert stored_time(dated).timestamp() == 5
    assert stored_time(replace(dated, time=None)) is None
