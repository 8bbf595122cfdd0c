"""Bounds how long a write keeps trying: by a number of retries, and for a small write by a time limit too."""

from __future__ import annotations

import logging
import math
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from tagrec_es.errors import ReindexingError, StoreUnavailableError

T = TypeVar("T")

_log = logging.getLogger("tagrec_es")

_limit: ContextVar[tuple[float, float]] = ContextVar("time_limit", default=(math.inf, math.inf))
"""The time limit of the write in progress, and the moment at which the write began."""


class StoreMovedError(StoreUnavailableError):
    """The namespace was rebuilt, restored or deleted during a call, which should start again."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Make every wait for the store inside the block end within this many seconds from now."""
    token = _limit.set((seconds, time.monotonic()))
    try:
        yield
    finally:
        _limit.reset(token)


def restart_time_limit() -> None:
    """Give a write its whole time limit again, because it has finished one step of several."""
    seconds, _ = _limit.get()
    _limit.set((seconds, time.monotonic()))


@contextmanager
def untimed() -> Iterator[None]:
    """Do not count the time that a block takes, because it does not wait for the store."""
    started = time.monotonic()
    yield
    seconds, began = _limit.get()
    _limit.set((seconds + time.monotonic() - started, began))


def time_left() -> float:
    """Return the seconds until the time limit runs out, which is infinite if there is none."""
    seconds, began = _limit.get()
    return max(began + seconds - time.monotonic(), 0)


def write_began() -> float:
    """Return the `time.monotonic()` at which the write in progress began, before any wait or retry."""
    return min(_limit.get()[1], time.monotonic())


def retrying(retries: int, action: Callable[[], T], stop: threading.Event | None = None) -> T:
    """Run an action that is safe to repeat, and try again while the store is away or busy.

    The pauses grow from 0.2 to 10 seconds. The time limit ends the retries early, and so does setting `stop`.
    """
    for attempt in range(1, retries + 1):
        try:
            return action()
        except (StoreMovedError, ReindexingError):
            raise
        except StoreUnavailableError as error:
            pause = min(min(0.1 * 2**attempt, 10) * random.uniform(0.5, 1), time_left() / 2)
            if time_left() < 0.5:
                raise
            _log.info("%s; retry %d of %d in %.1f s", error, attempt, retries, pause)
            if (stop or threading.Event()).wait(pause):
                raise
    return action()
