"""The terms on which writers and readers meet, so that no change is ever missed.

Each bulk request stamps its documents with the server's time and says how many it holds. A write counts
only if it was answered within `MAX_FLIGHT` of its stamp. Readers look back twice that far.

A server that stalls may apply a write later still, when its writer is no longer there to stamp it anew. So a
reader goes on looking back over any gap between its polls, for `GRACE` after the gap has ended.
"""

from __future__ import annotations

import secrets

MAX_FLIGHT = 30
OVERLAP = 2 * MAX_FLIGHT
GRACE = MAX_FLIGHT
RETENTION = 7 * 24 * 3600
"""Seconds for which a tombstone stays."""

_RANDOM_BITS = 20


def new_stamp(now: int) -> int:
    """Milliseconds, then random bits that tell requests of the same millisecond apart."""
    return now << _RANDOM_BITS | secrets.randbits(_RANDOM_BITS)


def stamp_before(now: int, seconds: float) -> int:
    return int(now - 1000 * seconds) << _RANDOM_BITS
