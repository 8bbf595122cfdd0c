"""`similar_items` finds items by their whole text, their tags and their savers, and in a private library."""

from dataclasses import replace

import pytest

from tagrec_es import Post, Reason, Recommender
from tests.items.sites import NOW, holding, kinds, names, news_site

OPENING = "one two three four five six seven eight nine ten"
BLOG = [
    Post("me", "lab", ["servers", "home"], "A small lab", time=1),
    Post("me", "images", ["Servers"], "Disk images", time=2),
    Post("me", "cake", ["cake"], "Lemon drizzle", time=3),
    Post("me", "kayak", ["kayak"], "Down the river", time=4),
    Post("me", "note", [], "Monday", f"{OPENING} glaze crawled in the kiln", time=5),
    Post(
        "me", "later", [], "Tuesday", "alpha beta gamma delta eps zeta eta theta kiln glaze crawled", time=6
    ),
]


@pytest.fixture
def rec(store, namespace):
    with Recommender(store, namespace=namespace) as recommender:
        yield recommender


def test_the_whole_text_counts_even_of_untagged_posts(rec):
    rec.add(replace(post, user=post.item) for post in BLOG)
    [found] = rec.similar_items("note")
    assert (found.item, found.reasons) == ("later", (Reason("shared-word", subject="glaze"),))


def test_the_author_is_no_likeness_but_a_reader_or_a_second_saver_is():
    with holding(BLOG) as recommender:
        assert recommender.similar_items("kayak") == []
        assert names(recommender.similar_items("lab")) == ["images"]
        recommender.add([Post("bo", "kayak", time=7), Post("bo", "own", time=8)])
        assert recommender.similar_items("kayak") == []
        recommender.add([Post("bo", "cake", time=9), Post("cy", "kayak", time=9), Post("cy", "own", time=9)])
        found = {result.item: result.reasons for result in recommender.similar_items("kayak")}
    assert found == {"cake": (Reason("shared-savers", 2),), "own": (Reason("shared-savers", 2),)}


@pytest.mark.parametrize("private", [True, False])
def test_a_self_hosters_library_serves_them_as_a_public_blog_serves_a_visitor(rec, private):
    rec.add(replace(post, private=private) for post in BLOG)
    with holding(BLOG) as public:
        for post in BLOG:
            expected = public.similar_items(post.item)
            found = rec.similar_items(post.item, user="me")
            assert found == [replace(result, score=pytest.approx(result.score)) for result in expected]
    assert names(rec.similar_items("note", user="me")) == ["later"]
    assert not private or rec.similar_items("lab", user="bo") == rec.similar_items("lab") == []


def test_private_posts_join_the_public_items_and_the_users_public_ones_stay_out(rec):
    rec.add(BLOG)
    rec.add(
        [
            Post("ada", "images", ["servers"], time=7),
            Post("ada", "diary", ["servers", "secret"], "My small lab", time=8, private=True),
            Post("ada", "cake", ["home"], "For the lab party", time=9, private=True),
        ]
    )
    found = rec.similar_items("lab", user="ada")
    assert [(result.item, result.title, result.tags) for result in found] == [
        ("diary", "My small lab", ("servers", "secret")),
        ("cake", "For the lab party", ("home",)),
    ]
    assert names(rec.similar_items("diary", user="ada"))[0] == "lab"
    for options in (
        {"with_tags": ["secret"]},
        {"without_tags": ["home"]},
        {"only": ["diary"]},
        {"exclude": ["cake"]},
    ):
        assert names(rec.similar_items("lab", user="ada", **options)) == ["diary"]
    assert names(rec.similar_items("lab", user="ada", newer_than=8)) == ["cake"]


def test_the_author_is_no_likeness_for_an_item_that_somebody_names():
    with holding(BLOG) as recommender:
        assert {kinds(result)[0] for result in recommender.recommend_items(items=["kayak"])} == {"fallback"}
        recommender.add([Post("bo", "kayak", time=7), Post("bo", "cake", time=8)])
        first = recommender.recommend_items(items=["kayak"])[0]
    assert (first.item, kinds(first)[0]) == ("cake", "saved-with")


def test_guests_posts_take_nothing_from_an_authors_list():
    with holding(Post("me", item, ["kilns"], private=item < "c") for item in "abcd") as recommender:
        recommender.add(Post("guest", f"hello{n}", ["greetings"]) for n in range(9))
        for item in "ac":
            assert set(names(recommender.similar_items(item, user="me"))) == set("abcd") - {item}


def test_one_shared_saver_does_not_outrank_the_topic():
    posts = [
        Post("ada", "subject", ["noir"], "Night train", time=1),
        Post("bo", "topic", ["noir", "rain"], "Harbour lights", time=2),
        Post("cy", "chance", ["comedy"], "Picnic", time=3),
        *(Post("di", item, time=4) for item in ("subject", "chance")),
    ]
    with holding(posts) as recommender:
        assert names(recommender.similar_items("subject")) == ["topic", "chance"]


@pytest.mark.parametrize("private", [False, True])
def test_an_item_does_not_list_its_own_title(private):
    posts = [Post("ada", "own", ["ask"], "This week?", private=private)]
    posts += [Post("bo", "again", ["ask"], "This Week"), Post("cy", "other", ["ask"], "Keyboards")]
    with holding(posts) as recommender:
        assert names(recommender.similar_items("own", user="ada")) == ["other"]


def test_private_posts_and_tags_change_nobody_elses_related_items(rec):
    site = news_site(200)
    rec.add(site)

    def lists():
        return [
            rec.similar_items(post.item, user=user, now=NOW) for post in site[:5] for user in (None, "u1")
        ]

    before = lists()
    rec.add(replace(post, user="mole", text=site[0].title, private=True) for post in site)
    rec.add(
        replace(post, tags=(*post.tags, "hush"), private_tags=["hush"]) for post in site if post.user != "u1"
    )
    assert all(before)
    assert lists() == before


def test_a_post_that_another_process_has_just_made_private_lends_no_words(store, namespace, rec):
    rec.add(BLOG)
    assert rec.similar_items("note")
    with Recommender(store, namespace=namespace) as writer:
        writer.add([replace(BLOG[4], private=True)])
    assert rec.similar_items("note") == []


def test_the_many_posts_of_one_item_do_not_crowd_out_the_other_hits():
    pair = BLOG[4], replace(BLOG[4], item="copy", title="On Monday")
    copies = [replace(post, user=f"u{n}") for n in range(150) for post in pair]
    with holding([*copies, BLOG[5]]) as recommender:
        found = recommender.similar_items("note")
    assert names(found) == ["copy", "later"]
    assert kinds(found[0]) == ["similar-text", "shared-savers"]
