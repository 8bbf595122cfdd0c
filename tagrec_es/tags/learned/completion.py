"""Gives each tag that matches a prefix the chance that it is the one being typed.

The model was fitted to tell a post's few likely tags from the rest, and says little about the order of the
unlikely ones. A prefix mostly selects among those, so their numbers of posts count here too.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping

from tagrec_es.schema.completion import typed_form
from tagrec_es.tags.learned.candidates import TagCandidates
from tagrec_es.tags.learned.people import fair_counts
from tagrec_es.tags.query import TagFilters
from tagrec_es.tags.statistics import UNUSED, KeyStatistics

_WHOLE_WORD = 4
"""Fewer letters are more likely the start of a longer tag than a whole one."""
# These weigh other kinds of match, beside one in which the tag starts with exactly what was typed.
_TYPED_IN_FULL = 4
_OTHER_SPELLING = 0.5
_LATER_WORD = 0.02
# The user may be typing a tag that nobody has used. That weighs as a tag with these would.
_POSTS_OF_A_NEW_TAG = 0.5
_PROBABILITY_OF_A_NEW_TAG = 0.005


def matching_candidates(filters: TagFilters, candidates: TagCandidates) -> dict[str, float]:
    """Return the candidates that match the prefix, each with how well it does."""
    group = candidates.variants.group
    closeness = ((key, max(_closeness(filters, name) for name in group(key))) for key in candidates.keys)
    return {key: close for key, close in closeness if close}


def completion_chances(
    closeness: Mapping[str, float], statistics: KeyStatistics, probabilities: Mapping[str, float]
) -> dict[str, float]:
    """Return the chance of each matching candidate, given any probabilities."""
    counts = fair_counts({key: statistics.public.get(key, UNUSED) for key in closeness})
    weights = {}
    for key, public_posts in counts.items():
        weight = max(public_posts, statistics.own.get(key, UNUSED).posts, _POSTS_OF_A_NEW_TAG)
        if probabilities:
            weight = probabilities[key] * math.sqrt(weight)
        weights[key] = weight * closeness[key]
    total = sum(weights.values()) + (_PROBABILITY_OF_A_NEW_TAG if probabilities else _POSTS_OF_A_NEW_TAG)
    return {key: weight / total for key, weight in weights.items()}


def typed_in_full(filters: TagFilters, keys: Iterable[str]) -> list[str]:
    """Return the tag that has been typed in full, and then those that differ in accents or separators."""
    if not filters.typed:
        return []
    return [
        filters.aliases.resolve(filters.prefix),
        *(key for key in keys if typed_form(key) == filters.typed),
    ]


def _closeness(filters: TagFilters, key: str) -> float:
    """Return how well a tag matches what was typed, or 0 if it does not."""
    if not filters.matches_prefix(key):
        return 0
    if len(filters.typed) >= _WHOLE_WORD and typed_form(key) == filters.typed:
        return _TYPED_IN_FULL
    if key.startswith(filters.prefix):
        return 1
    if any(typed_form(name).startswith(filters.typed) for name in filters.aliases.expand([key])):
        return _OTHER_SPELLING
    return _LATER_WORD
