"""Threads, several writers and wrong clocks."""

import random
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial

import pytest

from tagrec_es import Post, Recommender, StoreUnavailableError, WriteInterruptedError
from tagrec_es.concurrency.threads import started
from tests.servers import Proxy
from tests.stores.site import eventually, in_order, item_answers, post, posts, processes


def test_threads_share_a_recommender_from_its_first_call(store, namespace):
    def work(thread):
        user, chance, kept = f"thread-{thread}", random.Random(thread), []
        for number in range(8):
            mine = replace(post(23 * number + thread), user=user, tags=[f"tag-{thread}-{number}"])
            assert recommender.add([mine]).added == 1
            tags = recommender.suggest_tags(user=user, title=mine.title, method="star", limit=100)
            assert mine.tags[0] in [result.tag for result in tags]
            assert mine.item not in [result.item for result in recommender.recommend_items(user)]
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
        kept = [saved for found in pool.map(work, range(6)) for saved in found]
        assert in_order(recommender.posts()) == in_order(kept)
        assert item_answers(recommender) == item_answers(recommender.posts())  # In the order of arrival.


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
            [save.result() for save in saves]
            assert (one.settings.alpha, one.settings.beta) == (value, value)


def test_concurrent_writes_share_a_refresh_that_starts_after_all_of_them(cluster_url, namespace):
    def hold_the_first_refresh(call):
        if "_refresh" in call.path and not refreshes:
            refreshes.append(call.forward())
            later.extend(started(add_and_read, number) for number in range(2, 8))
            eventually(lambda: len(written) == 7)
            return refreshes[0]
        answer = call.forward()
        if "_bulk" in call.path:
            written.append(call)
        return answer

    def add_and_read(number):
        recommender.add([post(number)])
        return post(number) in recommender.posts()

    refreshes, written, later = [], [], []
    with Proxy(cluster_url) as proxy, Recommender(proxy.url, namespace=namespace) as recommender:
        recommender.add([post(0)])
        proxy.calls.clear()
        proxy.relay = hold_the_first_refresh
        assert add_and_read(1)
        assert all(thread.result() for thread in later)
    assert sum("_refresh" in call.path for call in proxy.calls) < 5
