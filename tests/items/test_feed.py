"""The default's lists can be shown as they are: no repeats, several interests, and pages that follow on."""

import time
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from tagrec_es import InputError, Post
from tagrec_es.items import METHODS
from tests.items.sites import DAY, NOW, holding, names, news_site, random_site

GUIDE = "https://example.org/guide"
OTHER_LINKS = [f"{GUIDE}/", f"{GUIDE}#top", f"{GUIDE}?fbclid=1", "http://www.example.org/guide"]
YEAR = 365 * DAY


def test_no_title_comes_twice_but_untitled_items_all_do():
    titles = ["What are you doing this week?", "What are you doing THIS week", "", "", "C", "C++"]
    posts = [Post(f"u{n}", f"i{n}", ["ask"], title, time=n) for n, title in enumerate(titles)]
    posts += [Post(f"u{n}", "shared", ["ask"], title, time=n) for n, title in enumerate(["", titles[0]])]
    with holding([*posts, Post("ada", "own", ["ask"], time=0)]) as recommender:
        for found in (recommender.recommend_items("ada"), recommender.similar_items("own")):
            assert sorted(result.title[:4] for result in found) == ["", "", "C", "C++", "What"]


@pytest.mark.parametrize("private", [False, True])
def test_a_page_that_the_user_has_comes_back_under_no_other_link(private):
    others = [Post(f"u{n}", link, ["kilns"], f"Guide {n}") for n, link in enumerate(OTHER_LINKS)]
    distinct = [Post("cy", f"{GUIDE}?page=2", ["kilns"]), Post("di", f"{GUIDE}#/route", ["kilns"])]
    with holding([Post("ada", GUIDE, ["kilns"], private=private), *others, *distinct]) as recommender:
        assert recommender.status().items == 7
        for found in (
            recommender.recommend_items("ada"),
            recommender.recommend_items(items=[GUIDE]),
            recommender.recommend_items(exclude=[GUIDE]),
            recommender.similar_items(GUIDE),
        ):
            assert set(names(found)) == {post.item for post in distinct}
        assert len(recommender.recommend_items("stranger")) == 3


@pytest.mark.parametrize("method", [None, *METHODS])
def test_a_result_has_the_items_public_tags_its_first_time_and_no_tracking(method):
    link = "https://Example.org/a?id=1&utm_source=bo&gclid=2"
    posts = [
        Post("bo", link, ["Kilns", "gift"], "Kilns", time=5, private_tags=["gift"]),
        Post("cy", link, ["clay", "odd", "kilns"], time=6),
        Post("di", link, ["Clay"], time=7),
        Post("ed", link, ["odd"], time=1, private=True),
        *(Post(user, "both", ["clay"], time=8) for user in ("ada", "bo")),
        Post("flo", "other", ["sails"], time=8),
    ]
    with holding(posts) as recommender:
        first = recommender.recommend_items("ada", method=method)[0]
        assert (first.item, first.tags) == ("https://Example.org/a?id=1", ("Kilns", "clay"))
        assert first.time == datetime.fromtimestamp(5, UTC)
        assert "both" in names(recommender.similar_items(first.item))
        assert first.item not in names(
            recommender.recommend_items("ada", method=method, exclude=[first.item])
        )


def topics_site(own_tags):
    """Return a site with many posts of each of three tags, and a user with the given ones, oldest first."""
    sizes = {"rust": 400, "bread": 900, "boats": 900}
    posts = [Post(f"u{n}", f"{tag}{n}", [tag], time=n) for tag, size in sizes.items() for n in range(size)]
    return posts + [Post("ada", f"own{n}", [tag], time=n) for n, tag in enumerate(own_tags)]


def test_a_user_with_several_interests_sees_them_all_and_one_with_one_sees_that():
    with holding(topics_site(["bread", "boats"] * 4 + ["rust"] * 8)) as recommender:
        recommender.add(Post("bo", f"bos{n}", ["rust"], time=n) for n in range(8))
        mixed, single = (
            Counter(result.tags[0] for result in recommender.recommend_items(user)) for user in ("ada", "bo")
        )
    assert (set(mixed), mixed["rust"]) == ({"rust", "bread", "boats"}, 6)
    assert single == {"rust": 10}


@pytest.fixture(scope="module")
def large():
    with holding(random_site(0, 3_000, users=200, items=2_500) + news_site()) as recommender:
        yield recommender


@pytest.mark.parametrize(
    "options", [{}, {"without_tags": ["t0"]}, {"with_tags": ["t3"]}, {"method": "cirtt"}]
)
@pytest.mark.parametrize(
    ("call", "subject"), [("recommend_items", "u1"), ("recommend_items", None), ("similar_items", "i0")]
)
def test_any_page_is_a_slice_of_the_longest_list(large, call, subject, options):
    def page(**paging):
        return getattr(large, call)(subject, now=NOW, **options, **paging)

    whole = page(limit=1_500)
    assert len(set(names(whole))) == len(whole)
    assert [result.score for result in whole] == sorted((result.score for result in whole), reverse=True)
    for offset, limit in ((0, 3), (0, 100), (0, 300), (10, 10), (195, 60), (1_190, 100)):
        assert page(offset=offset, limit=limit) == whole[offset : offset + limit]


@pytest.mark.parametrize("paging", [{"offset": -1}, {"offset": "1"}, {"offset": 9_995, "limit": 10}])
def test_a_page_past_the_limit_is_refused(large, paging):
    with pytest.raises(InputError, match="offset"):
        large.recommend_items("u1", **paging)


def test_a_post_that_is_added_without_a_time_reaches_a_newcomer():
    with holding([*news_site(), Post("ada", "fresh")]) as recommender:
        assert names(recommender.recommend_items())[0] == "fresh"


@pytest.mark.parametrize(
    ("now", "ahead"),
    [(NOW, 300 * YEAR), (NOW, 2 * YEAR), (time.time() + 50 * YEAR, 300 * YEAR)],
    ids=["centuries", "years", "now-far-ahead-too"],
)
def test_posts_that_are_dated_far_ahead_hold_no_place_in_a_newcomers_list(now, ahead):
    future = [Post(f"seer{n}", f"future{n}", ["t0"], time=NOW + ahead) for n in range(10)]
    with holding(news_site() + future) as recommender:
        assert all("news" in item for item in names(recommender.recommend_items(now=now)))


def test_posts_that_are_dated_far_ahead_hide_no_tags_newest_posts_and_steer_no_feed():
    future = [Post(f"seer{n}", f"future{n}", ["rust"], time=NOW + 300 * YEAR) for n in range(700)]
    posts = topics_site(["bread", "rust", "rust", "rust"])
    with holding([*posts, *future, replace(posts[-4], time=NOW + 300 * YEAR)]) as recommender:
        assert [item[:4] for item in names(recommender.recommend_items("ada", limit=5))] == ["rust"] * 5
