"""No call waits for another thread's work on the item graph, and none sees an outdated history."""

import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tagrec_es import Post, StoreUnavailableError
from tagrec_es.concurrency.forks import Lock
from tagrec_es.items import METHODS
from tagrec_es.snapshot import live
from tagrec_es.stores.cluster.search.feed import ClusterFeed
from tests.items.sites import NOW, holding
from tests.items.workers import MANY, SITE, Gate, answers, expected, graph_of


def test_calls_and_forked_children_go_on_while_a_base_is_built(worker, monkeypatch):
    def in_child():
        assert answers(recommender) == wanted

    recommender = worker()
    recommender.warm()
    monkeypatch.setattr(live, "build_base", gate := Gate(live.build_base))
    recommender.add(MANY)
    graph_of(recommender)._next_check = 0
    recommender.warm()
    assert gate.reached.wait(120)
    recommender.add([Post("u1", "i3", time=NOW)])
    wanted = expected(recommender)
    try:
        assert answers(recommender) == wanted
        child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
        child.start()
        child.join(60)
        assert child.exitcode == 0
    finally:
        gate.opened.set()
    graph_of(recommender).renew()
    assert not graph_of(recommender).current().snapshot.has_large_delta
    assert answers(recommender) == wanted


def test_no_call_waits_for_another_threads_scoring(worker):
    recommender, gate = worker(), Gate(METHODS["popular"])
    before = recommender.recommend_items(method="popular", limit=1_000)
    with ThreadPoolExecutor(1) as threads:
        slow = threads.submit(recommender.recommend_items, method=gate, limit=1_000)
        assert gate.reached.wait(120)
        recommender.add(MANY[:50])
        found = answers(recommender)
        gate.opened.set()
    assert slow.result() == before
    assert found == expected(recommender)


def test_no_call_waits_for_another_threads_poll(cluster_url, namespace, monkeypatch):
    with holding(SITE, cluster_url, namespace=namespace) as recommender, ThreadPoolExecutor(1) as threads:
        before, gate = answers(recommender), Gate(ClusterFeed.changes)
        monkeypatch.setattr("tagrec_es.stores.cluster.search.feed._POLL_SECONDS", 0)
        monkeypatch.setattr("tagrec_es.stores.cluster.search.feed._MAX_LAG", 3_600)
        monkeypatch.setattr(ClusterFeed, "changes", lambda feed, limit: gate(feed, limit))
        threads.submit(recommender.warm)
        assert gate.reached.wait(120)
        found = answers(recommender)
        gate.opened.set()
    assert found == before


def test_threads_that_wait_for_a_poll_share_its_failure(worker, monkeypatch):
    class CountingLock(Lock):
        def __enter__(self):
            arrivals.release()
            super().__enter__()

    def fail_once_all_wait(feed, limit):
        polls.append(feed)
        assert len(polls) > 1 or all(arrivals.acquire(timeout=120) for _ in range(4))
        raise StoreUnavailableError("no answer")

    recommender, arrivals, polls = worker(cache=False), threading.Semaphore(0), []
    before, item_graph = answers(recommender), graph_of(recommender)
    with monkeypatch.context() as patch, ThreadPoolExecutor(4) as threads:
        patch.setattr(type(item_graph.current().feed), "changes", fail_once_all_wait)
        patch.setattr(item_graph, "_updating", CountingLock())
        calls = [threads.submit(item_graph.current, catch_up=True) for _ in range(4)]
        assert [str(call.exception()) for call in calls] == ["no answer"] * 4
    assert len(polls) == 1
    assert answers(recommender) == before


HISTORY = [
    Post(
        "heavy",
        f"i{n}",
        [f"t{n % 25}", "t3"],
        f"w{n % 31}",
        time=n,
        private=n % 9 == 0,
        private_tags=["t3"][: n % 5 == 0],
    )
    for n in range(0, 600, 2)
]
EDITS = {
    "none": lambda writer: None,
    "added": lambda writer: writer.add([Post("heavy", "i7", ["t1"], time=NOW)]),
    "retagged": lambda writer: writer.add([replace(HISTORY[-1], tags=["t9"], time=NOW)]),
    "swapped": lambda writer: (writer.remove("heavy", "i2"), writer.add([Post("heavy", "i7", time=NOW)])),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_long_history_is_current_though_the_graph_is_behind(worker, monkeypatch, edit):
    def profile_of(recommender):
        def method(query):
            own = query.profile
            found.extend([own.posts, own.items, own.times, own.tags[own.tag_uses.column], own.words])
            return METHODS["popular"](query)._replace(items=own.posts[:0], values=own.times[:0])

        found = []
        recommender.recommend_items("heavy", method=method)
        return [column.tolist() for column in found]

    reader, writer = worker(), worker()
    writer.add(HISTORY)
    reader.warm()
    monkeypatch.setattr("tagrec_es.stores.cluster.search.feed._POLL_SECONDS", 3_600)
    EDITS[edit](writer)
    with holding(writer.posts("heavy")) as fresh:
        found = profile_of(reader)
        monkeypatch.setattr("tagrec_es.snapshot.users._LONG_HISTORY", 10_000)
        assert found == profile_of(fresh)
