"""A baseline that reads no text: the tags most present in the user's memory, and those the item has."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from tagrec_es import bll
from tagrec_es.results import Reason
from tagrec_es.schema.ids import item_hash
from tagrec_es.schema.records import PostRecord
from tagrec_es.stores.evidence import Evidence, Lookup
from tagrec_es.tags.glossary import Glossary
from tagrec_es.tags.method import TagMethod, counted

POSTS = 1_000
"""How many of the user's newest posts are read, and of the item's."""


def memory(history: Sequence[PostRecord], now: float, decay: float) -> dict[str, float]:
    """Each of the user's tags with its normalised BLL. They add up to 1."""
    numbers: dict[str, int] = {}
    tags = np.array(
        [numbers.setdefault(tag, len(numbers)) for record in history for tag in record.tags], np.intp
    )
    times = np.array([record.time for record in history for _ in record.tags])
    return dict(zip(numbers, bll.normalised(bll.base_level(tags, times, now, decay)).tolist(), strict=True))


def shares(posts: Sequence[PostRecord]) -> dict[str, float]:
    """Each tag's share of the assignments on some posts. They too add up to 1."""
    uses = Counter(tag for record in posts for tag in record.tags)
    total = uses.total()
    return {tag: count / total for tag, count in uses.items()}


class Bll(TagMethod):
    def lookup(self) -> Lookup:
        user, item = self.query.user, self.query.item
        if item is None:
            return Lookup(user, history=POSTS)
        return Lookup(user, history=POSTS, item=item_hash(item), same_item=POSTS)

    def score(self, evidence: Evidence, glossary: Glossary) -> Mapping[str, float]:
        own = memory(evidence.history, self.query.now, self.query.settings.decay)
        return own | {tag: own.get(tag, 0) + share for tag, share in shares(evidence.same_item).items()}

    def explain(self, tag: str, evidence: Evidence, glossary: Glossary) -> Iterable[Reason]:
        return counted(
            own_history=sum(tag in record.tags for record in evidence.history),
            same_item=sum(tag in record.tags for record in evidence.same_item),
        )
