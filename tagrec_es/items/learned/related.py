"""The default method of `similar_items`.

Reposts come first. For the rest, the store's search finds the posts whose text is like the subject's, and the
snapshot finds the items that share its tags or its savers. The asking user's private posts are scored by the
same formula as the public items. If the store has an encoder, the newest items join those, and the sentence
vectors of all add to their scores.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from heapq import merge
from itertools import chain, islice

import msgspec
import numpy as np

from tagrec_es import ranking
from tagrec_es.items.description import Description
from tagrec_es.items.learned.candidates import CandidateItems, CandidatePool
from tagrec_es.items.learned.likeness import Comparison, Likeness
from tagrec_es.items.learned.profile import item_profile
from tagrec_es.items.learned.reposts import Repost
from tagrec_es.items.learned.reranking import NO_ACCOUNT, Entry, in_batches, rerank
from tagrec_es.items.learned.sources import WeightedPosts
from tagrec_es.items.learned.subject import DRAFT, Subject
from tagrec_es.items.listing import RankedItem
from tagrec_es.items.method import ItemQuery, ReasonReference
from tagrec_es.meaning import vectors
from tagrec_es.meaning.encoder import Encoder
from tagrec_es.post import Post
from tagrec_es.schema.analysis import Analyzer
from tagrec_es.schema.retrieval import Hit, Matches, Request, SimilarPosts
from tagrec_es.snapshot.arrays import Floats

_HITS = 100
"""This many of the search's hits are scored by their cosine, which bounds the work."""
_FEWEST_HITS = 40
"""For a subject of few terms BM25 orders the posts much as the cosine does, so fewer hits are needed."""
_MOST_HITS = 1_000
_ENOUGH_TITLES = 30
"""If the hits have fewer different titles than this, copies have crowded out the rest."""
_SEARCHED_TERMS = 40
_BATCH = 20
"""No tag is capped here, so the next entry nearly always takes the next place, and few need be made."""
_LIBRARY = -1
"""The block of an entry that is one of the user's own posts."""
_OWN_VECTORS = 100
"""Vectors are read for this many of the user's likest posts, and for as many of their newest."""
_REPOST_SCORE = 10.0
"""No other item scores as much."""


def search(
    query: ItemQuery, subject: Subject, user: str | None
) -> Generator[Sequence[Request[Matches]], list[Matches], Matches]:
    """Search the public posts and the user's own for the subject's terms."""
    if not subject.terms:
        return Matches()
    wanted = min(_FEWEST_HITS + len(subject.terms), _HITS)
    # The item's own posts are the best hits, so there must be room after them.
    hits = min(wanted + int(query.snapshot.posts_of.lengths(np.array([subject.item]))[0]), _MOST_HITS)
    own_hits = _HITS if len(subject.library) else 0
    request = SimilarPosts(
        user, subject.terms, hits, own_hits, shared_idf=True, max_terms=_SEARCHED_TERMS, untagged=True
    )
    matches: Matches = (yield [request])[0]
    titles = {hit.record.title or hit.record.item for hit in matches.community}
    if len(matches.community) == hits < _MOST_HITS and len(titles) < _ENOUGH_TITLES:
        matches = (yield [replace(request, community=_MOST_HITS)])[0]
    return matches


def with_draft_vector(query: ItemQuery, draft: Post, encoder: Encoder) -> ItemQuery:
    """Return a query that reads a draft's sentence vector as if the store had it."""
    read, text = query.read_vectors, vectors.post_text(draft.title, draft.text)
    if not (read and text):
        return query
    own = {DRAFT: vectors.pack(encoder.id, text, encoder.encode([text])[0])}
    return replace(query, read_vectors=lambda ids: {**read([id_ for id_ in ids if id_ != DRAFT]), **own})


