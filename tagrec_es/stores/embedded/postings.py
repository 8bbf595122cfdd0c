"""A BM25 index in the SQLite file, which changes in the same transaction as the posts.

One set of postings serves the community's index and every user's personal one. A search keeps only the
postings of the public posts, or of one user, before it takes any statistic. So its scores are those of an
index that holds those posts alone.

The posts are divided into segments by their sequence numbers. A row of the table `posting` packs the postings
of one term in one segment. New posts join the last segment, so a write touches a small part of the file.

SQLite's own FTS5 is not used, because erasure would not reach a post's words there.
"""

from __future__ import annotations

import sqlite3
import struct
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagrec_es import bm25, ranking
from tagrec_es.schema.ids import short_hash, short_id
from tagrec_es.schema.records import IndexedPost, PostRecord
from tagrec_es.schema.retrieval import Hit, Matches, SimilarPosts, TermStatistics
from tagrec_es.schema.term_counts import HIT_TERMS, counted, packed
from tagrec_es.stores.embedded.tables import LISTED, listed, unpack
from tagrec_es.stores.scoring import best_hits, query_weights

_SEGMENT_POSTINGS = 200_000
"""A segment with this many postings takes no more. Larger ones make searches faster and writes slower."""
_CACHED_POSTS = 100_000

_POSTING = np.dtype(
    [("offset", "<u4"), ("owner", "<u4"), ("count", "<u4"), ("length", "<u4"), ("flags", "u1")]
)
"""The offset is the post's sequence number less the segment's. The owner is an id in the table `corpus`."""
_pack_posting = struct.Struct("<IIIIB").pack
_IS_PUBLIC, _HAS_TAGS, _HAS_PUBLIC_TAGS = 1, 2, 4

_COMMUNITY, _NOBODY = -1, -2
"""These stand in for a user's hash, which is never negative."""


class _Corpus(NamedTuple):
    """The size of the community's index or of a user's."""

    id: int = 0
    posts: int = 0
    terms: int = 0


class _Found(NamedTuple):
    """Some postings, each with its post's sequence number and the position of its term in the query."""

    postings: NDArray[Any]
    sequences: NDArray[np.int64]
    terms: NDArray[np.int64]

    def where(self, mask: NDArray[np.bool_]) -> _Found:
        """Return the postings that a mask selects."""
        kept = mask.nonzero()[0]
        return self if len(kept) == len(mask) else _Found._make(column.take(kept) for column in self)


