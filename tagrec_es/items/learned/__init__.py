"""What `method=None` gives for items.

A call goes `taste` → `walks` → `candidates` → `signals` → a ranker → `reasons`. The ranker is a fixed
blend until `training` has fitted a better one.
"""

from tagrec_es.items.learned.method import recommend, similar
from tagrec_es.items.learned.rankers import Ranker, shipped

__all__ = ["Ranker", "recommend", "shipped", "similar"]
