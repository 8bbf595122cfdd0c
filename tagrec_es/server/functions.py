"""The calls that are no methods of `Recommender`, and need no store."""

from __future__ import annotations

from dataclasses import dataclass

from tagrec_es import checks
from tagrec_es.post import tag_key
from tagrec_es.schema import links


def canonical_item(item: str) -> str:
    """Return the form under which two items are one. A site can keep it in a column that is unique per user.

    Args:
        item: A link or an id.
    """
    return links.canonical_item(checks.item(item))


@dataclass(frozen=True)
class Feedback:
    """How many suggested tags a person was shown, and how many of those they kept."""

    shown: int
    kept: int


def feedback(shown: list[str], kept: list[str]) -> Feedback:
    """Count how many suggested tags a person kept, for the metrics. Nothing is stored.

    Args:
        shown: The suggested tags that the person saw, up to 1,000 of them.
        kept: The tags that they saved the post with, up to 1,000 of them. Case is ignored.

    Returns:
        The two numbers that were counted.
    """
    suggested = _keys("shown", shown)
    return Feedback(len(suggested), len(suggested & _keys("kept", kept)))


def _keys(name: str, tags: list[str]) -> set[str]:
    return {tag_key(tag) for tag in checks.strings(name, tags, checks.MAX_TAG, checks.MAX_TAGS) if tag}
