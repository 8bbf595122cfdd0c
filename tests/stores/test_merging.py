"""The merger that reading and syncing share."""

from contextlib import closing

import pytest

from tagrec_es.post import ImportedPost, Post
from tagrec_es.schema.ids import id_of
from tagrec_es.stores.merging import Merged, Merger


@pytest.mark.parametrize(("one_may_publish", "kind"), [(True, Post), (False, ImportedPost)])
def test_the_caller_decides_whether_one_record_may_publish_a_post(one_may_publish, kind):
    with closing(Merger(one_may_publish=one_may_publish)) as merger:
        merger.add(ImportedPost("ada", "a", ["x"], time=None), 4)
        merger.add(Post("ada", "a", ["y"]), 5)
        merger.finish()
        [(post, place, _)] = merger
    assert (type(post), post.tags, post.auto_time, place) == (kind, ("x", "y"), True, 4)


def test_a_record_that_overflows_is_known_before_any_post_and_passes_on_its_privacy():
    first, second = (Post("ada", "a", [f"{c}{n}" for n in range(600)], private=c == "y") for c in "xy")
    with closing(Merger(one_may_publish=False)) as merger:
        for position, post in enumerate([first, Post("ada", "b"), second]):
            merger.add(post, position)
        merger.finish()
        assert [(overflow.record, overflow.place) for overflow in merger.overflows()] == [(second, 2)]
        assert (merger.count(), merger.lacking([id_of(first), "other"])) == (2, {"other"})
        whole, _ = (result.post for result in merger if isinstance(result, Merged))
    assert (whole.tags, whole.private) == (first.tags, True)
