"""Threads, forks, several writers, wrong clocks and requests that arrive late."""

import multiprocessing
import random
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from tagrec_es import AddResult, Post, Recommender, StoreUnavailableError, WriteInterruptedError
from tagrec_es.concurrency.threads import started
from tagrec_es.items import Scores
from tagrec_es.ranker.model import Model
from tagrec_es.schema.artifacts import TAG_RANKER
from tagrec_es.schema.records import encode_post
from tagrec_es.stores import batches
from tagrec_es.stores.cluster import stamps
from tagrec_es.training.saved_rankers import save_ranker
from tests.servers import Proxy
from tests.stores.site import answers, eventually, in_order, own_client, post, posts, processes


def item_answers(held):
    """`answers` for items, of a recommender or of a store that is built afresh from some posts."""
    if isinstance(held, Recommender):
        return answers(held)[-2:]
    with Recommender(":memory:") as fresh:
        fresh.add(held)
        return item_answers(fresh)


def test_threads_share_a_recommender_from_its_first_call(store, namespace):
    def work(thread):
        user, chance, kept = f"thread-{thread}", random.Random(thread), []
        for number in range(8):
            mine = replace(post(23 * number + thread), user=user, tags=[f"tag-{thread}-{number}"])
            assert recommender.add([mine]).added == 1
            tags = recommender.suggest_tags(user=user, title=mine.title, method="star", limit=100)
            assert mine.tags[0] in [each.tag for each in tags]
            assert mine.item not in [each.item for each in recommender.recommend_items(user)]
            recommender.suggest_tags(user=user, title=mine.title)
            if chance.random() < 0.3:
                assert recommender.remove(user, mine.item) == 1
            else:
                kept.append(mine)
        return kept

    settings = {"beta": 0, "gamma": 0}
    with (
        Recommender(store, namespace=namespace, settings=settings) as recommender,
        ThreadPoolExecutor(6) as pool,
    ):
        kept = [each for found in pool.map(work, range(6)) for each in found]
        assert in_order(recommender.posts()) == in_order(kept)
        assert item_answers(recommender) == item_answers(kept)


def serve_after_forking(recommender):
    """Parent and children ask about different users at once, so a reply that strays is noticed."""
    recommender.add(posts(200))
    recommender.warm()
    expected = {user: answers(recommender, user) for user in ("user-0", "user-1", "user-2", "user-3")}

    def serve(user):
        for _ in range(5):
            assert answers(recommender, user) == expected[user]
            assert {each.user for each in recommender.posts(user)} == {user}
        recommender.add([replace(post(0), user=f"guest of {user}", private=True, title="")])

    fork = multiprocessing.get_context("fork")
    children = [fork.Process(target=serve, args=[user], daemon=True) for user in list(expected)[1:]]
    for child in children:
        child.start()
    serve("user-0")
    for child in children:
        child.join(120)
    assert [child.exitcode for child in children] == [0, 0, 0]
    assert recommender.status().posts == 204


def test_a_warm_recommender_serves_after_a_fork(store, namespace):
    with Recommender(store, namespace=namespace) as recommender:
        serve_after_forking(recommender)


def test_so_does_one_on_your_own_client(request, cluster_url, namespace):
    client = own_client(request.node.callspec.params["cluster_url"], cluster_url)
    serve_after_forking(Recommender(client, namespace=namespace))


def test_a_forked_worker_takes_up_a_new_ranker_and_fits_one(tmp_path):
    def fit():
        features = np.random.default_rng(0).random((2_000, 3))
        Model.fit(["a", "b", "c"], features, features[:, 0], {"num_iterations": 5, "num_threads": 2})

    def work():
        Recommender(tmp_path / "site.db")._run_existing(
            lambda state: save_ranker(state.store, TAG_RANKER, state.tag_model)
        )
        assert answers(recommender) == before
        assert recommender.status().tag_ranker == "trained"
        fit()

    with Recommender(tmp_path / "site.db") as recommender:
        recommender.add(posts(200))
        before = answers(recommender)
        fit()
        child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
        child.start()
        child.join(60)
        child.kill()
    assert child.exitcode == 0


