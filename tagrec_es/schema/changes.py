"""A write to one post, which may depend on the post that is stored."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from tagrec_es.post import Post


class Change(NamedTuple):
    """A post to store. It replaces the stored post of the same user and item, unless it has a `revise`."""

    post: Post
    revise: Callable[[Post | None], Post | None] | None = None
    """Makes the write conditional. It is given the stored post, if there is one, and returns the post to
    store, or None to leave things as they are. No other write can come between the two: if one does, the
    store calls it again. So it must be a pure function, and it must keep the user and the item."""
    gives_way: bool = False
    """Whether an earlier write that is still being retried may replace this one.

    Usually the later one stands.
    """


class Outcome(NamedTuple):
    """What a change did."""

    before: Post | None
    """The post that was stored before, if any."""
    after: Post | None
    """The post that the change stored, or None if it left things as they were."""


def apply_changes(changes: Iterable[Change], stored: Post | None) -> tuple[Post | None, list[Outcome]]:
    """Apply some changes to one post in order.

    Return the post to store, if any, and each change's outcome.
    """
    outcomes, last = [], None
    for post, revise, _ in changes:
        after = revise(stored) if revise else post
        outcomes.append(Outcome(stored, after))
        if after is not None:
            stored = last = after
    return last, outcomes
