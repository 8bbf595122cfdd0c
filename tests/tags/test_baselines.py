"""The tag baselines, on cases small enough to work out by hand."""

import pytest

from tagrec_es import Post, Reason, Recommender

POSTS = [
    Post("ada", "a", ["tea", "Green"], "Green tea", time=1),
    Post("ada", "b", ["tea"], "Black tea from the hills of Assam", time=85),
    Post("bo", "c", ["tea", "drinks"], "Herbal tea", time=2),
    Post("cy", "c", ["drinks"], "Herbal infusions", time=3),
    Post("cy", "d", ["drinks"], "Coffee", time=4),
    Post("di", "d", ["drinks"], "Coffee", time=5),
    Post("di", "c", ["secret"], "Herbal tea", time=6, private=True),
]


@pytest.fixture
def recommender(store, namespace):
    with Recommender(store, namespace=namespace) as recommender:
        recommender.add(POSTS)
        yield recommender


def scores(suggestions):
    return {suggestion.tag: suggestion.score for suggestion in suggestions}


def test_popular_counts_public_posts_whatever_the_title(recommender):
    found = recommender.suggest_tags(title="Green", method="popular")
    assert [(suggestion.tag, suggestion.score) for suggestion in found] == [
        ("drinks", 4),
        ("tea", 3),
        ("Green", 1),
    ]
    assert found[0].reasons == (Reason("popular-tag", 4),)
    assert scores(recommender.suggest_tags(method="popular", prefix="t")) == {"tea": 3}


def test_bll_adds_the_users_memory_and_the_items_shares(recommender):
    tea, green = 1 / 10 + 1 / 4, 1 / 10  # At 100, ada's posts are 99 + 1 and 15 + 1 seconds old.
    memory = {"tea": tea / (tea + green), "Green": green / (tea + green)}
    assert scores(recommender.suggest_tags(user="ada", now=100, method="bll")) == pytest.approx(memory, 1e-5)

    found = recommender.suggest_tags(user="ada", item="c", now=100, method="bll")
    assert scores(found) == pytest.approx(memory | {"tea": memory["tea"] + 1 / 3, "drinks": 2 / 3}, 1e-5)
    assert found[0].reasons == (Reason("own-history", 2), Reason("same-item", 1))


def test_bll_reads_private_posts_for_their_owner_only(recommender):
    assert "secret" in scores(recommender.suggest_tags(user="di", method="bll"))
    assert set(scores(recommender.suggest_tags(user="stranger", item="c", method="bll"))) == {"tea", "drinks"}
    assert recommender.suggest_tags(user="stranger", item="unseen", method="bll") == []


def test_autotag_gives_each_community_hit_one_vote(recommender):
    found = recommender.suggest_tags(user="di", title="tea", method="autotag")
    assert scores(found) == {"tea": 3, "Green": 1, "drinks": 1}
    assert found[0].reasons == (Reason("community-similar", 3),)
    assert recommender.suggest_tags(title="bicycles", method="autotag") == []


def test_autotag_takes_as_many_hits_as_the_setting_says():
    with Recommender(":memory:", settings={"hits": 1}) as recommender:
        recommender.add(POSTS)
        assert scores(recommender.suggest_tags(title="green tea", method="autotag")) == {"tea": 1, "Green": 1}
