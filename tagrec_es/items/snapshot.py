"""The public posts as sparse arrays: loaded once, then kept current change by change.

It holds hashes, times and checksums, and no text. Posts, users, items, tags and words are each numbered
from 0. The numbers hold only until the next change, so they must never decide a tie.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np

from tagrec_es import ranking
from tagrec_es.items.arrays import Floats, Groups, Ints, Keys, Links, grown, rows_of
from tagrec_es.items.columns import Columns, Lists, word_id
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import PostRecord
from tagrec_es.stores.protocol import Changes

T = TypeVar("T")

CROWDED = 256
"""An item with more posts than this is not read through on every call."""

_GONE = -1
_LEADERS = 100


class Snapshot:
    """Every `by_*` group lists posts, oldest first, with ties in the order of their ids."""

    def __init__(self, records: Iterable[PostRecord]) -> None:
        self._build(Columns.of(records))

    def savers(self, items: Ints, last: int | None = None) -> Links:
        """Items × users."""
        return self.by_item.gather(items, last).to(self.user)

    def saved(self, users: Ints, last: int | None = None) -> Links:
        """Users × items."""
        return self.by_user.gather(users, last).to(self.item)

    def item_tags(self, items: Ints, last: int | None = None) -> Links:
        """Items × tags, with a cell for each use on the items' posts, or on their `last` few."""
        posts = self.by_item.gather(items, last)
        tags = self.tags_of.gather(posts.column)
        return Links(posts.row[tags.row], tags.column)

    def latest(self, groups: Groups, keys: Ints) -> Floats:
        """The time of each group's newest post."""
        return self.time[groups.last(keys)]

    @property
    def timeline(self) -> Ints:
        """Every post, oldest first."""
        return self._timeline[0]

    def posts_until(self, time: float) -> int:
        """How many posts of the timeline are no later than `time`."""
        return bisect_right(self.timeline, time, key=self.time.__getitem__)

    def best_items(self, items: Ints, scores: Floats, limit: int) -> Ints:
        """The places of the `limit` best of some items, best first."""
        return self._best(self.by_item, self.items, items, scores, limit)

    def best_users(self, users: Ints, scores: Floats, limit: int) -> Ints:
        return self._best(self.by_user, self.users, users, scores, limit)

    def most_saved(self) -> Ints:
        """The hundred items with the most posts. Changes mend the list, so it is seldom made afresh."""
        if self._stale_leaders:
            self._mend_leaders()
        return self._leaders[:_LEADERS]

    def live_posts(self) -> Ints:
        return np.flatnonzero(self.user[: len(self.posts)] != _GONE)

    def derived(self, compute: Callable[[Snapshot], T]) -> T:
        """`compute(self)`, kept until the next change: for what a method needs of the whole snapshot."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        result: T = self._derived[compute]
        return result

    def about_item(self, compute: Callable[[Snapshot, int], T], item: int) -> T:
        """`compute(self, item)`, kept for a crowded item until its own posts change."""
        known = self._about_items.setdefault(item, {}) if self.by_item.sizes[item] > CROWDED else {}
        if compute not in known:
            known[compute] = compute(self, item)
        result: T = known[compute]
        return result

    def apply(self, changes: Changes) -> None:
        rows = self.posts.find(list(changes))
        rows = rows[rows >= 0]
        rows = rows[self.user[rows] != _GONE]
        records = [record for record in changes.values() if record]
        if not (changed := len(rows) + len(records)):
            return
        self._derived.clear()
        self._changed += changed
        # One change costs about what a hundred posts cost to rebuild, and leaves a little waste behind.
        if changed > 50 + self.size // 100 or self._changed > 1_000 + self.size // 50:
            self.user[rows] = _GONE
            self._build(self._columns().joined(Columns.of(records)))
            return
        for row in rows.tolist():
            self._remove(row)
        for record in records:
            self._add(record)

    def compact(self) -> None:
        """Lets go of the hashes that only removed posts had."""
        if self._changed:
            self._build(self._columns())

    def _build(self, columns: Columns) -> None:
        by_id = np.argsort(columns.ids)
        self.size = len(by_id)
        """The number of posts."""
        self.posts = Keys(columns.ids[by_id])
        self.users, self.user = _numbered(columns.users[by_id])
        self.items, self.item = _numbered(columns.items[by_id])
        self.time, self.title = columns.times[by_id], columns.titles[by_id]
        oldest_first = np.argsort(self.time, kind="stable").astype(np.int32)
        self.by_user = Groups.of(self.user[oldest_first], oldest_first, len(self.users))
        self.by_item = Groups.of(self.item[oldest_first], oldest_first, len(self.items))
        self.tags, self.tags_of, self.by_tag = _features(columns.tags, by_id, oldest_first)
        self.words, self.words_of, self.by_word = _features(columns.words, by_id, oldest_first)
        histories = self.by_user.gather(np.arange(len(self.users)))
        self.place = np.zeros(self.size, np.int32)
        """Each post's place in its user's list."""
        self.place[histories.column] = np.arange(self.size) - histories.row.searchsorted(histories.row)
        self._timeline = Groups(np.array([self.size]), oldest_first)
        self._elect_leaders()
        self._derived: dict[object, Any] = {}
        self._about_items: dict[int, dict[object, Any]] = {}
        self._changed = 0

    def _best(self, groups: Groups, names: Keys, keys: Ints, scores: Floats, limit: int) -> Ints:
        kept = ranking.shortlist(scores, limit)
        keys = keys[kept]
        return kept[
            ranking.order(ranking.round_scores(scores[kept]), self.latest(groups, keys), names.ids[keys])[
                :limit
            ]
        ]

    def _by_posts(self, items: Ints) -> Ints:
        items = items[self.by_item.sizes[items] > 0]
        return items[self.best_items(items, self.by_item.sizes[items].astype(np.float64), len(items))]

    def _elect_leaders(self) -> None:
        items = self.by_item.sizes.nonzero()[0]
        self._leaders = items[
            self.best_items(items, self.by_item.sizes[items].astype(np.float64), 2 * _LEADERS)
        ]
        """The head of the ranking of all items by their posts, with as many again in reserve."""
        self._stale_leaders: set[int] = set()
        """The items whose posts changed since."""

    def _mend_leaders(self) -> None:
        """No item outside the list can have passed a leader unless one of the two has changed."""
        changed = np.fromiter(self._stale_leaders, np.intp)
        steady = self._leaders[~np.isin(self._leaders, changed)]
        if len(steady) < _LEADERS:
            self._elect_leaders()
            return
        ranked = self._by_posts(np.concatenate([steady, changed]))
        self._leaders = ranked[: (ranked == steady[-1]).argmax() + 1][: 2 * _LEADERS]
        self._stale_leaders.clear()

    def _columns(self) -> Columns:
        rows = self.live_posts()
        return Columns(
            self.posts.ids[rows],
            self.users.ids[self.user[rows]],
            self.items.ids[self.item[rows]],
            self.time[rows],
            self.title[rows],
            Lists(self.tags_of.sizes[rows], self.tags_of.gather(rows).column, self.tags.ids),
            Lists(self.words_of.sizes[rows], self.words_of.gather(rows).column, self.words.ids),
        )

    def _add(self, record: PostRecord) -> None:
        row = self.posts.add(record.id)
        for column in ("user", "item", "time", "title", "place"):
            setattr(self, column, grown(getattr(self, column), row + 1))
        self.user[row], self.item[row] = self.users.add(record.user), self.items.add(record.item)
        self.time[row], self.title[row] = record.time, record.title
        self.tags_of.assign(row, [self.tags.add(short_hash(tag)) for tag in record.tags])
        self.words_of.assign(row, [self.words.add(word_id(word)) for word in record.keywords.split()])
        for groups, key in self._memberships(row):
            groups.insert(key, row, partial(self._place_of, row))
        self._settle(row)
        self.size += 1

    def _remove(self, row: int) -> None:
        for groups, key in self._memberships(row):
            groups.delete(key, self._place_of(row, groups[key]))
        self._settle(row)
        self.tags_of.assign(row, [])
        self.words_of.assign(row, [])
        self.user[row] = _GONE
        self.item[row] = self.time[row] = self.title[row] = 0
        self.size -= 1

    def _memberships(self, row: int) -> Iterator[tuple[Groups, int]]:
        yield self._timeline, 0
        yield self.by_user, int(self.user[row])
        yield self.by_item, int(self.item[row])
        yield from ((self.by_tag, tag) for tag in self.tags_of[row].tolist())
        yield from ((self.by_word, word) for word in self.words_of[row].tolist())

    def _place_of(self, row: int, group: Ints) -> int:
        if not len(group) or self.time[group[-1]] < self.time[row]:
            return len(group)
        time, ids = self.time, self.posts.ids
        return bisect_left(group, (time[row], ids[row]), key=lambda each: (time[each], ids[each]))

    def _settle(self, row: int) -> None:
        """Updates what depends on the lists that a post has joined or left."""
        history, item = self.by_user[self.user[row]], int(self.item[row])
        self.place[history] = np.arange(len(history))
        self._stale_leaders.add(item)
        self._about_items.pop(item, None)


def _numbered(ids: Ints) -> tuple[Keys, Ints]:
    distinct, numbers = np.unique(ids, return_inverse=True)
    return Keys(distinct.astype(np.int64, copy=False)), numbers.astype(np.int32)


def _features(lists: Lists, by_id: Ints, oldest_first: Ints) -> tuple[Keys, Groups, Groups]:
    """Tags or words: their numbering, each post's, and each one's posts."""
    sizes, numbers, distinct = lists.tidied()
    of_post = rows_of(sizes, numbers, len(distinct))[by_id]
    of_key = of_post[oldest_first].tocsc()
    return (
        Keys(distinct),
        Groups(np.diff(of_post.indptr), of_post.indices),
        Groups(np.diff(of_key.indptr), oldest_first[of_key.indices]),
    )
