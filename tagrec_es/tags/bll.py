"""A baseline that reads no text. It suggests the user's frequent and recent tags, and the item's tags."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tagrec_es.bll import base_level, normalised
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import Retrieval, UserPosts
from tagrec_es.tags.method import TagScores, counted_among
from tagrec_es.tags.query import TagQuery

POSTS = 1_000
"""How many of the user's newest posts are read, and how many of the item's."""


def bll(query: TagQuery) -> Retrieval[TagScores]:
    """Score each tag by its normalised BLL for the user plus its share of the item's tags."""
    history, same_item = yield [UserPosts(query.user, POSTS), query.same_item(POSTS)]
    levels = tag_levels(history, query.now, query.settings.decay)
    scores = levels | {key: levels.get(key, 0) + share for key, share in tag_shares(same_item).items()}
    return TagScores(
        scores,
        lambda key: [
            *counted_among("own-history", history, key, POSTS),
            *counted_among("same-item", same_item, key, POSTS),
        ],
    )


def tag_levels(history: Sequence[PostRecord], now: float, decay: float) -> dict[str, float]:
    """Return the normalised BLL of each tag in a user's history. The values add up to 1."""
    indices: dict[str, int] = {}
    tags = np.array([indices.setdefault(key, len(indices)) for post in history for key in post.tags], np.intp)
    times = np.array([post.time for post in history for _ in post.tags])
    return dict(zip(indices, normalised(base_level(tags, times, now, decay)).tolist(), strict=True))


def tag_shares(posts: Sequence[PostRecord]) -> dict[str, float]:
    """Return each tag's share of the tag assignments of some posts. The values add up to 1."""
    counts = Counter(key for post in posts for key in post.tags)
    total = counts.total()
    return {key: count / total for key, count in counts.items()}
