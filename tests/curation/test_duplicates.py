"""Which tags are found to be duplicates, and which are not."""

import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagrec_es import Tag, TagInfo
from tagrec_es.curation.duplicates import find_duplicates
from tagrec_es.meaning.encoder import Encoder
from tagrec_es.post import tag_key
from tagrec_es.schema.analysis import Analysis, Analyzer
from tagrec_es.vocabulary import Vocabulary


def groups(counts, listed=(), language="english", text=None, encoder=None):
    """`counts` has each tag's posts, or its posts and people. `text` has each word's posts."""
    tags = [TagInfo(tag, *(n if isinstance(n, tuple) else (n, 1))) for tag, n in counts.items()]

    def count_words(words):
        return {word: (text or {}).get(word, 0) for word in words}

    analyzer = Analyzer(Analysis.of(language))
    found = find_duplicates(
        tags, Vocabulary(listed), analyzer, count_words, encoder and Encoder.named(encoder)
    )
    return [[info.tag for info in group] for group in found]


def pairs(text):
    return [pair.strip().split("|") for pair in text.replace("\n", ",").split(",") if pair.strip()]


SAME = pairs("""
    web_design|webdesign, Machine Learning|machine-learning, node.js|nodejs, ci/cd|cicd, python-3|python3
    python|#python, haskell|haskell., java|ｊａｖａ, c++ 11|c++11, 机器学习|机器 学习, café|cafe
    monad|monads, libraries|library, box|boxes, llm|llms, api|apis, index|indices, analysis|analyses
    wolf|wolves, child|children, design-patterns|design_pattern, rules-engine|rule-engine
    javascript|javscript, python|pyhton, python|pythn, python|pythonn, linux|linxu
    kubernetes|kubernets, separate|seperate, machine-learning|machine-lerning, программа|прогармма
""")
DIFFERENT = pairs("""
    C|C++, C|C#, C++|C#, c|c--, f#|f*, net|.net, a|a*, pypi|pypy, pypi-packages|pypy-packages, go|god
    python2|python3, 1.2|12, web2.0|web20, gpt-3.5|gpt-35, 1-2|12, 1990|1990s, iphone6|iphone6s, 2023|2024
    new|news, google-new|google-news, window|windows, http|https, io|ios, cs|css, rail|rails, panda|pandas
    plan|planes, not|notes, les|less, economic|economics, next|nextjs, vitamin-a|vitamin-e
    sync|async, encode|decode, typed|untyped, microeconomics|macroeconomics, input|output
    python|cython, german|germany, string|spring, clojure|closure, action|auction, iceland|ireland
    RDF|RDFS, cas|cases
    austria|australia, java|javascript, worldwarii|worldwariii, henry-vii|henry-viii, ano|año
    日本語の勉強会|日本語の勉強, 中华人民共和国|中华人民共和, 🙂|🙃, -|--, _|-
""")


@pytest.mark.parametrize(("kept", "other"), SAME)
def test_variants_are_one_group(kept, other):
    assert groups({other: 1, kept: 9, "unrelated": 4}) == [[kept, other]]


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_different_tags_are_no_group(one, other):
    assert groups({one: 30, other: 1}) == []


@pytest.mark.parametrize(
    ("language", "same", "different"),
    [
        ("german", "rezept|rezepte, zeitung|zeitungen", "schon|schön"),
        ("french", "journal|journaux, jeu|jeux", "tache|tâche"),
        ("spanish", "ciudad|ciudades", "papa|papá"),
        ("russian", "книга|книги", "вода|война"),
        ("none", "web-design|webdesign", "car|cars"),
    ],
)
def test_plurals_follow_the_stores_language(language, same, different):
    counts = {
        tag: posts for pair in pairs(f"{same},{different}") for tag, posts in zip(pair, (5, 4), strict=True)
    }
    assert sorted(groups(counts, language=language)) == sorted(pairs(same))


@pytest.mark.parametrize(
    ("language", "same", "different"),
    [
        (
            "turkish",
            "ılık|Ilık, IŞIK|ışık, İstanbul|istanbul, Irmak|ırmak",
            "sinir|sınır, açık|acık, Kir|kır",
        ),
        ("none", "Işık|IŞIK, música|musica", "año|ano"),
        (
            "german",
            "Rechnung|Rechnungen, Kind|Kinder, Kochbuch|Kochbücher",
            "Arbeit|Arbeiter, Politik|Politiker, Druck|Drucker, schön|schon, Förderung|Forderung",
        ),
        ("swedish", "film|filmer", "musik|musiker, här|har"),
        (
            "french",
            "éducation|education, securite|sécurité, école|ecole, château|chateau, actualité|actualite",
            "tâche|tache, marché|marche, pêche|péché, retraite|retraité, où|ou",
        ),
        ("spanish", "educación|educacion, fútbol|futbol", "campaña|campana, papá|papa, inglés|ingles"),
        ("portuguese", "educação|educacao", "avó|avô, país|pais"),
        ("greek", "τέχνη|τεχνη", "νόμος|νομός"),
        ("finnish", "kirja|kirjat", "sääri|saari, välittää|valittaa"),
    ],
)
def test_capitals_endings_and_accents_join_one_word_and_not_two(language, same, different):
    counts = {
        tag: posts for pair in pairs(f"{same},{different}") for tag, posts in zip(pair, (2, 1), strict=True)
    }
    assert sorted(groups(counts, language=language)) == sorted(pairs(same))


