"""Gives each tag that matches a prefix the chance that it is the one being typed.

The model was fitted to tell a post's few likely tags from the rest, and says little about the order of the
unlikely ones. A prefix mostly selects among those, so their numbers of posts count here too. The exponents
were chosen on the newest training posts of the six benchmark sets.
"""

from __future__ import annotations

import math
from collections.abc import Mapping

from tagrec_es.schema.completion import matching_form, typed_form
from tagrec_es.tags.learned.candidates import TagCandidates
from tagrec_es.tags.query import TagFilters
from tagrec_es.tags.statistics import UNUSED

_POSTS_EXPONENT = 0.5
_OWN_POSTS_EXPONENT = 0.25
# These weigh a match that differs from what was typed, beside one that is the very start of the tag.
_OTHER_SPELLING = 0.5
_LATER_WORD = 0.02
# The user may be typing a tag that nobody has used. That weighs as a tag with these would.
_POSTS_OF_A_NEW_TAG = 0.5
_PROBABILITY_OF_A_NEW_TAG = 0.005


def completion_chances(
    filters: TagFilters, candidates: TagCandidates, probabilities: Mapping[str, float]
) -> dict[str, float]:
    """Return the chance of each candidate that matches the prefix, given any probabilities."""
    statistics, group = candidates.statistics, candidates.variants.group
    closeness = {key: max(_closeness(filters, variant) for variant in group(key)) for key in candidates.keys}
    counts = {key: statistics.public.get(key, UNUSED) for key, close in closeness.items() if close}
    any_is_shared = any(count.people > 1 for count in counts.values())
    weights = {}
    for key, count in counts.items():
        # Where people share tags, one account cannot lift a tag of its own by sheer numbers.
        public_posts = 1 + math.log(count.posts) if count.people == 1 and any_is_shared else count.posts
        own_posts = statistics.own.get(key, UNUSED).posts
        weight = max(public_posts, own_posts, 1)
        if probabilities:
            weight = probabilities[key] * weight**_POSTS_EXPONENT * (1 + own_posts) ** _OWN_POSTS_EXPONENT
        weights[key] = weight * closeness[key]
    total = sum(weights.values()) + (_PROBABILITY_OF_A_NEW_TAG if probabilities else _POSTS_OF_A_NEW_TAG)
    return {key: weight / total for key, weight in weights.items()}


def _closeness(filters: TagFilters, key: str) -> float:
    """Return how well a tag matches what was typed, or 0 if it does not."""
    if key.startswith(filters.prefix):
        return 1
    if key in filters.completions or typed_form(key).startswith(filters.typed):
        return _OTHER_SPELLING
    return _LATER_WORD if matching_form(key, filters.typed) else 0