class Postings:
    """One namespace's text index on one connection. Its methods run within the caller's transaction."""

    def __init__(self, connection: sqlite3.Connection, namespace: int) -> None:
        self.connection = connection
        self._namespace = namespace
        self._records: dict[int, tuple[PostRecord, PostRecord, bytes]] = {}
        """The owner's record, the public's and the terms of recent hits. An edit changes a post's key."""

    def add(self, written: Mapping[str, IndexedPost]) -> None:
        """Index the posts whose rows have just been written, which are given by their ids."""
        query = "SELECT sequence, id FROM post WHERE +namespace = ? ORDER BY sequence DESC LIMIT ?"
        rows = reversed(self._run(query, len(written)))
        if not (posts := _with_terms((sequence, written[id_]) for sequence, id_ in rows)):
            return
        self._resize_corpora(posts.values(), +1)
        corpora = self._corpora({post.own.user for post in posts.values()})
        last = self._run("SELECT start, size FROM segment WHERE namespace = ? ORDER BY start DESC LIMIT 1")
        start = last[0][0] if last and last[0][1] < _SEGMENT_POSTINGS else min(posts)
        blocks: defaultdict[str, bytearray] = defaultdict(bytearray)
        for sequence, post in posts.items():
            terms, owner, flags = post.terms.split(), corpora[post.own.user].id, _flags(post)
            once = _pack_posting(sequence - start, owner, 1, len(terms), flags)
            for term, count in counted(terms).items():
                blocks[term] += (
                    once if count == 1 else _pack_posting(sequence - start, owner, count, len(terms), flags)
                )
        self.connection.executemany(
            "INSERT INTO posting VALUES (?, ?, ?, ?) ON CONFLICT (namespace, segment, term) "
            "DO UPDATE SET postings = CAST(postings || excluded.postings AS BLOB)",
            ((self._namespace, start, term, blocks[term]) for term in sorted(blocks)),
        )
        self._resize_segment(start, sum(map(len, blocks.values())) // _POSTING.itemsize)

    def remove(self, ids: Collection[str]) -> None:
        """Delete the postings of some stored posts, whose rows are about to be replaced."""
        if not ids:
            return
        query = f"SELECT sequence, id, indexed_post FROM post WHERE namespace = ? AND short_id {LISTED}"
        rows = self._run(query, listed(map(short_id, ids)))
        posts = _with_terms((sequence, unpack(post)) for sequence, id_, post in rows if id_ in ids)
        query = "SELECT start FROM segment WHERE namespace = ? ORDER BY start"
        starts = [start for (start,) in self._run(query)]
        offsets: defaultdict[int, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for sequence, post in posts.items():
            self._records.pop(sequence, None)
            start = starts[bisect_right(starts, sequence) - 1]
            for term in set(post.terms.split()):
                offsets[start][term].append(sequence - start)
        for start, by_term in offsets.items():
            for term, removed in by_term.items():
                self._remove_from_row(start, term, removed)
            self._resize_segment(start, -sum(map(len, by_term.values())))
        self._resize_corpora(posts.values(), -1)

    def search(self, request: SimilarPosts) -> Matches:
        """Answer the request `SimilarPosts`."""
        user = _NOBODY if request.user is None else short_hash(request.user)
        left_out = {*request.without, user} if request.others_only else request.without
        corpora = self._corpora({_COMMUNITY, user, *left_out})
        community, personal = corpora.get(_COMMUNITY, _Corpus()), corpora.get(user, _Corpus())

        terms = list(request.terms)
        found = self._read(terms)
        public = found.where(found.postings["flags"] & _IS_PUBLIC > 0)
        own = found.where(found.postings["owner"] == personal.id)
        weights = query_weights(
            request, _statistics(terms, public, community), _statistics(terms, own, personal)
        )

        community_hits: list[Hit] = []
        if request.community and weights.community:
            wanted = _may_be_hits(public, _HAS_PUBLIC_TAGS, request)
            for other in corpora.keys() & left_out:
                wanted &= public.postings["owner"] != corpora[other].id
            scored = _scores(terms, weights.community, public, community, wanted)
            community_hits = self._best(*scored, request.community, public=True)
        personal_hits: list[Hit] = []
        if request.personal and weights.personal:
            scored = _scores(terms, weights.personal, own, personal, _may_be_hits(own, _HAS_TAGS, request))
            personal_hits = self._best(*scored, request.personal, public=False)
        return weights.matches(community_hits, personal_hits)

    def _read(self, terms: list[str]) -> _Found:
        """Return all the postings of some terms."""
        rows = self._run(
            "SELECT start, query.key, postings FROM json_each(?2) AS query CROSS JOIN segment "
            "CROSS JOIN posting ON posting.namespace = ?1 AND segment = start AND term = query.value "
            "WHERE segment.namespace = ?1",
            listed(terms),
        )
        starts, positions, blocks = zip(*rows, strict=True) if rows else ((), (), ())
        postings = np.frombuffer(b"".join(blocks), _POSTING)
        sizes = np.fromiter(map(len, blocks), np.intp) // _POSTING.itemsize
        sequences = np.array(starts, np.int64).repeat(sizes) + postings["offset"]
        return _Found(postings, sequences, np.array(positions, np.int64).repeat(sizes))

    def _best(
        self, sequences: NDArray[np.int64], scores: NDArray[np.float64], limit: int, *, public: bool
    ) -> list[Hit]:
        """Return the best of some scored posts, as the public or as their owner sees them."""
        kept = ranking.shortlist(scores, limit)
        shortlist = sequences[kept].tolist()
        self._load_records(shortlist)
        found = list(map(self._records.__getitem__, shortlist))
        records = [shared if public else own for own, shared, _ in found]
        return best_hits(records, [terms for _, _, terms in found], scores[kept], limit)

    def _load_records(self, sequences: list[int]) -> None:
        if len(self._records) > _CACHED_POSTS:
            self._records.clear()
        if missing := [sequence for sequence in sequences if sequence not in self._records]:
            query = "SELECT sequence, indexed_post FROM json_each(?) CROSS JOIN post ON sequence = value"
            for sequence, indexed in self.connection.execute(query, (listed(missing),)).fetchall():
                post = unpack(indexed)
                terms = packed(counted(post.terms.split()), HIT_TERMS)
                self._records[sequence] = post.own, post.public or post.own, terms

    def _remove_from_row(self, start: int, term: str, offsets: list[int]) -> None:
        row = "namespace = ?1 AND segment = ?2 AND term = ?3"
        [(block,)] = self._run(f"SELECT postings FROM posting WHERE {row}", start, term)
        postings = np.frombuffer(block, _POSTING)
        if len(postings) == len(offsets):
            self._run(f"DELETE FROM posting WHERE {row}", start, term)
        else:
            kept = np.ones(len(postings), bool)
            kept[postings["offset"].searchsorted(offsets)] = False
            self._run(
                f"UPDATE posting SET postings = ?4 WHERE {row}",
                start,
                term,
                postings.compress(kept).tobytes(),
            )

    def _resize_segment(self, start: int, postings: int) -> None:
        self._run(
            "INSERT INTO segment VALUES (?, ?, ?) "
            "ON CONFLICT (namespace, start) DO UPDATE SET size = size + excluded.size",
            start,
            postings,
        )
        if postings < 0:
            self._run("DELETE FROM segment WHERE namespace = ? AND start = ? AND size = 0", start)

    def _resize_corpora(self, posts: Iterable[IndexedPost], sign: int) -> None:
        """Count some posts into or out of the sizes of their owners' indices and of the community's."""
        lengths: defaultdict[int, list[int]] = defaultdict(list)
        for post in posts:
            length = post.terms.count(" ") + 1
            lengths[post.own.user].append(length)
            if post.public:
                lengths[_COMMUNITY].append(length)
        self.connection.executemany(
            "INSERT INTO corpus VALUES (NULL, ?, ?, ?, ?) ON CONFLICT (namespace, user) "
            "DO UPDATE SET posts = posts + excluded.posts, terms = terms + excluded.terms",
            ((self._namespace, user, sign * len(its), sign * sum(its)) for user, its in lengths.items()),
        )
        if sign < 0:
            self._run(
                f"DELETE FROM corpus WHERE namespace = ? AND user {LISTED} AND posts = 0", listed(lengths)
            )

    def _corpora(self, users: Collection[int]) -> dict[int, _Corpus]:
        query = f"SELECT user, id, posts, terms FROM corpus WHERE namespace = ? AND user {LISTED}"
        rows = self._run(query, listed(users))
        return {user: _Corpus(*corpus) for user, *corpus in rows}

    def _run(self, statement: str, *values: object) -> list[Any]:
        """Run a statement whose first parameter is the namespace's id."""
        return self.connection.execute(statement, (self._namespace, *values)).fetchall()


def _with_terms(posts: Iterable[tuple[int, IndexedPost]]) -> dict[int, IndexedPost]:
    """Return the posts that have terms. As in Lucene, the others are not in the index."""
    return {sequence: post for sequence, post in posts if post.terms}


def _flags(post: IndexedPost) -> int:
    flags = _HAS_TAGS if post.own.tags else 0
    if post.public:
        flags |= _IS_PUBLIC | (_HAS_PUBLIC_TAGS if post.public.tags else 0)
    return flags


def _may_be_hits(found: _Found, has_tags: int, request: SimilarPosts) -> NDArray[np.bool_]:
    tagged: NDArray[np.bool_] = found.postings["flags"] & has_tags > 0
    return tagged | request.untagged


def _statistics(terms: list[str], found: _Found, corpus: _Corpus) -> TermStatistics:
    frequencies = np.bincount(found.terms, minlength=len(terms)).tolist()
    return TermStatistics(corpus.posts, dict(zip(terms, frequencies, strict=True)))


def _scores(
    terms: list[str], weights: Mapping[str, float], found: _Found, corpus: _Corpus, wanted: NDArray[np.bool_]
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Return the sequence numbers and the scores of the wanted posts that have a term with a weight."""
    found = found.where(wanted & np.array([term in weights for term in terms])[found.terms])
    saturation = bm25.saturation(
        found.postings["count"], found.postings["length"], corpus.terms / corpus.posts
    )
    parts = np.array([weights.get(term, 0) for term in terms])[found.terms] * saturation
    order = found.sequences.argsort(kind="stable")  # This merges the terms' lists, which are sorted.
    sequences = found.sequences[order]
    is_first = np.ones(len(sequences), bool)
    is_first[1:] = sequences[1:] != sequences[:-1]
    scores = np.bincount(is_first.cumsum() - 1, parts[order])
    return sequences[is_first], scores.astype(np.float64, copy=False)
