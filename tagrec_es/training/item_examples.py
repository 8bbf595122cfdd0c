"""Training examples: what the serving code makes of a user's past, labelled by what they saved next."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagrec_es.items.filters import ItemFilters
from tagrec_es.items.learned import features, taste
from tagrec_es.items.learned.evidence import Evidence
from tagrec_es.items.method import ItemQuery
from tagrec_es.items.profile import Profile
from tagrec_es.items.snapshot import Snapshot
from tagrec_es.post import Post
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import PostRecord
from tagrec_es.settings import Settings
from tagrec_es.training.splits import Split, by_user


class Example(NamedTuple):
    features: NDArray[np.float32]
    """Candidates × signals."""
    saved: NDArray[np.bool_]
    """Which candidates the user went on to save."""
    answers: int
    """How many items they went on to save, candidates or not."""


def replay(split: Split, records: Mapping[Post, PostRecord], settings: Settings, most: int) -> list[Example]:
    """One example for each of at most `most` users, from a snapshot that holds none of the answers.

    A user counts if they have a past, and go on to save something that somebody else had saved.
    """
    public = [records[post] for post in split.train]
    known = {record.item for record in public}
    pasts, futures = by_user(split.train), by_user(split.test)
    users = [u for u, posts in futures.items() if u in pasts and any(records[p].item in known for p in posts)]
    if not users:
        return []
    snapshot = Snapshot(public)
    examples = []
    for user in sorted(users, key=short_hash)[:most]:
        answers = [records[post] for post in futures[user]]
        profile = Profile(user, (records[post] for post in pasts[user]))
        query = ItemQuery(snapshot, profile, answers[0].time, ItemFilters(), settings)
        seen = Evidence(query, taste.of_user(query))
        saved = np.isin(snapshot.items.ids[seen.items], [record.item for record in answers])
        examples.append(Example(features.matrix(seen).astype(np.float32), saved, len(answers)))
    return examples
