"""What an item method is given, and what it returns."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tagrec_es import ranking
from tagrec_es.concurrency.forks import cached_property
from tagrec_es.items.description import Description, describe, title_posts
from tagrec_es.items.request import NO_SEEDS, ItemFilters, Seeds, horizon_at
from tagrec_es.items.vocabulary import EMPTY_VOCABULARY, HashedVocabulary
from tagrec_es.schema.records import POST
from tagrec_es.settings import Settings
from tagrec_es.snapshot.arrays import Floats, Ints, Mask, first_of_each, is_in_sorted
from tagrec_es.snapshot.columns import PostColumns
from tagrec_es.snapshot.own_reactions import OwnReactions
from tagrec_es.snapshot.profile import NO_POSTS, Profile
from tagrec_es.snapshot.snapshot import Snapshot


@dataclass(frozen=True)
class ItemQuery:
    """Everything that an item method may use to score items for one call.

    Attributes:
        snapshot: The public posts and reactions. It never changes, and other threads may be reading it too.
        profile: The asking user's own posts, private ones included.
        now: The time of the call, in Unix seconds.
        filters: The caller's filters. They are applied to whatever the method returns.
        settings: The settings in force.
        similar_to: The hash of the item or url given to `similar_items`, or -1 for a feed.
        seeds: The tags and items that the caller said the user likes.
        limit: How many items the caller wants, counting those that an offset skips.
        reactions: The user's own reactions. Their items are dropped from whatever the method returns, but
            `similar_items` drops only those that are dismissed.
        vocabulary: The site's aliases and blocked tags.
        read_vectors: If the store has an encoder, a function that takes posts' ids and returns the sentence
            vectors of those that are public or the user's own. Each call is a round trip.
        similar_page: The hash of the page to which the item `similar_to` leads, or -1.
    """

    snapshot: Snapshot
    profile: Profile
    now: float
    filters: ItemFilters
    settings: Settings
    similar_to: int = -1
    seeds: Seeds = NO_SEEDS
    limit: int = 20
    reactions: Profile = NO_POSTS
    vocabulary: HashedVocabulary = EMPTY_VOCABULARY
    read_vectors: Callable[[Sequence[int]], Mapping[int, bytes]] | None = None
    similar_page: int = -1

    @cached_property
    def user(self) -> int:
        """The asking user's index in the snapshot, or -1 if they have nothing in public."""
        return self.snapshot.users.get(self.profile.user)

    @cached_property
    def interests(self) -> PostColumns:
        """The user's newest likes and views of the items that have a public post, but none by the user."""
        interests = self.reactions.cached(OwnReactions).interests
        if not len(interests.ids):
            return interests
        snapshot = self.snapshot
        items = snapshot.items.find(interests.items)
        if len(
            unknown := np.flatnonzero(~snapshot.has_post(items))
        ):  # Another link to the page may have one.
            rows, others = snapshot.items_of_pages(interests.pages[unknown])
            is_first = first_of_each(rows, snapshot.items.ids.take(others))
            items[unknown[rows[is_first]]] = others[is_first]
        hashes = snapshot.items.ids.take(items)
        kept = (
            snapshot.has_post(items) & ~self.profile.has_saved(hashes) & first_of_each(items, interests.kinds)
        )
        return interests._replace(items=hashes).take(np.flatnonzero(kept))

    @cached_property
    def history(self) -> Profile:
        """The user's posts and `interests` together."""
        posts = self.profile.distinct
        return posts.joined(self.as_posts(self.interests)) if len(self.interests.ids) else posts

    @cached_property
    def own_items(self) -> Ints:
        """The snapshot's index of each item in the history, or -1 for an item that it lacks."""
        return self.snapshot.items.find(self.history.items)

    @cached_property
    def horizon(self) -> float:
        """The time after which no post can have been saved."""
        return horizon_at(self.now)

    @cached_property
    def seen_pages(self) -> Ints:
        """The hashes of the pages that the user's reactions rule out, in ascending order."""
        reactions = self.reactions.cached(OwnReactions)
        return self.snapshot.with_urls(reactions.dismissed if self.similar_to >= 0 else reactions.seen)

    @cached_property
    def named_pages(self) -> Ints:
        """The same for the items that the query names, which are the seeds or `similar_to`."""
        named = np.array([self.similar_page]) if self.similar_to >= 0 else self.seeds.pages
        return self.snapshot.with_urls(np.sort(named))

    @cached_property
    def similar_item(self) -> int:
        """The snapshot's index of the item `similar_to`, or else of another link to its page, or -1."""
        return self.snapshot.item_for_link(self.similar_to, self.similar_page)

    def describe(self, item: int) -> Description:
        """Return the posts from which an item is shown."""
        return describe(self.snapshot, item, self.vocabulary)

    def as_posts(self, rows: PostColumns) -> PostColumns:
        """Give each reaction among some rows the id, title, words and tags of its item's post."""
        if not len(reacted := np.flatnonzero(rows.kinds != POST)):
            return rows
        snapshot, order = self.snapshot, np.arange(len(rows.ids))
        posts = title_posts(snapshot, snapshot.items.find(rows.items[reacted]), self.vocabulary)
        own = {name: getattr(rows, name)[reacted] for name in ("times", "kinds", "weights")}
        order[reacted] = len(order) + np.arange(len(reacted))
        return rows.joined(snapshot.columns_of(posts)._replace(**own)).take(order)

    def unseen_pages(self, items: Ints) -> Mask:
        """Tell which items have a public post, and lead to no page that is saved, seen or named."""
        kept = self.snapshot.has_post(items)
        for pages in (self.profile.saved_pages, self.seen_pages, self.named_pages):
            if len(pages):
                kept &= ~self.snapshot.leads_to(items, pages)
        return kept

    def unseen(self, items: Ints) -> Mask:
        """Tell which items have a public post, and are neither the user's own, seen nor named."""
        hashes = self.snapshot.items.ids.take(items)
        kept = ~self.profile.has_saved(hashes)
        kept &= self.snapshot.has_post(items) & (hashes != self.similar_to)
        if self.seeds:
            kept &= ~is_in_sorted(hashes, self.seeds.items)
        if len(self.seen_pages):
            kept &= ~self.snapshot.leads_to(items, self.seen_pages)
        return kept

    def allows(self, items: Ints) -> Mask:
        """Tell which items may be recommended, because they are unseen and pass the filters."""
        kept = self.unseen(items)
        if self.filters.active:
            kept[kept] = self.filters.allows(self.snapshot, items[kept], self.vocabulary)
        return kept

    def best(self, scores: Scores) -> tuple[Ints, Floats]:
        """Return the `limit` best items that may be recommended, best first, and their scores."""
        kept = self.allows(scores.items).nonzero()[0]
        if not scores.in_order:
            kept = kept[self.snapshot.best_items(scores.items[kept], scores.values[kept], self.limit)]
        kept = kept[: self.limit]
        return scores.items[kept], ranking.round_scores(scores.values[kept])


