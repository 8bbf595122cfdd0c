"""The public posts as sparse arrays, which are loaded once and then kept current change by change.

A snapshot holds hashes, times and checksums, and no text. It gives each post, user, item, tag and word an
index that counts from 0. An index is valid only until the next change, so it must never decide a tie.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np

from tagrec_es import ranking
from tagrec_es.items.arrays import CooPairs, CsrLists, Floats, IdMap, Ints, csr_from_rows, with_capacity
from tagrec_es.items.columns import PostColumns, TermColumn, word_id
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import PostRecord
from tagrec_es.stores.protocol import Changes

T = TypeVar("T")

MANY_POSTS = 256
"""For an item with more posts than this, whatever is computed from all of them is cached."""

_REMOVED = -1
"""The value that replaces the user of a removed post."""
_TOP_ITEMS = 100


class Snapshot:
    """The public posts of a namespace.

    Attributes:
        size: How many posts there are.
        posts, users, items, tags, words: The maps between hashes and indices.
        user, item, time, title: Each post's user index, item index, Unix time and title checksum.
        position: Each post's position in its user's list.
        tags_of, words_of: Each post's tags and words.
        by_user, by_item, by_tag, by_word: The posts of each user, item, tag and word, oldest first.
            Posts of the same time are in the order of their ids.
    """

    def __init__(self, records: Iterable[PostRecord]) -> None:
        self._build(PostColumns.of(records))

    def savers(self, items: Ints) -> CooPairs:
        """Return items × the users who saved them."""
        return self.by_item.gather(items).map_columns(self.user)

    def saved(self, users: Ints) -> CooPairs:
        """Return users × the items that they saved."""
        return self.by_user.gather(users).map_columns(self.item)

    def tag_uses(self, posts: CooPairs) -> CooPairs:
        """Turn rows × posts into rows × tags, with a pair for each use of a tag on a row's posts."""
        tags = self.tags_of.gather(posts.column)
        return CooPairs(posts.row.take(tags.row), tags.column)

    def latest(self, lists: CsrLists, keys: Ints) -> Floats:
        """Return the time of each key's newest post, given `by_item` or another of the lists of posts."""
        return self.time[lists.last(keys)]

    @property
    def timeline(self) -> Ints:
        """Every post, oldest first."""
        return self._timeline[0]

    def posts_until(self, time: float) -> int:
        """Count the posts that are no later than `time`."""
        return bisect_right(self.timeline, time, key=self.time.__getitem__)

    def best_items(self, items: Ints, scores: Floats, limit: int) -> Ints:
        """Return the positions of the `limit` best of some items, best first."""
        return self._best(self.by_item, self.items, items, scores, limit)

    def best_users(self, users: Ints, scores: Floats, limit: int) -> Ints:
        """Return the positions of the `limit` best of some users, best first."""
        return self._best(self.by_user, self.users, users, scores, limit)

    def most_saved(self) -> Ints:
        """Return the hundred items with the most posts. The list is updated, and seldom made afresh."""
        if self._changed_items:
            self._update_top_items()
        return self._top_items[:_TOP_ITEMS]

    def title_posts(self, items: Ints) -> list[int]:
        """Return, for each item, the id of the newest post that has the item's commonest title."""
        posts = self.by_item.gather(items, MANY_POSTS)
        chosen, sizes = self.by_item.last(items), self.by_item.sizes[items]
        newest = self.title[chosen]
        agreeing = np.bincount(posts.row, self.title[posts.column] == newest[posts.row], minlength=len(items))
        # Usually the newest post's title has a majority, and the other titles need not be counted.
        for position in ((2 * agreeing < sizes) | (newest == 0)).nonzero()[0]:
            chosen[position] = self.cached_for_item(_post_with_commonest_title, int(items[position]))
        ids: list[int] = self.posts.ids[chosen].tolist()
        return ids

    def live_posts(self) -> Ints:
        """Return the indices of the posts that have not been removed."""
        return np.flatnonzero(self.user[: len(self.posts)] != _REMOVED)

    def cached(self, compute: Callable[[Snapshot], T]) -> T:
        """Return `compute(self)`, and keep the result until the next change."""
        if compute not in self._cache:
            self._cache[compute] = compute(self)
        result: T = self._cache[compute]
        return result

    def cached_for_item(self, compute: Callable[[Snapshot, int], T], item: int) -> T:
        """Return `compute(self, item)`. For an item with many posts, keep it until those posts change."""
        cache = self._item_caches.setdefault(item, {}) if self.by_item.sizes[item] > MANY_POSTS else {}
        if compute not in cache:
            cache[compute] = compute(self, item)
        result: T = cache[compute]
        return result

    def apply(self, changes: Changes) -> None:
        """Add, replace and remove posts."""
        outdated = self.posts.find(list(changes))
        outdated = outdated[outdated >= 0]
        outdated = outdated[self.user[outdated] != _REMOVED]
        records = [record for record in changes.values() if record]
        if not (edits := len(outdated) + len(records)):
            return
        self._cache.clear()
        self._edits += edits
        # One edit costs about as much as rebuilding a hundred posts, and it wastes a little memory.
        if edits > 50 + self.size // 100 or self._edits > 1_000 + self.size // 50:
            self.user[outdated] = _REMOVED
            self._build(self._columns().joined(PostColumns.of(records)))
            return
        for post in outdated.tolist():
            self._remove(post)
        for record in records:
            self._add(record)

    def compact(self) -> None:
        """Drop the hashes that only removed posts had."""
        if self._edits:
            self._build(self._columns())

    def _build(self, columns: PostColumns) -> None:
        by_id = np.argsort(columns.ids)
        self.size = len(by_id)
        self.posts = IdMap(columns.ids[by_id])
        self.users, self.user = _index_ids(columns.users[by_id])
        self.items, self.item = _index_ids(columns.items[by_id])
        self.time, self.title = columns.times[by_id], columns.titles[by_id]
        oldest_first = np.argsort(self.time, kind="stable").astype(np.int32)
        self.by_user = CsrLists.of(self.user[oldest_first], oldest_first, len(self.users))
        self.by_item = CsrLists.of(self.item[oldest_first], oldest_first, len(self.items))
        self.tags, self.tags_of, self.by_tag = _index_terms(columns.tags, by_id, oldest_first)
        self.words, self.words_of, self.by_word = _index_terms(columns.words, by_id, oldest_first)
        histories = self.by_user.gather(np.arange(len(self.users)))
        self.position = np.zeros(self.size, np.int32)
        self.position[histories.column] = np.arange(self.size) - histories.row.searchsorted(histories.row)
        self._timeline = CsrLists(np.array([self.size]), oldest_first)
        self._find_top_items()
        self._cache: dict[object, Any] = {}
        self._item_caches: dict[int, dict[object, Any]] = {}
        self._edits = 0

    def _best(self, lists: CsrLists, id_map: IdMap, keys: Ints, scores: Floats, limit: int) -> Ints:
        kept = ranking.shortlist(scores, limit)
        keys, scores = keys[kept], ranking.round_scores(scores[kept])
        return kept[ranking.order(scores, self.latest(lists, keys), id_map.ids[keys])[:limit]]

    def _by_post_count(self, items: Ints, limit: int) -> Ints:
        items = items[self.by_item.sizes[items] > 0]
        return items[self.best_items(items, self.by_item.sizes[items].astype(np.float64), limit)]

    def _find_top_items(self) -> None:
        """Rank all items by their posts. Keep twice as many as are needed, so that some can drop out."""
        self._top_items = self._by_post_count(self.by_item.sizes.nonzero()[0], 2 * _TOP_ITEMS)
        self._changed_items: set[int] = set()

    def _update_top_items(self) -> None:
        """Rank only the top items and the changed ones, since unchanged items keep their order."""
        changed = np.fromiter(self._changed_items, np.intp)
        unchanged = self._top_items[~np.isin(self._top_items, changed)]
        if len(unchanged) < _TOP_ITEMS:
            self._find_top_items()
            return
        ranked = self._by_post_count(np.concatenate([unchanged, changed]), len(unchanged) + len(changed))
        self._top_items = ranked[: (ranked == unchanged[-1]).argmax() + 1][: 2 * _TOP_ITEMS]
        self._changed_items.clear()

    def _columns(self) -> PostColumns:
        posts = self.live_posts()
        return PostColumns(
            self.posts.ids[posts],
            self.users.ids[self.user[posts]],
            self.items.ids[self.item[posts]],
            self.time[posts],
            self.title[posts],
            TermColumn(self.tags_of.sizes[posts], self.tags_of.gather(posts).column, self.tags.ids),
            TermColumn(self.words_of.sizes[posts], self.words_of.gather(posts).column, self.words.ids),
        )

    def _add(self, record: PostRecord) -> None:
        post = self.posts.add(record.id)
        for column in ("user", "item", "time", "title", "position"):
            setattr(self, column, with_capacity(getattr(self, column), post + 1))
        self.user[post], self.item[post] = self.users.add(record.user), self.items.add(record.item)
        self.time[post], self.title[post] = record.time, record.title
        self.tags_of.assign(post, [self.tags.add(short_hash(tag)) for tag in record.tags])
        self.words_of.assign(post, [self.words.add(word_id(word)) for word in record.keywords.split()])
        for lists, key in self._memberships(post):
            lists.insert(key, post, partial(self._position_in, post))
        self._after_edit(post)
        self.size += 1

    def _remove(self, post: int) -> None:
        for lists, key in self._memberships(post):
            lists.delete(key, self._position_in(post, lists[key]))
        self._after_edit(post)
        self.tags_of.assign(post, [])
        self.words_of.assign(post, [])
        self.user[post] = _REMOVED
        self.item[post] = self.time[post] = self.title[post] = 0
        self.size -= 1

    def _memberships(self, post: int) -> Iterator[tuple[CsrLists, int]]:
        """Yield every list that a post belongs in, as the lists and the key."""
        yield self._timeline, 0
        yield self.by_user, int(self.user[post])
        yield self.by_item, int(self.item[post])
        yield from ((self.by_tag, tag) for tag in self.tags_of[post].tolist())
        yield from ((self.by_word, word) for word in self.words_of[post].tolist())

    def _position_in(self, post: int, posts: Ints) -> int:
        """Return where a post belongs in a list that is sorted by time and id."""
        if not len(posts) or self.time[posts[-1]] < self.time[post]:
            return len(posts)
        time, ids = self.time, self.posts.ids
        return bisect_left(posts, (time[post], ids[post]), key=lambda other: (time[other], ids[other]))

    def _after_edit(self, post: int) -> None:
        """Update whatever depends on the lists that a post has joined or left."""
        history, item = self.by_user[self.user[post]], int(self.item[post])
        self.position[history] = np.arange(len(history))
        self._changed_items.add(item)
        self._item_caches.pop(item, None)


