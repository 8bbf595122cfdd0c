"""What every method does, on every store."""

from dataclasses import replace

import pytest

from tagrec_es import Post, Recommender, TagSuggestion
from tagrec_es.schema.retrieval import UserPosts
from tagrec_es.tags import TagScores
from tests.contract.helpers import ITEM_METHODS, TAG_METHODS, recommended, suggested
from tests.stores import site

POSTS = site.posts(400)


def test_every_store_gives_the_same_answers(rec):
    def told(recommender):
        found = [
            recommender.suggest_tags_many(QUESTIONS, method=method, limit=8) for method in TAG_METHODS
        ] + [
            [recommender.recommend_items(f"user-{n}", method=method, now=site.NOW) for n in (1, 2, 99)]
            for method in ITEM_METHODS
        ]
        return [answer for lists in found for answers in lists for answer in answers]

    rec.add(POSTS)
    with Recommender(":memory:") as reference:
        reference.add(reversed(POSTS))
        expected = told(reference)
    assert len(expected) > 300
    assert told(rec) == [replace(result, score=pytest.approx(result.score, abs=2e-3)) for result in expected]


QUESTIONS = [
    replace(post, tags=post.tags[: n % 2], time=site.NOW) for n, post in enumerate(site.posts(12, 400))
]


def test_a_batch_answers_as_single_calls_do(rec):
    rec.add(POSTS)
    for method in (None, "star"):
        singly = [
            rec.suggest_tags(user=p.user, item=p.item, title=p.title, tags=p.tags, now=p.time, method=method)
            for p in QUESTIONS
        ]
        assert rec.suggest_tags_many(iter(QUESTIONS * 3), method=method) == singly * 3


def test_lists_are_ordered_bounded_and_explained(rec):
    rec.add(POSTS)
    own = {post.item for post in rec.posts("user-1")}
    asked = {"limit": 3, "now": site.NOW}
    lists = [rec.suggest_tags(user="user-1", title="wind and tide", method=m, **asked) for m in TAG_METHODS]
    rec.add(Post("user-4", f"extra-{n}", ["search"], time=site.NOW) for n in range(5))
    items = [rec.recommend_items("user-1", method=method, **asked) for method in ITEM_METHODS]
    for found in lists + items:
        assert 1 <= len(found) <= 3
        assert [result.score for result in found] == sorted((result.score for result in found), reverse=True)
        assert all(result.reasons and "{" not in str(result.reasons[0]) for result in found)
    assert own.isdisjoint(result.item for found in items for result in found)
    assert rec.suggest_tags(title="wind", limit=0) == rec.recommend_items("user-1", limit=0) == []


def test_little_to_go_on(rec):
    rec.add([*POSTS, Post("bare", POSTS[0].item, title="wind")])
    assert suggested(rec, user="stranger", title="wind and tide", method="star")[0] == "sailing"
    assert suggested(rec, user="user-1", title="of the and", method="star") == []
    assert suggested(rec, title="of the and", text="wind", method="star")[0] == "sailing"
    assert suggested(rec, title="of the and") == []
    assert suggested(rec, user="bare", title="wind")[0] in ("sailing", "wind")
    assert recommended(rec, "bare", method="cirtt")
    assert recommended(rec, "stranger", method="cirtt") == []
    assert all("fallback" in [r.kind for r in result.reasons] for result in rec.recommend_items("stranger"))
    assert rec.similar_items("unheard of", method="cirtt") == []


def test_ties_go_to_the_newest_post(open_recommender):
    rec = open_recommender(hits=3)
    rec.add(Post(f"u{n}", f"i{n}", [f"t{n}"], "Same words", time=None if n == 8 else n) for n in range(9))
    assert suggested(rec, title="same words", method="star") == ["t7", "t6", "t5"]
    assert recommended(rec, "someone", method="popular", limit=3) == ["i7", "i6", "i5"]


def test_untagged_posts_do_not_crowd_out_tagged_ones(rec):
    rec.add(Post("ada", str(n), title="Kiln") for n in range(120))
    rec.add([Post("ada", "tagged", ["clay"], "Building a kiln from old bricks and mud")])
    assert rec.suggest_tags(user="ada", title="Kiln", method="star")[0].score == 1


def test_a_method_of_ones_own(rec):
    def latest(query):
        [history] = yield [UserPosts(query.user, limit=1)]
        return TagScores({tag: 1.0 for post in history for tag in post.tags})

    rec.add([Post("ada", "1", ["Old"], time=1), Post("ada", "2", ["New"], time=2)])
    assert rec.suggest_tags(user="ada", method=latest) == [TagSuggestion("New", 1.0)]
