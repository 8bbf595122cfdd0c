"""The asking user's own posts, private ones too. They come from the store, never from the snapshot."""

from __future__ import annotations

from collections.abc import Iterable
from copy import copy

import numpy as np
from numpy.typing import NDArray

from tagrec_es.identity import number
from tagrec_es.items.arrays import Ints, Links, among
from tagrec_es.items.columns import Columns
from tagrec_es.stores.entry import Card

RECENT = 100


class Profile:
    """Posts, oldest first. Items, tags and words are ids, which a snapshot's `Keys` can number."""

    def __init__(self, user: str | None, cards: Iterable[Card]) -> None:
        ordered = sorted(cards, key=lambda card: (card.time, card.id))
        columns = Columns.of(ordered)
        posts = np.arange(len(ordered))
        self.user = -1 if user is None else number(user)
        self._recent = Profile(user, ordered[-RECENT:]) if len(ordered) > RECENT else None
        self._ascending_items = np.sort(columns.items)
        self.posts, self.items, self.times = columns.ids, columns.items, columns.times
        self.tags, tags = columns.tags.numbered()
        """The user's distinct tags."""
        self.tag_uses = Links(posts.repeat(columns.tags.sizes), tags)
        """Posts × places in `tags`."""
        self.words, words = columns.words.numbered()
        self.word_uses = Links(posts.repeat(columns.words.sizes), words)

    def __len__(self) -> int:
        return len(self.posts)

    @property
    def recent(self) -> Profile:
        """The newest posts alone, for a method whose work must not grow with the user's history."""
        return self._recent or self

    def post_of(self, item: int) -> Profile:
        """The user's post of one item alone, if they have one."""
        part, kept = copy(self), self.items == item
        part.posts, part.items, part.times = self.posts[kept], self.items[kept], self.times[kept]
        part.tags, part.tag_uses = _of_one(self.tags, self.tag_uses, kept)
        part.words, part.word_uses = _of_one(self.words, self.word_uses, kept)
        part._recent, part._ascending_items = None, part.items
        return part

    def holds(self, items: Ints) -> NDArray[np.bool_]:
        """Which of some item ids the user has saved."""
        return among(items, self._ascending_items)


def _of_one(terms: Ints, uses: Links, post: NDArray[np.bool_]) -> tuple[Ints, Links]:
    its = terms[uses.column[post[uses.row]]]
    return its, Links(np.zeros(len(its), np.intp), np.arange(len(its)))
