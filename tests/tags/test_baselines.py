"""The tag baselines, on cases small enough to work out by hand."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from tagrec_es import Post, Reason, Recommender
from tagrec_es.tags import bll, folkrank
from tests.evaluation import generated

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


def test_bll_ac_adds_the_associations_of_the_items_tags_to_the_users_memory(recommender):
    # The item has "tea" once and "drinks" twice. Of the public posts, three have "tea", four "drinks" and one
    # "Green". One has both "tea" and "drinks", and one both "tea" and "Green".
    memory = scores(recommender.suggest_tags(user="ada", now=100, method="bll"))
    found = recommender.suggest_tags(user="ada", item="c", now=100, method="bll-ac")
    associations = {"tea": 1 * 3 / 3 + 2 * 1 / 6, "Green": 1 * 1 / 3 + 2 * 0 / 5}
    assert scores(found) == pytest.approx({tag: memory[tag] + associations[tag] for tag in memory}, 1e-5)
    assert found[0].reasons == (Reason("own-history", 2), Reason("same-item", 1))
    assert scores(recommender.suggest_tags(user="ada", item="unseen", now=100, method="bll-ac")) == memory
    assert recommender.suggest_tags(user="stranger", item="c", method="bll-ac") == []


def test_bll_ac_estimates_a_common_tags_associations_from_its_newest_posts(monkeypatch):
    monkeypatch.setattr(bll, "CONTEXT_POSTS", 2)
    with Recommender(":memory:") as recommender:
        recommender.add(Post(f"u{n}", f"i{n}", ["tea", "pot"][: 1 + n % 2], time=n) for n in range(8))
        recommender.add([Post("ada", "a", ["pot"], time=9)])
        # One of the two newest posts of "tea" has "pot", which stands for four of its eight.
        found = recommender.suggest_tags(user="ada", item="i0", method="bll-ac")
    assert scores(found) == pytest.approx({"pot": 1 + 4 / (8 + 5 - 4)}, 1e-5)


def test_bll_ac_agrees_with_its_equation_on_sets_of_posts():
    posts = generated.posts()
    having = {tag: {post for post in posts if tag in post.tags} for post in posts for tag in post.tags}
    assert max(map(len, having.values())) <= bll.CONTEXT_POSTS
    with Recommender(":memory:") as recommender:
        recommender.add(posts)
        for user, item in (("u0", "tea/0"), ("u1", "tea/1"), ("u7", "bicycle/2")):
            asked = {"user": user, "now": 10**8, "limit": 100}
            context = [having[tag] for post in posts if post.item == item for tag in post.tags]
            expected = {
                tag: level + sum(len(other & having[tag]) / len(other | having[tag]) for other in context)
                for tag, level in scores(recommender.suggest_tags(method="bll", **asked)).items()
            }
            found = recommender.suggest_tags(item=item, method="bll-ac", **asked)
            assert scores(found) == pytest.approx(expected, 1e-4)


def test_folkrank_on_a_triangle(recommender):
    # eve has one post with one tag. In each step the tag gets .7 of half the weight of eve and of the item.
    # The three weights add up to 1, so t ← .35 (1 − t), which starts at 0 and tends to .35 / 1.35.
    recommender.add([Post("eve", "e", ["kettle"])])
    [found] = recommender.suggest_tags(user="eve", item="e", method="folkrank")
    assert found.score == pytest.approx(0.35 / 1.35 * (1 - 0.35**10), 1e-5)
    assert found.reasons == (Reason("own-history", 1), Reason("same-item", 1))
    assert recommender.suggest_tags(user="stranger", item="unseen", method="folkrank") == []


def dense_folkrank(posts, user, item):
    """Follow Jäschke et al. with a dense matrix, and with no preference for the other nodes."""
    triples = [(("u", post.user), ("i", post.item), ("t", tag)) for post in posts for tag in post.tags]
    nodes = sorted({node for triple in triples for node in triple})
    adjacency = np.zeros((len(nodes), len(nodes)))
    for triple in triples:
        for first, second in permutations(map(nodes.index, triple), 2):
            adjacency[first, second] += 1
    weights = preference = np.array([0.5 * (node in (("u", user), ("i", item))) for node in nodes])
    for _ in range(10):
        weights = 0.7 * weights @ (adjacency / adjacency.sum(axis=1, keepdims=True)) + 0.3 * preference
    return {name: weight for (kind, name), weight in zip(nodes, weights, strict=True) if kind == "t"}


@pytest.mark.parametrize("most", [1_000, 3])
def test_folkrank_walks_the_newest_posts_of_the_user_and_of_the_item(most, monkeypatch):
    monkeypatch.setattr(folkrank, "POSTS", most)
    posts = sorted(generated.posts(), key=lambda post: post.time)
    with Recommender(":memory:") as recommender:
        recommender.add(posts)
        for user, item in (("u0", "tea/0"), ("u1", "tea/1"), ("u2", "unseen"), ("stranger", "bread/0")):
            own, theirs = ([p for p in posts if name in (p.user, p.item)][-most:] for name in (user, item))
            found = recommender.suggest_tags(user=user, item=item, method="folkrank", limit=100)
            assert scores(found) == pytest.approx(dense_folkrank({*own, *theirs}, user, item), 1e-5)


def test_folkrank_counts_the_users_post_of_the_item_once_and_with_its_private_tags(recommender):
    post = Post("ada", "c", ["tea", "gift"], time=7, private_tags=["gift"])
    recommender.add([post])
    found = recommender.suggest_tags(user="ada", item="c", method="folkrank")
    assert scores(found) == pytest.approx(dense_folkrank([*POSTS[:4], post], "ada", "c"), 1e-5)


@pytest.mark.parametrize("method", ["bll-ac", "folkrank"])
def test_an_alias_counts_as_if_the_posts_had_its_target(method):
    posts = generated.posts()
    respelt = [
        replace(post, tags=["chai" if tag == "tea" and n % 2 else tag for tag in post.tags])
        for n, post in enumerate(posts)
    ]
    asked = {"user": "u0", "item": "tea/1", "now": 10**8, "method": method, "aliases": {"chai": "tea"}}
    with Recommender(":memory:") as plain, Recommender(":memory:") as mixed:
        plain.add(posts)
        mixed.add(respelt)
        assert mixed.suggest_tags(**asked) == plain.suggest_tags(**asked) != []


def test_autotag_gives_each_community_hit_one_vote(recommender):
    found = recommender.suggest_tags(user="di", title="tea", method="autotag")
    assert scores(found) == {"tea": 3, "Green": 1, "drinks": 1}
    assert found[0].reasons == (Reason("community-similar", 3),)
    assert recommender.suggest_tags(title="bicycles", method="autotag") == []


def test_autotag_takes_as_many_hits_as_the_setting_says():
    with Recommender(":memory:", settings={"hits": 1}) as recommender:
        recommender.add(POSTS)
        assert scores(recommender.suggest_tags(title="green tea", method="autotag")) == {"tea": 1, "Green": 1}