def test_a_word_that_the_posts_use_is_no_slip():
    counts = {"morality": 20, "mortality": 2}
    assert groups(counts) == [["morality", "mortality"]]
    assert groups(counts, text={"morality": 9, "mortality": 2}) == []
    assert groups({"interface": 1, "inteface": 1}, text={"interface": 3}) == [["interface", "inteface"]]


def test_two_tags_in_common_use_are_no_slip():
    assert groups({"complement": 12, "compliment": 9}) == []


def test_slips_form_no_chain():
    found = groups({"contracts": 90, "contacts": 9, "contcts": 1})
    assert len(found) == 1
    assert not {"contracts", "contcts"} <= set(found[0])


def test_the_surest_group_and_the_tag_of_the_most_people_come_first():
    counts = {
        "javascript": (9, 4),
        "javscript": (50, 1),
        "monads": (3, 3),
        "monad": (40, 1),
        "a-b": 2,
        "a b": 1,
    }
    assert groups(counts) == [["a-b", "a b"], ["monads", "monad"], ["javascript", "javscript"]]


def test_the_vocabulary_names_the_tag_to_keep():
    listed = [Tag("JavaScript", aliases=["js", "es6"]), Tag("Monad"), Tag("unused", aliases=["too"])]
    assert groups({"js": 9, "java-script": 3, "monads": 7, "monad": 1}, listed) == [
        ["JavaScript", "js", "java-script"],
        ["Monad", "monads"],
    ]


def test_two_listed_tags_are_never_one_group_and_a_blocked_tag_is_in_none():
    listed = [
        "glass",
        "tool",
        "tools",
        Tag("howtos", blocked=True),
        Tag("ifttt", aliases=["ift"], blocked=True),
    ]
    counts = {"tool": 5, "tools": 3, "howtos": 9, "howto": 1, "ifttt": 9, "ift": 1}
    assert groups(counts, listed) == []


@given(st.dictionaries(st.text("abs -.1é#ß\n", min_size=1, max_size=8), st.integers(1, 30), max_size=30))
def test_no_tag_is_in_two_groups_and_the_order_of_the_tags_does_not_matter(counts):
    counts = {tag_key(tag): posts for tag, posts in counts.items()}
    found = groups(counts)
    members = [tag for group in found for tag in group]
    assert len(members) == len(set(members))
    assert all(len(group) > 1 for group in found)
    assert found == groups(dict(reversed(counts.items())))


def test_many_tags_are_not_compared_in_pairs():
    rng = random.Random(1)
    counts = {"".join(rng.choices(string.ascii_lowercase, k=12)): 5 for _ in range(30_000)}
    meant = sorted(counts)[::1_000]
    slips = [[tag, tag[:5] + tag[6:]] for tag in meant]
    assert sorted(groups(counts | {slip: 1 for _, slip in slips})) == slips


def test_an_encoder_adds_synonyms_and_nothing_that_is_only_related(encoder):
    synonyms = pairs("""
        movies|films, car|automobile, bicycle|bike, javascript|js, artificial-intelligence|ai, sofa|couch
        united-states|usa, television-show|tv-show, mathematics|math, caching|cache
    """)
    related = pairs("""
        kenya|nairobi, sydney|melbourne, monday|tuesday, frontend|backend, cat|dog, python|python-packaging
        eastern-europe|western-europe, photography|photographer, 17th-century|16th-century, C|C++, pypi|pypy
        world-war-i|wwii, machine-learning|deep-learning, 音楽|映画, вода|война, 🙂|🙃, new|news, http|https
        django|djangobook, tomdyson|tomwatson, sqlite|sqliteutils, hacking|hacker
    """)
    counts = {tag: posts for pair in synonyms + related for tag, posts in zip(pair, (5, 2), strict=True)}
    assert groups(counts) == []
    first, *others = groups(counts | {"monad": 2, "monads": 1}, text={"utils": 1}, encoder=encoder)
    assert first == ["monad", "monads"]
    assert sorted(others) == sorted(synonyms)
    assert groups({}, encoder=encoder) == []
