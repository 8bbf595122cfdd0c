"""Autocomplete: which tags match what was typed, in what order, and with what scores."""

import pytest

from tagrec_es import Post
from tests.contract.helpers import suggested


def used_by(people, tag, title=""):
    return [Post(f"user-{n}", f"item of {tag}", [tag], title, time=n) for n in range(people)]


@pytest.mark.parametrize("method", [None, "popular"])
def test_a_prefix_matches_any_word_without_its_case_accents_and_separators(rec, method):
    tags = [
        "New-York",
        "écluses",
        "Łódź",
        "node.js",
        ".NET",
        "C++",
        "한국",
        'a"b\\c d',
        "supercalifragilistic",
    ]
    rec.add(post for tag in tags for post in used_by(1, tag))
    expected = {
        "New-York": ["new y", "NEWY", "york", "new_york", " new-"],
        "écluses": ["ecl", "ÉCL", "e\u0301"],
        "Łódź": ["lodz", "łó"],
        "node.js": ["js", "nodej", "node."],
        ".NET": ["net", ".n"],
        "C++": ["c+"],
        "한국": ["하", "한"],
        'a"b\\c d': ['a"b\\', "d"],
        "supercalifragilistic": ["super", "supercalifragil"],
    }
    for tag, prefixes in expected.items():
        for prefix in prefixes:
            assert suggested(rec, prefix=prefix, method=method) == [tag], prefix
    for prefix in ("ork", "n.*z", "supercalifragix", "newyorker"):
        assert suggested(rec, prefix=prefix, method=method) == []


AS_TYPED = {
    "机器学习": ["机", "学", "学习"],
    "しまむら": ["シマ", "ｼﾏ", "しまｍ"],
    "ラーメン": ["ら", "らー", "ﾗｰﾒ"],
    "テレビゲーム": ["てれひ", "ﾃﾚﾋ", "ﾃﾚﾋﾞ", "てれひ゛け"],
    "キャンプ": ["きや", "きゃんふ"],
    "ニュー・ヨーク": ["にゅーよ", "ヨーク"],
    "Python入門ガイド2": ["入門", "かﾞい", "2"],
    "개발": ["갭", "개바"],
    "데이터베이스": ["ㄷㅔ", "뎅", "데잍", "데이텁", "데이터벵", "데이터베잇"],
    "달걀": ["닭"],
    "AI과학": ["고", "괗"],
}


@pytest.mark.parametrize("where", ["public", "added later", "own", "listed"])
def test_chinese_japanese_and_korean_complete_as_they_are_typed(rec, where):
    if where == "added later":
        rec.add(used_by(1, "other"))
        assert suggested(rec, prefix="o") == ["other"]
    if where == "listed":
        rec.save_vocabulary(list(AS_TYPED))
    else:
        rec.add(Post("ada", tag, [tag], private=where == "own") for tag in AS_TYPED)
    user = "ada" if where == "own" else None
    for tag, prefixes in AS_TYPED.items():
        for prefix in [*prefixes, tag]:
            assert suggested(rec, prefix=prefix, user=user) == [tag], prefix
    for prefix in ("むら", "メン", "デレ", "개불", "발", "学机"):
        assert suggested(rec, prefix=prefix, user=user) == [], prefix


def test_without_a_post_the_commonest_tags_come_first_and_the_scores_are_their_chances(rec):
    counts = {"visas": 40, "visa-free": 9, "visiting": 5, "vistas": 3, "visby": 2, "visa-expiration": 1}
    rec.add(post for tag, people in [*counts.items(), ("trains", 90)] for post in used_by(people, tag))
    for user in (None, "stranger"):
        found = rec.suggest_tags(prefix="vis", user=user)
        assert [suggestion.tag for suggestion in found] == list(counts)[:5]
        assert [suggestion.score for suggestion in found] == pytest.approx(
            [n / 60 for n in (40, 9, 5, 3, 2)], 0.02
        )
    assert 0.9 < rec.suggest_tags(prefix="visas")[0].score < 1


def test_the_post_and_the_users_habits_outweigh_popularity(rec):
    rec.add(used_by(30, "python", "Snake scripts") + used_by(5, "pyrography", "Burning wood"))
    rec.add(Post("ada", str(n), ["pylons"], time=100, private=True) for n in range(5))
    assert suggested(rec, prefix="py") == ["python", "pyrography"]
    assert suggested(rec, prefix="py", title="Burning wood by hand")[0] == "pyrography"
    assert suggested(rec, prefix="py", user="ada", now=200)[0] == "pylons"


def test_a_match_at_the_start_comes_before_one_at_a_later_word(rec):
    rec.add(used_by(4, "canal boats") + used_by(3, "boathouses"))
    assert suggested(rec, prefix="boa") == ["boathouses", "canal boats"]


def test_an_exact_match_is_listed_however_rare_it_is(rec):
    rec.add(post for n in range(60) for post in used_by(2, f"cafeteria{n}"))
    rec.add(used_by(1, "café") + used_by(1, "caf"))
    assert suggested(rec, prefix="CAF")[-1] == "caf"
    assert suggested(rec, prefix="cafe", limit=1) == ["café"]
    assert "caf" not in suggested(rec, prefix="caf", deny=["caf"]) + suggested(
        rec, prefix="caf", tags=["caf"]
    )


def test_a_private_tag_completes_only_for_its_owner(rec):
    rec.add(
        [Post("ada", "1", ["gifts", "gin"], private_tags=["gifts"]), Post("ada", "2", ["gym"], private=True)]
    )
    assert sorted(suggested(rec, prefix="g", user="ada")) == ["gifts", "gin", "gym"]
    assert suggested(rec, prefix="g", user="bo") == suggested(rec, prefix="g") == ["gin"]
    assert suggested(rec, prefix="gifts") == []
