"""On a site whose items are its own ids, a post's url tells which page an item leads to."""

from dataclasses import replace

import pytest

from tagrec_es import Post
from tests.items.sites import holding, names

KILN, GLAZE, SPAM = "https://example.org/kiln", "https://example.org/glaze", "https://spam.example/"
POSTS = [
    Post("ada", "1", ["pots"], "Building a kiln", time=1, url=f"{KILN}?utm_source=x&fbclid=1"),
    Post("bo", "2", ["pots"], "My brick oven", time=2, url="http://www.example.org/kiln/"),
    Post("cy", "3", ["pots"], "Glazes", time=3, url=GLAZE),
    Post("di", "4", ["pots"], "Clay", time=4),
]


def test_a_result_has_its_url_without_tracking(store, namespace):
    with holding([POSTS[0], *POSTS[2:]], store, namespace=namespace) as rec:
        for method in (None, "popular"):
            found = {result.item: result.url for result in rec.recommend_items(method=method)}
            assert found == {"1": KILN, "3": GLAZE, "4": ""}


@pytest.mark.parametrize(
    ("item", "urls", "shown"),
    [
        ("1", [KILN, SPAM], KILN),
        ("1", [KILN, "", "", SPAM], KILN),
        ("1", ["", SPAM], ""),
        ("1", [SPAM, KILN, KILN], KILN),
        ("1", ["", "", KILN, KILN], KILN),
        (KILN, [SPAM, ""], ""),
        (KILN, [GLAZE], GLAZE),
    ],
)
def test_no_one_account_redirects_an_item_that_others_saved(item, urls, shown):
    with holding(Post(f"u{n}", item, time=n, url=url) for n, url in enumerate(urls)) as rec:
        rec.add(Post(f"mole{n}", item, time=-1, url=SPAM, private=True) for n in range(5))
        assert [result.url for result in rec.recommend_items()] == [shown]


def test_no_page_comes_twice_or_comes_back_to_its_saver():
    with holding(POSTS) as rec:
        assert len({"1", "2"} & set(names(rec.recommend_items()))) == 1
        rec.add([Post("ed", "9", url=KILN, private=True), Post("flo", KILN, private=True)])
        for user in ("ada", "ed", "flo"):
            assert set(names(rec.recommend_items(user))) == {"3", "4"}
        assert set(names(rec.similar_items("1"))) == {"3", "4"}


@pytest.mark.parametrize("named", ["1", KILN])
def test_an_id_or_its_url_names_the_page(named):
    with holding(POSTS) as rec:
        for options in ({"exclude": [named]}, {"items": [named]}):
            assert set(names(rec.recommend_items(**options))) == {"3", "4"}
        assert rec.recommend_items(items=[named])[0].reasons[0].kind == "shared-tag"
        assert set(names(rec.similar_items(named))) == {"3", "4"}


def test_a_url_finds_a_private_post_for_its_owner_alone():
    with holding(replace(post, user="me", private=True) for post in POSTS) as rec:
        assert {(result.item, result.url) for result in rec.similar_items(KILN, user="me")} == {
            ("3", GLAZE),
            ("4", ""),
        }
        assert rec.similar_items(KILN, user="bo") == []


def test_a_later_savers_url_does_not_make_an_item_that_page():
    with holding([*POSTS, Post("spam", "4", time=9, url=GLAZE)]) as rec:
        assert "4" in names(rec.recommend_items("cy", exclude=[GLAZE]))
