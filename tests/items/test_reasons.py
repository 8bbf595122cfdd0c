"""Every kind of item reason is checked against the stored posts."""

from collections import Counter

import pytest

from tagrec_es import Post, Reason
from tagrec_es.items import METHODS
from tests.items.sites import DAY, holding, kinds, random_site

NOW = 45 * DAY


def words_in(post):
    return set(post.title.split())


def is_true(reason, result, site, user, given):
    """Check a reason the slow way. `given` has the user's posts, or those of the given item."""
    posts = [post for post in site if post.item == result.item]
    savers, given_items = {post.user for post in posts}, {post.item for post in given}
    named = [post for post in given if reason.subject == (post.title or post.item)]
    co_savers = {post.user for post in site if post.item in given_items} - {user}
    shared_words = max((len(words_in(post) & set(result.title.split())) for post in named), default=0)
    match reason.kind:
        case "saved-with":
            return any(post.user in savers and post.item in {own.item for own in named} for post in site)
        case "similar-users":
            return 0 < reason.count <= len(savers)
        case "shared-savers":
            return reason.count == len(savers & co_savers) > 0
        case "shared-tag":
            on_given = any(reason.subject in post.tags for post in site if post.item in given_items)
            return on_given and reason.subject in result.tags
        case "similar-text":
            return shared_words >= 2 or reason.subject == result.title
        case "same-title":
            return any(post.title == result.title for post in given)
        case "shared-word":
            theirs = {*result.title.split(), *result.tags}
            return reason.subject in theirs and any(reason.subject in words_in(post) for post in given)
        case "popular-item":
            return reason.count == len(savers) >= 3
        case "saved-by":
            return reason.count == len(savers)
        case "recent-item":
            return any(post.time and 0 <= NOW - post.time.timestamp() <= 7 * DAY for post in posts)
        case "fallback":
            return set(kinds(result)) <= {"fallback", "popular-item", "saved-by", "recent-item"}
    return False


def test_every_reason_of_every_method_is_true():
    checked = Counter()
    for size, users, items in ((800, 30, 400), (800, 400, 20_000), (800, 400, 60), (40, 20, 400)):
        site = random_site(2, size, users=users, items=items)
        site.append(Post("echo", "echo", title=f"{site[0].title} again", time=0))
        with holding(site) as recommender:
            lists = [
                (user, [post for post in site if post.user == user], found)
                for user in ("u1", "u2", "u3", "stranger")
                for method in (None, *METHODS)
                for found in [
                    recommender.recommend_items(user, method=method, limit=8 if method else 40, now=NOW)
                ]
            ] + [
                (None, [post for post in site if post.item == item], found)
                for item in (post.item for post in site[:4])
                for method in (None, "cirtt")
                for found in [recommender.similar_items(item, method=method, limit=30, now=NOW)]
            ]
        for user, given, found in lists:
            for result in found:
                assert set(kinds(result)) - {"fallback"}
                assert all(is_true(reason, result, site, user, given) for reason in result.reasons), result
                checked.update(kinds(result))
    assert len(checked) == 11


@pytest.mark.parametrize("method", [None, "popular"])
def test_an_item_is_popular_only_with_many_savers_for_its_site(method):
    sizes = {"hit": 40, "liked": 4, "pair": 2, "lone": 1}
    with holding(
        Post(f"u{n}", item, time=0) for item, size in sizes.items() for n in range(size)
    ) as recommender:
        found = [str(result.reasons[-1]) for result in recommender.recommend_items(method=method)]
    assert found[1:] == ["it is popular, saved by 4 people", "2 people saved it", "1 person saved it"]


def test_an_item_is_recent_for_a_week_and_never_if_it_is_undated_or_ahead():
    times = {"new": NOW - 6 * DAY, "old": NOW - 8 * DAY, "undated": None, "ahead": NOW + 9 * DAY}
    with holding(Post(item, item, time=time) for item, time in times.items()) as recommender:
        found = recommender.recommend_items(now=NOW)
    assert [result.item for result in found if "recent-item" in kinds(result)] == ["new"]


def test_two_savers_make_nothing_popular():
    with holding(Post(user, "pair", time=0) for user in ("ada", "bo")) as recommender:
        assert recommender.recommend_items()[0].reasons == (Reason("fallback"), Reason("saved-by", 2))


def test_a_genre_or_a_year_is_not_a_word_that_two_titles_share():
    posts = [Post(f"u{n}", f"i{n}", title=f"Film{n}", text="Comedy Drama") for n in range(60)]
    posts += [
        Post("ada", "boy", title="About a Boy (2002)", text="Comedy Drama"),
        Post("bo", "boys", title="The Boys (2006)", text="Comedy Drama"),
        Post("cy", "year", title="Solaris (2002)"),
    ]
    with holding(posts) as recommender:
        for found in (
            recommender.recommend_items("ada", limit=99),
            recommender.similar_items("boy", limit=99),
        ):
            reasons = {result.item: kinds(result) for result in found}
            assert reasons["boys"][0] == "shared-word"
            assert "shared-word" not in reasons.get("year", [])


def test_a_tag_that_an_item_is_not_shown_with_is_no_reason_and_no_likeness():
    posts = [Post("ada", "own", ["kilns"], time=1), Post("bo", "loom", ["looms"], time=2)]
    with holding([*posts, Post("cy", "loom", ["kilns"], time=3)]) as recommender:
        assert "shared-tag" not in kinds(recommender.recommend_items("ada")[0])
        assert recommender.similar_items("own") == []


def test_a_few_common_words_do_not_make_two_posts_read_alike():
    posts = [
        Post("ada", "hostel", title="Should I book a hostel in France in advance?"),
        Post("bo", "train", title="Must I book the Sydney night train in advance?"),
        Post("cy", "hostels", title="Booking hostels in France"),
    ]
    with holding(posts) as recommender:
        for found in (recommender.recommend_items("ada"), recommender.similar_items("hostel")):
            assert [(result.item, result.reasons[0]) for result in found] == [
                ("hostels", Reason("similar-text", subject=posts[0].title)),
                ("train", Reason("shared-word", subject="advance")),
            ]


def test_a_contraction_is_no_shared_word():
    posts = [Post("ada", "own", title="I'd sail, I’m sure"), Post("bo", "other", title="I’d walk, I'm told")]
    with holding(posts) as recommender:
        assert kinds(recommender.recommend_items("ada")[0])[0] == "fallback"
