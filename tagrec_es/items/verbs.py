"""Chooses the word with which a reason says what people did: "saved", "liked", "viewed", or several."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from tagrec_es.schema.records import LIKE, POST, VIEW
from tagrec_es.snapshot.arrays import Ints
from tagrec_es.snapshot.snapshot import Snapshot

_VERBS = {POST: "saved", LIKE: "liked", VIEW: "viewed"}
_KINDS = VIEW + 1


def verb_for(kinds: Iterable[int]) -> str:
    """Return the verb that is true of some kinds of interaction. As in a `Reason`, "saved" is left empty."""
    distinct = sorted(set(kinds))
    return " or ".join(map(_VERBS.__getitem__, distinct)) if any(distinct) else ""


def verb_for_items(snapshot: Snapshot, *items: int) -> str:
    """Return the verb that is true of everybody who has interacted with some items."""
    if not snapshot.has_reactions:
        return ""
    return verb_for(np.flatnonzero(sum(count_kinds(snapshot, item) for item in items)).tolist())


def shared_people(snapshot: Snapshot, first: int, second: int) -> tuple[int, str]:
    """Count the people who have interacted with two items in the commonest way, and return its verb.

    A tie goes against saving, since one of those who saved both may only be their author.
    """
    rows = snapshot.by_item[first], snapshot.by_item[second]
    _, *shared = np.intersect1d(
        snapshot.user.take(rows[0]), snapshot.user.take(rows[1]), assume_unique=True, return_indices=True
    )
    ways = np.sort(
        [snapshot.kind.take(own.take(kept)) for own, kept in zip(rows, shared, strict=True)], axis=0
    )
    people = np.bincount(ways[0] * _KINDS + ways[1], minlength=1)
    way = int(np.flatnonzero(people == people.max())[-1])
    return int(people[way]), verb_for(divmod(way, _KINDS))


def count_kinds(snapshot: Snapshot, item: int) -> Ints:
    """Return how many people have saved, liked and viewed an item in public."""
    return snapshot.cached_for_item(_count_kinds, item)


def _count_kinds(snapshot: Snapshot, item: int) -> Ints:
    return np.bincount(snapshot.kind.take(snapshot.rows_of(item)), minlength=_KINDS)