def create_and_add(store, namespace, start, everybody):
    with Recommender(store, namespace=namespace) as recommender:
        everybody.wait(120)
        if start is None:  # A reader, which meets the store in every stage of its making.
            while not recommender.suggest_tags(title="bread", method="star"):
                pass
            return 0
        return recommender.add(posts(200, start)).added


def test_processes_create_a_store_and_write_the_same_posts_at_once(store, namespace):
    with processes.Manager() as manager, ProcessPoolExecutor(5, processes) as pool:
        everybody = manager.Barrier(5)
        for name in (f"{namespace}-a", f"{namespace}-b"):
            address = store if "://" in store else f"{store}.{name}"
            runs = [
                pool.submit(create_and_add, address, name, start, everybody)
                for start in (0, 0, 100, 200, None)
            ]
            assert sum(run.result() for run in runs) == 400
            with Recommender(address, namespace=name) as recommender:
                assert in_order(recommender.posts()) == in_order(posts(400))


def write_with_clock_off_by(seconds, store, namespace, added, removed):
    with pytest.MonkeyPatch.context() as patch, Recommender(store, namespace=namespace) as recommender:
        wall, wall_ns = time.time, time.time_ns
        patch.setattr(time, "time", lambda: wall() + seconds)
        patch.setattr(time, "time_ns", lambda: wall_ns() + seconds * 10**9)
        recommender.add(added)
        recommender.remove(removed.user, removed.item)


def test_writers_with_skewed_clocks_leave_no_reader_stale(store, namespace):
    held = posts(100)
    with Recommender(store, namespace=namespace) as reader, ProcessPoolExecutor(1, processes) as pool:
        reader.add(held)
        for turn, seconds in enumerate([86_400, -86_400, 3_600]):
            before, added = item_answers(reader), posts(40, start=100 + 40 * turn)
            pool.submit(write_with_clock_off_by, seconds, store, namespace, added, held.pop()).result()
            held += added
            expected = item_answers(held)
            assert expected != before
            eventually(lambda: item_answers(reader) == expected)  # noqa: B023


@pytest.fixture
def lost_write(cluster_url, namespace):
    """Makes a write that fails for its writer, and returns the request, which can still arrive."""

    def write(batch):
        with Proxy(cluster_url) as proxy:
            proxy.relay = lambda call: None if "_bulk" in call.path else call.forward()
            with pytest.raises(WriteInterruptedError):
                Recommender(proxy.url, namespace=namespace, settings={"retries": 0}).add(batch)
        [request] = [call for call in proxy.calls if "_bulk" in call.path]
        return request

    return write


def test_a_request_that_arrives_late_undoes_nothing(cluster_url, namespace, lost_write):
    public = [replace(each, private=False) for each in posts(5)]
    private = [replace(each, private=True) for each in public[:3]]
    with Recommender(cluster_url, namespace=namespace) as recommender:
        # Of those that end up private, one is new, one is changed, and one is as it was.
        recommender.add([replace(public[1], title="draft"), private[2], replace(public[3], title="draft")])
        late = lost_write(public)
        assert recommender.add(private) == AddResult(added=1, replaced=1, unchanged=1)
        assert [recommender.remove(each.user, each.item) for each in public[3:]] == [1, 0]

        assert late.forward().status == 200

        recommender.forget("nobody")  # Any write refreshes the index.
        assert in_order(recommender.posts()) == private


def test_a_reader_sees_a_write_that_lands_after_a_long_stall(cluster_url, namespace, lost_write, monkeypatch):
    monkeypatch.setattr(stamps, "OVERLAP", 0.1)
    with Recommender(cluster_url, namespace=namespace) as reader:
        reader.add(posts(100))
        reader.warm()
        late = lost_write(posts(50, start=100))
        time.sleep(1.5)  # Longer than the overlap, and than the time between polls.
        reader.add(posts(10, start=150))
        assert item_answers(reader) == item_answers(posts(100) + posts(10, start=150))

        late.forward()

        expected = item_answers(posts(160))
        eventually(lambda: item_answers(reader) == expected)


