"""A recommender goes on working in a forked child, whatever the parent's other threads were doing."""

import itertools
import multiprocessing
import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np

from tagrec_es import Post, Recommender
from tagrec_es.concurrency.threads import started
from tagrec_es.ranker.model import Model
from tagrec_es.saved_rankers import save_ranker
from tagrec_es.schema.artifacts import TAG_RANKER
from tagrec_es.tags.learned import shipped
from tests.servers import Proxy
from tests.stores.site import answers, own_client, post, posts, store_of


def succeeds_in_a_child(work):
    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(60)
    child.kill()
    return child.exitcode == 0


def serve_after_forking(recommender):
    """Parent and children ask about different users at once, so a reply that strays is noticed."""
    recommender.add(posts(200))
    recommender.warm()
    expected = {user: answers(recommender, user) for user in ("user-0", "user-1", "user-2", "user-3")}

    def serve(user):
        for _ in range(5):
            assert answers(recommender, user) == expected[user]
            assert {saved.user for saved in recommender.posts(user)} == {user}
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
        with Recommender(tmp_path / "site.db") as writer:
            writer.exists()
            save_ranker(store_of(writer), TAG_RANKER, shipped())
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


def test_a_fork_leaves_the_nodes_of_your_own_client_as_they_are(elasticsearch_store, namespace):
    def work():
        assert recommender.add(posts(5, start=5)).added == 5
        assert node.pool is pool

    client = own_client("elasticsearch", elasticsearch_store)
    [node] = client.transport.node_pool.all()
    pool = node.pool
    with Recommender(client, namespace=namespace) as recommender:
        recommender.add(posts(5))
        assert succeeds_in_a_child(work)


def check_forks_while_threads_are_busy(recommender):
    def keep_calling(call):
        for turn in itertools.count():
            if done.is_set():
                return
            call(turn)

    def work():
        assert answers(recommender) == expected
        assert recommender.add([Post("child", "item", private=True)]).stored == 1

    recommender.add(posts(200))
    expected, done = answers(recommender), threading.Event()
    calls = [
        lambda turn: recommender.suggest_tags(user="user-2", title="bread"),
        lambda turn: recommender.recommend_items("user-2"),
        lambda turn: (recommender.add([Post("busy", str(turn), private=True)]), done.wait(0.02)),
    ]
    running = [started(keep_calling, call) for call in calls]
    try:
        assert all(succeeds_in_a_child(work) for _ in range(6))
    finally:
        done.set()
    for thread in running:
        thread.result()


def test_a_child_works_although_other_threads_were_inside_calls(store, namespace):
    with Recommender(store, namespace=namespace) as recommender:
        check_forks_while_threads_are_busy(recommender)


def test_a_child_of_a_busy_store_in_memory_works_too():
    with Recommender(":memory:") as recommender:
        check_forks_while_threads_are_busy(recommender)


def test_a_fork_does_not_wait_for_a_thread_whose_server_has_stalled(cluster_url, namespace):
    stalled, over = threading.Event(), threading.Event()

    def stall_the_first_load(call):
        if b"write_size" in call.body and not stalled.is_set():
            stalled.set()
            over.wait(120)
        return call.forward()

    def work():
        assert recommender.recommend_items("user-1")

    with Proxy(cluster_url) as proxy, Recommender(proxy.url, namespace=namespace) as recommender:
        recommender.add(posts(100))
        proxy.relay = stall_the_first_load
        loading = started(recommender.warm)
        try:
            assert stalled.wait(60)
            assert succeeds_in_a_child(work)
        finally:
            over.set()
        loading.result()


def test_a_child_works_although_another_thread_was_loading_the_ranker():
    script = """if True:
        import os, signal, sys, threading, time
        from tagrec_es import Recommender, sample

        recommender = Recommender(":memory:")
        recommender.add(sample.posts())
        threading.Thread(target=recommender.warm).start()
        while "lightgbm" not in sys.modules:
            time.sleep(0.001)
        if not os.fork():
            signal.alarm(60)
            print(recommender.suggest_tags(title="rye sourdough")[0].tag, flush=True)
            os._exit(0)
        os.wait()
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert done.stdout == "sourdough\n", done.stderr


def test_a_fork_waits_for_an_import_that_uses_logging():
    script = """if True:
        import os, threading, time
        from tagrec_es.concurrency import forks
        import logging

        def load():
            with forks.loading:
                is_loading.set()
                is_forking.wait()
                time.sleep(0.2)
                logging.getLogger("imported")

        is_loading, is_forking = threading.Event(), threading.Event()
        os.register_at_fork(before=is_forking.set)
        threading.Thread(target=load).start()
        is_loading.wait()
        if not os.fork():
            os._exit(0)
        print(os.wait()[1])
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=30)
    assert done.stdout == "0\n", done.stderr
