"""Ingest from a file, against `streaming_bulk` given the same documents ready-made."""

from __future__ import annotations

import json
from statistics import median

from elasticsearch import Elasticsearch
from elasticsearch.helpers import streaming_bulk

from benchmarks.speed.measuring import Bench, seconds
from tagrec_es import Recommender, Settings
from tagrec_es.readers import read_posts
from tagrec_es.schema.analysis import Analysis, Analyzer
from tagrec_es.schema.records import index_post
from tagrec_es.stores.cluster.admin.definition import definition
from tagrec_es.stores.cluster.documents import post_document


def run(bench: Bench) -> None:
    path = bench.data / "lobsters.jsonl.gz"
    analyzer = Analyzer(Analysis.of("english"))
    indexed = ((post, index_post(post, analyzer)) for post in read_posts(path))
    actions = [
        {"_id": derived.id, "_source": json.loads(post_document(post, derived))} for post, derived in indexed
    ]

    def ours(namespace: str) -> None:
        with Recommender(bench.url, namespace=namespace) as recommender:
            recommender.add(read_posts(path))

    def raw(namespace: str) -> None:
        with Elasticsearch(bench.url, request_timeout=120) as client:
            client.indices.create(
                index=namespace, body=definition(namespace, Settings(), Analysis.of("english"))
            )
            for _ in streaming_bulk(client, actions, index=namespace, chunk_size=2_000, yield_ok=False):
                pass
            client.indices.refresh(index=namespace)

    taken = {ours: [], raw: []}
    for _ in range(3):  # The first round also warms the server up, and the median passes it over.
        for way, times in taken.items():
            with bench.namespace() as namespace:
                times.append(seconds(way, namespace))
    rate, raw_rate = (len(actions) / median(times) for times in taken.values())
    bench.ratio(
        "Ingest of lobsters from its file, to the rate of `streaming_bulk`", rate / raw_rate, least=0.7
    )
    bench.fact("Ingest of lobsters, posts a second: ours, `streaming_bulk`", f"{rate:,.0f}, {raw_rate:,.0f}")