def test_a_user_gets_an_edit_that_lands_after_their_later_posts(cluster_url, namespace, lost_write):
    def own_tags(query):
        seen.append(len(query.profile.tags))
        return Scores(np.zeros(0, np.intp), np.zeros(0))

    seen = []
    with Recommender(cluster_url, namespace=namespace) as reader:
        reader.add([Post("ada", "first", ["a"])])
        late = lost_write([Post("ada", "first", ["a", "b"])])
        reader.add([Post("ada", "second", ["a"])])
        reader.recommend_items("ada", method=own_tags)
        late.forward()
        reader.add([Post("ada", "third", ["a"])])
        reader.recommend_items("ada", method=own_tags)
    assert seen == [1, 2]


def test_a_write_whose_reply_is_lost_is_counted_once(cluster_url, namespace):
    def lose_the_first_reply(call):
        answer = call.forward()
        return answer if sum("_bulk" in each.path for each in proxy.calls) != 1 else None

    with Proxy(cluster_url) as proxy, Recommender(proxy.url, namespace=namespace) as recommender:
        proxy.relay = lambda call: lose_the_first_reply(call) if "_bulk" in call.path else call.forward()
        assert recommender.add(posts(50)).added == 50
        assert in_order(recommender.posts()) == in_order(posts(50))


@pytest.mark.parametrize("edits", [0, 1])
def test_a_batch_overtakes_a_slow_one_unless_it_changes_one_of_its_posts(
    cluster_url, namespace, monkeypatch, edits
):
    monkeypatch.setattr(batches, "_POSTS", 10)
    alone = posts(10, start=100)
    first = [replace(each, title="slow") for each in posts(10)]
    second = posts(10, start=10 - edits)
    answered, overtaken = threading.Event(), []

    def hold_the_first(call):
        if b"slow" in call.body:
            overtaken.append(answered.wait(1 if edits else 30))
        answer = call.forward()
        if encode_post(second[-1]) in call.body:
            answered.set()
        return answer

    with Proxy(cluster_url) as proxy, Recommender(proxy.url, namespace=namespace) as recommender:
        proxy.relay = hold_the_first
        assert recommender.add(alone + first + second) == AddResult(added=30 - edits, replaced=edits)
        assert overtaken == [not edits]
        assert in_order(recommender.posts()) == in_order(alone + first[: 10 - edits] + second)


def test_a_locked_file_is_waited_for_until_the_timeout(tmp_path):
    with Recommender(tmp_path / "site.db", settings={"timeout": 0.1}) as recommender:
        recommender.add(posts(1))
        with closing(sqlite3.connect(tmp_path / "site.db")) as intruder:
            intruder.execute("BEGIN EXCLUSIVE")
            with pytest.raises(StoreUnavailableError, match=r"locked by another process for 0\.1 s"):
                recommender.suggest_tags(title="bread")
            with pytest.raises(WriteInterruptedError, match="0 posts were stored"):
                recommender.add(posts(2))
        assert recommender.add(posts(2)).added == 1


def test_a_worker_may_outlive_the_main_thread(store, namespace):
    script = """if True:
        import sys, threading
        from tagrec_es import Post, Recommender

        rec = Recommender(sys.argv[1], namespace=sys.argv[2])
        rec.add([Post("bo", "0")])

        def work():
            threading.main_thread().join()
            rec.add([Post("ada", "1", ["tea"], "Oolong")])
            print(rec.suggest_tags_many([Post("ada", "2", title="Oolong")], method="star")[0][0].tag)

        threading.Thread(target=work).start()
    """
    done = subprocess.run([sys.executable, "-c", script, store, namespace], capture_output=True, text=True)
    assert done.stdout == "tea\n", done.stderr


def test_two_writers_of_settings_keep_each_others(store, namespace):
    with Recommender(store, namespace=namespace) as one, Recommender(store, namespace=namespace) as other:
        one.add([Post("ada", "1")])
        for value in (0.1, 0.2, 0.3):
            saves = [
                started(partial(one.save_settings, alpha=value)),
                started(partial(other.save_settings, beta=value)),
            ]
            [each.result() for each in saves]
            assert (one.settings.alpha, one.settings.beta) == (value, value)
