"""Runs `tagrec-es serve` as a process of its own, on a free port of the loopback address."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from http.client import HTTPResponse
from pathlib import Path
from textwrap import dedent

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tagrec_es.server import wire

TOKEN = "the-owners-token"
SUGGEST_TOKEN = "the-token-that-suggests"
COMMAND = [sys.executable, "-m", "tagrec_es"]


class Running:
    """A service that has printed its link."""

    def __init__(self, process, log, token):
        self.process, self._log = process, log
        self._first_line = process.stdout.readline()
        found = re.search(r"(http://[\d.]+:(\d+))/(?:#token=(\S+))?", self._first_line)
        assert found, self.output()
        self.link, self.url, self.port, self.token = found[0], found[1], int(found[2]), found[3] or token
        self.client = httpx.Client(
            base_url=self.url, headers={"authorization": f"Bearer {self.token}"}, timeout=60, trust_env=False
        )

    def post(self, call, /, **arguments):
        """Return the response to a call."""
        return self.client.post(f"/v1/{call}", json=arguments)

    def call(self, call, /, **arguments):
        """Return the result of a call that must succeed."""
        response = self.post(call, **arguments)
        assert response.status_code == 200, response.text
        return response.json()

    def metric(self, name, **labels):
        """Return the sum of the samples that have a name and some labels."""
        families = text_string_to_metric_families(self.client.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def begin(self, call, *headers, body=b"", token=None, prefix=""):
        """Send the head of a call and the start of its body, and return the socket."""
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=60)
        head = (
            f"POST {prefix}/v1/{call} HTTP/1.1",
            "Host: test",
            f"Authorization: Bearer {token or self.token}",
        )
        connection.sendall("\r\n".join([*head, *headers, "", ""]).encode() + body)
        return connection

    def output(self):
        """Return all that the service has printed so far."""
        rest = self.process.stdout.read() if self.process.poll() is not None else ""
        return self._first_line + rest + self._log.read_text()


@contextmanager
def serving(store, *options, token=TOKEN, environment=None, cwd=None, command=COMMAND):
    """Yield a `Running` service. With no token it makes its own, and with no store it uses the default."""
    tokens = {"TAGREC_TOKEN": token, "TAGREC_SUGGEST_TOKEN": SUGGEST_TOKEN} if token else {}
    arguments = [*command, "serve", "--port", "0", *(["--store", store] if store else []), *options]
    with (
        tempfile.TemporaryDirectory() as folder,
        (log := Path(folder, "log")).open("w") as errors,
        subprocess.Popen(
            list(map(str, arguments)),
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            cwd=cwd,
            env=os.environ | tokens | (environment or {}),
        ) as process,
    ):
        try:
            service = Running(process, log, token)
            with service.client:
                yield service
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()


def eventually(condition, seconds=30):
    """Wait until a function returns a true value, and return that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


def answer_on(connection):
    """Return the status and the JSON of the answer on a socket from `Running.begin`, and close it."""
    with connection:
        response = HTTPResponse(connection)
        response.begin()
        return response.status, json.loads(response.read())


def chunk(data):
    """Return some bytes as one chunk of a chunked body."""
    return b"%x\r\n%s\r\n" % (len(data), data)


def as_json(value):
    """Return one of the library's values as a client of the service sees it."""
    return json.loads(wire.encode(value))


def changed(code):
    """Return a command that runs `tagrec-es` after some code, which may plant a fault or shorten a wait."""
    return [sys.executable, "-c", f"{dedent(code)}\nfrom tagrec_es.cli import main\nmain()"]
