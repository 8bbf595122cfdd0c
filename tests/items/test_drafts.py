"""`similar_items` takes a draft, lists its reposts first, and names the words that items share."""

import json
from dataclasses import replace

import pytest

from tagrec_es import InputError, Post, Reason, Recommender
from tagrec_es.results import is_public
from tagrec_es.schema.records import TITLE_SPELLING_BITS
from tests.items.sites import holding, kinds, names, news_site, record
from tests.stores.site import command

KILN = "https://example.org/kiln"
TITLE = "Why did my glaze crawl?"
SITE = [
    Post("ada", KILN, ["pots"], TITLE, "It shrank from the rim in a hot kiln.", time=1),
    Post("bo", "near", ["clay"], "Glaze crawling at the rim", time=2),
    Post("cy", "7", ["boats"], "Down the river", time=3, url="https://example.org/river"),
    Post("di", "cake", ["baking"], "Lemon drizzle cake with poppy seeds and a sugar glaze", time=4),
]
SAME_TITLE, SAME_LINK = Reason("same-title"), Reason("same-link")


@pytest.fixture
def rec(store, namespace):
    with holding(SITE, store, namespace=namespace) as recommender:
        yield recommender


def test_a_draft_lists_its_repost_then_what_is_alike_and_nothing_for_a_stray_word(rec):
    found = rec.similar_items(title=TITLE)
    assert [(result.item, kinds(result)) for result in found] == [
        (KILN, ["same-title"]),
        ("near", ["similar-text"]),
    ]
    assert found[0].score > found[1].score
    assert names(rec.similar_items(text="The pot shrank in the kiln")) == [KILN]
    assert rec.similar_items(title="Tuning a banjo") == rec.similar_items(title=" ") == []
    assert len(list(rec.posts())) == len(SITE)


def test_any_title_finds_its_repost(rec):
    titles = [
        "To be or not to be",
        "???",
        "What is >>= ?",
        "What is <$> ?",
        "型の使い方まとめ",
        "1984",
        "🙂",
        "x " * 9_000,
    ]
    rec.add(
        Post("eve", f"i{n}", title=title, text="Some other words", time=n) for n, title in enumerate(titles)
    )
    for n, title in enumerate(titles):
        for form in (title, f" {title.upper()}\n"):
            first, *rest = rec.similar_items(title=form, text="The glaze shrank from the rim")
            assert (first.item, first.reasons) == (f"i{n}", (SAME_TITLE,))
            assert not any(SAME_TITLE in result.reasons for result in rest)


def test_titles_whose_checksums_agree_by_chance_are_not_the_same():
    first, second = "plumless", "buckeroo"
    assert (
        len({record(Post("a", "a", title=one)).title >> TITLE_SPELLING_BITS for one in (first, second)}) == 1
    )
    with holding([Post("ada", "a", title=first)]) as recommender:
        assert recommender.similar_items(title=second) == []


def test_no_cap_and_no_likelier_text_hides_a_repost():
    site = news_site(200)
    copies = [Post("eve", f"copy{n}", title=TITLE, time=n) for n in range(4)]
    crowd = [Post(f"u{n}", f"crowd{n}", title=f"Glaze crawl {n}", text="kiln rim") for n in range(150)]
    with holding([*site, *copies, *crowd, Post("eve", "nearly", title=TITLE[:-1], time=9)]) as recommender:
        whole = recommender.similar_items(title=TITLE, text="kiln rim", limit=9)
        pages = [
            recommender.similar_items(title=TITLE, text="kiln rim", limit=3, offset=n) for n in (0, 3, 6)
        ]
    assert names(whole)[:5] == ["copy3", "copy2", "copy1", "copy0", "nearly"]
    assert kinds(whole[4]) == ["similar-text"]
    assert [result for page in pages for result in page] == whole


def test_a_repost_is_listed_whatever_the_user_has_saved_or_dismissed_but_filters_hold(rec):
    rec.add([Post("bo", KILN, time=5), Post("cy", KILN, private=True)])
    rec.dismiss("di", KILN)
    for user in ("ada", "bo", "cy", "di"):
        for own_posts in (True, False):
            assert names(rec.similar_items(title=TITLE, user=user, own_posts=own_posts))[0] == KILN
    for options in ({"exclude": [KILN]}, {"newer_than": 1}, {"without_tags": ["pots"]}, {"only": ["near"]}):
        assert names(rec.similar_items(title=TITLE, url=KILN, **options)) == ["near"]


def test_a_private_post_is_a_repost_for_its_owner_alone(rec):
    draft = {"title": "My biopsy and the glaze", "url": "https://clinic.example/7"}
    others = [{}, {"user": "bo"}, {"user": "eve", "own_posts": False}]
    before = [rec.similar_items(**draft, text="crawling rim", **who) for who in others]
    rec.add(Post("eve", f"p{n}", ["rim"], private=True, time=n, **draft) for n in range(9))
    assert rec.similar_items(**draft, user="eve")[0].reasons == (SAME_TITLE, SAME_LINK)
    assert all(before)
    assert [rec.similar_items(**draft, text="crawling rim", **who) for who in others] == before


def test_a_removed_or_retitled_item_is_no_repost(rec):
    rec.add([Post("eve", "gone", title="To be"), Post("eve", "cake", title="To be")])
    assert names(rec.similar_items(title="To be")) == ["gone"]
    rec.remove("eve", "gone")
    assert rec.similar_items(title="To be") == []


