"""A write to one post, which may depend on the post that is stored.

An ingest keeps thousands of these alive at once. They are structs that Python's garbage collector does not
follow, as is all else that is made for each post, because it would otherwise take a third of the time.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from msgspec import Struct

from tagrec_es.post import Post
from tagrec_es.schema.arrival import Arrival, arrival_of, earlier
from tagrec_es.schema.records import time_of


class Change(Struct, frozen=True, gc=False):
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
    is_partial: bool = False
    """Whether it edits the stored post without saying that the post is to be public, as a retagging does."""

    @property
    def characters(self) -> int:
        """About how much text the change has."""
        return characters_of(self.post)


def characters_of(post: Post) -> int:
    """Return about how much text a post has. A tag is stored several times."""
    return len(post.item) + len(post.title) + len(post.text) + 4 * sum(map(len, post.tags))


class Outcome(Struct, frozen=True, gc=False):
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
    for change in changes:
        after = change.revise(stored) if change.revise else change.post
        outcomes.append(Outcome(stored, after))
        if after is not None:
            stored = last = after
    return last, outcomes


def arrival_after(known: Arrival | None, change: Change, outcome: Outcome, stamp: int) -> Arrival | None:
    """Return a post's arrival after a change, given the stored one and the stamp of the call.

    A post arrives when it first becomes public, and keeps that place. One from a backup brings its own.
    """
    if outcome.after is None:
        return known
    arrival = earlier(known, arrival_of(change.post))
    return arrival if arrival or outcome.after.private else Arrival(stamp, time_of(outcome.after))
