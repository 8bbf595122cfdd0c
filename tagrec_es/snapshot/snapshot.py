"""The questions that scoring code asks about the public posts and reactions, answered from their arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from copy import copy
from typing import Any, TypeVar

import numpy as np

from tagrec_es import ranking
from tagrec_es.schema.records import PostRecord
from tagrec_es.snapshot.arrays import CooPairs, Floats, Ints, Mask, is_in_sorted
from tagrec_es.snapshot.base import Base, build_base
from tagrec_es.snapshot.columns import PostColumns
from tagrec_es.snapshot.lists import CsrLists, IdMap
from tagrec_es.snapshot.post_arrays import PostArrays
from tagrec_es.snapshot.tag_table import TagStems
from tagrec_es.stores.protocol import Changes

T = TypeVar("T")

_CACHED_ITEMS = 10_000
_TOP_ITEMS = 100
_NONE = np.zeros(0, np.intp)


class Snapshot(PostArrays):
    """The public posts and reactions of a namespace at one moment. It never changes, so threads share it."""

    def __init__(self, base: Base, tag_stems: TagStems) -> None:
        super().__init__(base, tag_stems)
        self._cache: dict[object, Any] = {}
        self._item_caches: dict[int, dict[object, Any]] = {}
        self._top_items: tuple[Ints, Ints] = self._find_top_items(), _NONE
        """The items that had the most interactions, and the items that have changed since."""

    @classmethod
    def of(cls, records: Iterable[PostRecord]) -> Snapshot:
        """Build a snapshot of some posts for item methods, which need no stems of tags."""
        return cls(build_base(lambda: PostColumns.of(records), list), list)

    @property
    def has_large_delta(self) -> bool:
        """Whether a new base is worth building. Each change, and each new process, pays for the delta."""
        return self._edits > 1_000 + self.size // 400

    def savers(self, items: Ints) -> CooPairs:
        """Return items × the users who have interacted with them."""
        return self.by_item.gather(items).map_columns(self.user)

    def saved(self, users: Ints) -> CooPairs:
        """Return users × the items that they have interacted with."""
        return self.by_user.gather(users).map_columns(self.item)

    def tag_uses(self, posts: CooPairs) -> CooPairs:
        """Turn rows × posts into rows × tags, with a pair for each use of a tag on a row's posts."""
        tags = self.tags_of.gather(posts.column)
        return CooPairs(posts.row.take(tags.row), tags.column)

    def has_post(self, items: Ints) -> Mask:
        """Tell which items have a public post, without which none may be listed."""
        return self.posts_of.lengths(items) > 0

    def first_posts(self, items: Ints) -> Ints:
        """Return each item's first post to arrive. An item without a post gives its first reaction."""
        return self.by_item.first(items)

    def latest(self, lists: CsrLists, keys: Ints) -> Floats:
        """Return the later time of each key's last two posts, given `by_item` or another list of posts.

        The last post of an item to arrive may be backdated, and must not make the item look old.
        """
        stops = lists.starts(keys + 1)
        last_two = lists.at(np.maximum(np.stack([stops - 1, stops - 2]), lists.starts(keys)).ravel())
        times: Floats = self.time.take(last_two).reshape(2, -1).max(axis=0)
        return times

    def best_items(self, items: Ints, scores: Floats, limit: int) -> Ints:
        """Return the positions of the `limit` best of some items, best first."""
        return self._best(self.by_item, self.items, items, scores, limit)

    def best_users(self, users: Ints, scores: Floats, limit: int) -> Ints:
        """Return the positions of the `limit` best of some users, best first."""
        return self._best(self.by_user, self.users, users, scores, limit)

    def most_saved(self) -> Ints:
        """Return the hundred items with the most interactions. The list is seldom made afresh."""
        top, changed = self._top_items
        if len(changed):
            top = self._updated_top_items(top, changed)
            self._top_items = top, _NONE
        return top[:_TOP_ITEMS]

    def item_for_link(self, item_hash: int, page: int) -> int:
        """Return the index of an item that has a post, or else of one that leads to its page, or -1."""
        item = self.items.get(item_hash)
        if self.has_post(np.array([item]))[0]:
            return item
        best = self._by_popularity(self.items_of_pages(np.array([page])).column, 1)
        return int(best[0]) if len(best) else -1

    def items_of_pages(self, pages: Ints) -> CooPairs:
        """Return some pages × the items that have a post, and whose link or url leads to that page."""
        pairs = CooPairs.joined(
            CooPairs(np.arange(len(pages)), self.items.find(pages)), self._page.rows_with(pages)
        )
        if self.url:
            posts = self.url.rows_with(pages)
            posts = posts.where(~is_in_sorted(posts.column, self._removed))
            posts = posts.where(self.first_posts(self.item.take(posts.column)) == posts.column)
            pairs = CooPairs.joined(pairs, posts.map_columns(self.item))
        return pairs.where(self.has_post(pairs.column))

    def pages(self, items: Ints) -> Ints:
        """Return the hash of each item's page. If the item's first post has a url, that names the page."""
        pages = self._link_pages(items)
        if not self.url:
            return pages
        rows = np.flatnonzero(self.has_post(items))
        urls = self.url.take(self.first_posts(items[rows]))
        pages[rows[urls > 0]] = urls[urls > 0]
        return pages

    def leads_to(self, items: Ints, pages: Ints) -> Mask:
        """Tell which items lead to one of some pages, given in ascending order, by their link or url."""
        found = is_in_sorted(self._link_pages(items), pages)
        return found | is_in_sorted(self.pages(items), pages) if self.url and len(pages) else found

    def with_urls(self, pages: Ints) -> Ints:
        """Add to the ascending pages of some items those to which the items' urls lead."""
        if not (self.url and len(pages)):
            return pages
        return np.sort(np.concatenate([pages, self.pages(self.items_of_pages(pages).column)]))

    def cached(self, compute: Callable[[Snapshot], T]) -> T:
        """Return `compute(self)`, and keep the result for as long as this snapshot."""
        if compute not in self._cache:
            self._cache[compute] = compute(self)
        result: T = self._cache[compute]
        return result

    def cached_for_item(self, compute: Callable[[Snapshot, int], T], item: int) -> T:
        """Return `compute(self, item)`. Keep it until the item's posts change, or very many are kept."""
        if (cache := self._item_caches.get(item)) is None:
            if len(self._item_caches) >= _CACHED_ITEMS:
                self._item_caches.clear()
            cache = self._item_caches.setdefault(item, {})
        if compute not in cache:
            cache[compute] = compute(self, item)
        result: T = cache[compute]
        return result

    def after(self, changes: Changes) -> Snapshot:
        """Return a snapshot with some posts added, replaced and removed.

        It appends to arrays that the two share, so no other snapshot made from this one may be in use.
        """
        if not changes:
            return self
        outdated = self.posts.find(list(changes))
        outdated = outdated[(outdated >= 0) & ~is_in_sorted(outdated, self._removed)]
        records = sorted(filter(None, changes.values()), key=lambda record: (record.time, record.id))
        if not (len(outdated) or records):
            return self
        other = copy(self)
        other._edit(outdated, records)
        items = np.concatenate([self.item[outdated], other.item[len(self.posts) : len(other.posts)]])
        top, changed = self._top_items
        other._top_items = top, np.concatenate([changed, items])
        other._cache, other._item_caches = {}, self._item_caches.copy()
        for item in items.tolist():
            other._item_caches.pop(item, None)
        return other

    def _best(self, lists: CsrLists, id_map: IdMap, keys: Ints, scores: Floats, limit: int) -> Ints:
        kept = ranking.shortlist(scores, limit)
        keys, scores = keys[kept], ranking.round_scores(scores[kept])
        return kept[ranking.order(scores, self.latest(lists, keys), id_map.ids[keys])[:limit]]

    def _by_popularity(self, items: Ints, limit: int) -> Ints:
        items = items[self.has_post(items)]
        return items[self.best_items(items, self.by_item.lengths(items).astype(np.float64), limit)]

    def _find_top_items(self) -> Ints:
        """Rank all items by popularity. Keep twice as many as are needed, so that some can drop out."""
        # The copies take the cached sizes with them.
        sizes, limit = copy(self.by_item).sizes * (copy(self.posts_of).sizes > 0), 2 * _TOP_ITEMS
        least = np.partition(sizes, -limit)[-limit] if len(sizes) > limit else 0
        return self._by_popularity(np.flatnonzero(sizes >= least), limit)

    def _updated_top_items(self, top: Ints, changed: Ints) -> Ints:
        """Rank only the top items and the changed ones, since unchanged items keep their order."""
        changed = np.unique(changed)
        unchanged = top[~is_in_sorted(top, changed)]
        if len(unchanged) < _TOP_ITEMS:
            return self._find_top_items()
        ranked = self._by_popularity(np.concatenate([unchanged, changed]), len(unchanged) + len(changed))
        return ranked[: (ranked == unchanged[-1]).argmax() + 1][: 2 * _TOP_ITEMS]
