"""The plain index and the query that a site would write for itself, which our calls are compared with."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from elasticsearch import Elasticsearch
from elasticsearch.helpers import bulk

from tagrec_es import Post

_SETTINGS = Path(__file__).parents[2] / "mappings" / "settings.json"


def create_plain_index(client: Elasticsearch, index: str, posts: Iterable[Post], shards: int = 1) -> None:
    """Index the posts' titles and tags, with the same merge policy as ours."""
    merge = json.loads(_SETTINGS.read_text())["index"]["merge"]
    client.indices.create(
        index=index,
        mappings={"properties": {"title": {"type": "text", "analyzer": "stop"}, "tags": {"type": "keyword"}}},
        settings={"merge": merge, "number_of_shards": shards, "number_of_replicas": 0},
    )
    bulk(client, map(_document, posts), index=index, chunk_size=5_000)
    client.indices.refresh(index=index)


def add_plain(client: Elasticsearch, index: str, post: Post) -> object:
    """Index one document, and make it searchable."""
    return client.index(index=index, document=_document(post), refresh=True)


def more_like_this(client: Elasticsearch, index: str, post: Post) -> object:
    """Fetch 50 hits with their tags from doc values and no hit count, and let them vote."""
    like = {
        "fields": ["title"],
        "like": post.title,
        "min_term_freq": 1,
        "min_doc_freq": 1,
        "minimum_should_match": 1,
    }
    reply = client.search(
        index=index,
        query={"more_like_this": like},
        size=50,
        track_total_hits=False,
        stored_fields="_none_",
        docvalue_fields=["tags"],
    )
    votes = Counter()
    for hit in reply["hits"]["hits"]:
        votes.update(dict.fromkeys(hit.get("fields", {}).get("tags", ()), hit["_score"]))
    return votes.most_common(5)


def _document(post: Post) -> dict[str, object]:
    return {"title": post.title, "tags": post.tags}
