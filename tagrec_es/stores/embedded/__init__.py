"""The embedded store: one SQLite file, searched by an in-process BM25 index."""
