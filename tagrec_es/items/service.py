"""Runs an item method against a store, and turns its scores into a list with titles and reasons."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tagrec_es.concurrency.forks import cached_property
from tagrec_es.concurrency.lockstep import run
from tagrec_es.errors import StoreUnavailableError
from tagrec_es.items.learned import related
from tagrec_es.items.learned.reposts import Reposts
from tagrec_es.items.learned.subject import DRAFT, find_subject
from tagrec_es.items.listing import Listing, RankedItem, make_listing, posts_named, visible
from tagrec_es.items.method import ItemMethod, ItemQuery, ReasonReference
from tagrec_es.items.request import Draft, ItemRequest
from tagrec_es.items.vocabulary import EMPTY_VOCABULARY, HashedVocabulary
from tagrec_es.meaning.encoder import Encoder
from tagrec_es.post import Post
from tagrec_es.results import ItemRecommendation
from tagrec_es.schema.analysis import Analyzer
from tagrec_es.schema.retrieval import PostVectors
from tagrec_es.settings import Settings
from tagrec_es.snapshot.arrays import is_in_sorted
from tagrec_es.snapshot.views import Views
from tagrec_es.vocabulary import Vocabulary

_ATTEMPTS = 50
"""How often one call may rank. Each further attempt needs another of its posts to vanish meanwhile."""


class ItemService:
    """Answers the item calls for one namespace. Threads may share it, and it survives a fork."""

    def __init__(self, views: Views, analyzer: Analyzer, vocabulary: Vocabulary) -> None:
        self._analyzer = analyzer
        self._views, self._store = views, views.store
        self._saved_vocabulary = vocabulary

    @cached_property
    def vocabulary(self) -> HashedVocabulary:
        """The saved list's aliases and blocks, as item methods need them."""
        return HashedVocabulary(self._saved_vocabulary) if self._saved_vocabulary else EMPTY_VOCABULARY

    def recommend(
        self,
        method: ItemMethod,
        request: ItemRequest,
        settings: Settings,
    ) -> list[ItemRecommendation]:
        """Return a method's best items, with their titles and reasons."""
        return self._list(partial(_ranked_by, method, request.offset), request, settings, {})

    def related(
        self,
        request: ItemRequest,
        settings: Settings,
        *,
        draft: Draft | None = None,
        encoder: Encoder | None = None,
        own_posts: bool = True,
    ) -> list[ItemRecommendation]:
        """Return the items that the default method finds most like one item or a draft."""
        read: dict[int, Post] = {}
        user, analyzer = request.user if own_posts else None, self._analyzer

        def fetch(ids: Collection[int], *, whole: bool = False) -> dict[int, Post]:
            return visible(self._store.fetch(ids, whole=whole), user)

        def rank(query: ItemQuery) -> list[RankedItem] | None:
            subject = find_subject(query, draft, partial(fetch, whole=True), analyzer, own_posts=own_posts)
            if subject is None:
                return None
            read.clear()
            read.update(subject.posts)
            if encoder and DRAFT in subject.posts:
                query = related.with_draft_vector(query, subject.posts[DRAFT], encoder)
            matches = run(related.search(query, subject, user), self._store.retrieve)
            reposts = Reposts(query, subject, draft, request.user, matches).find(fetch, analyzer)
            if not (subject.posts or reposts):
                return []
            return related.rank(query, subject, matches, reposts, analyzer, request.offset)

        return self._list(rank, request, settings, read)

    def _list(
        self,
        rank: Callable[[ItemQuery], list[RankedItem] | None],
        request: ItemRequest,
        settings: Settings,
        read: Mapping[int, Post],
    ) -> list[ItemRecommendation]:
        """Rank items, and read their text from the store. `rank` returns None if it misses a post.

        The snapshot can be a moment behind another process. If it leads to a post that has since been
        removed, made private or retagged, the snapshot catches up and the items are ranked again. `read`
        has the posts that `rank` has fetched itself.
        """
        user, limit, now, filters, seeds, similar_to, similar_page, _ = request
        vocabulary = self.vocabulary
        read_vectors = partial(self._read_vectors, user) if settings.encoder else None
        posts: dict[int, Post] = {}
        missed_before: set[int] = set()
        for attempt in range(_ATTEMPTS):
            snapshot, profile, reactions = self._views.of(user, catch_up=attempt > 0, with_reactions=True)
            if not attempt and filters.active:
                filters = replace(
                    filters.with_aliases(vocabulary), exclude=snapshot.with_urls(filters.exclude)
                )
            ranked = rank(
                ItemQuery(
                    snapshot,
                    profile,
                    now,
                    filters,
                    settings,
                    similar_to,
                    seeds,
                    limit,
                    reactions,
                    vocabulary,
                    read_vectors,
                    similar_page,
                )
            )
            if ranked is None:
                continue
            posts |= read
            results, missed, missed_items, _ = self._listing(ranked, posts, user, vocabulary)
            if missed <= missed_before:
                if not missed_items:
                    return results
                # Catching up did not help, as when a replica lags. The next best items take these places.
                filters = filters.excluding(missed_items)
            missed_before |= missed
            posts = {id_: post for id_, post in posts.items() if id_ not in missed}
        raise StoreUnavailableError(f"posts in {self._store.location} are vanishing too fast to list items")

    def _listing(
        self,
        ranked: Sequence[RankedItem],
        posts: dict[int, Post],
        user: str | None,
        vocabulary: HashedVocabulary,
    ) -> Listing:
        """Make the results, and add to `posts` those that had to be fetched for them."""
        # Only posts that are new to the list are fetched, so that the attempts get ever shorter.
        if wanted := posts_named(ranked) - posts.keys():
            posts |= visible(self._store.fetch(wanted), user)
        listing = make_listing(ranked, posts, user, vocabulary, self._analyzer)
        if not listing.wanted_texts:
            return listing
        posts |= visible(self._store.fetch(listing.wanted_texts, whole=True), user)
        return make_listing(ranked, posts, user, vocabulary, self._analyzer)

    def _read_vectors(self, user: str | None, ids: Sequence[int]) -> Mapping[int, bytes]:
        vectors: Mapping[int, bytes] = self._store.retrieve([PostVectors(user, ids)])[0]
        return vectors


def _ranked_by(method: ItemMethod, offset: int, query: ItemQuery) -> list[RankedItem]:
    """Return a method's best items from a position on."""
    snapshot, scores = query.snapshot, method(query)
    items, values = query.best(scores)
    if not len(items := items[offset:]):
        return []
    descriptions = [query.describe(item) for item in items.tolist()]
    reasons = scores.explain(items) if scores.explain else [()] * len(items)
    if len(query.interests.ids):
        reasons = _with_privacy(query, reasons)
    columns = snapshot.items.ids[items].tolist(), values[offset:].tolist(), descriptions, reasons
    return list(map(RankedItem._make, zip(*columns, strict=True)))


def _with_privacy(
    query: ItemQuery, lists: Sequence[Sequence[ReasonReference]]
) -> list[Sequence[ReasonReference]]:
    """Mark as private each reason that names an item to which the user has reacted only in private."""
    snapshot, interests = query.snapshot, query.interests
    hidden = np.sort(interests.items[~snapshot.has_rows(interests.ids)])
    named = np.array([one.post for reasons in lists for one in reasons if one.post and not one.tag], np.int64)
    items = snapshot.items.ids.take(snapshot.item.take(snapshot.posts.find(named)))
    private = set(named[is_in_sorted(items, hidden)].tolist())
    return [
        [one._replace(private=True) if one.post in private and not one.tag else one for one in reasons]
        for reasons in lists
    ]
