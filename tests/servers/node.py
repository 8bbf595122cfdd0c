"""The life of one server process: start, stop, crash and stall."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from .api import Api

LOOPBACK = "127.0.0.1"

QUICK_START = ("-XX:TieredStopAtLevel=1",)
"""JVM options that trade peak speed for a quicker start. Leave them out of benchmarks."""

# Runs its arguments, and kills their process group when standard input closes. We hold
# the other end of that pipe, so no server outlives us, however we die.
_TETHER = ("bash", "-c", '(read -r; kill -KILL 0) <&0 & exec "$@" </dev/null', "tether")


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in sockets]


class Server(ABC):
    """As a context manager it starts, and at the end closes."""

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self.start()
            on_failure.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Node(Server):
    """One process, in a temporary folder."""

    def __init__(
        self,
        *,
        port: int | None = None,
        heap: str = "512m",
        settings: Mapping[str, Any] | None = None,
        java_options: Sequence[str] = (),
    ) -> None:
        http_port, transport_port = free_ports(2)
        self.port = port or http_port
        self.api = Api(f"http://{LOOPBACK}:{self.port}")
        self.java_options = " ".join([f"-Xms{heap}", f"-Xmx{heap}", "-XX:-AlwaysPreTouch", *java_options])
        # Not under TMPDIR, which may be closed to `nobody` or held in memory.
        self.folder = Path(tempfile.mkdtemp(prefix="tagrec-es-node-", dir="/var/tmp"))
        self.log_file = self.folder / "console.log"
        self.settings = {
            "network.host": LOOPBACK,
            "http.port": self.port,
            "transport.port": transport_port,
            "path.data": str(self.folder / "data"),
            "path.logs": str(self.folder / "logs"),
            "path.repo": str(self.folder / "snapshots"),
            "discovery.type": "single-node",
            "cluster.routing.allocation.disk.threshold_enabled": False,
            **(settings or {}),
        }
        self._process: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def _prepare(self) -> tuple[Path, dict[str, str]]:
        """Write the configuration, and return the server's program and its environment."""

    @property
    def url(self) -> str:
        return self.api.url

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self, *, wait: bool = True) -> None:
        """Start, or start again on the same ports and data, with `settings` as they now are."""
        if self.running:
            raise RuntimeError("the node is already running")
        if self._port_is_open():
            raise RuntimeError(f"port {self.port} is in use")
        self.kill()
        for name in ("data", "logs", "tmp"):
            (self.folder / name).mkdir(exist_ok=True)
        program, environment = self._prepare()
        with self.log_file.open("ab") as log:
            self._process = subprocess.Popen(
                [*_TETHER, program],
                cwd=self.folder,
                env={"PATH": os.environ["PATH"], **environment},
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                process_group=0,  # Elasticsearch is a launcher and a server: signal both.
                **self._hand_over(),
            )
        if wait:
            self.wait_until_healthy()

    def wait_until_healthy(self, *, nodes: int = 1) -> None:
        try:
            self.api.wait_until_healthy(nodes=nodes, alive=lambda: self.running)
        except (RuntimeError, TimeoutError) as error:
            error.add_note(self.log_tail())
            raise

    def log_tail(self) -> str:
        return self.log_file.read_text(errors="replace")[-4000:]

    def stop(self) -> None:
        """Shut down cleanly, and keep the data."""
        if self._process:
            self._signal(signal.SIGTERM)
            self.resume()
            self._process.wait(timeout=60)
            self.kill()

    def kill(self) -> None:
        """Crash, and keep the data."""
        if self._process:
            self._signal(signal.SIGKILL)
            self._process.communicate()
            self._process = None
            # The launcher's child is not ours to wait for, but its port closes as it dies.
            deadline = time.monotonic() + 10
            while self._port_is_open() and time.monotonic() < deadline:
                time.sleep(0.05)

    def pause(self) -> None:
        """Stall: connections are accepted, and nothing is answered."""
        self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal(signal.SIGCONT)

    def close(self) -> None:
        """End the process, and delete the data."""
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _signal(self, number: signal.Signals) -> None:
        if not self._process:
            raise RuntimeError("the node is not running")
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, number)

    def _port_is_open(self) -> bool:
        with socket.socket() as probe:
            probe.settimeout(1)
            return probe.connect_ex((LOOPBACK, self.port)) == 0

    def _hand_over(self) -> dict[str, Any]:
        """The servers refuse to run as root: give root's to `nobody`, and return the Popen options."""
        if os.geteuid() != 0:
            return {}
        nobody = pwd.getpwnam("nobody")
        for path in (self.folder, *self.folder.rglob("*")):
            os.chown(path, nobody.pw_uid, nobody.pw_gid, follow_symlinks=False)
        return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
