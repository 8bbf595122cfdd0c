"""The temporary store that holds an evaluation's training posts."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, TypeAlias

from tagrec_es.errors import InputError, StoreError
from tagrec_es.post import Post
from tagrec_es.recommender import Recommender
from tagrec_es.results import Progress
from tagrec_es.settings import Settings
from tagrec_es.vocabulary import NO_VOCABULARY, Vocabulary

if TYPE_CHECKING:
    from elasticsearch import Elasticsearch
    from opensearchpy import OpenSearch

Cluster: TypeAlias = "str | Elasticsearch | OpenSearch | None"
"""A cluster's URL or client. None selects an embedded store in memory."""

NAMESPACE_PREFIX = "tagrec-scratch-"


@contextmanager
def scratch_store(
    posts: Sequence[Post],
    settings: Settings,
    cluster: Cluster,
    progress: Progress,
    vocabulary: Vocabulary = NO_VOCABULARY,
) -> Iterator[Recommender]:
    """Yield a recommender that holds some posts with their privacy marks, and delete it afterwards."""
    if isinstance(cluster, os.PathLike) or (isinstance(cluster, str) and "://" not in cluster):
        raise InputError("scratch must be a cluster's URL or client; leave it out to evaluate in memory")
    store, namespace = ":memory:" if cluster is None else cluster, NAMESPACE_PREFIX + secrets.token_hex(8)
    settings = settings.model_copy(update={"cache": False})
    with Recommender(store, namespace=namespace, settings=settings) as recommender:
        recommender.exists()  # A cluster that cannot be reached fails here, with nothing to clean up.
        try:
            recommender.add(posts, progress=lambda stage, done, _: progress(stage, done, len(posts)))
            if vocabulary:
                recommender.save_vocabulary(vocabulary.tags.values(), closed=vocabulary.closed)
            yield recommender
        finally:
            if cluster is not None:
                _delete(cluster, namespace, settings)


def _delete(cluster: object, namespace: str, settings: Settings) -> None:
    from tagrec_es.stores.cluster.store import ClusterStore  # The client library is slow to import.

    with closing(ClusterStore(cluster, namespace, settings)) as store:
        try:
            store.delete()
        except StoreError as error:
            raise StoreError(f"{error}; the scratch indices {namespace}.* may be left behind") from error
