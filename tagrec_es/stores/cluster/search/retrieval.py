"""Answers each kind of `StoreRequest` with a query plan."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tagrec_es.concurrency.lockstep import run, together
from tagrec_es.schema.retrieval import OwnTaggedPosts, PostVectors, Request, SimilarPosts
from tagrec_es.stores.cluster.search.feed import ClusterFeed
from tagrec_es.stores.cluster.search.index import Index, Plan
from tagrec_es.stores.cluster.search.matches import Matcher
from tagrec_es.stores.cluster.search.own_records import own_records, own_tagged_posts
from tagrec_es.stores.cluster.search.vectors import post_vectors
from tagrec_es.stores.protocol import OwnRecords


class Retriever:
    """Answers batches of requests on one index."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._matcher = Matcher(index)
        self._plans: dict[type, Callable[[Any], Plan[Any]]] = {
            SimilarPosts: self._matcher.similar_posts,
            OwnRecords: partial(own_records, index),
            OwnTaggedPosts: own_tagged_posts,
            PostVectors: post_vectors,
        }

    def retrieve(self, requests: Sequence[Request[Any]]) -> list[Any]:
        """Return each request's result. All the plans share their round trips."""
        # What a feed has not given can be told only on the copy of the index that it follows.
        same_copy = any(
            isinstance(one, OwnRecords) and isinstance(one.known, ClusterFeed) for one in requests
        )
        plans = (self._plans[type(request)](request) for request in requests)
        return run(together(*plans), partial(self.index.search, same_copy=same_copy))

    def drop_cached(self) -> None:
        """Forget whatever a write may have changed."""
        self._matcher.drop_cached()
