"""With an encoder, related items and the feed find what is alike in meaning and shares no word."""

from dataclasses import replace
from functools import partial

import pytest

from tagrec_es import Post, Reason, Recommender
from tagrec_es.items import learned
from tests.items.sites import NOW, holding, kinds, names, news_site

TITLES = {
    "car": "How to repair a car",
    "auto": "Fixing your automobile",
    "dog": "Teaching a puppy obedience",
    "hound": "Dog training for beginners",
    "tax": "Filing quarterly taxes",
    "bread": "Sourdough without kneading",
    "moon": "Craters on the far side of the moon",
    "untitled": "",
}
POSTS = [Post(item, item, title=title, time=NOW - 9 + n) for n, (item, title) in enumerate(TITLES.items())]
LIKE_CAR = Reason("similar-topic", subject=TITLES["car"])


@pytest.fixture
def rec(encoder):
    with holding(POSTS, settings={"encoder": encoder}) as recommender:
        yield recommender


def test_every_store_finds_what_shares_no_word_and_keeps_private_posts_out(store, namespace, encoder):
    with holding(POSTS, store, namespace=namespace, settings={"encoder": encoder}) as writer:
        with Recommender(store, namespace=namespace) as reader:
            before = reader.similar_items("car", now=NOW), reader.recommend_items("car", now=NOW)
        assert [(result.item, result.reasons) for result in before[0]] == [("auto", (LIKE_CAR,))]
        assert (before[1][0].item, before[1][0].reasons[0]) == ("auto", LIKE_CAR)
        assert {kinds(result)[0] for result in before[1][1:]} == {"fallback"}

        hidden = [
            Post("mole", item, title="Vehicle maintenance", time=0, private=True) for item in ("tax", "mine")
        ]
        writer.add(
            [*hidden, Post("mole", "car", title="Sourdough bread with no kneading", time=0, private=True)]
        )
        assert (writer.similar_items("car", now=NOW), writer.recommend_items("car", now=NOW)) == before
        assert {"mine", "auto", "bread"} <= set(names(writer.similar_items("car", user="mole", now=NOW)))

        writer.add([replace(POSTS[1], private=True)])
        assert writer.similar_items("car", now=NOW) == []


def test_words_alone_find_none_of_it():
    with holding(POSTS) as recommender:
        assert recommender.similar_items("car") == []
        assert kinds(recommender.recommend_items("car")[0])[0] == "fallback"


def test_meaning_reorders_what_the_words_find(encoder):
    posts = [
        Post("ada", "subject", title="The python, a wild constrictor snake"),
        Post("bo", "code", title="Wild card imports slow down Python"),
        Post("cy", "zoo", title="Boas and cobras: serpents, reptiles and every other snake of the wild"),
    ]
    with holding(posts) as plain, holding(posts, settings={"encoder": encoder}) as recommender:
        assert names(plain.similar_items("subject")) == ["code", "zoo"]
        assert names(recommender.similar_items("subject")) == ["zoo", "code"]


def test_a_private_post_or_a_seed_leads_the_feed(rec):
    rec.add([replace(POSTS[2], user="me", private=True)])
    for found in (rec.recommend_items("me", now=NOW), rec.recommend_items(items=["dog"], now=NOW)):
        assert (found[0].item, found[0].reasons[0]) == (
            "hound",
            Reason("similar-topic", subject=TITLES["dog"]),
        )


def test_saving_an_item_again_does_not_change_its_meaning(rec):
    rec.add([Post("spam", "tax", title=TITLES["auto"], time=NOW)])
    assert names(rec.similar_items("car", now=NOW)) == ["auto"]
    assert rec.similar_items("tax", now=NOW) == []
    assert LIKE_CAR not in rec.recommend_items("car", only=["tax"], now=NOW)[0].reasons


def test_posts_without_text_are_like_nothing(rec):
    rec.add([Post("ada", "blank", time=NOW)])
    assert rec.similar_items("blank", now=NOW) == []
    assert {kinds(result)[0] for result in rec.recommend_items("ada", now=NOW)} == {"fallback"}


def test_texts_that_the_model_cannot_read_are_not_called_close(encoder):
    posts = [
        Post(f"u{n}", f"i{n}", title=chr(0xA000 + 2 * n) + chr(0xA001 + 2 * n), time=n) for n in range(30)
    ]
    with holding(posts, settings={"encoder": encoder}) as recommender:
        assert recommender.similar_items("i0") == []


def test_what_means_the_same_as_a_dismissed_item_comes_later(rec):
    rec.add([replace(POSTS[1], time=NOW)])
    assert rec.recommend_items("me", now=NOW)[0].item == "auto"
    rec.dismiss("me", "car")
    assert names(rec.recommend_items("me", now=NOW)).index("auto") > 0


@pytest.mark.parametrize("scale", [0.001, 1_000])
def test_meaning_counts_whatever_the_scale_of_a_trained_ranker(rec, scale):
    class Trained:
        def predict(self, names, features):
            return scale * learned.shipped().predict(names, features)

    rec.add(replace(post, tags=["misc"], time=1) for post in POSTS)
    for user, item in (("car", "auto"), ("dog", "hound")):
        assert (
            rec.recommend_items(user, method=partial(learned.recommend, Trained()), now=NOW)[0].item == item
        )


def test_pages_follow_on_past_the_first_block_of_candidates(encoder):
    site = news_site(400)
    with holding(site, settings={"encoder": encoder}) as recommender:
        for call in (
            partial(recommender.recommend_items, "u1"),
            partial(recommender.similar_items, site[0].item),
        ):
            whole = call(limit=400, now=NOW)
            assert len(set(names(whole))) == len(whole) > 20
            assert call(limit=10, now=NOW) + call(limit=390, offset=10, now=NOW) == whole
