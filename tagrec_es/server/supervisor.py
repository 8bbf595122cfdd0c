"""Forks the workers, deals the connections out to them in turn, and replaces a worker that dies.

The workers of a stock server such as uvicorn accept connections themselves. A few connections that a client
opens together then often all go to one worker, and stay there. Here only the parent holds the port, so the
shares are even, and the port is free as soon as the parent is gone. A worker stops when its channel to the
parent closes, which also happens if the parent is killed.
"""

from __future__ import annotations

import logging
import multiprocessing
import signal
import socket
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import NamedTuple

from prometheus_client.multiprocess import mark_process_dead

from tagrec_es.server.worker import GRACE

_log = logging.getLogger("tagrec_es.server")

_TICK = 0.2
_RESTART_INTERVAL = 1.0
"""A worker that keeps dying is started at most once in this many seconds."""


class _Child(NamedTuple):
    number: int
    process: BaseProcess
    channel: socket.socket
    started: float


class Supervisor:
    """Runs `work(number, channel)` in several processes."""

    def __init__(self, listener: socket.socket, work: Callable[[int, socket.socket], None]) -> None:
        self._listener, self._work = listener, work
        self._children: deque[_Child] = deque()
        self._waiting: socket.socket | None = None
        """A connection that no worker could take yet."""
        self._stopping = False
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, self._stop)

    def run(self, workers: int) -> None:
        """Serve until SIGTERM or Ctrl-C, and then wait for the workers to finish their calls."""
        self._listener.setblocking(False)
        try:
            for number in range(workers):
                self._start(number)
            next_check = 0.0
            while not self._stopping:
                self._deal()
                if (now := time.monotonic()) >= next_check:
                    next_check = now + _TICK
                    self._replace_dead()
        finally:
            self._end()

    def _start(self, number: int) -> None:
        ours, theirs = socket.socketpair()
        ours.setblocking(False)

        def work() -> None:
            channels = (child.channel for child in self._children)
            for inherited in filter(None, (self._listener, self._waiting, ours, *channels)):
                inherited.close()
            self._work(number, theirs)

        process = multiprocessing.get_context("fork").Process(target=work)
        with theirs:
            process.start()
        self._children.append(_Child(number, process, ours, time.monotonic()))

    def _deal(self) -> None:
        """Hand the next connection to a worker. While none can take it, later ones wait at the port."""
        if self._waiting is None and wait([self._listener], _TICK):
            with suppress(OSError):  # The client has already gone.
                self._waiting, _ = self._listener.accept()
        if (connection := self._waiting) is None:
            return
        for _ in range(len(self._children)):
            self._children.rotate()
            with suppress(OSError):  # That worker is dead, or far behind.
                socket.send_fds(self._children[0].channel, [b"."], [connection.fileno()])
                connection.close()
                self._waiting = None
                return
        time.sleep(0.01)

    def _replace_dead(self) -> None:
        for child in list(self._children):
            if not child.process.is_alive() and time.monotonic() - child.started >= _RESTART_INTERVAL:
                _log.error("A worker ended with the code %d, and is replaced.", child.process.exitcode)
                mark_process_dead(child.process.pid)  # type: ignore[no-untyped-call]
                self._children.remove(child)
                child.channel.close()
                self._start(child.number)

    def _end(self) -> None:
        self._listener.close()
        for child in self._children:
            child.channel.close()
        deadline = time.monotonic() + GRACE + 5
        for child in self._children:
            child.process.join(max(deadline - time.monotonic(), 0))
            child.process.kill()

    def _stop(self, *_: object) -> None:
        self._stopping = True
