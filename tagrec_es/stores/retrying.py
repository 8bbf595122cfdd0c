"""Bounded retries with back-off, for what is safe to repeat."""

from __future__ import annotations

import logging
import random
import threading
from collections.abc import Callable
from typing import TypeVar

from tagrec_es.errors import ReindexingError, StoreUnavailableError
from tagrec_es.stores.protocol import StoreMovedError

T = TypeVar("T")

_log = logging.getLogger("tagrec_es")


def retrying(retries: int, action: Callable[[], T], stop: threading.Event | None = None) -> T:
    """Tries again while the store is away or busy, after pauses that grow from 0.2 s to 10 s.

    Setting `stop` ends the pause, and with it the retries.
    """
    for attempt in range(1, retries + 1):
        try:
            return action()
        except (StoreMovedError, ReindexingError):
            raise
        except StoreUnavailableError as error:
            pause = min(0.1 * 2**attempt, 10) * random.uniform(0.5, 1)
            _log.info("%s; retry %d of %d in %.1f s", error, attempt, retries, pause)
            if (stop or threading.Event()).wait(pause):
                raise
    return action()
