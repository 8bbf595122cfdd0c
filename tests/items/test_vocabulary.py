"""A site's aliases and blocked tags apply to the filters, the evidence and the results of item calls."""

from dataclasses import replace

import pytest

from tagrec_es import Post, Reason, Recommender, Tag
from tests.items.sites import NOW, holding, names, news_site

LISTED = [Tag("JavaScript", aliases=["js", "ecmascript"]), Tag("ifttt", aliases=["via-ifttt"], blocked=True)]
POSTS = [
    Post("ada", "long", ["javascript", "ifttt"], time=1),
    Post("bo", "short", ["JS", "web"], time=2),
    Post("cy", "both", ["js", "ecmascript"], time=3),
    Post("di", "cake", ["via-ifttt", "baking"], time=4),
    Post("ed", "kayak", ["ifttt"], time=5),
]
SCRIPTS = {"long", "short", "both"}


@pytest.fixture
def rec():
    with holding(POSTS) as recommender:
        recommender.recommend_items()  # Descriptions from before the vocabulary are now cached.
        recommender.save_vocabulary(LISTED)
        yield recommender


@pytest.mark.parametrize("method", [None, "popular"])
@pytest.mark.parametrize("tag", ["JavaScript", "js", "ECMAScript"])
def test_a_filter_takes_any_name_of_a_tag_for_all(rec, tag, method):
    assert set(names(rec.recommend_items(with_tags=[tag], method=method))) == SCRIPTS
    assert set(names(rec.recommend_items(with_tags=[tag, "js"], method=method))) == SCRIPTS
    assert names(rec.recommend_items(with_tags=[tag, "web"], method=method)) == ["short"]
    assert set(names(rec.recommend_items(without_tags=[tag], method=method))) == {"cake", "kayak"}


def test_a_blocked_tag_still_filters(rec):
    assert set(names(rec.recommend_items(without_tags=["ifttt"]))) == {"short", "both"}


@pytest.mark.parametrize("tag", ["JavaScript", "ecmascript"])
def test_a_seed_finds_every_name_and_the_reason_gives_the_listed_one(rec, tag):
    found = {result.item: result.reasons[0] for result in rec.recommend_items(tags=[tag], limit=3)}
    listed = Reason("shared-tag", subject="JavaScript")
    assert found == {"long": replace(listed, subject="javascript"), "short": listed, "both": listed}


def test_results_show_no_alias_and_no_blocked_tag_until_the_list_is_emptied(store, namespace):
    with holding(POSTS, store, namespace=namespace) as rec:
        rec.save_vocabulary(LISTED)
        with Recommender(store, namespace=namespace) as other:
            assert {result.item: result.tags for result in other.recommend_items()} == {
                "long": ("javascript",),
                "short": ("JavaScript", "web"),
                "both": ("JavaScript",),
                "cake": ("baking",),
                "kayak": (),
            }
        rec.save_vocabulary([])
        assert {result.tags for result in rec.recommend_items()} == {post.tags for post in POSTS}


@pytest.mark.parametrize(
    ("blocked", "expected"),
    [("webdesign", [(("web-design",), "web-design")]), ("web-design", []), ("web design", [])],
)
def test_a_tag_is_shown_exactly_where_it_links_items(blocked, expected):
    with holding([Post("ada", "a", ["web-design"]), Post("bo", "b", ["web-design"])]) as rec:
        rec.save_vocabulary([Tag(blocked, blocked=True)])
        found = [(result.tags, result.reasons[0].subject) for result in rec.similar_items("a")]
    assert found == expected


def test_a_closed_list_admits_no_other_tag(rec):
    rec.save_vocabulary(LISTED, closed=True)
    assert {tag.lower() for result in rec.recommend_items() for tag in result.tags} == {"javascript"}
    assert {result.reasons[0].kind for result in rec.recommend_items(tags=["web"])} == {"fallback"}


@pytest.mark.parametrize("private", [False, True])
def test_an_alias_makes_items_alike_and_a_blocked_tag_does_not(private):
    with holding(replace(post, user="me", private=private) for post in POSTS) as rec:
        assert names(rec.similar_items("long", user="me")) == ["kayak"]
        rec.save_vocabulary(LISTED)
        assert [
            (result.item, result.tags, result.reasons) for result in rec.similar_items("long", user="me")
        ] == [
            ("both", ("JavaScript",), (Reason("shared-tag", subject="JavaScript"),)),
            ("short", ("JavaScript", "web"), (Reason("shared-tag", subject="JavaScript"),)),
        ]
        assert rec.similar_items("kayak", user="me") == []
        assert set(names(rec.similar_items("both", user="me", with_tags=["ecmascript"]))) == {"long", "short"}


def test_a_blocked_tag_leaves_the_lists_of_a_site_that_never_had_it():
    site = news_site(300)

    def lists(rec):
        feeds = [rec.recommend_items(post.user, now=NOW) for post in site[:10]]
        return feeds + [rec.similar_items(post.item, now=NOW) for post in site[:10]]

    marked = [replace(post, tags=["ifttt", *post.tags]) if n % 3 else post for n, post in enumerate(site)]
    with holding(site) as clean, holding(marked) as rec:
        assert list(map(names, lists(rec))) != list(map(names, lists(clean)))
        rec.save_vocabulary(LISTED)
        assert lists(rec) == lists(clean)


def test_one_person_with_two_names_for_a_tag_is_not_two_people(rec):
    rec.add([Post("spam", "cake", ["js", "ecmascript", "javascript"], time=9)])
    assert rec.recommend_items(only=["cake"])[0].tags == ("baking",)


def test_a_narrow_filter_reaches_the_old_items_of_every_name():
    old = [Post(f"old{n}", f"old{n}", [("js", "javascript")[n % 2]], time=n) for n in range(6)]
    with holding(old + news_site()) as rec:
        rec.save_vocabulary(LISTED)
        assert names(rec.recommend_items(with_tags=["ecmascript"], now=NOW)) == names(old[::-1])