def test_an_item_at_the_drafts_link_is_a_repost(rec):
    assert [(one.item, one.reasons) for one in rec.similar_items(url="http://www.example.org/river#top")] == [
        ("7", (SAME_LINK,))
    ]
    assert names(rec.similar_items(url=KILN)) == [KILN, "near"]
    rec.add(Post(f"u{n}", f"home{n}", title="Home", time=n) for n in range(30))
    assert names(rec.similar_items("8", title="Home", url=KILN, limit=3)) == ["home29", KILN, "home28"]


def test_an_item_with_a_draft_is_edited_unless_it_is_a_link_that_the_user_has_yet_to_save(rec):
    for user in (None, "ada"):
        assert names(rec.similar_items(KILN, title=TITLE, user=user)) == ["near"]
    assert names(rec.similar_items("near", title="Down the river", user="bo")) == ["7"]
    assert names(rec.similar_items("7", url="https://example.org/river")) == []
    assert rec.similar_items(KILN, title="Help", user="eve")[0].reasons == (SAME_LINK,)
    assert names(rec.similar_items("https://example.org/new", title=TITLE, user="eve"))[0] == KILN


def test_a_stored_item_lists_one_item_with_its_title_first(rec):
    rec.add([Post("eve", "old", title=TITLE, time=0), replace(SITE[0], user="fay", item="copy")])
    found = rec.similar_items(KILN)
    assert (names(found), found[0].reasons) == (["copy", "near"], (SAME_TITLE,))
    assert names(rec.similar_items(KILN, user="fay")) == ["old", "near"]


def test_a_draft_is_encoded(encoder):
    with holding(
        [*SITE, Post("eve", "auto", title="Fixing your automobile")], settings={"encoder": encoder}
    ) as recommender:
        [found] = recommender.similar_items(title="How to repair a car")
    assert (found.item, found.reasons) == ("auto", (Reason("similar-topic", subject="How to repair a car"),))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "give an item"),
        ({"title": None}, "title must be a string"),
        ({"url": "x" * 32_001}, "the limit is 32,000"),
        ({"title": "Kilns", "method": "cirtt"}, "only the default method"),
    ],
)
def test_a_bad_draft_is_refused(arguments, message):
    with Recommender(":memory:") as recommender, pytest.raises(InputError, match=message):
        recommender.similar_items(**arguments)


@pytest.mark.parametrize(
    ("own", "theirs", "word"),
    [
        ({"title": "kiln"}, "Old KILNS today", "KILNS"),
        ({"title": "cafe"}, "Old Café today", "Café"),
        ({"title": "c++"}, "Old C++ today", "C++"),
        ({"title": "レンダリング比較検討"}, "高速レンダリング入門と実践", "レンダリング"),
        ({"title": "Kiln 6"}, "Old kiln and cone 6 glazes on porcelain or stoneware", "kiln"),
        ({"text": "Kilns " + "a " * 9_000}, "", "Kilns"),
    ],
)
def test_a_shared_word_is_named_as_it_is_written(store, namespace, own, theirs, word):
    posts = [
        Post("ada", "own", **own),
        Post("bo", "other", title=theirs, text="" if theirs else "old kiln today"),
    ]
    with holding(posts, store, namespace=namespace) as recommender:
        for [found] in (
            recommender.recommend_items("ada"),
            recommender.similar_items(**own, exclude=["own"]),
        ):
            assert str(found.reasons[0]) == f"it shares the word “{word}”"
            assert is_public(found.reasons[0])


def test_a_word_that_comes_from_a_private_post_is_not_marked_as_public():
    posts = [
        Post("ada", "diary", title="Biopsy", private=True),
        Post("ada", "ovens", text="Divorce", private=True),
        Post("cy", "ovens"),
        Post("bo", "a", title="Biopsy needles"),
        Post("di", "b", title="Divorce"),
    ]
    with holding(posts) as recommender:
        lists = [
            recommender.recommend_items("ada", only=["a"]),
            *(recommender.similar_items(item, user="ada") for item in ("diary", "ovens", "a")),
        ]
    reasons = [found.reasons[0] for [found] in lists]
    assert [reason.subject for reason in reasons] == ["Biopsy", "Biopsy", "Divorce", "Biopsy"]
    assert not any(map(is_public, reasons))


def test_the_command_takes_a_draft(tmp_path):
    holding(SITE, tmp_path / "site.db").close()

    def run(*arguments):
        return command("similar", *arguments, "--json", "--store", tmp_path / "site.db")

    assert json.loads(run("--title", TITLE).stdout)[0]["reasons"][0]["text"] == "it has the same title"
    assert [found["item"] for found in json.loads(run(KILN, "--title", TITLE).stdout)] == ["near"]
    assert "No item has the draft's title" in run("--text", "Tuning a banjo").stderr
    assert "--title" in run().stderr


def test_the_n_grams_of_another_language_do_not_dilute_a_title():
    posts = [Post("ada", "a", title="Rechtschreibung Netzwerkverkehr Dokumentation")]
    with holding(posts) as english, holding(posts, settings={"language": "german"}) as german:
        [first], [second] = (one.similar_items(title="Netzwerkverkehr") for one in (english, german))
    assert first == replace(second, time=first.time)