def rank(
    query: ItemQuery,
    subject: Subject,
    matches: Matches,
    reposts: Sequence[Repost],
    analyzer: Analyzer,
    offset: int,
) -> list[RankedItem]:
    """List the reposts, and then the items that are related to the subject. No others fill the list."""
    profile, author = query.profile, subject.author
    comparison = Comparison(query, subject, matches.visible, analyzer)
    blocks: list[tuple[CandidateItems, Likeness]] = []
    own_entries: list[Entry] = []
    if len(subject.library):
        own = _compare_library(query, subject, comparison, matches.personal)
        own_entries = _library_entries(query, subject, own.scores())

    def public_entries() -> Iterator[list[Entry]]:
        hits = _public_hits(query, matches.community)
        first_posts = query.snapshot.first_posts(np.array(list(hits), np.intp))
        votes = WeightedPosts(first_posts, np.array([hit.score for hit in hits.values()]))
        posts = subject.own.plus([subject.record]) if DRAFT in subject.posts else subject.own
        for candidates in CandidatePool(query, item_profile(query, subject.item, posts), votes).blocks():
            by_row = {row: hits[item] for row, item in enumerate(candidates.items.tolist()) if item in hits}
            blocks.append((candidates, likeness := comparison.with_candidates(candidates, by_row)))
            scores, listed = likeness.scores(), candidates.listed
            entries = candidates.entries(len(blocks) - 1, listed[scores[listed] > 0], scores)
            # The parts of a series may fill its own lists, since that takes no place in anybody else's.
            entries = (
                entry._replace(account=NO_ACCOUNT) if entry.account == author else entry for entry in entries
            )
            if len(blocks) == 1 and own_entries:
                entries = iter(merge(own_entries, entries, key=lambda entry: -entry.score))
            yield from in_batches(entries, _BATCH)

    def description_of(entry: Entry) -> Description:
        if entry.block == _LIBRARY:
            return Description.of_own_post(int(profile.posts[entry.position]), entry.title)
        return blocks[entry.block][0].describe(entry.position)

    def reasons_for(entry: Entry) -> list[ReasonReference]:
        if entry.block == _LIBRARY:
            return comparison.explain_own_post(own, entry.position)
        return comparison.explain_candidate(*blocks[entry.block], entry.position)

    titles = [subject.record.title, *subject.own.titles.tolist() * (DRAFT not in subject.posts)]
    reranked = rerank(public_entries(), lambda entry: description_of(entry).title, shown_titles=titles)
    pages = {one.page for one in reposts}
    listed: Iterator[Repost | Entry] = chain(
        reposts, (entry for entry in reranked if entry.page not in pages)
    )
    return [
        RankedItem(one.item_hash, _REPOST_SCORE, one.description, one.reasons)
        if isinstance(one, Repost)
        else RankedItem(one.item_hash, one.score, description_of(one), reasons_for(one))
        for one in islice(listed, offset, query.limit)
    ]


def _public_hits(query: ItemQuery, hits: Sequence[Hit]) -> dict[int, Hit]:
    """Return one hit for each item, by the item's index.

    The post that supplies an item's title speaks for it. Another with that title lends only its text.
    """
    snapshot = query.snapshot
    items = snapshot.items.find([hit.record.item for hit in hits])
    found: dict[int, Hit] = {}
    columns = items, snapshot.posts_of.lengths(items), snapshot.posts.ids.take(snapshot.first_posts(items))
    for hit, item, savers, first in zip(hits, *(column.tolist() for column in columns), strict=True):
        if savers and hit.record.id == (first if savers == 1 else query.describe(item).title_post):
            found[item] = hit
        elif savers and item not in found and query.describe(item).title == hit.record.title:
            found[item] = Hit(msgspec.structs.replace(hit.record, tags=()), hit.score, hit.terms)
    return found


def _compare_library(
    query: ItemQuery, subject: Subject, comparison: Comparison, hits: Sequence[Hit]
) -> Likeness:
    """Compare the subject with each of the user's posts."""
    posts, by_id = query.profile.posts, {hit.record.id: hit for hit in hits}
    rows = np.flatnonzero(np.isin(posts, list(by_id))).tolist()
    likeness = comparison.with_own_posts({row: by_id[int(posts[row])] for row in rows})
    if not query.read_vectors:
        return likeness
    newest = subject.library[::-1]
    likest = newest[np.argsort(-(likeness.words.scores + likeness.tags)[newest], kind="stable")]
    return likeness._replace(
        meaning=comparison.nearest(posts, np.union1d(likest[:_OWN_VECTORS], newest[:_OWN_VECTORS]))
    )


def _library_entries(query: ItemQuery, subject: Subject, scores: Floats) -> list[Entry]:
    """Return those of the user's own posts that may be listed, best first, given the scores of all."""
    profile, rows = query.profile, subject.library[scores[subject.library] > 0]
    scores = ranking.round_scores(scores)
    return [
        Entry(
            float(scores[row]),
            int(profile.items[row]),
            int(profile.pages[row]),
            int(profile.titles[row]),
            NO_ACCOUNT,
            0,
            _LIBRARY,
            row,
        )
        for row in rows[ranking.order(scores[rows], profile.times[rows], profile.items[rows])].tolist()
    ]
