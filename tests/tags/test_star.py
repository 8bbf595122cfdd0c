"""STaR's equations, on cases worked out by hand."""

import math

import pytest

from tagrec_es import Post, Recommender, bm25
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import Hit
from tagrec_es.tags import star


def hit(score, *tags):
    return Hit(PostRecord(0, 0, 0, 0.0, tags, 0, ""), score)


def test_bm25_follows_its_formula():
    assert bm25.idf(2, 10) == pytest.approx(math.log(1 + 8.5 / 2.5))
    # Twice the mean length: 3 / (3 + 2 × (0.25 + 0.75 × 2)).
    assert bm25.saturation(3, 20, 10) == pytest.approx(3 / 6.5)


def test_similarity_is_a_share_of_the_best_and_beta_is_inclusive():
    similar = star.similar_posts([hit(8, "a"), hit(6, "b"), hit(4, "c"), hit(3.9, "d")], beta=0.5)
    assert [hit.score for hit in similar] == [1, 0.75, 0.5]


def test_relevance_is_a_sum_and_literal_relevance_is_a_mean():
    candidates = star.candidate_tags(
        [hit(1, "once", "always"), hit(0.75, "always"), hit(0.5, "always", "weak")]
    )
    assert star.relevance(candidates) == pytest.approx({"always": 1, "once": 1 / 2.25, "weak": 0.5 / 2.25})
    assert star.literal_relevance(candidates) == {"once": 1, "always": 0.75, "weak": 0.5}


def test_an_empty_list_adds_nothing_and_the_weights_stay():
    assert star.blend({"a": 1, "b": 0.5}, {"b": 1}, 0.7) == pytest.approx({"a": 0.7, "b": 0.65})
    assert star.blend({}, {"b": 1}, 0.7) == pytest.approx({"b": 0.3})


def test_gamma_is_exclusive():
    assert star.above({"a": 0.21, "b": (1 - 0.7) * 2 / 3}, 0.2) == {"a": 0.21}


@pytest.mark.parametrize(
    ("method", "settings", "expected"),
    [
        # The community's sums are news 2, sport 1, football 2 and paper 1; ada's, sport 1 and news 1.
        ("star", {}, {"news": 1, "sport": 0.85, "football": 0.3}),
        ("star", {"gamma": 0.1}, {"news": 1, "sport": 0.85, "football": 0.3, "paper": 0.15}),
        ("star", {"alpha": 0}, {"news": 1, "sport": 0.5, "football": 1, "paper": 0.5}),
        ("star-literal", {}, {"news": 1, "sport": 1, "football": 0.3, "paper": 0.3}),
    ],
)
def test_star_gives_the_scores_that_were_worked_out_by_hand(method, settings, expected):
    with Recommender(":memory:", settings=settings) as recommender:
        recommender.add(
            [
                Post("ada", "1", ["sport", "news"], "Match reports"),
                Post("bo", "2", ["football", "news"], "Match reports"),
                Post("cy", "3", ["football", "paper"], "Reported matches"),
                Post("cy", "4", ["fire"], "A long history of the wooden safety match"),  # Below β.
            ]
        )
        found = recommender.suggest_tags(user="ada", title="Match report", text="wooden", method=method)
    assert {suggestion.tag: suggestion.score for suggestion in found} == pytest.approx(expected)
    [news] = [suggestion for suggestion in found if suggestion.tag == "news"]
    assert list(map(str, news.reasons)) == [
        "you used it on 1 of your most similar posts",
        "it is on 2 of the most similar public posts",
    ]
