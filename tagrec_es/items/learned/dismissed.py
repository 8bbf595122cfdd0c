"""Makes the items that are like the user's dismissed ones come less often in their feed.

Such an item moves down the list by a factor, and its score is left alone. A lower score would change nothing
where the item's topic leads by far, and would wipe the topic out where it is level with another.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush

import numpy as np

from tagrec_es.items.learned.candidates import CandidateItems
from tagrec_es.items.learned.profile import POSTS_PER_ITEM, known_items
from tagrec_es.items.learned.reranking import Entry
from tagrec_es.items.learned.tf_idf import TermRows, idf
from tagrec_es.items.method import ItemQuery
from tagrec_es.snapshot.arrays import CooPairs, Floats, Ints
from tagrec_es.snapshot.lists import CsrLists
from tagrec_es.snapshot.own_reactions import OwnReactions
from tagrec_es.snapshot.profile import RECENT
from tagrec_es.snapshot.snapshot import Snapshot

_FIRST_PLACE = 4
"""Places are counted from this number, so that the first one can be lost too."""
_FIRST_PAGE = 10
_ONE_DISMISSAL = 3
"""One dismissal delays an item by a factor of at most 2, and two that are both like it by up to 4."""
_WAITING = 150
"""At most this many entries wait for their places, which bounds the work however much is dismissed."""


class DismissedProfile:
    """The hundred items that a user has dismissed last, apart from any that they have saved.

    Attributes:
        items: The items' indices in the snapshot.
        posts: The id of the post that supplies each one's title.
    """

    def __init__(self, query: ItemQuery) -> None:
        snapshot = query.snapshot
        pages = query.reactions.cached(OwnReactions).disliked[:RECENT]
        items = known_items(snapshot, pages, pages)
        self.items = items[~snapshot.leads_to(items, query.profile.saved_pages)] if len(items) else items
        self._title_posts = np.array(
            [query.describe(item).title_index for item in self.items.tolist()], np.intp
        )
        self.posts = snapshot.posts.ids[self._title_posts]

    def delays(self, candidates: CandidateItems, by_meaning: Floats | float) -> Floats:
        """Return the factor by which each candidate's place grows, given the cosines of the vectors.

        It is 1 + d (1 + d) / 2, where d is Σ likeness² over the dismissed items. The likeness of two items is
        the largest of the cosines of their tags, their first words, their savers and their vectors.
        """
        if not (len(self.items) and len(candidates)):
            return np.ones(len(candidates))
        snapshot = candidates.snapshot
        posts, interactions = (
            one.gather(self.items, POSTS_PER_ITEM) for one in (snapshot.posts_of, snapshot.by_item)
        )
        tags = candidates.tags, candidates.query.vocabulary.tag_uses(snapshot, posts)
        words = map(snapshot.words_of.gather, (candidates.title_posts, self._title_posts))
        savers = (
            _later_savers(snapshot, candidates.items, candidates.interactions),
            _later_savers(snapshot, self.items, interactions),
        )
        likeness = np.zeros((len(candidates), len(self.items))) + by_meaning
        for posts_of, (theirs, ours) in (
            (snapshot.by_tag, tags),
            (snapshot.by_word, words),
            (snapshot.by_user, savers),
        ):
            vectors = _vectors(snapshot, posts_of, theirs, len(candidates))
            dismissed = _vectors(snapshot, posts_of, ours, len(self.items))
            likeness = np.maximum(likeness, vectors.pairwise_cosines(dismissed))
        # The sums are rounded, because their order differs between snapshots.
        sums: Floats = np.square(likeness).sum(axis=1).round(6)
        return 1 + sums * (1 + sums) / 2


def delayed(entries: Iterable[Entry], delay_of: Callable[[Entry], float], interests: int) -> Iterator[Entry]:
    """Yield some entries in the order of their places times their delays, each of which is at least 1.

    One dismissal does not push the best entry of one of the user's `interests` off the first page.
    """
    waiting: list[tuple[float, int, Entry]] = []
    for place, entry in enumerate(entries, _FIRST_PLACE):
        due = place * (delay := delay_of(entry))
        if entry.interests & interests and delay < _ONE_DISMISSAL:
            due = min(due, max(place, _FIRST_PLACE + _FIRST_PAGE - 1))
        interests &= ~entry.interests
        heappush(waiting, (due, place, entry))
        while waiting and (waiting[0][0] <= place + 1 or len(waiting) > _WAITING):
            yield heappop(waiting)[2]
    yield from (entry for _, _, entry in sorted(waiting))


def _later_savers(snapshot: Snapshot, items: Ints, posts: CooPairs) -> CooPairs:
    """Turn items × posts into items × savers, without the first. An author's posts need not be alike."""
    return posts.where(posts.column != snapshot.first_posts(items)[posts.row]).map_columns(snapshot.user)


def _vectors(snapshot: Snapshot, posts_of: CsrLists, uses: CooPairs, rows: int) -> TermRows:
    """Return the TF-IDF vectors of rows × terms.

    A term that is on only one post is left out. It can match nothing, and would hide what the rows do share.
    """
    row, term, count = uses.where(posts_of.lengths(uses.column) > 1).counted()
    return TermRows(CooPairs(row, term), count * idf(posts_of.lengths(term), snapshot.size), rows)
