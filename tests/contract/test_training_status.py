"""Every process can tell that a training runs, how it ended, and when a ranker was trained."""

from dataclasses import replace

import pytest

from tagrec_es import Post, Recommender, StoreError
from tagrec_es.recommender import trainings
from tests.stores import site
from tests.tags.sites import private_library


def test_a_users_training_is_reported_to_them_alone(rec, open_recommender, monkeypatch):
    monkeypatch.setattr(trainings, "_RENEWAL_SECONDS", 0.1)
    rec.add(private_library("ada"))
    other, seen = open_recommender(), []

    def look(stage, *_):
        if stage == "Replaying posts" and not seen:
            site.eventually(lambda: other.training("ada").stage == stage)
            seen.extend([other.status("ada").training, other.status().training, other.training("bob")])

    assert other.training("ada") is None
    report = rec.train("ada", progress=look)
    assert (seen[0].state, seen[0].ended, seen[1:]) == ("running", None, [None, None])
    status = other.status("ada")
    assert (status.training.state, status.training.report, status.tag_ranker) == (
        "finished",
        report,
        "personal",
    )
    assert seen[0].started < status.tag_ranker_trained == status.training.ended
    assert (other.status().tag_ranker, other.status().tag_ranker_trained) == ("shipped", None)
    rec.forget("ada")
    assert other.training("ada") is None


def test_a_failure_is_recorded_without_a_strangers_text(rec):
    rec.add([Post("ada", "1", ["a"])])
    for error, recorded in (
        (StoreError("the disk is full"),) * 2,
        (KeyError("ada"), "it was stopped by KeyError"),
    ):

        def fail(*_, error=error):
            raise error

        with pytest.raises(type(error)):
            rec.train(progress=fail)
        assert (rec.training().state, rec.training().error) == ("failed", str(recorded))


def test_a_training_that_has_gone_silent_counts_as_killed(rec, monkeypatch):
    rec.add([Post("ada", "1", ["a"])])
    monkeypatch.setattr(trainings, "_SILENT_SECONDS", -1)
    seen = []
    rec.train(progress=lambda *_: seen.append(rec.training()))
    assert (seen[0].state, "was killed" in seen[0].summary) == ("failed", True)
    assert rec.training().state == "finished"


def test_a_user_who_is_forgotten_meanwhile_leaves_no_record(rec):
    rec.add([Post("ada", "1", ["a"])])
    rec.train("ada", progress=lambda *_: rec.forget("ada"))
    assert rec.training("ada") is None


def test_the_time_of_a_ranker_outlasts_a_training_that_keeps_none():
    with Recommender(":memory:") as rec:
        rec.add(posts := [replace(post, private=False) for post in private_library("ada")])
        assert rec.train().tags.kept
        trained = rec.training().ended
        rec.sync(posts[:10], force=True)
        rec.train()
        rec.reindex()
        status = rec.status("ada")
        assert (status.tag_ranker_trained, status.item_ranker_trained, status.training) == (
            trained,
            None,
            None,
        )
        assert rec.status().training.ended > trained
        rec.reset_rankers()
        assert rec.status().tag_ranker_trained is None
