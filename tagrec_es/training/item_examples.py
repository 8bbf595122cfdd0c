"""Builds the item ranker's examples by running the serving code on each user's earlier interactions."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagrec_es.items.learned import features
from tagrec_es.items.learned.candidates import CandidatePool
from tagrec_es.items.learned.profile import user_profile
from tagrec_es.items.method import ItemQuery
from tagrec_es.items.request import ItemFilters
from tagrec_es.items.vocabulary import HashedVocabulary
from tagrec_es.schema.records import POST
from tagrec_es.settings import Settings
from tagrec_es.snapshot.arrays import Ints, earlier_with_key
from tagrec_es.snapshot.base import build_base
from tagrec_es.snapshot.profile import Profile
from tagrec_es.snapshot.snapshot import Snapshot

MAX_INTERACTIONS = 100_000
"""How many of the newest interactions training reads."""


class RowSplit(NamedTuple):
    """The rows of a snapshot that an example may see, and those that it is tested on, oldest first."""

    train: Ints
    test: Ints


class ItemExample(NamedTuple):
    """One user's candidates, labelled by what the user saved next."""

    features: NDArray[np.float32]
    """The candidates × their features."""
    saved: NDArray[np.bool_]
    """Which candidates the user went on to save."""
    relevant: int
    """How many items the user went on to save, whether they were candidates or not."""


class Interactions:
    """A snapshot's newest interactions, which can be split and replayed.

    Attributes:
        rows: The interactions that may be held back, oldest first. The first post of an item that has
            reactions is not among them, since its author need not be interested in it.
    """

    def __init__(self, snapshot: Snapshot, settings: Settings, vocabulary: HashedVocabulary) -> None:
        self._snapshot, self._settings, self._vocabulary = snapshot, settings, vocabulary
        rows = snapshot.timeline.gather(np.array([0]), MAX_INTERACTIONS).column
        rows = rows[snapshot.has_post(snapshot.item.take(rows))]
        self._authored = np.unique(
            snapshot.first_posts(snapshot.item.take(rows[snapshot.kind.take(rows) != POST]))
        )
        self.rows = rows[~np.isin(rows, self._authored)]

    def newest_of_each_user(self, rows: Ints) -> RowSplit:
        """Hold back each user's newest fifth, rounded down, as `splits.newest_of_each_user` does."""
        users = self._snapshot.user.take(rows)
        is_test = earlier_with_key(users[::-1])[::-1] < np.bincount(users).take(users) // 5
        return RowSplit(rows[~is_test], rows[is_test])

    def newest_of_all(self, rows: Ints) -> RowSplit:
        """Hold back the newest tenth of all."""
        return RowSplit(*np.split(rows, [len(rows) - len(rows) // 10]))

    def replay(self, split: RowSplit, most: int) -> list[ItemExample]:
        """Return one example for each of at most `most` users, from a snapshot that holds no test row.

        A user counts if they have a training row, and go on to an item that has a post by then.
        """
        whole, (train, test) = self._snapshot, split
        if not (len(train) and len(test)):
            return []
        authored = self._authored
        is_earlier = whole.time.take(authored) <= whole.time[train[-1]]
        seen = np.concatenate(
            [train, authored[is_earlier | np.isin(whole.item.take(authored), whole.item.take(train))]]
        )
        known = test[np.isin(whole.item.take(test), whole.item.take(seen))]
        users = np.intersect1d(whole.user.take(known), whole.user.take(train))
        if not len(users):
            return []
        snapshot = Snapshot(build_base(lambda: whole.columns_of(seen), list), list)
        return [
            self._example(snapshot, int(whole.users.ids[user]), test[whole.user.take(test) == user])
            for user in users[whole.users.ids.take(users).argsort()][:most].tolist()
        ]

    def _example(self, snapshot: Snapshot, user: int, later: Ints) -> ItemExample:
        whole, own = self._snapshot, snapshot.by_user[snapshot.users.get(user)]
        is_post = snapshot.kind.take(own) == POST
        posts, reactions = (Profile.of(user, snapshot.columns_of(own[kept])) for kept in (is_post, ~is_post))
        now = float(whole.time[later[0]])
        query = ItemQuery(
            snapshot,
            posts,
            now,
            ItemFilters(),
            self._settings,
            reactions=reactions,
            vocabulary=self._vocabulary,
        )
        candidates = next(CandidatePool(query, user_profile(query)).blocks())
        saved = np.isin(snapshot.items.ids[candidates.items], whole.items.ids.take(whole.item.take(later)))
        return ItemExample(features.matrix(candidates).astype(np.float32), saved, len(later))
