"""A training runs in the background, and every worker can tell how it stands."""

import httpx
import pytest

from tagrec_es import Recommender
from tests.server.running import changed, eventually, serving

pytestmark = pytest.mark.service

HELD = """
    import pathlib, time
    from tagrec_es.training import train

    def held(store, progress, read=train._public_posts):
        while not pathlib.Path("go").exists():
            progress("Waiting", 1, 2)
            time.sleep(0.02)
        return read(store, progress)

    train._public_posts = held
"""


def test_it_answers_at_once_and_runs_once(tmp_path):
    def on_a_new_connection(call, **arguments):
        url, headers = f"{service.url}/v1/{call}", service.client.headers
        return httpx.post(url, json=arguments, headers=headers, trust_env=False, timeout=60).json()

    with serving("site.db", "--workers", 2, cwd=tmp_path, command=changed(HELD)) as service:
        assert service.call("train", wait=False)["report"]["posts"] == 0
        assert service.post("train", user="", wait=False).status_code == 422
        service.call("add", posts=[{"user": "ada", "item": "1", "tags": ["a"]}])
        first, second = (on_a_new_connection("train", wait=False) for _ in range(2))
        assert (first["state"], first["started"]) == ("running", second["started"])
        eventually(lambda: on_a_new_connection("status")["training"]["summary"] == "Waiting: 1 of 2")
        (tmp_path / "go").touch()
        assert eventually(lambda: on_a_new_connection("training")["report"]) == service.call("train")


def test_a_service_that_is_stopped_records_that_its_training_failed(tmp_path):
    with serving("site.db", cwd=tmp_path, command=changed(HELD)) as service:
        service.call("add", posts=[{"user": "ada", "item": "1", "tags": ["a"]}])
        assert service.call("train", user="ada", wait=False)["state"] == "running"
        assert service.call("status")["training"] is None
    with Recommender(tmp_path / "site.db") as library:
        assert "the service was stopped" in library.training("ada").error
