"""Workers, their metrics, signals, and a store that goes away."""

import json
import os
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import httpx
import pytest

from tagrec_es import Recommender, sample
from tests.server.running import TOKEN, answer_on, as_json, changed, eventually, serving
from tests.servers.proxy import Call, Proxy

pytestmark = pytest.mark.service


def living(*selection):
    """Return the ids of the processes that `ps` selects, without those that have ended."""
    rows = subprocess.run(["ps", "-o", "pid=,stat=", *map(str, selection)], capture_output=True, text=True)
    return [int(pid) for pid, state in map(str.split, rows.stdout.splitlines()) if not state.startswith("Z")]


def workers_of(service):
    return eventually(lambda: len(found := living("--ppid", service.process.pid)) == 2 and found)


def on_a_new_connection(service, call, **arguments):
    body = json.dumps(arguments).encode()
    return service.begin(call, f"Content-Length: {len(body)}", body=body)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_workers_map_one_graph_add_up_their_metrics_and_are_replaced(site, tmp_path):
    with serving(site, "--workers", 2, environment={"TAGREC_CACHE": str(tmp_path)}) as service:
        first, second = workers_of(service)
        for _ in range(4):
            assert answer_on(on_a_new_connection(service, "recommend_items", user="ada"))[0] == 200
        mapped = [
            {
                line.split()[4]
                for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
                if str(tmp_path) in line
            }
            for pid in (first, second)
        ]
        assert len(mapped[0]) == 1
        assert mapped[0] == mapped[1]

        os.kill(first, signal.SIGKILL)
        eventually(lambda: first not in workers_of(service))
        for arguments in ({"user": "ada"}, {"user": "a stranger"}, {"only": []}, {"limit": -1}):
            answer_on(on_a_new_connection(service, "recommend_items", **arguments))
        for kept in (["Bread", "own"], []):
            answer_on(on_a_new_connection(service, "feedback", shown=["bread", "rye"], kept=kept))
        expected = {"calls_total": 8, "call_duration_seconds_count": 8, "errors_total": 1, "answers_total": 7}
        expected |= {"empty_answers_total": 1, "fallback_answers_total": 1}
        assert {
            name: service.metric(f"tagrec_{name}", call="recommend_items") for name in expected
        } == expected
        assert service.metric("tagrec_tags_kept_ratio") == 0.25


def test_connections_that_are_opened_together_are_shared_evenly(site):
    answers_with_its_id = """
        import os
        from tagrec_es.server import calls

        calls.FUNCTIONS["canonical_item"] = lambda item: os.getpid()
    """
    with serving(site, "--workers", 2, command=changed(answers_with_its_id)) as service:
        workers = workers_of(service)
        connections = [on_a_new_connection(service, "canonical_item", item="a") for _ in range(8)]
        assert sorted(answer_on(connection)[1] for connection in connections) == sorted(workers * 4)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_the_files_of_the_metrics_hold_no_text_of_a_request_and_are_removed(site, tmp_path, stop):
    with serving(site, "--workers", 2, environment={"TMPDIR": str(tmp_path)}) as service:
        workers = workers_of(service)
        service.call("feedback", shown=["hush-hush"], kept=["hush-hush"])
        service.post("hush-hush")
        assert service.metric("tagrec_errors_total", call="other", status="404") == 1
        (folder,) = tmp_path.glob("tagrec-metrics-*")
        written = b"".join(file.read_bytes() for file in folder.iterdir())
        assert (b"tagrec_tags_kept" in written, b"hush-hush" in written) == (True, False)
        service.process.send_signal(stop)
        assert service.process.wait(30) == (-stop if stop == signal.SIGKILL else 0)
        eventually(lambda: not living(*workers))
    assert not folder.exists()


def test_calls_are_answered_after_the_files_of_the_metrics_are_cleared(site, tmp_path):
    with serving(site, "--workers", 2, environment={"TMPDIR": str(tmp_path)}) as service:
        first, _ = workers_of(service)
        (folder,) = tmp_path.glob("tagrec-metrics-*")
        eventually(lambda: len(list(folder.glob("histogram_*"))) == 2)
        shutil.rmtree(folder)
        assert service.client.get("/metrics").status_code == 200
        for replaced in (False, True):
            if replaced:
                os.kill(first, signal.SIGKILL)
                eventually(lambda: first not in workers_of(service))
            for _ in range(2):
                assert answer_on(on_a_new_connection(service, "suggest_tags", title="Bread"))[0] == 200


def test_one_worker_writes_no_file_of_metrics_whatever_the_environment_says(site, tmp_path):
    environment = dict.fromkeys(["TMPDIR", "PROMETHEUS_MULTIPROC_DIR"], str(tmp_path))
    with serving(site, environment=environment) as service:
        service.call("exists")
        assert service.metric("tagrec_calls_total", call="exists") == 1
        assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_lets_a_call_finish(site, library, user, workers):
    body = json.dumps({"posts": [{"user": user, "item": "a"}]}).encode()
    with serving(site, "--workers", workers) as service:
        call = service.begin("add", f"Content-Length: {len(body)}", "Expect: 100-continue")
        assert call.recv(100).startswith(b"HTTP/1.1 100")
        service.process.terminate()
        eventually(lambda: not is_listening(service.port))
        call.sendall(body)
        assert answer_on(call)[0] == 200
        assert service.process.wait(30) == 0
        assert len(service.output().splitlines()) == 2
    assert [post.item for post in library.posts(user)] == ["a"]


