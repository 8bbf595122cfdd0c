"""Phrases of a post as new tags: which are offered, and how they are spelt."""

import pytest

from tagrec_es import Post, Tag
from tests.contract.helpers import suggested


def offered(rec, **asked):
    return [found.tag for found in rec.suggest_new_tags(limit=99, **asked)]


def test_a_name_that_the_post_repeats_comes_first_and_needs_no_namespace(rec):
    asked = {"title": "A first look at Quokka", "text": "I tried Quokka this week, and Quokka is quite fast."}
    found = rec.suggest_new_tags(**asked)
    assert (len(found), found[0].tag, rec.exists()) == (3, "quokka", False)
    assert [str(reason) for reason in found[0].reasons] == ["the post mentions it", "it would be a new tag"]
    assert 1 > found[0].score >= found[1].score >= found[2].score > 0
    assert rec.suggest_new_tags() == rec.suggest_new_tags(title="of the 12, and https://x.test/a") == []


def test_a_phrase_has_no_stop_word_at_its_ends_and_crosses_no_punctuation(rec):
    expected = ["bag", "bag of tricks", "c++", "node.js", "tricks"]
    assert sorted(offered(rec, title="The bag of tricks: Node.js, or C++?")) == expected
    assert sorted(offered(rec, title="コンパイラの最適化")) == ["コンパイラ", "最適化"]
    assert sorted(offered(rec, title="L'écologie; Ann's; 'Quokka'; Ankara'nın&nbsp;Cas\xadino")) == [
        "ankara",
        "ann",
        "casino",
        "quokka",
        "écologie",
    ]


def test_turkish_capitals_become_the_right_small_letters(open_recommender):
    assert sorted(offered(open_recommender(language="turkish"), title="IŞIK, İSTANBUL")) == [
        "istanbul",
        "ışık",
    ]


def test_no_variant_of_a_used_listed_or_blocked_tag_is_offered(rec):
    rec.add([Post("ada", "1", ["dry-stone"]), Post("bo", "2", ["walls"], private=True)])
    rec.save_vocabulary([Tag("sheep", aliases=["ewe"]), Tag("advert", aliases=["promo"], blocked=True)])
    title = "Drystone, dry stones, wall, ewes, adverts, promos, promo code, gates"
    assert sorted(offered(rec, user="bo", title=title)) == ["code", "dry", "gates", "stones"]
    assert "wall" in offered(rec, user="ada", title=title)  # Somebody else's private tag does not count.
    assert suggested(rec, title="Gates, fences", new_tags=True, deny=["gate"], tags=["fence"]) == []
    rec.save_vocabulary(["sheep"], closed=True)
    assert offered(rec, title=title) == []


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        (["web-design", "rye"], "dark-matter"),
        (["web_design", "rye"], "dark_matter"),
        (["Web Design", "Rye"], "Dark Matter"),
        (["Web design", "Rye"], "Dark matter"),
        ([f"webdesign{n}" for n in range(20)], "darkmatter"),
        ([f"WebDesign{n}" for n in range(20)], "DarkMatter"),
        (["MachineLearning", "HomeOffice", "Python"], "DarkMatter"),
        ([], "dark matter"),
    ],
)
def test_a_new_tag_is_spelt_in_the_users_style_or_else_the_sites(rec, own, expected):
    rec.add([Post("ada", "1", own, private=True), Post("bo", "2", ["cold frame"])])
    assert expected in offered(rec, user="ada", title="On dark matter")


def test_the_option_keeps_a_place_for_the_best_new_tag(rec):
    rec.add(Post(f"u{n}", str(n), ["a1", "b1", "c1"], "Wildlife", time=n) for n in range(9))
    [best, *_] = rec.suggest_new_tags(title="Wildlife: Quokka")
    found = rec.suggest_tags(title="Wildlife: Quokka", new_tags=True, limit=4)
    assert (len(found), found[-1]) == (4, best)
    assert best not in rec.suggest_tags(title="Wildlife: Quokka", new_tags=True, limit=1)
    assert best in rec.suggest_tags(title="Wildlife: Quokka", new_tags=True, limit=3, deny=["a1", "b1"])
    assert best.tag not in suggested(rec, title="Wildlife: Quokka", new_tags=True, min_score=0.9)
