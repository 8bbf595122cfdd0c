"""Chooses the word with which a reason says what people did: "saved", "liked", "viewed", or several."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from tagrec_es.schema.records import LIKE, POST, VIEW
from tagrec_es.snapshot.arrays import Ints, is_in_sorted, without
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
    """Count the people who have interacted with two items, and return the verb for how they did.

    If most of them did one and the same thing with both, only those are counted. A tie goes against saving,
    since one of those who saved both may only be their author.
    """
    deeds = [
        snapshot.user.take(rows).astype(np.int64) * _KINDS + snapshot.kind.take(rows)
        for rows in (_rows_of(snapshot, first), _rows_of(snapshot, second))
    ]
    people = np.intersect1d(deeds[0] // _KINDS, deeds[1] // _KINDS)
    alike = np.bincount(np.intersect1d(deeds[0], deeds[1], assume_unique=True) % _KINDS, minlength=_KINDS)
    kind = int(np.flatnonzero(alike == alike.max())[-1])
    if 2 * alike[kind] >= len(people):
        return int(alike[kind]), verb_for([kind])
    both = np.concatenate(deeds)
    return len(people), verb_for((both[is_in_sorted(both // _KINDS, people)] % _KINDS).tolist())


def count_kinds(snapshot: Snapshot, item: int) -> Ints:
    """Return how many people have saved, liked and viewed an item in public."""
    return snapshot.cached_for_item(_count_kinds, item)


def _count_kinds(snapshot: Snapshot, item: int) -> Ints:
    return np.bincount(snapshot.kind.take(_rows_of(snapshot, item)), minlength=_KINDS)


def _rows_of(snapshot: Snapshot, item: int) -> Ints:
    """Return each person's post, like and view of an item."""
    return np.concatenate([snapshot.by_item[item], without(snapshot.overruled[item], snapshot.repeats)])
