"""Starts the service: takes the port, loads what the workers share, and runs them until it is stopped."""

from __future__ import annotations

import gc
import logging
import os
import socket
import threading
from collections.abc import Callable
from ipaddress import ip_address
from typing import Any, NamedTuple, NoReturn

from tagrec_es.errors import EncoderError, InputError, StoreUnavailableError
from tagrec_es.server import logs
from tagrec_es.server.app import create_app
from tagrec_es.server.sites import Sites
from tagrec_es.server.supervisor import Supervisor
from tagrec_es.server.tokens import Tokens
from tagrec_es.server.worker import Worker

_log = logging.getLogger("tagrec_es.server")

_CLOSING_SECONDS = 3


class Address(NamedTuple):
    """An address to listen on."""

    family: socket.AddressFamily
    address: tuple[Any, ...]

    @classmethod
    def of(cls, host: str, port: int) -> Address:
        """Resolve a host's name or address. IPv4 is preferred where it has both."""
        try:
            found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        except (socket.gaierror, UnicodeError):
            raise InputError(f"--host {host!r} is no address or known name") from None
        return min(cls(family, address) for family, _, _, _, address in found)

    @property
    def is_loopback(self) -> bool:
        """Whether only this machine can reach the address."""
        return ip_address(self.address[0]).is_loopback

    def listen(self) -> socket.socket:
        """Take the port."""
        try:
            listener = socket.create_server(self.address, family=self.family, backlog=2048)
        except OSError as error:
            cause = os.strerror(error.errno or 0).lower()
            host, port = self.address[:2]
            raise InputError(
                f"cannot listen on port {port} of {host}: {cause}; see --host and --port"
            ) from None
        # Connections inherit this. Without it, the body of an answer waits 40 ms behind its head.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener


def url_of(address: tuple[Any, ...]) -> str:
    """Return the URL at which this machine reaches a socket's address."""
    host, port = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address[0], address[0]), address[1]
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def serve(
    sites: Sites,
    tokens: Tokens,
    listener: socket.socket,
    announce: Callable[[str | None], object],
) -> None:
    """Serve until SIGTERM or Ctrl-C.

    `announce` is called when calls can be made, with the reason if the store is not ready for them yet.

    Raises:
        TagrecError: The store cannot be used, for a reason that waiting does not cure.
    """
    logs.configure()
    app, shared = create_app(sites, tokens), sites.own.service.shared
    problem = None
    try:
        sites.own.service.recommender.warm()
    except (StoreUnavailableError, EncoderError) as error:  # Both may pass, and a removal needs no encoder.
        problem = str(error)
    gc.freeze()  # Collections would otherwise write to what is loaded, and so copy it into each worker.

    parent = os.getpid()

    def work(number: int, channel: socket.socket) -> None:
        def run() -> None:
            shared.run_as(number)
            Worker(app, shared.stopping).serve_from_parent(channel)
            if os.getppid() != parent:  # The parent was killed, and could not remove them.
                shared.metrics.remove_files()

        _run_and_exit(run, sites)

    if shared.workers == 1:
        worker = Worker(app, shared.stopping)
        announce(problem)
        _run_and_exit(lambda: worker.listen(listener), sites)
    else:
        supervisor = Supervisor(listener, work)
        announce(problem)
        supervisor.run(shared.workers)


def _run_and_exit(run: Callable[[], None], sites: Sites) -> NoReturn:
    """Run a worker, and end its process without waiting for a call that has outlasted the time to finish.

    Such a call has not been acknowledged, and the library is safe against being killed.
    """
    code = 1
    try:
        run()
        closing = threading.Thread(target=sites.close)
        closing.start()
        closing.join(_CLOSING_SECONDS)
        code = 0
    except BaseException:
        _log.exception("A worker failed.")
    finally:
        os._exit(code)
