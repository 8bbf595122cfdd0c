"""Answers each kind of retrieval request from the index in memory."""

from __future__ import annotations

from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.retrieval import (
    Matches,
    SimilarPosts,
)
from tagrec_es.stores.embedded.memory_index import NOBODY, MemoryIndex
from tagrec_es.stores.scoring import query_weights


def similar_posts(request: SimilarPosts, index: MemoryIndex) -> Matches:
    user = _hash(request.user)
    weights = query_weights(request, *(index.text.statistics(request.terms, owner) for owner in (None, user)))
    without = [*request.without, *[user] * request.others_only]
    return weights.matches(
        index.hits(weights.community, None, request.community, without, untagged=request.untagged),
        index.hits(weights.personal, user, request.personal, untagged=request.untagged),
    )


def _hash(user: str | None) -> int:
    return NOBODY if user is None else short_hash(user)
