"""Finds the items that a draft or a stored item repeats, because they have its title or its link."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from tagrec_es.items.description import Description
from tagrec_es.items.learned.subject import Fetch, Subject
from tagrec_es.items.method import ItemQuery, ReasonReference
from tagrec_es.items.request import Draft
from tagrec_es.normalization import normalize
from tagrec_es.schema.analysis import Analyzer, words
from tagrec_es.schema.records import TITLE_SPELLING_BITS
from tagrec_es.schema.retrieval import Matches
from tagrec_es.snapshot.arrays import Ints
from tagrec_es.snapshot.columns import word_id

_MOST = 20
"""How many items are sought by their title, and how many by their link."""


class Repost(NamedTuple):
    """An item that has the subject's title or link."""

    item_hash: int
    page: int
    description: Description
    reasons: tuple[ReasonReference, ...] = ()


class Reposts:
    """Finds one subject's reposts.

    A draft's are a warning, so they include whatever the user has saved or dismissed. A stored item's are a
    recommendation like any other.
    """

    def __init__(
        self, query: ItemQuery, subject: Subject, draft: Draft | None, user: str | None, matches: Matches
    ) -> None:
        self._query, self._subject, self._draft = query, subject, draft
        self._edited = draft.edited(user, query.profile) if draft else -1
        self._scores = {hit.record.item: hit.score for hit in (*matches.personal, *matches.community)}

    def find(self, fetch: Fetch, analyzer: Analyzer) -> list[Repost]:
        """Return a draft's reposts, surest first, or the likest item that has a stored item's title."""
        same, nearly = self._by_title(fetch, analyzer)
        if not self._draft:
            return same[:1]
        pages, profile = self._draft.pages, self._subject.profile
        public, own = (
            self._query.snapshot.items_of_pages(pages).column,
            np.flatnonzero(profile.leads_to(pages)),
        )
        linked = {
            one.item_hash: one._replace(reasons=(ReasonReference("same-link"),))
            for one in islice(self._described(public, own), _MOST)
        }
        same.sort(key=lambda one: one.item_hash not in linked)
        found: dict[int, Repost] = {}
        # The many copies of a common title must not bury the item that has the link.
        for one in chain(same[:1], linked.values(), same[1:], nearly):
            first = found.get(one.item_hash)
            found[one.item_hash] = first._replace(reasons=first.reasons + one.reasons) if first else one
        return list(found.values())

    def _by_title(self, fetch: Fetch, analyzer: Analyzer) -> tuple[list[Repost], list[Repost]]:
        """Return the items with the subject's title, and those whose titles differ in punctuation alone."""
        snapshot, subject, checksum = self._query.snapshot, self._subject, self._subject.record.title
        if not checksum or (self._draft and not self._draft.title):
            return [], []
        title = subject.posts[subject.record.id].title
        # Whatever has the title is among the posts of any of its first words.
        terms = set(analyzer.terms(words(title))).intersection(subject.record.keywords.split())
        keys = snapshot.words.find(list(map(word_id, terms)))
        if terms:
            posts = snapshot.by_word.gather(keys[snapshot.by_word.lengths(keys).argsort()[:1]]).column
        else:
            posts = snapshot.live_posts()
        public = snapshot.item.take(posts[_has_words_of(snapshot.title.take(posts), checksum)])
        own = np.flatnonzero(_has_words_of(subject.profile.titles, checksum))
        others = public if self._draft else public[public != subject.item]
        likely = list(islice(self._described(others, own, checksum), _MOST))
        # Checksums can agree by chance, so the titles themselves decide.
        stored = fetch([one.description.title_post for one in likely]) if likely else {}
        same, nearly = [], []
        for one in likely:
            if (post := stored.get(one.description.title_post)) is None:
                continue
            if _folded(post.title) == _folded(title):
                same.append(one._replace(reasons=(ReasonReference("same-title"),)))
            elif words(post.title) == words(title) != []:
                nearly.append(
                    one._replace(reasons=(ReasonReference("similar-text", post=subject.record.id),))
                )
        return same, nearly

    def _described(self, items: Ints, own: Ints, title: int = 0) -> Iterator[Repost]:
        """Yield those of some public items and of the user's posts that may be listed, likest first.

        With a title's checksum, an item must be shown with that title, so one saver cannot make it a repost.
        """
        if not len(items) + len(own):
            return
        query, snapshot, profile = self._query, self._query.snapshot, self._subject.profile
        items = np.unique(items)
        items = items[query.filters.allows(snapshot, items, query.vocabulary)]
        seen = {self._edited}
        if self._draft:
            own = own[query.filters.allows_own(profile)[own]]
        else:
            items, own = items[query.unseen_pages(items)], np.intersect1d(own, self._subject.library)
        firsts = snapshot.first_posts(items)
        hashes = np.concatenate([snapshot.items.ids[items], profile.items[own]]).tolist()
        pages = np.concatenate([snapshot.pages(items), profile.pages[own]]).tolist()
        times = np.concatenate([snapshot.time[firsts], profile.times[own]])
        titles = np.concatenate([snapshot.title[firsts], profile.titles[own]])
        scores = np.array([self._scores.get(hashed, 0) for hashed in hashes])
        for row in np.lexsort((hashes, -times, -scores, titles != title)).tolist():
            if row < len(items):
                description = query.describe(int(items[row]))
            else:
                description = Description.of_own_post(
                    int(profile.posts[own[row - len(items)]]), int(titles[row])
                )
            if hashes[row] not in seen and (not title or _has_words_of(description.title, title)):
                seen.add(hashes[row])
                yield Repost(hashes[row], pages[row], description)


def _has_words_of(checksums: Any, checksum: int) -> Any:
    """Tell which titles have the same words as one other, given their checksums."""
    return checksums >> TITLE_SPELLING_BITS == checksum >> TITLE_SPELLING_BITS


def _folded(title: str) -> list[str]:
    """Return what is left of a title without its case, the width of its characters and its spacing."""
    return normalize("NFKC", title).casefold().split()
