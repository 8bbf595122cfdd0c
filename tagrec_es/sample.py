"""A small invented bookmarking site, for the demo and for trying things out. No person or link is real."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta

from tagrec_es.post import Post

NOW = datetime(2025, 3, 1, tzinfo=UTC)
"""A time just after the sample's last post."""

_TITLES = {
    "bm25": "BM25 explained with small examples",
    "stemming": "When stemming hurts search relevance",
    "shards": "How many shards does a search index need?",
    "ltr": "Learning to rank search results from clicks",
    "ndcg": "Measuring ranking quality with nDCG",
    "titles": "Scoring short titles: BM25 length normalisation",
    "sparse": "Sparse matrices in Python, from scratch",
    "profiling": "Profiling slow Python code",
    "typing": "Adding type hints to an old Python project",
    "wal": "What a database write-ahead log is for",
    "btree": "B-tree indexes in a database, drawn out",
    "starter": "Keeping a sourdough starter alive",
    "rye": "A dense rye sourdough bread",
    "oven": "Baking bread in a cold oven",
    "kraut": "Fermenting cabbage at home",
    "chain": "Cleaning a bicycle chain",
    "touring": "Packing a bicycle for a week of touring",
}

# Each user's posts, oldest first, as "item: tag tag".
_SAVED = {
    "ada": "bm25: search ranking, sparse: python maths, stemming: search nlp, ndcg: ranking metrics",
    "user-2": "bm25: search BM25, stemming: search nlp, ltr: ranking, ndcg: ranking, titles: search BM25",
    "user-3": "shards: search ops, bm25: search ranking, titles: BM25 ranking, ltr: ranking machine-learning",
    "user-4": "sparse: Python maths, profiling: Python performance, typing: Python, ndcg: metrics",
    "user-5": "wal: databases, btree: databases indexing, shards: search ops, profiling: Python performance",
    "user-6": "starter: baking sourdough, rye: baking sourdough, oven: baking, kraut: fermenting",
    "user-7": "chain: cycling repair, touring: cycling travel, rye: sourdough recipes, starter: sourdough",
    "user-8": "typing: Python, btree: databases, bm25: search BM25, ltr: search ranking, chain: cycling",
}


def posts() -> list[Post]:
    """Return the sample's posts."""
    found = []
    for delay, (user, saved) in enumerate(_SAVED.items()):
        for age, entry in enumerate(reversed(saved.split(", ")), 1):
            name, tags = entry.split(": ")
            time = NOW - timedelta(days=7 * age, hours=delay)
            found.append(Post(user, f"https://example.org/{name}", tags.split(), _TITLES[name], time=time))
    return found
