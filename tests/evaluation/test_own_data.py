"""The caller's own test posts and fitted methods, and the results for each post."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tagrec_es import InputError, Post, items
from tagrec_es.evaluation import (
    Selection,
    evaluate_completions,
    evaluate_items,
    evaluate_related,
    evaluate_tags,
    tables,
)
from tagrec_es.tags import TagScores
from tagrec_es.training import splits
from tests.evaluation import generated

POSTS = generated.posts()
TRAIN, TEST = splits.newest_tagged(POSTS)


@pytest.mark.parametrize(
    ("evaluate", "method", "split", "protocol", "name"),
    [
        (evaluate_tags, "bll", splits.newest_tagged, "frozen", "given"),
        (evaluate_tags, "bll", splits.newest_tagged, "replay", "given-replay"),
        (evaluate_items, "cirtt", splits.newest_of_each_user, "per-user", "given"),
    ],
)
def test_a_protocols_split_gives_the_protocols_results_in_any_order(evaluate, method, split, protocol, name):
    train, test = split(POSTS)
    found = evaluate(reversed(train), test=reversed(test), methods=[method], protocol=protocol)
    assert found == replace(evaluate(POSTS, methods=[method], protocol=protocol), protocol=name)
    assert f"Protocol {name}: " in next(tables.notes(found))


def test_the_test_posts_may_be_older_than_the_training_posts():
    found = evaluate_tags(TEST, test=TRAIN[:3], methods=["default"], train=True)
    assert [row["item"] for row in found.rows] == [post.item for post in TRAIN[:3]]
    assert found.training.posts == found.train_posts == len(TEST)


def test_the_filters_see_both_sets_and_untagged_test_posts_are_reported():
    train = [Post("ada", item, ["tea"]) for item in ("shared", "emptied", "lone")]
    test = [
        Post("bo", "shared", ["tea", "junk"]),
        Post("bo", "emptied", ["junk"]),
        Post("bo", "new", ["tea"]),
    ]
    selection = Selection(drop_tags=["junk"], drop_lone_items=True)
    found = evaluate_tags(train, test=test, methods=["bll"], selection=selection)
    assert (found.train_posts, found.test_posts) == (2, 1)
    assert [(row["item"], row["expected"]) for row in found.rows] == [("shared", ["tea"])]
    assert any("left out 1 of those" in note for note in tables.notes(found))


@pytest.mark.parametrize(
    ("evaluate", "options", "message"),
    [
        (evaluate_tags, {"test": TRAIN[:2] + TEST}, "hold 2 of the test posts"),
        (evaluate_items, {"test": [Post("ada", "https://EXAMPLE.org/a")]}, "hold 1 of the test posts"),
        (evaluate_tags, {"test": []}, "no tags to predict"),
        (evaluate_tags, {"test": [Post("ada", "bare")]}, "no tags to predict"),
        (evaluate_items, {"test": []}, "no items to predict"),
        (evaluate_tags, {"test": TEST[0]}, "test must be a list"),
        (evaluate_tags, {"test": ["tea"]}, "must be a Post"),
        (evaluate_tags, {"test": TEST, "protocol": "last-post"}, "chooses its own test posts"),
        (evaluate_items, {"test": TEST, "protocol": "time-cut"}, "chooses its own test posts"),
    ],
)
def test_bad_test_posts_are_named(evaluate, options, message):
    with pytest.raises(InputError, match=message):
        evaluate([*TRAIN, Post("ada", "https://example.org/a")], **options)


class Fitted:
    """Notes what it is fitted on, empties that list, and then always gives the same answer."""

    def __init__(self, answer):
        self.answer, self.seen = answer, []

    def fit(self, posts):
        self.seen.append(set(posts))
        posts.clear()

    def __call__(self, query):
        assert self.seen
        return self.answer


@pytest.mark.parametrize(
    ("evaluate", "options", "train"),
    [
        (evaluate_tags, {"source": POSTS}, TRAIN),
        (evaluate_tags, {"source": POSTS, "protocol": "replay"}, TRAIN),
        (evaluate_tags, {"source": TEST, "test": TRAIN[:5]}, TEST),
        (evaluate_items, {"source": TRAIN, "test": TEST}, TRAIN),
    ],
)
def test_a_method_is_fitted_once_and_on_the_training_posts_alone(evaluate, options, train):
    nothing = items.Scores(np.zeros(0, int), np.zeros(0))
    method = Fitted(TagScores({"tea": 1}) if evaluate is evaluate_tags else nothing)
    found = evaluate(methods=[method], **options)
    assert method.seen == [set(train)]
    assert (list(found.methods), found.train_posts) == (["Fitted"], len(train))


def test_a_row_by_hand():
    train = [Post("ada", "a", ["Tea"]), Post("bo", "a", ["Tea", "pot"])]
    [row] = evaluate_tags(train, test=[Post("ada", "b", ["pot"])], methods=["popular"], k=4, fill=True).rows
    assert row == {
        "method": "popular",
        "user": "ada",
        "item": "b",
        "history": 1,
        "expected": ["pot"],
        "listed": ["Tea", "pot"],
        "scores": [2, 1],
        "F1": pytest.approx(0.4),
        "precision": 1 / 4,
        "recall": 1,
        "MRR": 1 / 2,
        "nDCG": pytest.approx(1 / np.log2(3)),
    }


@pytest.mark.parametrize(
    ("evaluate", "options", "asked"),
    [
        (evaluate_tags, {"methods": ["bll", "popular"]}, ["user", "item"]),
        (evaluate_completions, {"methods": ["commonest"]}, ["user", "item", "prefix"]),
        (evaluate_items, {"methods": ["cirtt", "popular"]}, ["user"]),
        (evaluate_related, {"methods": ["cirtt"], "links": [("tea/0", "tea/1")]}, ["item"]),
    ],
)
def test_rows_are_plain_and_their_means_are_the_figures(evaluate, options, asked):
    found = evaluate(POSTS, **options)
    assert json.loads(json.dumps(found.rows)) == found.rows
    assert "tea" not in json.dumps(found.as_json()) + repr(found)
    for name, rows in pd.DataFrame(found.rows).groupby("method"):
        metrics = found.methods[name].metrics
        assert list(rows) == ["method", *asked, "history", "expected", "listed", "scores", *metrics]
        assert len(rows) == found.groups["all"].cases
        for metric in metrics.keys() - {"F1"}:
            assert rows[metric].mean() == pytest.approx(metrics[metric].value)
