import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagrec_es.schema.analysis import Analysis, Analyzer, words
from tagrec_es.settings import LANGUAGES

ENGLISH = Analyzer(Analysis.of("english"))


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("The Cats' running shoes", ["cat", "run", "shoe"]),
        ("C, C++ and C# in Go", ["c", "c++", "c#", "go"]),
        ("Ｃａｆé STRAẞE nai\u0308ve soft\u00adware", ["cafe", "strass", "naiv", "softwar"]),
        ("東京タワーでPython", ["東京", "京タ", "タワ", "ワー", "ーで", "python"]),
        ("한국어 猫", ["한국", "국어", "猫"]),
        ("हिन्दी мой", ["हिन्दी", "мой"]),
        ("of the and", []),
    ],
)
def test_terms(text, terms):
    assert ENGLISH.terms(words(text)) == terms


def test_other_languages():
    assert Analyzer(Analysis.of("french")).terms(words("L'école des chevaux")) == ["ecol", "cheval"]
    assert Analyzer(Analysis.of("none")).terms(words("The cats")) == ["the", "cats"]
    assert all(Analyzer(Analysis.of(language)).terms(["zebra7"]) for language in LANGUAGES)


@pytest.mark.parametrize("tag", ["machine-learning", "machinelearning", "machine learning", "model"])
def test_a_tag_is_recognised_however_it_is_joined(tag):
    read = words("Some Machine Learning models")
    assert ENGLISH.tag_stem(tag) in ENGLISH.phrases(read)
    assert ENGLISH.mentioned(read, ENGLISH.terms(read), [ENGLISH.tag_stem(tag)])
    assert not ENGLISH.mentioned(["remodelling", "machine"], ["remodel", "machin"], [ENGLISH.tag_stem(tag)])


@given(st.text())
def test_terms_and_forms_are_safe_to_index(text):
    for term in [*ENGLISH.terms(words(text)), ENGLISH.tag_stem(text), *ENGLISH.phrases(words(text))]:
        assert term.split() == [term]
        assert '"' not in term
        assert len(term) < 100


@given(st.text(st.characters(codec="ascii")))
def test_the_ascii_shortcut_changes_nothing(text):
    assert words(f"{text} é") == [*words(text), "e"]


def test_a_letter_that_is_newer_than_unicode_14_is_no_part_of_a_word():
    assert words("caf\u00e9\U00031350tea \U00010d50") == ["cafe", "tea"]
