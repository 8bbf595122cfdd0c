"""Tests the fitting of the item ranker."""

import numpy as np
import pytest

from tagrec_es import Post, Settings
from tagrec_es.items import learned
from tagrec_es.items.learned import features
from tagrec_es.items.vocabulary import EMPTY_VOCABULARY
from tagrec_es.schema.reactions import changes_for
from tagrec_es.snapshot.snapshot import Snapshot
from tagrec_es.training import item_ranker as training
from tagrec_es.training.item_examples import Interactions, RowSplit
from tests.items.sites import DAY, holding, kinds, names, novelty_site, random_site, record
from tests.items.test_likes import FILMS, tastes

SITE = novelty_site()


def site_of(posts, reactions=()):
    records = [*map(record, posts), *(one.reaction.record(one.id) for one in changes_for(reactions))]
    return Interactions(Snapshot.of(records), Settings(), EMPTY_VOCABULARY)


@pytest.fixture(scope="module")
def fitted():
    stages = []
    return training.fit(site_of(SITE), learned.shipped(), lambda *stage: stages.append(stage)), stages


def test_training_learns_what_the_blend_cannot_know(fitted):
    (report, better, _), stages = fitted
    assert better.origin == "trained"
    assert report.after > 1.5 * report.before
    assert [done for _, done, _ in stages] == list(range(stages[-1][2] + 1))


def test_the_same_posts_give_the_same_ranker_which_is_then_no_better(fitted):
    (first, better, baseline), _ = fitted
    assert better.text != baseline.text
    report, again, _ = training.fit(site_of(SITE), baseline)
    assert again is None
    assert report.before == report.after == first.after


def test_the_trained_ranker_serves_but_not_strangers_or_seeds(fitted):
    now = 300 * DAY
    with holding(SITE) as recommender:

        def ask(ranker, user, **seeds):
            return recommender.recommend_items(
                user, method=lambda q: learned.recommend(ranker, q), now=now, **seeds
            )

        trained, shipped = fitted[0].better, learned.shipped()
        newest = [
            sum(int(item[1:]) > 570 for item in names(ask(ranker, "u1"))) for ranker in (shipped, trained)
        ]
        assert newest[0] < newest[1]
        assert all(set(kinds(result)) - {"fallback"} for result in ask(trained, "u1"))
        assert ask(trained, "stranger") == ask(shipped, "stranger")
        assert ask(trained, "u1", tags=["t1"]) == ask(shipped, "u1", tags=["t1"])


@pytest.mark.parametrize(
    "posts",
    [
        [],
        random_site(0, 100),
        [Post("ada", f"i{n}", ["x"], time=n) for n in range(300)],
        [Post(f"u{n % 50}", f"i{n}", ["x"]) for n in range(600)],
    ],
    ids=["none", "few", "one user", "nothing shared"],
)
def test_no_ranker_is_fitted_to_too_few_examples(posts):
    report, better, _ = training.fit(site_of(posts), learned.shipped())
    assert (better, report.before, report.after) == (None, None, None)


def test_an_example_does_not_see_its_answer():
    past = [
        Post("ada", "a", time=1),
        Post("bo", "a", time=1),
        Post("bo", "b", time=2),
        Post("bo", "c", time=3),
    ]

    def example(answer):
        site = site_of([*past, Post("ada", answer, ["telltale"], time=9)])
        [found] = site.replay(RowSplit(site.rows[:-1], site.rows[-1:]), 10)
        return found

    b, c = example("b"), example("c")
    assert b.features.tolist() == c.features.tolist()
    assert b.features.shape == (2, len(features.NAMES))
    assert b.saved.tolist() == (~c.saved).tolist()


def test_no_held_back_post_is_learnt_from(monkeypatch):
    replayed = []
    monkeypatch.setattr(Interactions, "replay", lambda _, split, most: replayed.append(split) or [])
    monkeypatch.setattr(training, "_MIN_VALIDATION_USERS", 0)
    training.fit(site_of(SITE), learned.shipped())
    held_back = {post for split in replayed[:2] for post in split.test}
    assert len(replayed) > 2
    assert all(held_back.isdisjoint(np.concatenate(split)) for split in replayed[2:])


def test_likes_make_examples_and_the_catalogue_is_not_held_back():
    site = site_of(FILMS, tastes())
    examples = site.replay(site.newest_of_each_user(site.rows), 1_000)
    assert [example.relevant for example in examples] == [4] * 320
    assert sum(example.saved.sum() for example in examples) > 0.95 * 4 * 320
