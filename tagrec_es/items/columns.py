"""Cards as columns of numbers."""

from __future__ import annotations

from array import array
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from tagrec_es.identity import number
from tagrec_es.items.arrays import Floats, Ints
from tagrec_es.stores.entry import Card


def word_ids(keywords: str) -> Iterable[int]:
    return map(crc32, keywords.encode().split())


class Columns(NamedTuple):
    """One value a post, but for `tags` and `words`, which hold the posts' lists one after another."""

    ids: NDArray[np.int64]
    users: NDArray[np.int64]
    items: NDArray[np.int64]
    times: Floats
    titles: NDArray[np.uint32]
    tag_counts: Ints
    tags: NDArray[np.int64]
    word_counts: Ints
    words: NDArray[np.int64]

    @classmethod
    def of(cls, cards: Iterable[Card]) -> Columns:
        ids, users, items, tags, words = (array("q") for _ in range(5))
        times, titles, tag_counts, word_counts = array("d"), array("I"), array("i"), array("i")
        tag_id = lru_cache(maxsize=100_000)(number)
        for card in cards:
            ids.append(card.id)
            users.append(card.user)
            items.append(card.item)
            times.append(card.time)
            titles.append(card.title)
            tag_counts.append(len(card.tags))
            tags.extend(map(tag_id, card.tags))
            before = len(words)
            words.extend(word_ids(card.keywords))
            word_counts.append(len(words) - before)
        return cls(*map(np.asarray, (ids, users, items, times, titles, tag_counts, tags, word_counts, words)))

    def joined(self, other: Columns) -> Columns:
        return Columns._make(np.concatenate([self[at], other[at]]) for at in range(len(self)))
