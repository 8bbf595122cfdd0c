"""A dismissed item never comes back to its user, its like comes less, and nobody else notices."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from tagrec_es import Post, Recommender
from tagrec_es.items import METHODS
from tests.items.sites import NOW, holding, names, news_site, random_site

LINK = "https://example.org/kiln"
TOPICS = ("pots", "boats", "bread")


def topic_site(by):
    """Return a site of three topics, which only their tags or only their words tell apart."""
    rng = random.Random(0)

    def post(user, topic, n):
        title = f"{topic} {topic}ing n{rng.randrange(10**6)}" if by == "words" else ""
        return Post(user, f"{topic}/{n}", [topic] * (by == "tags"), title, time=NOW - rng.randrange(10**6))

    own = [post("me", topic, -n) for n in range(1, 4) for topic in TOPICS]
    return own + [post(f"{topic}{n}", topic, n) for n in range(40) for topic in TOPICS]


def test_no_method_lists_a_dismissed_item_and_nobody_elses_list_changes(store, namespace):
    with holding(random_site(0, 120, users=8, items=40), store, namespace=namespace) as rec:

        def lists(user):
            calls = [
                rec.recommend_items(user, method=method, limit=200, now=NOW) for method in (None, *METHODS)
            ]
            calls += [
                rec.similar_items("i0", user=user, method=method, limit=200, now=NOW)
                for method in (None, "cirtt")
            ]
            return [*calls, rec.recommend_items(user, tags=["t1"], limit=200, now=NOW)]

        before, others = lists("u1"), lists("u2")
        unwanted = {found[0].item for found in before}
        with Recommender(store, namespace=namespace) as elsewhere:
            for item in unwanted:
                elsewhere.dismiss("u1", item)
        after = lists("u1")
        assert [set(names(found)) for found in after[:-3]] == [
            set(names(found)) - unwanted for found in before[:-3]
        ]
        assert not unwanted & {result.item for found in after for result in found}
        assert lists("u2") == others
        for item in unwanted:
            rec.undismiss("u1", item)
        assert lists("u1") == before


def test_one_dismissal_in_the_place_of_another_counts_at_once(store, namespace):
    with holding([Post("ada", "a"), Post("bo", "b")], store, namespace=namespace) as rec:
        rec.dismiss("newcomer", "a")
        assert names(rec.recommend_items("newcomer")) == ["b"]
        rec.undismiss("newcomer", "a")
        rec.dismiss("newcomer", "b")
        assert names(rec.recommend_items("newcomer")) == ["a"]
        rec.forget("newcomer")
        assert len(rec.recommend_items("newcomer")) == 2


def test_any_link_to_the_page_takes_a_dismissal_back():
    with holding([Post("ada", f"{LINK}?fbclid=1")]) as rec:
        rec.dismiss("me", f"{LINK}?fbclid=1")
        assert (rec.undismiss("me", LINK), names(rec.recommend_items("me"))) == (1, [LINK])


@pytest.mark.parametrize("named", [LINK, "http://www.example.org/kiln/?fbclid=2#top", "7"])
def test_no_other_link_to_the_page_comes_back(named):
    posts = [
        Post("ada", LINK),
        Post("bo", f"{LINK}/?gclid=1"),
        Post("cy", "7", url=LINK),
        Post("di", "other"),
    ]
    posts += [Post("me", "8", url=LINK, private=True), Post("me", "mine", private=True)]
    with holding(replace(post, tags=["pots"]) for post in posts) as rec:
        for user in ("me", "newcomer"):
            rec.dismiss(user, named)
            for method in (None, "popular"):
                assert names(rec.recommend_items(user, method=method)) == ["other"]
        assert names(rec.recommend_items("newcomer", only=[LINK, "7"])) == []
        assert names(rec.similar_items("other", user="me")) == ["mine"]


@pytest.mark.parametrize(("by", "topic"), [*(("tags", topic) for topic in TOPICS), ("words", "pots")])
def test_a_topic_fades_with_each_dismissal_but_outlasts_the_first(by, topic):
    with holding(topic_site(by)) as rec:
        feeds = []
        for n in range(6):
            feeds.append(
                [item.startswith(topic) for item in names(rec.recommend_items("me", limit=20, now=NOW))]
            )
            rec.dismiss("me", f"{topic}/{n}")
    places = list(map(sum, feeds))
    assert places == sorted(places, reverse=True)
    assert places[1] < places[0]
    assert any(feeds[1][:10])
    assert 3 * places[-1] <= places[0]


def test_items_of_the_same_savers_fade_but_an_authors_do_not():
    clubs = ("chess", "choir")
    posts = [
        Post(f"{club}{fan}", f"{club}{n}", time=n) for club in clubs for fan in range(12) for n in range(20)
    ]
    with holding(posts) as rec:
        before = names(rec.recommend_items("me", exclude=["chess0"], now=NOW))
        rec.dismiss("me", "chess0")
        after = names(rec.recommend_items("me", now=NOW))
    assert 0 < str(after).count("chess") < str(before).count("chess")
    with holding(Post(f"author{n % 6}", f"i{n}", time=n) for n in range(30)) as rec:
        before = names(rec.recommend_items("me", exclude=["i0"], now=NOW))
        rec.dismiss("me", "i0")
        assert names(rec.recommend_items("me", now=NOW)) == before


def test_pages_follow_on_and_no_account_fills_them():
    site = news_site(400) + [Post("flood", f"flood{n}", ["t1"], time=NOW - n) for n in range(40)]
    with holding(site) as rec:
        for result in rec.recommend_items("u1", limit=30, without_tags=["t1"], now=NOW):
            rec.dismiss("u1", result.item)
        whole = rec.recommend_items("u1", limit=300, now=NOW)
        pages = [rec.recommend_items("u1", limit=75, offset=offset, now=NOW) for offset in range(0, 300, 75)]
    assert [result for page in pages for result in page] == whole
    assert len(set(names(whole))) == 300
    assert [result.score for result in whole] == sorted((result.score for result in whole), reverse=True)
    savers = {post.item: post.user for post in site}
    for start in range(100):
        assert max(Counter(savers[result.item] for result in whole[start : start + 10]).values()) <= 2
