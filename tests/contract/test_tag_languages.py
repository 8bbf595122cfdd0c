"""Which tags a post's words name, in languages that inflect, join or do not space their words."""

import pytest

from tagrec_es import Post, Tag
from tests.contract.helpers import suggested


def scores(recommender, title):
    return {found.tag: found.score for found in recommender.suggest_tags(title=title, limit=9)}


@pytest.mark.parametrize(
    ("language", "listed", "title", "likely"),
    [
        ("english", ["AIDS", "US", "SAD", "hearing"], "Hearing aids changed life for us", ["hearing"]),
        ("english", ["AIDS", "US", "SAD", "hearing"], "A sad day", []),
        ("english", ["AIDS", "US", "SAD", "hearing"], "Living with SAD", ["SAD"]),
        ("english", [Tag("United States", aliases=["US"]), "rail"], "A gift for us", []),
        ("english", [Tag("United States", aliases=["US"]), "rail"], "Driving in the US", ["United States"]),
        ("english", ["York", "New York", "travel"], "A weekend in New York", ["New York"]),
        ("none", ["パン", "ラーメン"], "ジャパンカップとラーメン", ["ラーメン"]),
        ("none", ["책", "물"], "정책 발표와 물을 마시다", ["물"]),
        ("none", ["猫", "数据库"], "熊猫的数据库", ["数据库"]),
        ("french", ["thé", "concert"], "The Beatles en concert", ["concert"]),
        ("none", ["服务", "和服", "产品"], "产品和服务", ["产品", "服务"]),
    ],
)
def test_only_a_clear_mention_is_likely(open_recommender, language, listed, title, likely):
    rec = open_recommender(language=language)
    rec.save_vocabulary(listed)
    assert sorted(tag for tag, score in scores(rec, title).items() if score >= 0.5) == likely


@pytest.mark.parametrize(
    ("language", "tags_by_title"),
    [
        ("greek", {"Τα καλύτερα τοπία": "τοπίο", "Ο καιρός αύριο": "καιρός"}),
        ("arabic", {"اخبار اليوم": "أخبار", "نصائح السفر": "سفر", "كِتَاب جميل": "كتاب"}),
        ("french", {"Les chevaux de trait": "cheval", "Les journaux du matin": "journal"}),
        ("german", {"Ihre Stromrechnungen": "Rechnung", "Mietvertrag": "Vertrag", "Steuerklasse": "Steuer"}),
        ("finnish", {"Rautakauden hautalöydöt": "hauta", "Kirjastoissa luetaan": "kirjasto"}),
    ],
)
@pytest.mark.parametrize("is_listed", [True, False], ids=["listed", "used"])
def test_an_inflected_word_or_a_compound_names_its_tag(open_recommender, language, tags_by_title, is_listed):
    rec = open_recommender(language=language)
    if is_listed:
        rec.save_vocabulary(tags_by_title.values())
    else:
        rec.add(Post("ada", tag, [tag]) for tag in tags_by_title.values())
    assert {title: suggested(rec, title=title) for title in tags_by_title} == {
        title: [tag] for title, tag in tags_by_title.items()
    }


def test_a_tag_is_clear_if_any_of_its_mentions_stands_alone(rec):
    rec.save_vocabulary(["York", "New York"])
    assert scores(rec, "From York to New York")["York"] > 0.4
    assert scores(rec, "From Hull to New York").get("York", 0) < 0.3


def test_the_reason_for_a_part_quotes_the_whole_word(open_recommender):
    rec = open_recommender(language="german")
    rec.save_vocabulary(["Rechnung"])
    [found] = rec.suggest_tags(title="Ihre Ölrechnung")
    assert str(found.reasons[0]) == "the post mentions “ölrechnung”"
    rec.save_vocabulary(["パン"])
    assert rec.suggest_tags(title="ジャパン", fill=True)[0].reasons[0].subject == "ジャパン"


def test_an_arabic_prefix_needs_no_hamza(open_recommender):
    rec = open_recommender(language="arabic")
    rec.save_vocabulary(["أخبار", "سفر"])
    assert suggested(rec, prefix="اخ") == ["أخبار"]


def test_a_turkish_capital_leads_to_the_commoner_spelling(open_recommender):
    rec = open_recommender(language="turkish")
    tags = ["ılık", "ılık", "Ilık", "sinir", "sınır"]
    rec.add(Post(f"u{n % 2}", str(n), [tag], str(n)) for n, tag in enumerate(tags))
    assert suggested(rec, title="Ilık su")[0] == "ılık"
    assert suggested(rec, title="Sınır kapısı") == ["sınır"]


def test_posts_match_by_a_part_of_a_word_but_not_in_english(open_recommender):
    german, english = open_recommender("-de", language="german"), open_recommender("-en")
    for rec in (german, english):
        body = " ".join(f"wort{n}" for n in range(200))
        rec.add([Post("ada", "1", ["Garten"], "Tomatenpflanzen", body), Post("bo", "2", ["Auto"], "Reifen")])
    assert suggested(german, title="Zimmerpflanzen") == ["Garten"]
    assert suggested(english, title="Zimmerpflanzen") == []
    assert suggested(german, title="Zimmerpflanzen", method="star") == []
