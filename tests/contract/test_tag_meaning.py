"""What an encoder adds to tag suggestions, and what it must not give away."""

from dataclasses import replace

import pytest

from tagrec_es import Post, Tag
from tests.contract.helpers import suggested

TITLES = {
    "cars": ["Changing the oil", "Winter tyres", "A noisy gearbox"],
    "cooking": ["Lentil soup", "Roasting peppers", "Sharpening knives"],
    "finance": ["Index funds", "Paying off a loan", "Pension plans"],
}
POSTS = [
    Post(f"user-{user}", f"{tag}-{user}", [tag], titles[user % 3], time=user)
    for tag, titles in TITLES.items()
    for user in range(6)
]
ASKED = [{"title": title, "now": 99} for title in ("Fixing my automobile", "Mortgage rates", "Winter soup")]


@pytest.fixture
def rec(open_recommender, encoder):
    rec = open_recommender(encoder=encoder)
    rec.add(POSTS)
    return rec


def answers(rec, **options):
    return [rec.suggest_tags(**asked, **options) for asked in ASKED]


def test_a_tag_is_found_without_a_word_in_common(rec):
    [cars, finance, _] = answers(rec)
    assert (cars[0].tag, finance[0].tag) == ("cars", "finance")
    assert list(map(str, cars[0].reasons)) == ["it is close in meaning to the post"]
    assert rec.suggest_tags(allow=["cars"], **ASKED[0]) == cars[:1]
    assert "cars" not in suggested(rec, deny=["cars"], **ASKED[0])
    assert suggested(rec, prefix="c", **ASKED[0]) == ["cars", "cooking"]
    assert suggested(rec, title="") == suggested(rec, title="qwzx vvk") == []


def test_a_vague_title_is_close_to_no_tag(rec):
    rec.save_vocabulary(["breakfast", "summer", "music"])
    for title in ("Untitled", "Draft", "hello", "🙂"):
        assert suggested(rec, title=title) == [], title


def test_an_english_model_finds_no_meaning_in_another_script(rec):
    rec.add(Post(f"cook-{n}", f"c{n}", ["russian"], "10 рецептов: C", time=n) for n in range(3))
    rec.add([Post("ivan", "tax", title="10 налогов: C", time=9)])
    assert suggested(rec, title="Ремонт велосипеда, 5") == []
    results = rec.similar_items("tax") + rec.recommend_items("ivan")
    assert "similar-topic" not in {why.kind for found in results for why in found.reasons}
    assert rec.status().problems == ()
    rec.add([Post("li", "1", title="Minecraft 攻略"), Post("wu", "2", title="Starbucks 菜单")])
    assert rec.similar_items("1") == []


@pytest.mark.parametrize(
    "titles",
    [
        ("红烧肉 - YouTube", "报税 - YouTube"),
        ("Vlog (红烧肉的做法)", "Vlog (如何报税)"),
        ("猫 (動物) - Wikipedia, the free encyclopedia", "税 (法律) - Wikipedia, the free encyclopedia"),
        ("Москва — Wikipedia, the free encyclopedia", "Фотосинтез — Wikipedia, the free encyclopedia"),
    ],
)
def test_an_english_model_does_not_judge_a_title_by_its_latin_part(rec, titles):
    rec.add([Post("li", "1", title=titles[0]), Post("wu", "2", title=titles[1])])
    assert "similar-topic" not in {why.kind for found in rec.similar_items("1") for why in found.reasons}


@pytest.mark.parametrize(
    ("title", "tag"),
    [
        ("Kimchi Stew Recipe (김치찌개)", "cooking"),
        ("Dumpling recipe【饺子】", "cooking"),
        ("TNF-α inhibitors", "medicine"),
    ],
)
def test_an_english_title_may_have_an_aside_in_another_script(open_recommender, encoder, title, tag):
    rec = open_recommender(encoder=encoder)
    rec.save_vocabulary([Tag("cooking", "Food and meals"), Tag("medicine", "Drugs and health")])
    assert rec.suggest_tags(title=title)[0].tag == tag


def test_a_list_is_matched_by_its_names_and_descriptions_before_any_post(open_recommender, encoder):
    rec = open_recommender(encoder=encoder)
    assert suggested(rec, title="My puppy barks", allow=["dogs", "taxes"]) == ["dogs"]
    rec.save_vocabulary(["dogs", Tag("team-4", "Invoices and payments"), Tag("cats", blocked=True)])
    assert suggested(rec, title="My puppy barks") == ["dogs"]
    assert suggested(rec, title="I was billed twice") == ["team-4"]
    assert "cats" not in suggested(rec, title="My kitten purrs")


def test_no_private_removed_or_forgotten_word_changes_what_others_get(rec):
    before = answers(rec, user="user-1")
    secrets = [
        Post(f"spy-{n}", f"s{n}", ["automobile", "mortgage"], "Winter automobile soup", time=50)
        for n in range(3)
    ]
    rec.add(replace(post, private=True) for post in secrets)
    rec.add([replace(POSTS[0], tags=("cars", "vehicle"), private_tags=("vehicle",))])
    assert "mortgage" in suggested(rec, user="spy-0", title="Home loans", fill=True)  # Its vector is cached.
    assert "vehicle" in suggested(rec, user="user-0", allow=["vehicle"], **ASKED[0])
    assert answers(rec, user="user-1") == before
    rec.add(secrets)
    assert answers(rec, user="user-1") != before
    rec.add([replace(secrets[0], private=True)])
    rec.remove("spy-1", "s1")
    rec.forget("spy-2")
    assert answers(rec, user="user-1") == before


def test_one_account_cannot_put_its_tags_before_everybody_by_their_names(rec):
    names = ["automobile repair", "fix my car", "auto mechanic", *(f"car repair {n}" for n in range(20))]
    rec.add(Post("spammer", f"s{n}", names, "Cheap offers", time=50) for n in range(10))
    assert suggested(rec, **ASKED[0]) == ["cars"]
    assert set(suggested(rec, user="spammer", **ASKED[0])) & set(names)
