"""The terms on which writers and readers meet, so that no change is ever missed.

Each bulk request stamps its documents with the server's time and says how many it holds. A write counts
only if it was answered within `MAX_FLIGHT` of its stamp. Readers look back twice that far.

A server that stalls may apply a write later still, when its writer is no longer there to stamp it anew. So a
reader goes on looking back over any gap between its polls, for `GRACE` after the gap has ended.
"""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable

MAX_FLIGHT = 30
OVERLAP = 2 * MAX_FLIGHT
GRACE = MAX_FLIGHT
RETENTION = 7 * 24 * 3600
"""Seconds for which a tombstone stays."""

_RANDOM_BITS = 20
_CARRIED_FOR = 600


class Clock:
    """The server's time in milliseconds, carried forward through one long write.

    Asking for it is a search. A shard that nobody searches stops refreshing, which a large ingest needs.
    """

    def __init__(self, ask: Callable[[], int]) -> None:
        self._ask = ask
        self._reading: tuple[int, float, float] | None = None

    def now(self) -> int:
        steady, wall = time.monotonic(), time.time()
        if self._reading:
            server, steady_then, wall_then = self._reading
            elapsed = steady - steady_then
            # The two differ after this machine has slept.
            if elapsed < _CARRIED_FOR and abs(wall - wall_then - elapsed) < 1:
                return server + int(1000 * elapsed)
        server = self._ask()
        self._reading = (server, steady, wall) if time.monotonic() - steady < 1 else None
        return server


def new_stamp(now: int) -> int:
    """Milliseconds, then random bits that tell requests of the same millisecond apart."""
    return now << _RANDOM_BITS | secrets.randbits(_RANDOM_BITS)


def stamp_before(now: int, seconds: float) -> int:
    return int(now - 1000 * seconds) << _RANDOM_BITS
