"""A user may save one link with several click ids. Those posts are of one item, and count once."""

import pytest

from tagrec_es import Post
from tagrec_es.evaluation import Selection
from tests.items.sites import holding, kinds, names

LINK = "https://example.org/a"
ONE, TWO = f"{LINK}?fbclid=1", f"{LINK}?fbclid=2"


def test_a_draft_with_another_click_id_is_a_repost_and_one_with_the_same_is_an_edit():
    with holding([Post("me", ONE, title="Kilns")]) as recommender:
        found = [recommender.similar_items(link, title="Kilns", user="me") for link in (TWO, ONE, LINK)]
    assert list(map(names, found)) == [[LINK], [], []]


def test_an_empty_first_save_does_not_hide_the_title_and_tags_of_a_later_one():
    with holding([Post("ada", ONE)]) as recommender:
        recommender.recommend_items("me")
        recommender.add([Post("ada", LINK, ["clay"], "Kilns")])
        [found] = recommender.recommend_items("me", with_tags=["clay"])
    assert found.title == "Kilns"


def test_an_item_is_not_related_by_the_words_of_a_post_that_does_not_count():
    posts = [Post("ada", ONE, title="Banana bread", time=1), Post("ada", TWO, title="Wood kilns", time=2)]
    with holding([*posts, Post("bo", "other", title="Old wood kilns")]) as recommender:
        assert recommender.similar_items("other") == []


def test_a_users_own_posts_of_one_item_are_listed_once():
    posts = [
        Post("me", LINK, title="Wood kilns", private=True),
        Post("me", ONE, title="Old wood kilns", private=True, url="https://example.org/b"),
    ]
    with holding(posts) as recommender:
        [found] = recommender.similar_items(title="Firing wood kilns", user="me")
    assert "same-link" not in kinds(found)


@pytest.mark.parametrize("method", [None, "cf-binary", "cirtt"])
def test_the_users_repeats_of_an_item_do_not_weigh_more(method):
    saved = {"me": [LINK, "b"], "ada": [LINK, "p"], "bo": ["b", "q"]}
    with holding(Post(user, item, time=1) for user in saved for item in saved[user]) as recommender:
        before = recommender.recommend_items("me", method=method, now=9)
        recommender.add(Post("me", f"{LINK}?gclid={n}", time=1) for n in range(9))
        assert recommender.recommend_items("me", method=method, now=9) == before


def test_an_item_is_lone_if_one_person_saved_it():
    select = Selection(drop_lone_items=True).apply
    assert [len(select([Post("ada", ONE), Post(user, TWO)])) for user in ("ada", "bo")] == [0, 2]
