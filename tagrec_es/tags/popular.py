"""The simplest baseline, which suggests the community's commonest tags whatever the post says."""

from __future__ import annotations

from tagrec_es.schema.retrieval import CommonTags, Retrieval
from tagrec_es.tags.method import TagScores, counted_reasons
from tagrec_es.tags.query import TagQuery

CANDIDATES = 100
"""How many of the commonest tags the filters can choose from."""


def popular(query: TagQuery) -> Retrieval[TagScores]:
    """Score each tag by its number of public posts."""
    [counts] = yield [CommonTags(None, query.filters.prefix, CANDIDATES)]
    return TagScores(counts.public, lambda key: counted_reasons(popular_tag=counts.public[key]))