class ReasonReference(NamedTuple):
    """A `Reason` whose subject is still to be read from a post, since the snapshot holds no text.

    Attributes:
        kind: The reason's kind.
        total: The reason's count.
        post: The id of the post that supplies the subject. It must be public, or the user's own.
        tag: The hash of the post's tag that is the subject. Without it, the subject is the post's title.
        private: Whether the subject tells of the user's private tag or reaction, though `post` is public.
        verb: The reason's verb.
        words: The hashes of the terms that `post` and the item share, weightiest first. With them, the
            subject is one of those words.
    """

    kind: str
    total: int = 0
    post: int | None = None
    tag: int | None = None
    private: bool = False
    verb: str = ""
    words: tuple[int, ...] = ()


class Scores(NamedTuple):
    """The items that a method proposes. They may include the user's own, and those that a filter bars.

    Attributes:
        items: Distinct item indices of the snapshot.
        values: Each item's score. Higher is better.
        explain: An optional function that takes the items in the final list and returns each one's reasons.
        in_order: Whether the items are to be listed in the order given. Otherwise the scores decide.
    """

    items: Ints
    values: Floats
    explain: Callable[[Ints], Sequence[Sequence[ReasonReference]]] | None = None
    in_order: bool = False


ItemMethod = Callable[[ItemQuery], Scores]
