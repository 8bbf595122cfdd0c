"""Trained rankers depend on the values of the item features, and sites on the shipped blend's accuracy."""

import json
import random
from pathlib import Path

import pytest

from tagrec_es import Post, Recommender
from tagrec_es.evaluation import evaluate_items
from tagrec_es.items import learned
from tagrec_es.schema.ids import short_hash
from tests.evaluation import generated
from tests.items.sites import first_block

DAY = 86_400
PINNED = json.loads(Path(__file__).with_name("features-3.json").read_text())
"""The features of version 3. Each list is in the order of `items`."""


def small_site():
    """Return the posts of twelve users, who each save a few items in each of three sessions."""
    draw, posts = random.Random(0).random, {}
    for user in range(12):
        for _ in range(3):
            start = int(200 * draw()) * DAY
            for minute in range(1 + int(3 * draw())):
                item = int(16 * draw() ** 1.5)
                tags = [f"t{item % 4}", f"t{int(7 * draw())}"]
                title = f"w{item % 3} v{item % 5} n{item}"
                posts[user, item] = Post(f"u{user}", f"i{item}", tags, title, time=start + 240 * minute)
    return list(posts.values())


@pytest.fixture(scope="module")
def given_to_ranker():
    """Return the candidates' item hashes, and each column that a ranker is given, by its stored name."""
    hashes, columns = [], {}

    class Recorder:
        def predict(self, names, features):
            columns.update(zip(names, features.T.tolist(), strict=True))
            return features[:, 0]

    def method(query):
        hashes.extend(query.snapshot.items.ids[first_block(query).items].tolist())
        return learned.recommend(Recorder(), query)

    with Recommender(":memory:") as recommender:
        recommender.add(small_site())
        recommender.recommend_items("u1", method=method, now=190 * DAY)
    return hashes, columns


def test_the_stored_names_and_the_candidates_are_unchanged(given_to_ranker):
    hashes, columns = given_to_ranker
    assert list(columns) == list(PINNED["features"])
    assert hashes == list(map(short_hash, PINNED["items"]))


@pytest.mark.parametrize("name", PINNED["features"])
def test_a_feature_keeps_its_values(given_to_ranker, name):
    assert given_to_ranker[1][name] == pytest.approx(PINNED["features"][name], rel=1e-6)


@pytest.mark.parametrize(("protocol", "released"), [("per-user", 0.4964), ("time-cut", 0.5046)])
def test_the_shipped_blend_keeps_its_accuracy(protocol, released):
    evaluation = evaluate_items(generated.posts(150), methods=["default", "popular"], protocol=protocol)
    ndcg = {name: result.metrics["nDCG"].value for name, result in evaluation.methods.items()}
    assert ndcg["default"] >= released - 0.003
    assert ndcg["default"] > 2 * ndcg["popular"]
