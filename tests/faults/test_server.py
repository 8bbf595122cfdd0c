"""One server crashes, stalls, pushes back, fills its disk and loses a shard."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tagrec_es import Post, Recommender, StoreUnavailableError, WriteInterruptedError
from tagrec_es.stores import ingest as batching
from tests.stores.site import answers, command, eventually, posts

pytestmark = pytest.mark.faults

POSTS = posts(1_200)


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(batching, "_BATCH_POSTS", 200)


def configure(node, settings):
    node.api.request("PUT", "/_cluster/settings", {"persistent": settings})


def watermarks(free):
    names = [f"cluster.routing.allocation.disk.watermark.{level}" for level in ("low", "high", "flood_stage")]
    return dict.fromkeys(names, free) | {"cluster.routing.allocation.disk.threshold_enabled": True}


def is_flooded(node):
    found = node.api.request("GET", "/_all/_settings/index.blocks.read_only_allow_delete").values()
    return any(index["settings"] for index in found)


def fill_disk(node):
    configure(node, watermarks("1000tb"))
    eventually(lambda: is_flooded(node))


def free_disk(node):
    configure(node, watermarks("1b"))
    eventually(lambda: not is_flooded(node))


BREAKER = "network.breaker.inflight_requests.limit"
FAULTS = {
    "crash": (lambda node: node.kill(), lambda node: node.start(), "cannot reach"),
    "stall": (lambda node: node.pause(), lambda node: node.resume(), "did not answer in 3 s"),
    "429": (
        lambda node: configure(node, {BREAKER: "50kb"}),
        lambda node: configure(node, {BREAKER: None}),
        "429 circuit_breaking_exception",
    ),
    "full disk": (fill_disk, free_disk, "429.*disk usage"),
}


def with_fault(strike):
    """The posts, with a fault while the second batch is on its way."""
    for number, post in enumerate(POSTS):
        if number == 450:
            strike()
        yield post


@pytest.mark.parametrize("fault", FAULTS)
def test_a_lasting_fault_stops_an_ingest_and_running_it_again_completes_it(node, namespace, ledger, fault):
    strike, mend, cause = FAULTS[fault]
    with Recommender(node.url, namespace=namespace) as patient:
        patient.add(POSTS[:200])  # A new server's first write is too slow for a short timeout.
        patient.warm()
        hasty = Recommender(node.url, namespace=namespace, settings={"timeout": 3, "retries": 1})
        with pytest.raises(WriteInterruptedError, match=f"{cause}.*posts were stored") as failure:
            hasty.add(with_fault(lambda: (strike(node), ledger.injected(fault))))
        assert 200 <= failure.value.stored <= 400
        if fault == "full disk":
            assert "flood-stage" in patient.status().problems[0]
            assert all(answers(patient))
        elif fault != "429":
            with pytest.raises(StoreUnavailableError, match=cause):
                hasty.suggest_tags(title="bread")

        mend(node)

        ledger.audit(patient, POSTS[: failure.value.stored])
        assert Recommender(node.url, namespace=namespace).add(POSTS).unchanged >= failure.value.stored
        assert ledger.audit(patient, POSTS) == len(POSTS)
        with Recommender(":memory:") as fresh:
            fresh.add(POSTS)
            eventually(lambda: answers(patient)[-2:] == answers(fresh)[-2:])


@pytest.mark.parametrize("fault", ["stall", "429"])
def test_an_ingest_outlasts_a_passing_fault(node, namespace, ledger, caplog, fault):
    strike, mend, _ = FAULTS[fault]
    caplog.set_level("INFO", "tagrec_es")
    mender = threading.Thread(target=lambda: eventually(lambda: "retry" in caplog.text) and mend(node))

    def strike_then_mend():
        strike(node)
        ledger.injected(fault)
        caplog.clear()
        mender.start()

    with Recommender(node.url, namespace=namespace, settings={"timeout": 3, "retries": 30}) as recommender:
        assert recommender.add(with_fault(strike_then_mend)).added == len(POSTS)
        mender.join()
        assert ledger.audit(recommender, POSTS) == len(POSTS)


def test_a_search_that_times_out_raises(node, namespace, ledger):
    with Recommender(node.url, namespace=namespace, settings={"shards": 2}) as recommender:
        recommender.add(POSTS)
        whole = answers(recommender)
        configure(node, {"search.default_search_timeout": "0ms"})
        ledger.injected("search timeout")

        def times_out():
            try:
                for _ in range(50):  # A search times out only if a new millisecond begins in it.
                    assert answers(recommender) == whole
            except StoreUnavailableError as error:
                return str(error)

        assert "time" in eventually(times_out).lower()


def test_ingests_outlast_a_restart_and_a_shard_lost_in_it_fails_every_call(node, namespace, ledger):
    """Three faults share one restart, which is most of the time that they take."""

    def ingest(name, source):
        with Recommender(node.url, namespace=f"{namespace}-{name}", settings={"retries": 40}) as patient:
            assert patient.add(source).added == ledger.audit(patient, POSTS)

    def restart():
        [index] = node.api.request("GET", f"/{namespace}/_settings").values()
        node.stop()
        ledger.injected("restart")
        [folder] = node.folder.glob(f"data/**/{index['settings']['index']['uuid']}/1")
        shutil.rmtree(folder)
        ledger.injected("lost shard")
        late.append(pool.submit(ingest, "late", POSTS))
        ledger.injected("away at the start")
        node.start(wait=False)

    with Recommender(node.url, namespace=namespace, settings={"shards": 3}) as recommender:
        recommender.add(POSTS)
        recommender.warm()
        hasty = Recommender(node.url, namespace=namespace, settings={"timeout": 5, "retries": 0})
        assert hasty.exists()
        with ThreadPoolExecutor() as pool:
            late = []
            ingest("early", with_fault(restart))
            late[0].result()

        health = f"/_cluster/health/{namespace}"
        eventually(lambda: node.api.request("GET", health)["active_primary_shards"] == 2)
        for call in (
            lambda: recommender.suggest_tags(title="bread"),
            lambda: recommender.recommend_items("user-1"),
            lambda: list(recommender.posts()),
        ):
            with pytest.raises(StoreUnavailableError, match="no live copy"):
                call()
        # The server holds a write for a shard that may yet come back.
        for call in (lambda: hasty.add(POSTS), lambda: hasty.forget("user-1"), hasty.reindex):
            with pytest.raises(StoreUnavailableError, match=r"shard|did not answer"):
                call()
    shown = command("status", "--store", node.url, "--namespace", namespace)
    assert shown.exit_code == 1
    assert "no live copy" in shown.stderr


def test_a_reindex_takes_a_forgotten_user_off_the_disk(node, namespace):
    def on_disk():
        for path in (node.folder / "data").rglob("*"):
            with suppress(OSError):  # A folder, or a file that has just been deleted.
                if b"zqxjzqxj" in path.read_bytes():
                    return True
        return False

    with Recommender(node.url, namespace=namespace) as recommender:
        recommender.add([*POSTS[:100], Post("zqxjzqxj", "item", ["zqxjzqxj"])])
        recommender.forget("zqxjzqxj")
        assert on_disk()
        recommender.reindex()
        eventually(lambda: not on_disk())
