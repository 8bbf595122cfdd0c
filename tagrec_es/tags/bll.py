"""Two baselines that read no text. They suggest the user's frequent and recent tags, in the item's context.

Both are from Kowald et al., "Refining Frequency-Based Tag Reuse Predictions by Means of Time and Semantic
Context" (2015). Their names there are BLL+MP_r and BLL_AC.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from tagrec_es.bll import base_level, normalised
from tagrec_es.concurrency.lockstep import together
from tagrec_es.results import Reason
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import Retrieval, TaggedPosts, UserPosts
from tagrec_es.tags.method import TagScores, counted_among
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.statistics import UNUSED, fetch_statistics

POSTS = 1_000
"""How many of the user's newest posts are read, and how many of the item's."""
CONTEXT_TAGS = 20
"""How many of the item's commonest tags activate others."""
CONTEXT_POSTS = 100
"""How many of the newest posts of such a tag are read, to see which tags it is used with."""


def bll(query: TagQuery) -> Retrieval[TagScores]:
    """Score each tag by its normalised BLL for the user plus its share of the item's tags."""
    history, same_item = yield [UserPosts(query.user, POSTS), query.same_item(POSTS)]
    levels = tag_levels(history, query.now, query.settings.decay)
    scores = levels | {key: levels.get(key, 0) + share for key, share in tag_shares(same_item).items()}
    return TagScores(scores, history_and_item_reasons(history, same_item))


def bll_ac(query: TagQuery) -> Retrieval[TagScores]:
    """Score each of the user's tags t by its activation, which is its normalised BLL + Σ W(c) · S(c, t).

    The sum is the associative component, and runs over the item's tags. W(c) counts the item's posts with the
    tag c, and S(c, t) is the Jaccard coefficient of the two tags' public posts.
    """
    history, same_item = yield [UserPosts(query.user, POSTS), query.same_item(POSTS)]
    scores, statistics = tag_levels(history, query.now, query.settings.decay), None
    context = dict(Counter(key for post in same_item for key in post.tags).most_common(CONTEXT_TAGS))
    if scores and context:
        statistics, samples = yield from together(
            fetch_statistics(query, [*scores, *context]), _newest_public_posts(query, list(context))
        )
        sizes = {key: statistics.public.get(key, UNUSED).posts for key in (*scores, *context)}
        for (context_key, weight), sample in zip(context.items(), samples, strict=True):
            for key, count in Counter(key for post in sample for key in post.tags if key in scores).items():
                scores[key] += weight * jaccard(count / len(sample), sizes[context_key], sizes[key])
    return TagScores(scores, history_and_item_reasons(history, same_item), statistics=statistics)


def jaccard(share: float, first: int, second: int) -> float:
    """Return |A ∩ B| / |A ∪ B| for two sets of some sizes, given the share of a sample of A that is in B."""
    both = min(share * first, second)
    return both / (first + second - both) if both else 0


def history_and_item_reasons(
    history: Sequence[PostRecord], same_item: Sequence[PostRecord]
) -> Callable[[str], list[Reason]]:
    """Return a function that explains a tag by the newest posts of the user and of the item."""
    return lambda key: [
        *counted_among("own-history", history, key, POSTS),
        *counted_among("same-item", same_item, key, POSTS),
    ]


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


def _newest_public_posts(query: TagQuery, keys: Sequence[str]) -> Retrieval[list[Sequence[PostRecord]]]:
    """Fetch the newest public posts of each of some tags, counting those of its aliases."""
    expand = query.filters.aliases.expand
    return (yield [TaggedPosts(None, sorted(expand([key])), CONTEXT_POSTS) for key in keys])
