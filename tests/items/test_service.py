"""Item calls stay whole while other processes write, and keep working after a fork."""

import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import pytest

from tagrec_es import Post, Reason, Recommender, StoreUnavailableError
from tagrec_es.items import METHODS, ReasonReference, learned
from tagrec_es.items.description import describe
from tagrec_es.snapshot.snapshot import Snapshot
from tests.items.sites import NOW, holding, names, random_site

SITE = [
    Post(f"u{user}", item, ["Tea"], item.upper(), time=user)
    for item, savers in {"a": 9, "b": 5, "c": 4, "d": 3}.items()
    for user in range(savers)
]
FIRST_OF_A = SITE[0]
"""This post supplies both the title of its item and the spelling of its tag."""

DEFAULT = partial(learned.recommend, learned.shipped())
CHANGES = {
    "removed": lambda writer: writer.remove(FIRST_OF_A.user, "a"),
    "forgotten": lambda writer: writer.forget(FIRST_OF_A.user),
    "taken down": lambda writer: writer.remove_item("a"),
    "made private": lambda writer: writer.add([replace(FIRST_OF_A, private=True)]),
}


@pytest.fixture
def pair(store, namespace):
    """Yield a reader with a loaded snapshot, and a second recommender that writes to the same posts."""
    with (
        holding(SITE, store, namespace=namespace) as writer,
        Recommender(store, namespace=namespace) as reader,
    ):
        reader.warm()
        yield reader, writer


def changing(method, *changes):
    """Wrap a method so that one change is made after each ranking, before any title is fetched."""
    pending = list(changes)

    def score_and_change(query):
        scores = method(query)
        if pending:
            pending.pop(0)()
        return scores

    return score_and_change


def expected(writer, user=None, **options):
    with holding(writer.posts()) as fresh:
        return fresh.recommend_items(user, limit=3, now=NOW, **options)


@pytest.mark.parametrize("change", CHANGES)
def test_a_list_is_full_when_a_post_goes_during_the_call(pair, change):
    reader, writer = pair
    method = changing(DEFAULT, partial(CHANGES[change], writer))
    results = reader.recommend_items(limit=3, method=method, now=NOW)
    assert len(results) == 3
    assert results == expected(writer)


def test_a_list_is_full_straight_after_another_recommender_removes_a_post(pair):
    reader, writer = pair
    for user in range(4):
        writer.remove(f"u{user}", "a")
        assert reader.recommend_items(limit=3, now=NOW) == expected(writer)


def test_a_list_is_full_when_posts_go_during_each_attempt(pair):
    reader, writer = pair
    method = changing(DEFAULT, *(partial(writer.remove, f"u{user}", "a") for user in range(8)))
    assert names(reader.recommend_items(limit=3, method=method, now=NOW)) == ["b", "c", "d"]


@pytest.mark.parametrize("edit", [{"tags": []}, {"private_tags": ["Tea"]}, {"private": True}])
def test_a_reason_survives_an_edit_of_the_post_that_spelt_its_tag(pair, edit):
    reader, writer = pair
    method = changing(DEFAULT, partial(writer.add, [replace(SITE[0], **edit)]))
    results = reader.recommend_items(tags=["tea"], limit=3, method=method, now=NOW)
    assert all(Reason("shared-tag", subject="Tea") in result.reasons for result in results)
    assert results == expected(writer, tags=["tea"])


def test_a_reason_survives_the_removal_of_the_users_own_post_that_it_named(pair):
    reader, writer = pair
    writer.add([Post("ada", "c", title="Older", time=1), Post("ada", "d", title="Newer", time=2)])
    assert reader.recommend_items("ada", method="cirtt")[0].reasons[0].subject == "Older"
    method = changing(METHODS["cirtt"], partial(writer.remove, "ada", "c"))
    assert reader.recommend_items("ada", method=method)[0].reasons[0] == Reason("saved-with", subject="Newer")


def test_an_item_whose_title_cannot_be_read_gives_way_to_the_next(monkeypatch):
    def describe_with_a_gap(snapshot, item, vocabulary):
        """Name a post that the store lacks for the most saved item, as a lagging replica would."""
        description = describe(snapshot, item, vocabulary)
        if snapshot.by_item.sizes[item] < 9:
            return description
        return description._replace(title_post=0, posts=description.posts | {0})

    monkeypatch.setattr("tagrec_es.items.method.describe", describe_with_a_gap)
    with holding(SITE) as recommender:
        assert names(recommender.recommend_items(limit=3, method="popular")) == ["b", "c", "d"]


def test_a_reason_that_names_no_stored_post_is_left_out():
    def method(query):
        reasons = [ReasonReference("saved-with", post=0), ReasonReference("fallback")]
        return DEFAULT(query)._replace(explain=lambda items: [reasons] * len(items))

    with holding(SITE) as recommender:
        results = recommender.recommend_items(limit=3, method=method)
    assert [result.reasons for result in results] == [(Reason("fallback"),)] * 3


def test_a_call_that_can_never_catch_up_fails_and_gives_no_short_list(tmp_path):
    posts = [Post(f"u{user}", "a", time=user) for user in range(60)]
    with holding(posts, tmp_path / "site.db") as writer, Recommender(tmp_path / "site.db") as reader:
        method = changing(DEFAULT, *(partial(writer.remove, post.user, "a") for post in posts))
        with pytest.raises(StoreUnavailableError, match="vanishing too fast"):
            reader.recommend_items(method=method)


@pytest.mark.parametrize("stage", ["scoring", "updating the snapshot"])
def test_a_child_forked_while_another_thread_is_inside_a_call_works(store, namespace, stage, monkeypatch):
    inside, forked = threading.Event(), threading.Event()

    def pause(*_):
        inside.set()
        assert forked.wait(120)

    def in_child():
        monkeypatch.undo()
        assert recommender.recommend_items("u1", now=NOW) == fresh.recommend_items("u1", now=NOW)

    *earlier, last = random_site(0, 100)
    with (
        holding([*earlier, last]) as fresh,
        holding(earlier, store, namespace=namespace) as recommender,
        ThreadPoolExecutor(1) as threads,
    ):
        recommender.recommend_items("u1")
        recommender.add([last])
        if stage == "updating the snapshot":
            after = Snapshot.after
            monkeypatch.setattr(Snapshot, "after", lambda *arguments: (after(*arguments), pause())[0])
        call = threads.submit(recommender.recommend_items, "u1", method=changing(DEFAULT, pause))
        assert inside.wait(120)
        child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
        child.start()
        forked.set()
        child.join(60)
        assert child.exitcode == 0
        assert call.result()
