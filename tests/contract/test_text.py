"""Text stays text, and spelling is kept."""

import random
import unicodedata

import pytest

from tagrec_es import Post, checks
from tests.contract.helpers import recommended, suggested
from tests.stores import site

AWKWARD = [
    "a,b",
    "*",
    "_all",
    'x" OR "1"="1',
    "(a|b).*[c]{2}\\~<1-2>@#&",
    "../_search?q=%20",
    "[bold]\x1b[31m",
    "\x00",
    " ",
    "line\nbreak\u2028",
    "null",
    "👩‍🔬",
    "مرحبا",
    "{count}",
]


def test_any_string_is_a_user_an_item_a_title_and_a_tag(rec):
    posts = [Post(text, text, [text], f"{text} word{n}", time=None) for n, text in enumerate(AWKWARD)]
    rec.add(posts)
    assert site.in_order(rec.posts()) == site.in_order(posts)
    for n, text in enumerate(AWKWARD):
        assert list(rec.posts(text)) == [posts[n]]
        assert suggested(rec, user=text, title=f"{text} word{n}", method="star")[0] == text
        assert text in suggested(rec, user=text, item=text, title=text, prefix=text, min_users=1)
        found = rec.recommend_items("someone", with_tags=[text])
        assert [(result.item, result.title) for result in found] == [(text, posts[n].title)]
    assert [rec.forget(text) for text in AWKWARD] == [1] * len(AWKWARD)


@pytest.mark.parametrize("letter", ["x", "ΐ", "𝄠", "語"])
def test_strings_at_the_limits(rec, letter):
    user, item, tag = letter * checks.MAX_USER, letter * checks.MAX_ITEM, letter * checks.MAX_TAG
    post = Post(user, item, [tag], "kiln " + letter * 9_000, letter * checks.MAX_TEXT, time=None)
    rec.add([post])
    assert list(rec.posts(user)) == [post]
    assert suggested(rec, user=user, item=item, title=post.title, text=post.text) == [tag]
    assert suggested(rec, prefix=tag) == [tag]
    assert recommended(rec, "someone") == [item]


def test_long_runs_of_marks_are_kept_as_given_and_compared_in_their_canonical_order(rec):
    marks = "a" + "\u0301\u0316" * 995
    ordered = unicodedata.normalize("NFC", marks)
    post = Post("ada", f"https://{marks}.org/", [marks], f"kiln {marks}", marks * 100, time=None)
    rec.add([post])
    assert rec.reindex() == 1
    assert list(rec.posts()) == [post]
    assert suggested(rec, title="kiln", prefix=ordered) == [marks]
    assert suggested(rec, title="kiln", deny=[ordered]) == []
    assert recommended(rec, "someone", with_tags=[ordered]) == [post.item]
    assert rec.remove("ada", f"https://{ordered}.org/") == 1


def test_a_long_text_and_many_tags(rec):
    text = " ".join(f"word{n}" for n in range(20_000))
    tags = [f"word{n}" for n in range(checks.MAX_TAGS)]
    rec.add([Post("ada", "1", tags, text=text), Post("bo", "2", tags, text=text)])
    assert len(rec.suggest_tags(user="ada", text=text, method="star")) == 5
    assert rec.suggest_tags(user="ada", text=text, tags=tags[:500])
    assert set(suggested(rec, user="ada", prefix="word99", limit=20)) == {
        f"word99{n}" for n in ("", *range(10))
    }


def test_c_and_cpp_and_csharp_stay_three_tags(rec):
    rec.add(Post("ada", tag, [tag], f"Learning {tag}") for tag in ("C", "C++", "C#"))
    for tag in ("C", "C++", "C#"):
        assert suggested(rec, title=f"{tag.lower()} idioms", method="star") == [tag]
        assert suggested(rec, title=f"{tag.lower()} idioms")[0] == tag


@pytest.mark.parametrize("method", [None, "star"])
def test_the_users_own_spelling_else_that_of_most_people(rec, method):
    title = "Espresso" if method else "Unrelated"  # `star` counts the people of its hits.
    rec.add(
        [
            Post("a", "1", ["cafe\u0301"], "Espresso"),
            Post("b", "2", ["Café"], title),
            Post("c", "3", ["Café"], title),
            Post("d", "4", ["CAFÉ"], "Unrelated", private=True),
        ]
    )
    assert suggested(rec, user="e", title="espresso", method=method) == ["Café"]
    assert suggested(rec, user="d", title="espresso", method=method) == ["CAFÉ"]
    rec.add(Post("f", str(n), ["café"], title) for n in range(3))
    assert suggested(rec, user="e", title="espresso", method=method) == ["Café"]
    rec.add([Post("g", "5", ["café"], title)])
    assert suggested(rec, user="e", title="espresso", method=method) == ["café"]


def test_own_spelling_is_found_in_a_large_vocabulary(rec):
    rec.add(Post("ada", str(n), [f"tag{n % 600}"], private=True) for n in range(1_200))
    rec.add([Post("ada", "old", ["ZEBRA"], private=True), Post("bo", "1", ["zebra"], "Stripes")])
    assert suggested(rec, user="ada", title="stripes", method="star") == ["ZEBRA"]


def test_an_items_title_is_the_commonest_among_its_public_posts(rec):
    titles = ["Kilns", "Kilns", "Ovens", "", "", ""]
    rec.add(Post(f"u{n}", "item", title=title, time=n) for n, title in enumerate(titles))
    rec.add(Post(f"p{n}", "item", title="Ovens", private=True) for n in range(3))
    assert [result.title for result in rec.recommend_items("someone")] == ["Kilns"]


def test_text_without_spaces_is_searchable(rec):
    rec.add([Post("a", "1", ["苔"], "苔の育て方"), Post("a", "2", ["自転車"], "自転車の修理")])
    assert suggested(rec, title="盆栽の育て方", method="star") == ["苔"]
    assert suggested(rec, title="古い自転車")[0] == "自転車"


def test_a_long_text_without_spaces(rec):
    chance = random.Random(0)
    runs = ["".join(chr(chance.randrange(0x4E00, 0x9FFF)) for _ in range(64)) for _ in range(203)]
    rec.add([Post("ada", "1", [runs[0][:2]], runs[0])])
    assert suggested(rec, title=" ".join(runs[:50]), text=" ".join(runs[50:])) == [runs[0][:2]]
