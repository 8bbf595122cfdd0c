"""Item recommendation. To add a method, write an `ItemMethod` in its own file and name it in `METHODS`."""

from tagrec_es.items import cf, cf_binary, cf_tags, cirtt, huang, popular, zheng
from tagrec_es.items.method import Clue, ItemMethod, ItemQuery, Scores

METHODS: dict[str, ItemMethod] = {
    "popular": popular.popular,
    "cf-tags": cf_tags.cf_tags,
    "cf-binary": cf_binary.cf_binary,
    "zheng": zheng.zheng,
    "huang": huang.huang,
    "cirtt": cirtt.cirtt,
}

SIMILARITIES: dict[str, ItemMethod] = {
    "cirtt": cf.similar_by_savers,
}
"""The methods of `similar_items`."""

__all__ = ["METHODS", "SIMILARITIES", "Clue", "ItemMethod", "ItemQuery", "Scores"]
