"""Item recommendation. To add a method, write an `ItemMethod` in a file of its own and name it in `METHODS`."""

from tagrec_es.items import cf, cirtt, popular
from tagrec_es.items.method import Clue, ItemMethod, ItemQuery, Scores

METHODS: dict[str, ItemMethod] = {
    "cirtt": cirtt.cirtt,
    "popular": popular.popular,
}

SIMILARITIES: dict[str, ItemMethod] = {
    "cirtt": cf.similar_by_savers,
}
"""The methods of `similar_items`."""

__all__ = ["METHODS", "SIMILARITIES", "Clue", "ItemMethod", "ItemQuery", "Scores"]
