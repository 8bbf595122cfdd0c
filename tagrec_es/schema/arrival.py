"""The order in which posts became public, which decides who saved an item first.

A user chooses a post's time, but not its arrival. A store keeps the arrival beside the post, and a `Post`
that is read from a store or a backup carries it along unseen.
"""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta, Struct

from tagrec_es.post import STORED_FIELDS, Post, field_values

EARLIEST_STAMP = 0
"""The stamp of the posts of an upgraded store, which therefore arrive in the order of their times."""


class Arrival(Struct, array_like=True, forbid_unknown_fields=True, frozen=True, order=True, gc=False):
    """A post's place in the order of arrival. The posts' ids break a tie."""

    stamp: Annotated[int, Meta(ge=EARLIEST_STAMP, lt=2**52)]
    """The stamp of the call that first stored the post in public. A cluster compares stamps as doubles."""
    time: Annotated[float, Meta(gt=-1e12, lt=1e12)]
    """The time that the post had then, which orders the posts of that call."""


def next_stamp(highest: int) -> int:
    """Return the stamp of a new call, given the highest in the store.

    It is higher than that whatever this machine's clock says. Otherwise it is the time in milliseconds, so
    that the backups of different stores fit together.
    """
    return max(highest + 1, int(1000 * time.time()))


def is_plausible(arrival: Arrival | None) -> bool:
    """Return False for a stamp in the far future, which every later post of a store would have to exceed."""
    return arrival is None or arrival.stamp < 2 * next_stamp(EARLIEST_STAMP)


def earlier(first: Arrival | None, second: Arrival | None) -> Arrival | None:
    """Return the earlier of two arrivals, either of which may be missing."""
    return min(first, second) if first and second else first or second


def arrival_of(post: Post) -> Arrival | None:
    """Return the arrival that a post carries, if any."""
    return getattr(post, "_arrival", None)


def with_arrival(post: Post, arrival: Arrival | None) -> Post:
    """Return an equal post that carries another arrival. Its fields are not checked again."""
    if arrival == arrival_of(post):
        return post
    return unchecked_post(type(post), field_values(post), post.auto_time, arrival)


def unchecked_post(kind: type[Post], fields: Iterable[object], auto_time: bool, arrival: object) -> Post:
    """Make a post from stored fields, without the cost of checking them a second time."""
    post = object.__new__(kind)
    for assign, value in zip(_SETTERS, (*fields, auto_time, arrival), strict=True):
        assign(post, value)
    return post


_SETTERS = [getattr(Post, name).__set__ for name in (*STORED_FIELDS, "auto_time", "_arrival")]