def test_sigterm_ends_a_reindex_and_lets_writes_in_again(store, namespace):
    endless = (
        "import time; from tagrec_es.stores import ingest, vectorizer; ingest._BATCH_POSTS = 1; "
        "vectorizer.Vectorizer.vectors = lambda *_, **__: time.sleep(1) or {}"
    )
    with Recommender(store, namespace=namespace) as library:
        library.add(sample.posts())
        with serving(store, "--namespace", namespace, command=changed(endless)) as service:
            call = on_a_new_connection(service, "reindex")
            eventually(lambda: "writes are refused" in str(library.status().problems))
            service.process.terminate()
            assert (answer_on(call)[0], service.process.wait(30)) == (503, 0)
        assert (library.forget("ada") > 0, library.status().problems) == (True, ())


def test_a_store_whose_folder_has_gone_gives_503_until_it_is_back(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    Recommender(folder / "site.db").add(sample.posts())
    with serving(folder / "site.db") as service:
        away = folder.rename(tmp_path / "away")
        assert (
            service.client.get("/ready").status_code == service.post("forget", user="ada").status_code == 503
        )
        away.rename(folder)
        assert (service.client.get("/ready").status_code, service.call("forget", user="ada") > 0) == (
            200,
            True,
        )


def test_sigterm_does_not_wait_for_ever(site):
    with serving(site, command=changed("from tagrec_es.server import worker; worker.GRACE = 0.1")) as service:
        stream = service.begin("sync", "Transfer-Encoding: chunked", "Expect: 100-continue")
        assert stream.recv(100).startswith(b"HTTP/1.1 100")
        service.process.terminate()
        assert answer_on(stream)[0] == 503
        assert service.process.wait(30) == 0


@pytest.mark.parametrize("killed", ["every process", "the parent"])
def test_sigkill_loses_no_acknowledged_write_and_leaves_no_worker(tmp_path, killed):
    acknowledged, numbers = [], count()

    def write():
        with suppress(httpx.TransportError):
            for item in map(str, numbers):
                service.call("add", posts=[{"user": "u", "item": item}])
                acknowledged.append(item)

    with serving(tmp_path / "site.db", "--workers", 2) as service, ThreadPoolExecutor(4) as writers:
        workers, writing = workers_of(service), [writers.submit(write) for _ in range(4)]
        try:
            eventually(lambda: len(acknowledged) > 20)
        finally:
            for pid in [service.process.pid, *(workers if killed == "every process" else [])]:
                os.kill(pid, signal.SIGKILL)
        service.process.wait()
        assert not is_listening(service.port)
        eventually(lambda: not living(*workers))
    assert [writer.exception() for writer in writing] == [None] * 4
    with Recommender(tmp_path / "site.db") as recommender:
        assert set(acknowledged) <= {post.item for post in recommender.posts()}


def test_a_write_that_its_client_gave_up_on_does_not_begin(site, library, user):
    with serving(site) as service:
        service.call("exists")
        service.process.send_signal(signal.SIGSTOP)
        try:
            on_a_new_connection(service, "add", posts=[{"user": user, "item": "a"}]).close()
        finally:
            service.process.send_signal(signal.SIGCONT)
        eventually(lambda: service.metric("tagrec_calls_total", call="add"))
    assert list(library.posts(user)) == []


def test_workers_use_the_encoder_that_was_loaded_before_the_fork(tmp_path, encoder):
    asked = {"user": "user-6", "title": "Kneading dough for a loaf", "now": sample.NOW.timestamp()}
    with Recommender(tmp_path / "site.db", settings={"encoder": encoder}) as library:
        library.add(sample.posts())
        with serving(tmp_path / "site.db", "--workers", 2) as service:
            post = {"user": "user-6", "item": "a", "title": "Shaping a loaf", "tags": ["baking"], "time": 0}
            assert service.call("add", posts=[post])["added"] == 1
            answers = [answer_on(on_a_new_connection(service, "suggest_tags", **asked)) for _ in range(2)]
        assert answers == [(200, as_json(library.suggest_tags(**asked)))] * 2


def test_a_store_that_is_away_gives_503_until_it_is_back(cluster_url, namespace):
    options = "--namespace", namespace, "--workers", 2, "--set", "write_timeout=1"
    post = {"user": "u", "item": "a"}
    with Proxy(cluster_url) as proxy, Recommender(cluster_url, namespace=namespace) as library:
        library.add(sample.posts())
        proxy.relay = lambda _: None
        with serving(proxy.url, *options) as service:
            assert service.client.get("/health").status_code == 200
            ready = service.client.get("/ready")
            assert ready.status_code == 503
            assert proxy.url not in ready.text
            for call, arguments in ("suggest_tags", {}), ("posts", {}), ("add", {"posts": [post]}):
                response = service.post(call, **arguments)
                assert (response.status_code, response.headers["retry-after"]) == (503, "5")
            assert (response.json()["error"], response.json()["stored"]) == ("WriteInterruptedError", 0)

            proxy.relay = Call.forward
            eventually(lambda: service.client.get("/ready").status_code == 200)
            asked = {"user": "ada", "now": sample.NOW.timestamp()}
            assert service.call("recommend_items", **asked) == as_json(library.recommend_items(**asked))
            assert 0 < service.metric("tagrec_graph_lag_seconds") < 60
            assert len(service.call("posts")) == len(sample.posts())
            assert TOKEN not in service.output()
