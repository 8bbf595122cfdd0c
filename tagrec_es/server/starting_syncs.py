"""Keeps a write that arrives just after a sync from reaching the store before the sync does."""

from __future__ import annotations

import asyncio
import mmap
import time
from collections.abc import Callable

import numpy as np

_LONGEST_WAIT = 5.0
_POLL_SECONDS = 0.001


class StartingSyncs:
    """The syncs that a worker has received, and that the store does not know of yet.

    Make this before the fork, and call `use_row` in each worker. A row holds the time until which writes must
    wait, so a worker that dies holds up nobody for long.
    """

    def __init__(self, workers: int) -> None:
        self._deadlines = np.frombuffer(mmap.mmap(-1, 8 * workers))
        self._row = 0
        self._own: set[object] = set()

    def use_row(self, worker: int) -> None:
        """Write to the row of a worker from now on."""
        self._row = worker

    def add(self) -> Callable[[], None]:
        """Note a sync, and return the function to call once it has begun or failed."""
        self._own.add(sync := object())
        self._deadlines[self._row] = time.monotonic() + _LONGEST_WAIT

        def remove() -> None:
            self._own.discard(sync)
            if not self._own:
                self._deadlines[self._row] = 0

        return remove

    async def wait(self) -> None:
        """Wait until no worker has a sync that is still starting."""
        deadline = self._deadlines.max()
        while time.monotonic() < min(deadline, self._deadlines.max()):
            await asyncio.sleep(_POLL_SECONDS)
