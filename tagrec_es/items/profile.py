"""The asking user's own posts, private ones too. They come from the store, never from the snapshot."""

from __future__ import annotations

from collections.abc import Iterable
from copy import copy

import numpy as np
from numpy.typing import NDArray

from tagrec_es.items.arrays import Ints, Links, among
from tagrec_es.items.columns import Columns
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import PostRecord

RECENT = 100


class Profile:
    """Posts, oldest first. Items, tags and words are ids, which a snapshot's `Keys` can number."""

    def __init__(self, user: str | None, records: Iterable[PostRecord]) -> None:
        self.user = -1 if user is None else short_hash(user)
        self._hold(_oldest_first(records))

    def __len__(self) -> int:
        return len(self.posts)

    @property
    def recent(self) -> Profile:
        """The newest posts alone, for a method whose work must not grow with the user's history."""
        return self._recent or self

    def plus(self, records: Iterable[PostRecord]) -> Profile:
        """These posts and one or more others."""
        both = self._columns.joined(_oldest_first(records))
        if len(self) and both.times[len(self)] <= self.times[-1]:  # Most often the new ones are the latest.
            both = both.take(np.lexsort((both.ids, both.times)))
        return self._with(both)

    def post_of(self, item: int) -> Profile:
        """The user's post of one item alone, if they have one."""
        return self._with(self._columns.take(np.flatnonzero(self.items == item)))

    def holds(self, items: Ints) -> NDArray[np.bool_]:
        """Which of some item ids the user has saved."""
        return among(items, self._ascending_items)

    def _with(self, columns: Columns) -> Profile:
        other = copy(self)
        other._hold(columns)
        return other

    def _hold(self, columns: Columns) -> None:
        tags, words, posts = columns.tags.tidied(), columns.words.tidied(), np.arange(len(columns.ids))
        self._columns = columns._replace(tags=tags, words=words)
        self.posts, self.items, self.times = columns.ids, columns.items, columns.times
        self.tags = tags.ids
        """The user's distinct tags."""
        self.tag_uses = Links(posts.repeat(tags.sizes), tags.places)
        """Posts × places in `tags`."""
        self.words, self.word_uses = words.ids, Links(posts.repeat(words.sizes), words.places)
        self._ascending_items = np.sort(columns.items)
        self._recent = self._with(self._columns.take(posts[-RECENT:])) if len(posts) > RECENT else None


def _oldest_first(records: Iterable[PostRecord]) -> Columns:
    return Columns.of(sorted(records, key=lambda record: (record.time, record.id)))
