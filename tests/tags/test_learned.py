"""The default tag method's parts, and its training."""

import re
from dataclasses import replace

import numpy as np
import pytest

from tagrec_es import Recommender, Settings
from tagrec_es.ranker.model import FeatureSet
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.term_counts import packed
from tagrec_es.tags.learned import FEATURES, shipped
from tagrec_es.tags.learned.matrix import TagMatrix
from tagrec_es.tags.learned.method import best_length
from tagrec_es.tags.learned.ridge import compare_terms, ridge_weights
from tagrec_es.training import tag_ranker
from tagrec_es.training.tag_examples import replay
from tests.stores import site
from tests.tags.sites import QUERY, rotating_posts


def quietly(*_):
    pass


@pytest.mark.parametrize(
    ("probabilities", "length"),
    [([0.95, 0.1, 0.05], 1), ([0.9, 0.8, 0.7, 0.1], 3), ([0.1, 0.1, 0.1], 3), ([], 0)],
)
def test_a_list_has_as_many_tags_as_are_likely_to_be_right(probabilities, length):
    assert best_length(probabilities, sum(probabilities)) == length


def test_a_tag_matrix_gives_the_sums_that_were_worked_out_by_hand():
    posts = [PostRecord(0, 0, 0, 0.0, tags, 0, "") for tags in (("a", "b"), ("a",), ("c", "a"))]
    matrix = TagMatrix(posts, {"a": 0, "b": 1, "c": 2})
    weights = np.array([4.0, 3.0, 1.0])
    assert matrix.tag_shares(weights).tolist() == [1, 0.5, 0.125, 0]
    assert matrix.many_tag_sums(np.array([weights, [0, 0, 1]])).tolist() == [[8, 4, 1, 0], [1, 0, 1, 0]]
    assert matrix.at_first_post(weights, -1).tolist() == [4, 4, 1, -1]
    assert matrix.cooccurrence(np.array([0, 1.0, 0, 0])) == pytest.approx([0.5, 0, 0, 0])
    assert matrix.agreement() == 6 / 10


def test_each_person_counts_once_among_the_people_who_give_a_tag():
    users_and_tags = (1, ("a", "b")), (1, ("a", "b")), (2, ("a",))
    matrix = TagMatrix(
        [PostRecord(0, user, 0, 0.0, tags, 0, "") for user, tags in users_and_tags], {"a": 0, "b": 1}
    )
    assert matrix.people_shares() == pytest.approx([2 / 3, 1 / 3, 0])


def test_the_ridge_vote_equals_a_regression_on_the_vectors():
    rng = np.random.default_rng(0)
    posts, query, has_tag = rng.normal(size=(9, 4)), rng.normal(size=4), rng.integers(0, 2, 9)
    slope = np.linalg.solve(posts.T @ posts + np.eye(4), posts.T @ has_tag)
    assert ridge_weights(posts @ posts.T, posts @ query) @ has_tag == pytest.approx(query @ slope)


def test_packed_terms_give_the_cosines_that_were_worked_out_by_hand():
    query, *posts = (packed(dict.fromkeys(text.split(), 1)) for text in ("a b", "b c d e", "e", "b a"))
    cosines, has_term = compare_terms(query, posts)
    assert cosines[0] == pytest.approx([1, 8**-0.5, 0, 1])
    assert cosines[1, 2] == pytest.approx(0.5)
    assert has_term.tolist() == [[False, False, True], [True, False, True]]


def test_the_ranker_has_at_most_fifty_features_and_reads_them_all():
    assert len(FEATURES.names) <= 50
    assert shipped().feature_names == FEATURES.names


def test_no_example_sees_its_own_answer_or_a_later_post():
    posts = rotating_posts(60)
    changed = [*posts[:50], *(replace(post, tags=("other",)) for post in posts[50:])]
    before, after = (
        [
            example
            for example in replay(some, range(20, 60), Settings(), quietly)
            if example.position <= 30 and example.kind != "varied"
        ]
        for some in (posts, changed)
    )
    assert len(before) == 62
    for one, other in zip(before, after, strict=True):
        assert np.array_equal(one.features, other.features, equal_nan=True)


def test_training_learns_the_site_and_other_processes_pick_it_up(store, namespace):
    with Recommender(store, namespace=namespace) as rec, Recommender(store, namespace=namespace) as other:
        rec.add(rotating_posts())
        untrained, stages = other.suggest_tags(**QUERY), set()
        report = rec.train(progress=lambda stage, *_: stages.add(stage))
        assert (report.posts, report.tags.kept, "Replaying posts" in stages) == (300, True, True)
        assert "the new ranker is now in use" in str(report)
        trained = rec.suggest_tags(**QUERY)
        assert trained[0].tag == "topic3a" != untrained[0].tag
        site.eventually(lambda: other.suggest_tags(**QUERY) == trained)
        assert other.status().tag_ranker == "trained"


def test_a_ranker_that_is_no_better_is_not_kept():
    with Recommender(":memory:") as rec:
        rec.add(replace(post, tags=("always",)) for post in rotating_posts())
        report = rec.train().tags
        assert (report.before, report.after, rec.status().tag_ranker) == (1, 1, "shipped")
        assert "the current ranker stays" in str(report)


def test_private_posts_and_tags_teach_nothing_and_a_ranker_holds_no_word():
    posts = rotating_posts()
    secretive = [replace(post, tags=(*post.tags, "secret"), private_tags=("secret",)) for post in posts]
    hidden = [replace(post, user="spy", private=True) for post in posts]
    texts = []
    for some in (posts, secretive + hidden):
        with Recommender(":memory:") as rec:
            rec.add(some)
            rec.train()
            texts.append(rec._connection.store.load("tag-ranker"))
    assert texts[0] == texts[1] != shipped().text
    assert not re.search(r"topic\d|user-|item-", texts[0])


def test_too_few_public_posts_leave_the_shipped_ranker():
    with Recommender(":memory:") as rec:
        assert not rec.train().tags.kept
        rec.add(replace(post, private=index > 20) for index, post in enumerate(rotating_posts()))
        assert "too few public posts" in str(rec.train().tags)
        assert rec.status().tag_ranker == "shipped"


def test_a_second_training_is_not_judged_on_what_the_first_has_seen():
    with Recommender(":memory:") as rec:
        rec.add(rotating_posts())
        first, second = rec.train().tags, rec.train().tags
        assert (first.kept, second.kept) == (True, False)
        assert second.before == second.after == first.after


def test_training_works_after_a_feature_is_added_that_the_shipped_ranker_lacks(monkeypatch):

    examples = replay(rotating_posts(150), range(50, 150), Settings(), quietly)
    names = ("new", *FEATURES.names)
    monkeypatch.setattr(tag_ranker, "FEATURES", FeatureSet(FEATURES.version, names))
    widened = [replace(one, features=np.column_stack([one.labels, one.features])) for one in examples]
    model = tag_ranker.fit_trees(widened, shipped(), num_iterations=30)
    assert set(model.feature_names) == set(names)
    with_label, without_label = (np.array([[label, *examples[0].features[0]]]) for label in (1, 0))
    assert model.predict(names, with_label) > model.predict(names, without_label)
