"""AutoTag, the predecessor of STaR, which is here as a baseline."""

from __future__ import annotations

from collections import Counter

from tagrec_es.schema.retrieval import Retrieval, SimilarPosts
from tagrec_es.tags.method import TagScores, counted_reasons
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.star import query_terms


def autotag(query: TagQuery) -> Retrieval[TagScores]:
    """Score each tag by how many of the community's best hits carry it."""
    [matches] = yield [SimilarPosts(query.user, query_terms(query), community=query.settings.hits)]
    votes = Counter(key for hit in matches.community for key in hit.record.tags)
    return TagScores(votes, lambda key: counted_reasons(community_similar=votes[key]), is_spelt_by_hits=True)
