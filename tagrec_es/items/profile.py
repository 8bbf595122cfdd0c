"""The asking user's own posts, private ones too. They come from the store, never from the snapshot."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from tagrec_es.identity import number
from tagrec_es.items.arrays import Links
from tagrec_es.items.columns import Columns
from tagrec_es.stores.entry import Card


class Profile:
    """Posts, oldest first. Items, tags and words are ids, which `Keys.find` turns into a snapshot's numbers."""

    def __init__(self, user: str | None, cards: Iterable[Card]) -> None:
        ordered = sorted(cards, key=lambda card: (card.time, card.id))
        columns = Columns.of(ordered)
        posts = np.arange(len(ordered))
        self.user = -1 if user is None else number(user)
        self.posts, self.items, self.times = columns.ids, columns.items, columns.times
        self.tags, tags = np.unique(columns.tags, return_inverse=True)
        """The user's distinct tags."""
        self.tag_uses = Links(posts.repeat(columns.tag_counts), tags)
        """Posts × places in `tags`."""
        self.words, words = np.unique(columns.words, return_inverse=True)
        self.word_uses = Links(posts.repeat(columns.word_counts), words)

    def __len__(self) -> int:
        return len(self.posts)
