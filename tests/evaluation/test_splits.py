import random

import pytest

from tagrec_es import Post
from tagrec_es.training import splits
from tests.evaluation import generated


def run_of(user, count, start=0):
    return [Post(user, f"i{time}", ["tag"], time=time) for time in range(start, start + count)]


def test_tags_are_tested_on_the_last_fifth_of_the_tagged_posts_up_to_a_cap():
    posts = run_of("ada", 14)
    mixed = [Post("ada", "untagged", time=99), *reversed(posts)]
    assert splits.newest_tagged(mixed) == (posts[:12], posts[12:])
    assert splits.newest_tagged(mixed, most=1).test == posts[13:]
    assert splits.newest_tagged(posts[:4]) == (posts[:4], [])


def test_for_tags_ties_stay_in_file_order_and_undated_posts_are_oldest():
    tied, undated = [Post("ada", item, ["tag"], time=-5) for item in "dbca"], Post("ada", "e", ["tag"])
    assert splits.newest_tagged([*tied, undated]) == ([undated, *tied[:3]], tied[3:])


def test_a_users_last_post_is_left_out_unless_it_is_the_only_one():
    ada, bo = run_of("ada", 3), run_of("bo", 1, start=9)
    assert splits.last_tagged_of_each_user(bo + ada) == (ada[:2] + bo, ada[2:])


@pytest.mark.parametrize(("count", "held_back"), [(4, 0), (5, 1), (9, 1), (15, 3)])
def test_each_users_newest_fifth_is_rounded_down(count, held_back):
    ada, bo = run_of("ada", count), run_of("bo", 5, start=100)
    assert splits.newest_of_each_user(bo + ada).test == ada[count - held_back :] + bo[4:]


def test_one_cut_in_time_holds_back_the_last_tenth_of_everything():
    ada, bo = run_of("ada", 19), run_of("bo", 1, start=100)
    assert splits.newest_of_all(bo + ada) == (ada[:18], ada[18:] + bo)


@pytest.mark.parametrize("split", [splits.newest_of_each_user, splits.newest_of_all])
def test_for_items_ties_follow_neither_the_file_nor_the_item(split):
    posts = [Post("ada", f"{item:03}", time=1) for item in range(100)]
    test = split(posts).test
    assert split(random.Random(0).sample(posts, len(posts))).test == test
    assert min(post.item for post in test) < "050" < max(post.item for post in test)


@pytest.mark.parametrize(
    "split",
    [splits.newest_tagged, splits.last_tagged_of_each_user, splits.newest_of_each_user, splits.newest_of_all],
)
def test_every_post_is_on_one_side_and_nobodys_test_precedes_their_training(split):
    posts = generated.posts()
    train, test = split(posts)
    assert len(train + test) == len(posts)
    assert set(train + test) == set(posts)
    last = {post.user: post.time for post in train}
    assert all(post.time >= last.get(post.user, post.time) for post in test)
