"""Tag suggestion.

A suggestion flows one way. A method sends requests to the store and scores the tags that come back
(`method.py`). The service then filters the scores, cuts the list and spells the tags (`service.py`).

To add a method, write a `TagMethod` in a file of its own and name it in `METHODS`.
"""

from tagrec_es.schema.retrieval import Retrieval
from tagrec_es.tags import autotag, bll, folkrank, popular, star
from tagrec_es.tags.method import TagMethod, TagScores
from tagrec_es.tags.query import TagQuery

METHODS: dict[str, TagMethod] = {
    "popular": popular.popular,
    "bll": bll.bll,
    "bll-ac": bll.bll_ac,
    "folkrank": folkrank.folkrank,
    "autotag": autotag.autotag,
    "star": star.star,
    "star-literal": star.literal_star,
}

__all__ = ["METHODS", "Retrieval", "TagMethod", "TagQuery", "TagScores"]
