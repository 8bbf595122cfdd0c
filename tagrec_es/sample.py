"""A small invented bookmarking site, for the demo and for trying things out. No person or link is real."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta

from tagrec_es.post import Post

NOW = datetime(2025, 3, 1, tzinfo=UTC)
"""A time just after the sample's last post."""

USER = "ada"
"""The user whom the page acts as at first."""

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
    "synonyms": "Synonyms in search, and when to leave them out",
    "clicks": "Ranking search results when clicks are biased",
    "phrases": "Phrase queries in a search index",
    "vectors": "Word vectors for machine learning, by hand",
    "trees": "Boosted trees: machine learning for ranking",
    "asyncio": "A gentle tour of asyncio in Python",
    "wheels": "Packaging a Python project as a wheel",
    "vacuum": "Why a database needs vacuuming",
    "plans": "Reading a database query plan",
    "focaccia": "Baking sourdough focaccia overnight",
    "flour": "Which flour for baking bread?",
    "brakes": "Adjusting the brakes of a bicycle",
}

# Each user's posts, oldest first, as "item: tag tag".
_SAVED = {
    "ada": "bm25: search ranking, sparse: python maths, stemming: search nlp, ndcg: ranking metrics",
    "user-2": "bm25: search BM25, stemming: search nlp, ltr: ranking machine-learning, ndcg: ranking, "
    "titles: search BM25",
    "user-3": "shards: search ops, bm25: search ranking, titles: BM25 ranking, ltr: ranking machine-learning",
    "user-4": "sparse: Python maths, profiling: Python performance, typing: Python, ndcg: metrics",
    "user-5": "wal: databases, btree: databases indexing, shards: search ops, profiling: Python performance",
    "user-6": "starter: baking sourdough, rye: baking sourdough, oven: baking, kraut: fermenting",
    "user-7": "chain: cycling repair, touring: cycling travel, rye: sourdough recipes, starter: sourdough",
    "user-8": "typing: Python, btree: databases, bm25: search BM25, ltr: search ranking, chain: cycling",
}

# Older posts, with the faults of a real site: some have no tags, and some spell a tag in another way.
_UNTIDY = {
    "ada": "brakes:, focaccia:, plans:, asyncio:, flour:, profiling:, clicks:, synonyms:, "
    "oven: baking bread, wal: databases, vacuum: database, btree: databases, "
    "vectors: machine-learning nlp, trees: machine_learning ranking, wheels: python packaging, "
    "phrases: search",
    "user-2": "synonyms: search nlp, clicks: ranking search, phrases: search, trees: machine-learning",
    "user-3": "vectors: machinelearning, clicks: ranking metric, vacuum: databases ops, plans:",
    "user-4": "asyncio: Python, wheels: Python packaging, vectors: machine-learning maths",
    "user-5": "plans: databases performance, vacuum: databases, typing:",
    "user-6": "focaccia: baking sourdough recipe, flour: baking bread, touring:",
    "user-7": "brakes: cycling repair, focaccia: sourdough recipes, kraut: fermenting recipes",
}


def posts() -> list[Post]:
    """Return the sample's posts."""
    return _read(_SAVED, NOW)


def untidy_posts() -> list[Post]:
    """Return the sample's posts and some older ones, which are untagged or have duplicate tags."""
    return _read(_UNTIDY, NOW - timedelta(weeks=5)) + posts()


def _read(saved_by_user: dict[str, str], end: datetime) -> list[Post]:
    found = []
    for delay, (user, saved) in enumerate(saved_by_user.items()):
        for age, entry in enumerate(reversed(saved.split(", ")), 1):
            name, tags = entry.split(":")
            time = end - timedelta(days=7 * age, hours=delay)
            found.append(Post(user, f"https://example.org/{name}", tags.split(), _TITLES[name], time=time))
    return found
