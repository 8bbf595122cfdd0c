"""Write ids, by which readers find what has changed. A cluster has no change feed of its own.

Each bulk request marks its documents with a write id, which starts with the server's time, and with their
number. A writer accepts a reply only within `MAX_FLIGHT` of that time, and otherwise writes again under a new
id. Readers look back twice that far, so they see every write that was acknowledged.

A request that was never answered may land at any later time. It leaves a pending write in the index, and
readers keep watching the ids of those.
"""

from __future__ import annotations

import math
import secrets
import time
from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

# These three are in seconds.
MAX_FLIGHT = 30
OVERLAP = 2 * MAX_FLIGHT
MAX_SKEW = 10
"""The clocks of a cluster's nodes must agree to within this."""

_SLOW_SECONDS = 0.25
_RANDOM_BITS = 20


class _Reading(NamedTuple):
    """The server's time, and the local times between which it was read."""

    server: int
    asked: float
    answered: float
    wall: float

    @property
    def round_trip(self) -> float:
        return self.answered - self.asked


class Clock:
    """The server's time in milliseconds. A reading is carried forward for `max_age` seconds."""

    def __init__(self, ask: Callable[[], int], max_age: float) -> None:
        self._ask = ask
        self._max_age = max_age
        self._reading: _Reading | None = None

    def now(self) -> int:
        """Return the server's time, to within a second."""
        reading = self._read()
        return reading.server + int(1000 * (time.monotonic() - reading.answered))

    def bounds(self, moment: float) -> tuple[int, int]:
        """Return the earliest and the latest that the server's time can have been at a `time.monotonic()`."""
        server, asked, answered, _ = self._read()
        return server + math.floor(1000 * (moment - answered)), server + math.ceil(1000 * (moment - asked))

    def with_max_age(self, max_age: float) -> Clock:
        """Return another clock, which starts from this one's reading."""
        clock = Clock(self._ask, max_age)
        clock._reading = self._reading
        return clock

    def _read(self) -> _Reading:
        if (reading := self._reading) and reading.round_trip < 1:
            elapsed = time.monotonic() - reading.asked
            # The two local clocks differ after this machine has slept.
            if elapsed < self._max_age and abs(time.time() - reading.wall - elapsed) < 1:
                return reading
        reading = self._ask_now()
        if reading.round_trip > _SLOW_SECONDS:  # A slow answer tells the time only vaguely.
            reading = min(reading, self._ask_now(), key=attrgetter("round_trip"))
        self._reading = reading
        return reading

    def _ask_now(self) -> _Reading:
        asked, wall = time.monotonic(), time.time()
        return _Reading(self._ask(), asked, time.monotonic(), wall)


def new_write_id(now: int) -> int:
    """Return the time in milliseconds, followed by random bits that tell simultaneous requests apart."""
    return now << _RANDOM_BITS | secrets.randbits(_RANDOM_BITS)


def time_of(write_id: int) -> int:
    """Return the time in a write id, in milliseconds."""
    return write_id >> _RANDOM_BITS


def write_id_before(now: int, seconds: float) -> int:
    """Return the lowest write id of a moment some seconds ago."""
    return int(now - 1000 * seconds) << _RANDOM_BITS
