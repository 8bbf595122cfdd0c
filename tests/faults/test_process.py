"""Our own process is killed or interrupted, or its disk fills."""

import itertools
import os
import re
import resource
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor

import pytest

from tagrec_es import Recommender, ReindexingError, WriteInterruptedError
from tagrec_es.schema.records import encode_post
from tagrec_es.stores import ingest as batching
from tagrec_es.writers import WRITERS
from tests.servers import Api, Proxy
from tests.stores.site import answers, command, post, posts, processes

pytestmark = pytest.mark.faults


def ingest_until_signalled(store, namespace, number, delay, stored):
    """The signal comes `delay` seconds after the second batch, wherever the ingest then is."""

    def progress(_, done, __):
        stored.value = done
        if done == 400:
            threading.Timer(delay, os.kill, [os.getpid(), number]).start()

    signal.signal(signal.SIGINT, signal.default_int_handler)
    batching._BATCH_POSTS = 200
    try:
        Recommender(store, namespace=namespace).add(map(post, range(10**6)), progress=progress)
    except KeyboardInterrupt as interrupt:
        stored.value = int(re.search(r"([\d,]+) posts", interrupt.__notes__[0])[1].replace(",", ""))


def run(target, *arguments):
    process = processes.Process(target=target, args=arguments)
    process.start()
    process.join(120)
    process.kill()
    return process.exitcode


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT], ids=["kill -9", "Ctrl-C"])
def test_an_ingest_that_is_stopped_can_be_run_again(store, namespace, ledger, number):
    for turn, delay in enumerate([0, 0.01, 0.025, 0.05]):
        name, stored = f"{namespace}-{turn}", processes.RawValue("i")
        code = run(ingest_until_signalled, store, name, number, delay, stored)
        ledger.injected("kill -9" if number == signal.SIGKILL else "Ctrl-C")
        assert code == (-number if number == signal.SIGKILL else 0)
        assert stored.value >= 400
        everything = posts(stored.value + 600)
        with Recommender(store, namespace=name) as recommender:
            recommender.forget("nobody")  # Any write makes a cluster show what it has.
            ledger.audit(recommender, everything[: stored.value])
            assert recommender.add(everything).unchanged >= stored.value
            assert ledger.audit(recommender, everything) == len(everything)
            assert recommender.status().problems == ()


def test_ctrl_c_ends_the_commands_retries_and_says_what_was_stored(cluster_url, namespace, ledger, tmp_path):
    everything, path = posts(4_500), tmp_path / "posts.jsonl"
    path.write_text("".join(WRITERS["jsonl"](everything)))

    lost = itertools.count(1)

    def fail_after_one_batch(call):
        if "_bulk" not in call.path or encode_post(everything[0]) in call.body:
            return call.forward()
        if next(lost) == 5:
            ingest.send_signal(signal.SIGINT)
        return None

    start = "import signal, tagrec_es.cli as c; signal.signal(2, signal.default_int_handler); c.main()"
    with Proxy(cluster_url) as proxy:
        proxy.relay = fail_after_one_batch
        arguments = "ingest", path, "--store", proxy.url, "--namespace", namespace, "--set", "retries=100"
        ingest = subprocess.Popen(
            [sys.executable, "-c", start, *arguments], stderr=subprocess.PIPE, text=True
        )
        try:
            _, said = ingest.communicate(timeout=120)
        finally:
            ingest.kill()
    ledger.injected("Ctrl-C")
    assert ingest.returncode == 1
    assert "2,000 posts were stored" in said
    assert "Traceback" not in said
    again = command("ingest", path, "--store", cluster_url, "--namespace", namespace)
    assert "2,500 new, 0 replaced, 2,000 unchanged" in again.stdout
    assert ledger.audit(Recommender(cluster_url, namespace=namespace), everything) == len(everything)


def on_a_small_disk(call, path, size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    batching._BATCH_POSTS = 200
    with Recommender(path) as recommender:
        return recommender.add(posts(2_000)) if call == "add" else recommender.reindex(language="german")


def test_an_embedded_store_outlives_a_full_disk(tmp_path, ledger):
    path = tmp_path / "site.db"
    with ProcessPoolExecutor(1, processes) as pool, Recommender(path) as recommender:
        with pytest.raises(WriteInterruptedError, match="disk full") as failure:
            pool.submit(on_a_small_disk, "add", path, 500_000).result()
        ledger.injected("full disk")
        assert ledger.audit(recommender, posts(failure.value.stored)) == failure.value.stored > 0
        assert recommender.add(posts(2_000)).unchanged == failure.value.stored

        error = pool.submit(on_a_small_disk, "reindex", path, path.stat().st_size + 300_000).exception()
        ledger.injected("full disk")
        assert "disk full" in str(error)
        assert ledger.audit(recommender, posts(2_000)) == 2_000
        assert recommender.add([post(2_000)]).added == 1
        assert (recommender.status().language, recommender.status().problems) == ("english", ())


def reindex_until_killed(store, namespace, at):
    batching._BATCH_POSTS = 100
    Recommender(store, namespace=namespace).reindex(
        language="german", progress=lambda _, done, __: done == at and os.kill(os.getpid(), signal.SIGKILL)
    )


def test_a_reindex_that_is_killed_can_be_run_again(store, namespace, ledger):
    with Recommender(store, namespace=namespace) as recommender:
        recommender.add(posts(300))
        before = answers(recommender)
        for at in (0, 100, 300):
            assert run(reindex_until_killed, store, namespace, at) == -signal.SIGKILL
            ledger.injected("kill -9 of a reindex")
            assert answers(recommender) == before
            with pytest.raises(ReindexingError, match="killed and must be run again"):
                recommender.add([post(300)])
            assert "killed" in recommender.status().problems[0]

        assert (
            command("reindex", "--language=german", "--store", store, "--namespace", namespace).exit_code == 0
        )

        recommender.add([post(300)])
        assert ledger.audit(recommender, posts(301)) == 301
        assert (recommender.status().language, recommender.status().problems) == ("german", ())
    if "://" in store:
        assert len(Api(store).indices(namespace)) == 1
