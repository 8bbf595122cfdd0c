"""Keeps a write that arrives just after a sync from reaching the store before the sync does."""

from __future__ import annotations

import asyncio
import mmap
import time
from collections import defaultdict
from collections.abc import Callable
from zlib import crc32

import numpy as np

_LONGEST_WAIT = 5.0
_POLL_SECONDS = 0.001
_COLUMNS = 4_096
"""Sites are spread over this many columns, so that one seldom waits for another's sync."""


class StartingSyncs:
    """The syncs that a worker has received, and that the store does not know of yet.

    Make this before the fork, and call `use_row` in each worker. A row holds the time until which writes must
    wait, so a worker that dies holds up nobody for long.
    """

    def __init__(self, workers: int) -> None:
        self._deadlines = np.frombuffer(mmap.mmap(-1, 8 * workers * _COLUMNS)).reshape(workers, _COLUMNS)
        self._row = 0
        self._own: defaultdict[int, set[object]] = defaultdict(set)

    def use_row(self, worker: int) -> None:
        """Write to the row of a worker from now on."""
        self._row = worker

    def add(self, site: str) -> Callable[[], None]:
        """Note a site's sync, and return the function to call once it has begun or failed."""
        self._own[column := _column(site)].add(sync := object())
        self._deadlines[self._row, column] = time.monotonic() + _LONGEST_WAIT

        def remove() -> None:
            self._own[column].discard(sync)
            if not self._own[column]:
                self._deadlines[self._row, column] = 0

        return remove

    async def wait(self, site: str) -> None:
        """Wait until no worker has a sync of a site that is still starting."""
        deadlines = self._deadlines[:, _column(site)]
        deadline = deadlines.max()
        while time.monotonic() < min(deadline, deadlines.max()):
            await asyncio.sleep(_POLL_SECONDS)


def _column(site: str) -> int:
    return crc32(site.encode()) % _COLUMNS
