"""Chooses the word with which a reason says what people did: "saved", "liked", "viewed", or several."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from tagrec_es.schema.records import LIKE, POST, VIEW
from tagrec_es.snapshot.arrays import Ints
from tagrec_es.snapshot.snapshot import Snapshot

_VERBS = {POST: "saved", LIKE: "liked", VIEW: "viewed"}


def verb_for(kinds: Iterable[int]) -> str:
    """Return the verb that is true of some kinds of interaction. As in a `Reason`, "saved" is left empty."""
    distinct = sorted(set(kinds))
    return " or ".join(map(_VERBS.__getitem__, distinct)) if any(distinct) else ""


def verb_for_items(snapshot: Snapshot, *items: int) -> str:
    """Return the verb that is true of everybody who has interacted with some items."""
    if not snapshot.has_reactions:
        return ""
    return verb_for(np.flatnonzero(sum(count_kinds(snapshot, item) for item in items)).tolist())


def count_kinds(snapshot: Snapshot, item: int) -> Ints:
    """Return how many of an item's interactions are of each kind."""
    return snapshot.cached_for_item(_count_kinds, item)


def _count_kinds(snapshot: Snapshot, item: int) -> Ints:
    return np.bincount(snapshot.kind.take(snapshot.by_item[item]), minlength=VIEW + 1)
