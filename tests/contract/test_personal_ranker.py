"""A ranker that is trained on one user's posts serves that user alone, and goes when they do."""

from dataclasses import replace

import pytest

from tagrec_es import InputError, Post, Recommender, StoreError, saved_rankers
from tagrec_es.schema.artifacts import personal_ranker
from tests.stores import site
from tests.tags.sites import private_library

ASKED = {"title": "A note", "now": 300 * 9e4}
OTHERS = [Post(f"u{n % 5}", f"o{n}", ["misc"], "A note", time=n * 2e6) for n in range(12)]


def has_ranker(rec, user):
    return bool(site.store_of(rec).load(personal_ranker(user)))


def test_it_serves_its_user_alone_in_every_process_until_they_are_forgotten(rec, open_recommender):
    rec.add([*private_library("ada"), *OTHERS])
    other = open_recommender()
    before = {user: other.suggest_tags(user=user, **ASKED) for user in ("ada", "u1", None)}
    assert (rec.should_train("ada"), rec.should_train("u1")) == (True, False)
    report = rec.train("ada")
    assert (report.posts, report.tags.kept, rec.should_train("ada")) == (300, True, False)
    trained = rec.suggest_tags(user="ada", **ASKED)
    assert trained[0].tag == "shelf-a"
    assert trained[0].score > max(0.5, before.pop("ada")[0].score)
    site.eventually(lambda: other.suggest_tags(user="ada", **ASKED) == trained)
    assert {user: other.suggest_tags(user=user, **ASKED) for user in before} == before
    assert rec.status().tag_ranker == "shipped"
    rec.reindex()
    assert rec.suggest_tags(user="ada", **ASKED) == trained
    rec.forget("ada")
    assert not has_ranker(rec, "ada")


def test_a_user_who_is_forgotten_during_training_gets_no_ranker(rec, open_recommender):
    rec.add(private_library("ada"))
    other = open_recommender()
    with pytest.raises(StoreError, match="was not saved"):
        rec.train("ada", progress=lambda stage, done, _: "Fitting" in stage and done and other.forget("ada"))
    assert not has_ranker(rec, "ada")


def test_it_is_as_good_as_the_ranker_of_the_same_posts_in_public():
    with Recommender(":memory:") as public, Recommender(":memory:") as private:
        public.add(replace(post, private=False) for post in private_library("ada"))
        private.add(private_library("ada"))
        assert private.train("ada").tags.after == pytest.approx(public.train().tags.after, abs=0.01)
        private.reset_rankers()
        assert private.should_train("ada")


def test_only_so_many_users_may_have_one_and_a_reindex_frees_places(monkeypatch):
    monkeypatch.setattr(saved_rankers, "MAX_PERSONAL_RANKERS", 1)
    with Recommender(":memory:") as rec:
        rec.add(private_library("ada"))
        assert rec.train("ada").tags.kept
        with pytest.raises(InputError, match="which is the limit"):
            rec.train("bo")
        rec.reset_rankers("ada")
        rec.reindex()
        assert "too few posts with tags" in str(rec.train("bo"))


def test_a_training_that_finds_nothing_leaves_the_ranker_that_there_is():
    with Recommender(":memory:") as rec:
        rec.add(posts := private_library("ada"))
        rec.train("ada")
        rec.sync(posts[:200], user="ada", force=True)
        assert "the current ranker stays" in str(rec.train("ada"))
        assert has_ranker(rec, "ada")
