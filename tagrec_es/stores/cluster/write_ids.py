"""Write ids, by which readers find what has changed. A cluster has no change feed of its own.

Each bulk request marks its documents with a write id, which starts with the server's time, and with their
number. A writer accepts a reply only within `MAX_FLIGHT` of that time, and otherwise writes again under a new
id. Readers look back twice that far, so they see every write that was acknowledged.

A request that was never answered may land at any later time. It leaves a pending write in the index, and
readers keep watching the ids of those.
"""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable

# These three are in seconds.
MAX_FLIGHT = 30
OVERLAP = 2 * MAX_FLIGHT
RETENTION = 7 * 24 * 3600
"""How long a tombstone or a pending write stays in the index."""

_RANDOM_BITS = 20


class Clock:
    """The server's time in milliseconds, which is read once in `max_age` seconds and carried forward in
    between.
    """

    def __init__(self, ask: Callable[[], int], max_age: float) -> None:
        self._ask = ask
        self._max_age = max_age
        self._reading: tuple[int, float, float] | None = None

    def now(self) -> int:
        """Return the server's time, to within a second."""
        steady, wall = time.monotonic(), time.time()
        if self._reading:
            server, steady_then, wall_then = self._reading
            elapsed = steady - steady_then
            # The two local clocks differ after this machine has slept.
            if elapsed < self._max_age and abs(wall - wall_then - elapsed) < 1:
                return server + int(1000 * elapsed)
        server = self._ask()
        self._reading = (server, steady, wall) if time.monotonic() - steady < 1 else None
        return server


def new_write_id(now: int) -> int:
    """Return the time in milliseconds, followed by random bits that tell simultaneous requests apart."""
    return now << _RANDOM_BITS | secrets.randbits(_RANDOM_BITS)


def write_id_before(now: int, seconds: float) -> int:
    """Return the lowest write id of a moment some seconds ago."""
    return int(now - 1000 * seconds) << _RANDOM_BITS
