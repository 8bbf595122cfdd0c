"""What a search of a user's own posts matches: a post's terms, and its labels.

The labels are stored, so changing them changes the storage format. They are in no BM25 index.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from tagrec_es.errors import InputError
from tagrec_es.post import Post
from tagrec_es.schema.analysis import MAX_ANALYSED, Analyzer, word_characters, words

MAX_SEARCH_TAGS = 100
_MAX_TERMS = 200
"""A term takes two clauses of a cluster's query, and so does a tag. A server allows 1,024."""


class PostSearch(NamedTuple):
    """Asks for a page of those posts of a user that have all of some terms and tags' keys, newest first."""

    user: str
    terms: frozenset[str]
    keys: frozenset[str]
    limit: int
    offset: int


def labels_of(post: Post, analyzer: Analyzer) -> str:
    """Return the terms of a post's tags and links, and the stop words and characters that terms lack."""
    found = words(" ".join(post.tags)) + words(_decoded(post.item)) + words(_decoded(post.url))
    stop_words = sorted(_stop_words(analyzer).intersection(found + words(post.title)))
    characters = word_characters(" ".join([*found, post.text[:MAX_ANALYSED]]))
    return " ".join(dict.fromkeys(analyzer.terms(found) + stop_words + characters))


def search_terms(text: str, analyzer: Analyzer) -> frozenset[str]:
    """Return the terms that a post must have. Stop words count only if the text has no other word."""
    found = words(_decoded(text))
    terms = frozenset(analyzer.terms(found) or found)
    if len(terms) > _MAX_TERMS:
        raise InputError(f"words has {len(terms):,} different words; the limit is {_MAX_TERMS}")
    return terms


@lru_cache(maxsize=8)
def _stop_words(analyzer: Analyzer) -> frozenset[str]:
    return frozenset(analyzer.analysis.stop_words)


def _decoded(link: str) -> str:
    return unquote(link[:MAX_ANALYSED])
