"""Builds the item ranker's examples by running the serving code on each user's earlier posts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagrec_es.items.learned import features
from tagrec_es.items.learned.candidates import CandidatePool
from tagrec_es.items.learned.profile import user_profile
from tagrec_es.items.method import ItemQuery
from tagrec_es.items.request import ItemFilters
from tagrec_es.post import Post
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import PostRecord
from tagrec_es.settings import Settings
from tagrec_es.snapshot.profile import Profile
from tagrec_es.snapshot.snapshot import Snapshot
from tagrec_es.training.splits import Split, by_user


class ItemExample(NamedTuple):
    """One user's candidates, labelled by what the user saved next."""

    features: NDArray[np.float32]
    """The candidates × their features."""
    saved: NDArray[np.bool_]
    """Which candidates the user went on to save."""
    relevant: int
    """How many items the user went on to save, whether they were candidates or not."""


def replay(
    split: Split, records: Mapping[Post, PostRecord], settings: Settings, most: int
) -> list[ItemExample]:
    """Return one example for each of at most `most` users, from a snapshot that holds no test post.

    A user counts if they have a training post, and go on to save an item that somebody else had saved.
    """
    public = [records[post] for post in split.train]
    known_items = {record.item for record in public}
    earlier, later = by_user(split.train), by_user(split.test)
    users = [
        user
        for user, posts in later.items()
        if user in earlier and any(records[post].item in known_items for post in posts)
    ]
    if not users:
        return []
    snapshot = Snapshot.of(public)
    examples = []
    for user in sorted(users, key=short_hash)[:most]:
        relevant = [records[post] for post in later[user]]
        profile = Profile(user, (records[post] for post in earlier[user]))
        query = ItemQuery(snapshot, profile, relevant[0].time, ItemFilters(), settings)
        candidates = next(CandidatePool(query, user_profile(query)).blocks())
        saved = np.isin(snapshot.items.ids[candidates.items], [record.item for record in relevant])
        examples.append(ItemExample(features.matrix(candidates).astype(np.float32), saved, len(relevant)))
    return examples
