"""What `method=None` gives for items."""

from __future__ import annotations

from tagrec_es.items.cirtt import cirtt
from tagrec_es.items.method import Clue, ItemQuery, Scores
from tagrec_es.items.popular import popular


def default(query: ItemQuery) -> Scores:
    """CIRTT, and popular items where it has none."""
    scores = cirtt(query)
    if len(scores.items):
        return scores
    items, posts, explain = popular(query)
    assert explain
    return Scores(items, posts, lambda chosen: [[Clue("fallback"), *clues] for clues in explain(chosen)])
