"""Under `min_users`, keeps one person's many posts from pushing everybody else's out of the hits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from tagrec_es.stores.evidence import Evidence, Hit, Lookup
from tagrec_es.stores.protocol import Store

_REACH = 5
"""How many times the usual number of hits are fetched."""
_HITS_A_USER = 3


def gather(store: Store, lookups: Sequence[Lookup]) -> list[Evidence]:
    found = store.gather([replace(each, community=_REACH * each.community) for each in lookups])
    for lookup, evidence in zip(lookups, found, strict=True):
        evidence.community = _thinned(evidence.community, lookup.community)
    return found


def _thinned(hits: Sequence[Hit], limit: int) -> list[Hit]:
    """The best hits, with only a few from any one person."""
    seen: Counter[int] = Counter()
    kept = []
    for hit in hits:
        seen[hit.record.user] += 1
        if seen[hit.record.user] <= _HITS_A_USER:
            kept.append(hit)
    return kept[:limit]
