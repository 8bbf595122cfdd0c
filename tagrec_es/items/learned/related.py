"""The default method of `similar_items`.

The store's search finds the posts whose text is like the item's, and the snapshot finds the items that share
its tags or its savers. The asking user's private posts are scored by the same formula as the public items.
If the store has an encoder, the newest items join those, and the sentence vectors of all add to their scores.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from heapq import merge
from itertools import islice

import numpy as np

from tagrec_es import ranking
from tagrec_es.items.description import Description
from tagrec_es.items.learned.candidates import CandidateItems, CandidatePool
from tagrec_es.items.learned.likeness import Comparison, Likeness, Subject
from tagrec_es.items.learned.profile import item_profile
from tagrec_es.items.learned.reasons import YEARS
from tagrec_es.items.learned.reranking import NO_ACCOUNT, Entry, in_batches, rerank
from tagrec_es.items.learned.sources import WeightedPosts
from tagrec_es.items.listing import RankedItem
from tagrec_es.items.method import ItemQuery, ReasonReference
from tagrec_es.post import Post
from tagrec_es.schema.analysis import Analyzer, words
from tagrec_es.schema.retrieval import Hit, Matches, Request, SimilarPosts
from tagrec_es.snapshot.arrays import Floats, Ints, is_in_sorted
from tagrec_es.snapshot.profile import NO_POSTS, Profile

_HITS = 100
_MOST_HITS = 1_000
_ENOUGH_TITLES = 30
"""If the hits have fewer different titles than this, copies have crowded out the rest."""
_COUNTED_TERMS = 100
"""The store counts the posts of only this many of the item's terms: those that it uses most or first."""
_SEARCHED_TERMS = 40
_BATCH = 20
"""No tag is capped here, so the next entry nearly always takes the next place, and few need be made."""
_LIBRARY = -1
"""The block of an entry that is one of the user's own posts."""


def find_subject(query: ItemQuery, *, own_posts: bool) -> Subject:
    """Find the item `query.similar_to`, or another link to its page, among the posts that the user sees."""
    item, profile = query.similar_item, query.profile if own_posts else NO_POSTS
    has_saved = profile.leads_to(np.array([query.similar_page])).any()
    own = profile.only_page(query.similar_to, query.similar_page) if has_saved else NO_POSTS
    if item < 0:
        return Subject(item, NO_ACCOUNT, None, own, own.posts.tolist(), _library(query, profile, NO_ACCOUNT))
    snapshot, description = query.snapshot, query.describe(item)
    [author] = snapshot.user[snapshot.first_posts(np.array([item]))].tolist()
    posts = list(dict.fromkeys([description.title_post, *own.posts.tolist()]))
    return Subject(item, author, description, own, posts, _library(query, profile, author))


def search(
    query: ItemQuery, subject: Subject, user: str | None, posts: Iterable[Post], analyzer: Analyzer
) -> Generator[Sequence[Request[Matches]], list[Matches], Matches]:
    """Search the public posts and the user's own for the terms of the posts that describe the item.

    Years are left out, since two items are not alike merely because they name the same one.
    """
    counts: Counter[str] = Counter()
    for post in posts:
        counts |= Counter(analyzer.terms(2 * words(post.title) + words(post.text)))
    terms = {term: count for term, count in counts.most_common(_COUNTED_TERMS) if term not in YEARS}
    if not terms:
        return Matches()
    # The item's own posts are the best hits, so there must be room after them.
    hits = min(_HITS + int(query.snapshot.by_item.lengths(np.array([subject.item]))[0]), _MOST_HITS)
    own_hits = _HITS if len(subject.library) else 0
    request = SimilarPosts(
        user, terms, hits, own_hits, shared_idf=True, max_terms=_SEARCHED_TERMS, untagged=True
    )
    matches: Matches = (yield [request])[0]
    titles = {hit.record.title or hit.record.item for hit in matches.community}
    if len(matches.community) == hits < _MOST_HITS and len(titles) < _ENOUGH_TITLES:
        matches = (yield [replace(request, community=_MOST_HITS)])[0]
    return matches


def rank(query: ItemQuery, subject: Subject, matches: Matches, offset: int) -> list[RankedItem]:
    """List the items that share words, tags, savers or meaning with the subject. No others fill the list."""
    profile = query.profile
    best_hit = max((hit.score for hit in (*matches.community, *matches.personal)), default=1)
    comparison = Comparison(query, subject, matches.weights.values())
    blocks: list[tuple[CandidateItems, Likeness]] = []
    author = subject.author
    own_entries: list[Entry] = []
    if len(subject.library):
        own = comparison.with_own_posts({hit.record.id: hit.score / best_hit for hit in matches.personal})
        own_entries = _library_entries(query, subject, own.scores())

    def public_entries() -> Iterator[list[Entry]]:
        hits = _public_hits(query, matches.community, best_hit)
        for candidates in CandidatePool(query, item_profile(query, subject.item, subject.own), hits).blocks():
            blocks.append((candidates, likeness := comparison.with_candidates(candidates)))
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

    titles = [*subject.own.titles.tolist(), subject.description.title if subject.description else 0]
    reranked = rerank(public_entries(), lambda entry: description_of(entry).title, shown_titles=titles)
    return [
        RankedItem(entry.item_hash, entry.score, description_of(entry), reasons_for(entry))
        for entry in islice(reranked, offset, query.limit)
    ]


def _public_hits(query: ItemQuery, hits: Sequence[Hit], best_hit: float) -> WeightedPosts:
    """Return a vote for each item that has a hit. A post that retitles an item does not speak for it."""
    snapshot = query.snapshot
    items = snapshot.items.find([hit.record.item for hit in hits])
    shares: dict[int, float] = {}
    for hit, item, savers in zip(hits, items.tolist(), snapshot.by_item.lengths(items).tolist(), strict=True):
        if savers == 1 or (savers and query.describe(item).title == hit.record.title):
            shares.setdefault(item, hit.score / best_hit)
    return WeightedPosts(
        snapshot.first_posts(np.array(list(shares), np.intp)), np.array(list(shares.values()))
    )


def _library(query: ItemQuery, profile: Profile, author: int) -> Ints:
    """Return the positions of the user's own posts that may be listed beside an item of some author.

    Their public posts are left out. But beside a private item, or one that they were the first to save, the
    other items that they were the first to save are listed.
    """
    if not len(profile):
        return np.zeros(0, np.intp)
    snapshot, left_out = query.snapshot, query.snapshot.by_user[query.user]
    if author in (NO_ACCOUNT, query.user):
        left_out = left_out.compress(snapshot.first_posts(snapshot.item.take(left_out)) != left_out)
    return np.flatnonzero(~is_in_sorted(profile.posts, np.sort(snapshot.posts.ids[left_out])))


def _library_entries(query: ItemQuery, subject: Subject, scores: Floats) -> list[Entry]:
    """Return those of the user's own posts that may be listed, best first, given the scores of all."""
    profile = query.profile
    named = np.union1d(query.named_pages, subject.own.pages)
    kept = (scores > 0) & ~profile.leads_to(named) & ~profile.leads_to(query.seen_pages)
    rows = subject.library[(kept & query.filters.allows_own(profile))[subject.library]]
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
