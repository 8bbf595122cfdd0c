"""Item recommendation.

`service` gives a method the snapshot of the public posts and the user's profile.
To add a method, write an `ItemMethod` in a file of its own and name it in `METHODS`.
"""

from tagrec_es.items import cf, cirtt, huang, popular, weighted_cf, zheng
from tagrec_es.items.method import ItemMethod, ItemQuery, ReasonReference, Scores

METHODS: dict[str, ItemMethod] = {
    "popular": popular.popular,
    "cf-tags": weighted_cf.cf_tags,
    "cf-binary": cf.cf_binary,
    "zheng": zheng.zheng,
    "huang": huang.huang,
    "cirtt": cirtt.cirtt,
}
"""The named methods of `recommend_items`."""

SIMILARITIES: dict[str, ItemMethod] = {
    "cirtt": cf.similar_by_savers,
}
"""The named methods of `similar_items`."""

__all__ = ["METHODS", "SIMILARITIES", "ItemMethod", "ItemQuery", "ReasonReference", "Scores"]
