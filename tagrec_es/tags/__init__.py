"""Tag suggestion. To add a method, write a `TagMethod` in a file of its own and name it in `METHODS`."""

from tagrec_es.stores.evidence import Evidence, Lookup
from tagrec_es.tags.autotag import AutoTag
from tagrec_es.tags.bll import Bll
from tagrec_es.tags.glossary import Glossary
from tagrec_es.tags.method import TagMethod, TagMethodType, TagQuery
from tagrec_es.tags.popular import Popular
from tagrec_es.tags.star import LiteralStar, Star

METHODS: dict[str, TagMethodType] = {
    "popular": Popular,
    "bll": Bll,
    "autotag": AutoTag,
    "star": Star,
    "star-literal": LiteralStar,
}

__all__ = ["METHODS", "Evidence", "Glossary", "Lookup", "TagMethod", "TagQuery"]
