import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tagrec_es.meaning import encoder
from tests.meaning.models import model


class Hub:
    """Serves the files of one model on a loopback port, as a mirror of the hub does."""

    def __init__(self):
        self.files, self.commit = model(), "a" * 40
        self.fault = lambda file: None
        """Returns the status with which a file's request fails, or "silence" for no answer."""
        self.requests = []
        self.port = 0
        self.start()
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        hub = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                hub.requests.append(self.path)
                file = self.path.split("/", 5)[-1]
                status = hub.fault(file) or (200 if file in hub.files else 404)
                if status == "silence":
                    self.rfile.read()
                    return
                content = hub.files[file] if status == 200 else b""
                self.send_response(status)
                self.send_header("Content-Length", len(content))
                if status == 200:
                    self.send_header("X-Repo-Commit", hub.commit)
                    self.send_header("ETag", hashlib.sha256(content).hexdigest())
                self.end_headers()
                self.wfile.write(content if self.command == "GET" else b"")

            do_HEAD = do_GET  # noqa: N815

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()


@pytest.fixture
def restart():
    """Returns a function that forgets the loaded models, as a new process would."""

    def forget():
        encoder._load.cache_clear()
        encoder._open.cache_clear()

    forget()
    return forget


@pytest.fixture
def hub(monkeypatch, tmp_path, restart):
    """A hub that this process downloads from, into an empty cache."""
    constants = pytest.importorskip("huggingface_hub.constants")
    hub = Hub()
    monkeypatch.setattr(constants, "ENDPOINT", hub.url)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", hub.url + "/{repo_id}/resolve/{revision}/{filename}"
    )
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    yield hub
    hub.stop()


@pytest.fixture
def run_program(hub, tmp_path):
    """Returns a function that runs a program in a home of its own, where no variable turns telemetry off."""

    def run(code):
        home = tmp_path / "home"
        home.mkdir()
        environment = {"HOME": home, "HF_HOME": tmp_path / "hf", "HF_ENDPOINT": hub.url}
        environment["PYTHONPATH"] = os.pathsep.join(sys.path)
        done = subprocess.run(
            [sys.executable, "-c", code], env=environment, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.split(), list(home.iterdir())

    return run
