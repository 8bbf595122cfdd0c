"""How many tags to suggest."""

from __future__ import annotations

from collections.abc import Sequence

_RECALL = 1.2
"""Recall's weight. F1 gains more from the lower of the two, which on most sites is recall."""


def best_length(chances: Sequence[float], expected: float) -> int:
    """The length with the best expected precision plus recall, given each tag's chance, best first.

    `expected` is how many tags the post is likely to get. If a tag is right, the post has that tag and
    the expected number of the others, and the tag is worth one of those to recall.
    """
    best, length, hits, recall = 0.0, 0, 0.0, 0.0
    for count, chance in enumerate(chances, 1):
        hits += chance
        recall += _RECALL * chance / (1 + max(expected - chance, 0))
        if hits / count + recall > best:
            best, length = hits / count + recall, count
    return length
