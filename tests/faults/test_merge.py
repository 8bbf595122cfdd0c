"""A merge of tags is killed, or loses the server's answers."""

import os
import signal
import threading
from dataclasses import replace

import pytest

from tagrec_es import Post, Recommender, WriteInterruptedError
from tagrec_es.stores import ingest as batching
from tests.faults.test_process import run
from tests.servers import Proxy

pytestmark = pytest.mark.faults


def site(size):
    before = [Post(f"u{n % 7}", f"i{n}", ["a", "js", "b"], f"Title {n}", time=n) for n in range(size)]
    return before, {replace(post, tags=["a", "javascript", "b"]) for post in before}


def merge_until_killed(store, namespace):
    """The kill comes just after the second batch, wherever the merge then is."""

    def progress(_, done, __):
        if done == 100:
            threading.Timer(0.003, os.kill, [os.getpid(), signal.SIGKILL]).start()
        if done == 500:
            signal.pause()

    batching._BATCH_POSTS = 50
    Recommender(store, namespace=namespace).merge_tags(["js"], "javascript", progress=progress)


def test_a_merge_that_is_killed_can_be_run_again(store, namespace):
    before, after = site(1_200)
    with Recommender(store, namespace=namespace) as recommender:
        recommender.add(before)
    assert run(merge_until_killed, store, namespace) == -signal.SIGKILL
    with Recommender(store, namespace=namespace) as recommender:
        assert set(recommender.posts()) <= set(before) | after
        assert 0 < recommender.merge_tags(["js"], "javascript") <= 1_100
        assert set(recommender.posts()) == after


def test_a_merge_that_loses_an_answer_counts_each_post_or_says_that_it_stopped(
    elasticsearch_store, namespace
):
    before, after = site(5)
    to_lose = 0

    def relay(call):
        nonlocal to_lose
        answer = call.forward()
        if "_bulk" in call.path and to_lose:
            to_lose -= 1
            return None
        return answer

    with Proxy(elasticsearch_store) as proxy:
        proxy.relay = relay
        with Recommender(proxy.url, namespace=namespace, settings={"retries": 1}) as recommender:
            recommender.add(before)
            to_lose = 1
            assert recommender.merge_tags(["js"], "es") == 5
            to_lose = 100
            with pytest.raises(WriteInterruptedError, match="running it again is safe"):
                recommender.merge_tags(["es"], "javascript")
            to_lose = 0
            recommender.merge_tags(["es"], "javascript")
            assert set(recommender.posts()) == after
