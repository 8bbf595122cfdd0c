"""Runs the application on uvicorn in one process."""

from __future__ import annotations

import asyncio
import signal
import socket
import threading
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

GRACE = 20
"""How many seconds the calls in progress get to finish when the service is stopped."""
_IDLE = 75
"""After this many seconds without a request, a connection is closed. Most clients give theirs up sooner."""


class _Protocol(H11Protocol):
    """Also closes a connection that never finishes a request's head, or goes on sending a refused body.

    h11 is used even where httptools is installed. It limits the size of a request's head, and it keeps the
    body of a request that offers an upgrade to HTTP/2, as `curl --http2` and Java's client do.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._idle = self.loop.call_later(_IDLE, self._close_if_idle)

    def on_response_complete(self) -> None:
        self._idle.cancel()
        if not self.transport.is_closing():
            self._idle = self.loop.call_later(_IDLE, self._close_if_idle)
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._idle.cancel()
        super().connection_lost(exc)

    def _close_if_idle(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self.transport.abort()


class Worker(uvicorn.Server):
    """A server that stops on SIGTERM or Ctrl-C, once the calls in progress are answered."""

    def __init__(self, app: ASGIApp, stopping: threading.Event) -> None:
        """The worker sets `stopping` when it begins to stop."""
        config = uvicorn.Config(
            app,
            loop="asyncio",
            http=_Protocol,
            ws="none",
            interface="asgi3",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_IDLE,
            timeout_graceful_shutdown=GRACE,
        )
        super().__init__(config)
        self._stopping = stopping
        self._channel: socket.socket | None = None
        self._adopting: set[asyncio.Task[Any]] = set()
        # uvicorn raises a signal again once it has stopped, which would otherwise end the process at once.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._stop)

    def listen(self, listener: socket.socket) -> None:
        """Serve the connections to a port."""
        self.run([listener])

    def serve_from_parent(self, channel: socket.socket) -> None:
        """Serve the connections that the parent process sends, until it closes the channel or dies."""
        self._channel = channel
        self.run([])

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self._channel:
            asyncio.get_running_loop().add_reader(self._channel, self._adopt, self._channel)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._stopping.set()
        if self._channel:  # The parent then passes this worker over.
            asyncio.get_running_loop().remove_reader(self._channel)
            self._channel.close()
        await super().shutdown(sockets)

    def _adopt(self, channel: socket.socket) -> None:
        loop = asyncio.get_running_loop()
        sent, descriptors, _, _ = socket.recv_fds(channel, 1, 1)
        if not sent:
            loop.remove_reader(channel)
            self._stop()
        for descriptor in descriptors:
            connection = socket.socket(fileno=descriptor)
            task = loop.create_task(loop.connect_accepted_socket(self._new_protocol, connection))
            self._adopting.add(task)  # The loop keeps only a weak reference to a task.
            task.add_done_callback(self._adopting.discard)

    def _new_protocol(self) -> _Protocol:
        return _Protocol(self.config, self.server_state, {})

    def _stop(self, *_: object) -> None:
        self.should_exit = True