def _index_ids(ids: Ints) -> tuple[IdMap, Ints]:
    """Return a map of the distinct ids, and the index of each of the given ones."""
    distinct, indices = np.unique(ids, return_inverse=True)
    return IdMap(distinct.astype(np.int64, copy=False)), indices.astype(np.int32)


def _index_terms(column: TermColumn, by_id: Ints, oldest_first: Ints) -> tuple[IdMap, CsrLists, CsrLists]:
    """Return a map of the tags or words, the terms of each post, and the posts of each term."""
    sizes, indices, distinct = column.compacted()
    of_post = csr_from_rows(sizes, indices, len(distinct))[by_id]
    of_term = of_post[oldest_first].tocsc()
    return (
        IdMap(distinct),
        CsrLists(np.diff(of_post.indptr), of_post.indices),
        CsrLists(np.diff(of_term.indptr), oldest_first[of_term.indices]),
    )


def _post_with_commonest_title(snapshot: Snapshot, item: int) -> int:
    """Return the newest post with an item's commonest title. Any title beats having none."""
    posts = snapshot.by_item[item][::-1]
    titles, first, counts = np.unique(snapshot.title[posts], return_index=True, return_counts=True)
    return int(posts[first[np.lexsort((first, -counts, titles == 0))[0]]])
