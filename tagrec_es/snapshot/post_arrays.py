"""The public posts and reactions as sparse arrays: a large base, and a small delta of the changes since.

A snapshot holds hashes, times and checksums, and no text but the public tags. It gives each post, user, item,
tag and word an index that counts from 0. Indices differ between snapshots, so none may decide a tie.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tagrec_es.schema.records import POST, PostRecord
from tagrec_es.schema.retrieval import TagCount
from tagrec_es.snapshot.arrays import Floats, Ints, Mask, first_of_each, is_in_sorted, without
from tagrec_es.snapshot.base import Base, user_item_pairs
from tagrec_es.snapshot.columns import PostColumns, TermColumn, precedence
from tagrec_es.snapshot.lists import CsrLists, EditableLists, IdMap, appended
from tagrec_es.snapshot.sparse_column import SparseColumn
from tagrec_es.snapshot.tag_table import TagStems, TagTable, Use, count_changes


class _Rows(NamedTuple):
    """Some rows, sorted into those that count and those that do not."""

    interactions: Ints
    overruled: Ints

    def without(self, other: _Rows) -> _Rows:
        """Return the rows that the other does not have on the same side."""
        return _Rows._make(map(without, self, other))


class PostArrays:
    """The arrays of a snapshot, and how they change.

    Each post and each reaction has a row. An edited one gets a new row, and a removed one is in no list.

    An interaction is a user's post of an item, or else their like of it, or else their view. So a user counts
    once for an item, and their other rows of it are overruled.

    Attributes:
        size: How many interactions there are.
        post_count: How many posts there are.
        posts, users, items, tags, words: The maps between hashes and indices. `posts` has all the rows.
        user, item, time, title: Each row's user index, item index, Unix time and title checksum.
        kind, weight: Each row's kind and weight, as in `PostColumns`.
        url: The hash of the page to which each post's url leads, or 0.
        link: The checksum of each post's link, or 0 if the link is in its canonical form.
        tags_of, words_of: Each post's tags and words.
        posts_of: Each item's posts that count, in the order of arrival. An item without one is never listed.
        by_item: The interactions with each item: those posts, and then the reactions, oldest first.
        overruled: Each item's other rows, in that order.
        repeats: The overruled posts, in ascending order. Each repeats its user's link with another click id.
        by_user: The interactions of each user, oldest first. Those of one time are in the order of their ids.
        timeline: All the interactions in that order, as the list of the key 0.
        by_tag, by_word: The posts of each tag and word, in that order.
        facets, facets_of, by_facet: The same for the facets, such as sites.
        tag_table: The tags as words, with their counts.
        spellings_of: Each post's tags again, as the numbers by which that table knows a use of a spelling.
    """

    def __init__(self, base: Base, tag_stems: TagStems) -> None:
        arrays, counts = base

        def lists(name: str) -> tuple[Ints, Ints]:
            return arrays[f"{name}.offsets"], arrays[f"{name}.values"]

        rows, self.size = counts["posts"], int(arrays["timeline.offsets"][1])
        self.repeats: Ints = arrays["repeats"]
        self.post_count = int(arrays["posts_of.offsets"][counts["items"]]) + len(self.repeats)
        self.posts, self.users, self.items, self.tags, self.words = (
            IdMap(arrays[name], counts[name]) for name in ("posts", "users", "items", "tags", "words")
        )
        self.user: Ints = arrays["user"]
        self.item: Ints = arrays["item"]
        self.time: Floats = arrays["time"]
        self.title, self.url = arrays["title"], SparseColumn(arrays, "url")
        self.link = SparseColumn(arrays, "link")
        self.kind, self.weight = arrays["kind"], arrays["weight"]
        self._stamp: Ints = arrays["stamp"]
        self._first_time = SparseColumn(arrays, "first_time")
        """The time that each post had when it arrived. The default is its time."""
        self._page = SparseColumn(arrays, "page")
        """The hash of the page to which each item's link leads. The default is the item's own hash."""
        self.tags_of, self.words_of = (CsrLists(*lists(name), rows) for name in ("tags_of", "words_of"))
        self.by_user, self.by_item, self.by_tag, self.by_word = (
            EditableLists(*lists(f"by_{name}"), counts[f"{name}s"])
            for name in ("user", "item", "tag", "word")
        )
        self.posts_of, self.overruled = (
            EditableLists(*lists(name), counts["items"]) for name in ("posts_of", "overruled")
        )
        self.facets, self.facets_of = (
            IdMap(arrays["facets"], counts["facets"]),
            CsrLists(*lists("facets_of"), rows),
        )
        self.by_facet = EditableLists(*lists("by_facet"), counts["facets"])
        self.spellings_of = CsrLists(arrays["tags_of.offsets"], arrays["spellings_of.values"], rows)
        self.tag_table = TagTable(tag_stems, arrays)
        self.timeline = EditableLists(*lists("timeline"), 1)
        self._base_timeline = arrays["timeline.values"][: self.size]
        self._first_positions: Ints = arrays["position"]
        """Each post's position in its user's list at the time when it joined that list."""
        self._removed: Ints = np.zeros(0, np.intp)
        self._times_entered = self._times_left = np.zeros(0)
        """The times of the interactions that have joined the base's timeline, and of those that have left."""
        self._edits = 0

    @property
    def has_reactions(self) -> bool:
        """Whether there is any reaction."""
        return len(self.posts) - len(self._removed) > self.post_count

    def live_posts(self) -> Ints:
        """Return the indices of the posts that have not been removed."""
        return np.flatnonzero(self._is_live() & (self.kind[: len(self.posts)] == POST))

    def has_rows(self, ids: Ints) -> Mask:
        """Tell which of some ids are those of public posts or reactions."""
        rows = self.posts.find(ids)
        return (rows >= 0) & ~is_in_sorted(rows, self._removed)

    def posts_by(self, user: int) -> Ints:
        """Return a user's posts, oldest first."""
        rows = self.by_user[user]
        if len(repeats := self.repeats[self.user.take(self.repeats) == user]):
            rows = self._sorted(np.concatenate([rows, repeats]), self._time_order)
        return rows[self.kind.take(rows) == POST] if self.has_reactions else rows

    def posts_until(self, time: float) -> int:
        """Count the interactions that are no later than `time`."""
        in_base = bisect_right(self._base_timeline, time, key=self.time.__getitem__)
        return in_base + int(
            np.count_nonzero(self._times_entered <= time) - np.count_nonzero(self._times_left <= time)
        )

    def history_positions(self, posts: Ints, starts: Ints) -> Ints:
        """Return the positions of some posts in `by_user`, given where each one's user's list starts."""
        positions = starts + self._first_positions.take(posts)
        if self._edits:
            moved = (self.by_user.at(positions) != posts) | (positions >= self.size)
            if moved.any():
                positions[moved] = self._search(self.by_user, self.user.take(posts[moved]), posts[moved])
        return positions

    def columns(self) -> PostColumns:
        """Return all the rows, from which a new base can be built."""
        live = self._is_live()
        return self._columns(live.nonzero()[0], lambda lists: lists.values_of(live))

    def columns_of(self, posts: Ints) -> PostColumns:
        """Return some of the posts."""
        columns = self._columns(posts, lambda lists: lists.gather(posts).column)
        return columns._replace(
            tags=columns.tags.detached(), words=columns.words.detached(), facets=columns.facets.detached()
        )

    def _columns(self, posts: Ints, terms_in: Callable[[CsrLists], Ints]) -> PostColumns:
        return PostColumns(
            self.posts.ids[posts],
            self.users.ids[self.user[posts]],
            self.items.ids[self.item[posts]],
            self.time[posts],
            self.title[posts],
            self._link_pages(self.item[posts]),
            self.url.take(posts),
            self.link.take(posts),
            self._stamp[posts],
            self._first_time.take(posts, self.time[posts]),
            self.kind[posts],
            self.weight[posts],
            TermColumn(self.tags_of.lengths(posts), terms_in(self.tags_of), self.tags.ids),
            TermColumn(self.words_of.lengths(posts), terms_in(self.words_of), self.words.ids),
            self.tag_table.column(self.tags_of.lengths(posts), terms_in(self.spellings_of)),
            TermColumn(self.facets_of.lengths(posts), terms_in(self.facets_of), self.facets.ids),
        )

    def _link_pages(self, items: Ints) -> Ints:
        return self._page.take(items, self.items.ids.take(items))

    def _edit(self, outdated: Ints, records: list[PostRecord]) -> None:
        """Remove some posts from a copy that nobody reads yet, and add others, which come oldest first."""
        used = len(self.posts)
        if records:
            self._append(PostColumns.of(records))
        added = np.arange(used, len(self.posts))
        gone, new = (rows[self.kind.take(rows) == POST] for rows in (outdated, added))
        before, after = self._rows_of_pairs(outdated, added)
        self._remove(gone, *before.without(after))
        self._insert(new, *after.without(before), used)
        repeats = after.overruled[self.kind.take(after.overruled) == POST]
        if len(self.repeats) + len(repeats):
            self.repeats = np.union1d(np.setdiff1d(self.repeats, before.overruled), repeats)
        self._removed = np.sort(np.concatenate([self._removed, outdated]), kind="stable")
        self.tag_table = self.tag_table.after(self._tag_changes(gone, new))
        self._edits += len(outdated) + len(records)

    def _append(self, new: PostColumns) -> None:
        """Give some posts and reactions their rows, without putting them in any list."""
        used, known_items = len(self.posts), len(self.items)
        self.posts = self.posts.plus(new.ids)
        self.users, users = self.users.including(new.users)
        self.items, items = self.items.including(new.items)
        self.tags, tags = self.tags.including(new.tags.ids)
        self.words, words = self.words.including(new.words.ids)
        self.user, self.item = appended(self.user, used, users), appended(self.item, used, items)
        self.time, self.title = appended(self.time, used, new.times), appended(self.title, used, new.titles)
        self.url, self.link = self.url.plus(used, new.urls), self.link.plus(used, new.links)
        self.kind, self.weight = (
            appended(self.kind, used, new.kinds),
            appended(self.weight, used, new.weights),
        )
        self._stamp = appended(self._stamp, used, new.stamps)
        self._first_time = self._first_time.plus(used, new.first_times, new.times)
        firsts = np.unique(items, return_index=True)[1]
        firsts = firsts[items[firsts] >= known_items]
        self._page = self._page.plus(known_items, new.pages[firsts], new.items[firsts])
        self.tags_of = self.tags_of.plus(new.tags.sizes, tags[new.tags.positions])
        self.words_of = self.words_of.plus(new.words.sizes, words[new.words.positions])
        self.facets, facets = self.facets.including(new.facets.ids)
        self.facets_of = self.facets_of.plus(new.facets.sizes, facets[new.facets.positions])
        self.spellings_of = self.spellings_of.plus(new.spellings.sizes, self.tag_table.number(new.spellings))
        self._first_positions = appended(self._first_positions, used, np.zeros(len(new.ids), np.int32))

    def _rows_of_pairs(self, outdated: Ints, added: Ints) -> tuple[_Rows, _Rows]:
        """Return all the rows of the pairs of user and item that an edit changes, before it and after."""

        def pairs_of(rows: Ints) -> Ints:
            return user_item_pairs(self.user.take(rows), self.item.take(rows))

        changed = np.concatenate([outdated, added])
        pairs = np.sort(pairs_of(changed))
        users, items = np.unique(self.user.take(changed)), np.unique(self.item.take(changed))
        lists, keys = min(
            (self.by_user, users),
            (self.by_item, items),
            key=lambda choice: (choice[0].starts(choice[1] + 1) - choice[0].starts(choice[1])).sum(),
        )
        found = lists.gather(keys).column, self.overruled.gather(items).column
        before = _Rows._make(rows[is_in_sorted(pairs_of(rows), pairs)] for rows in found)
        rows = self._sorted(without(np.concatenate([*before, added]), outdated), self._arrival_order)
        counts = first_of_each(
            pairs_of(rows),
            precedence(self.kind.take(rows), self.title.take(rows), self.tags_of.lengths(rows)),
        )
        return before, _Rows(self._sorted(rows[counts], self._time_order), rows[~counts])

    def _insert(self, posts: Ints, interactions: Ints, overruled: Ints, first_new_row: int) -> None:
        for name, keys, rows in self._memberships(posts, interactions, overruled):
            order, lists = keys.argsort(kind="stable"), getattr(self, name)
            keys, rows = keys[order], rows[order]
            positions = self._search(lists, keys, rows)
            setattr(self, name, lists.with_values(keys, positions, rows))
            if name == "by_user":  # An earlier snapshot may be reading the other rows' positions.
                is_new = rows >= first_new_row
                in_history = positions + np.arange(len(rows)) - self.by_user.starts(keys)
                self._first_positions[rows[is_new]] = in_history[is_new]
        self.posts_of = self.posts_of.with_keys(len(self.items))
        self._times_entered = np.concatenate([self._times_entered, self.time.take(interactions)])
        self.size, self.post_count = self.size + len(interactions), self.post_count + len(posts)

    def _remove(self, posts: Ints, interactions: Ints, overruled: Ints) -> None:
        for name, keys, rows in self._memberships(posts, interactions, overruled):
            lists = getattr(self, name)
            positions = self._search(lists, keys, rows)
            order = positions.argsort()
            setattr(self, name, lists.without(keys[order], positions[order]))
        self._times_left = np.concatenate([self._times_left, self.time.take(interactions)])
        self.size, self.post_count = self.size - len(interactions), self.post_count - len(posts)

    def _memberships(
        self, posts: Ints, interactions: Ints, overruled: Ints
    ) -> Iterator[tuple[str, Ints, Ints]]:
        """Yield the name of each kind of list that some rows belong in, with pairs of keys and rows."""
        if len(interactions):
            yield "timeline", np.zeros_like(interactions), interactions
            yield "by_user", self.user[interactions], interactions
        counted_posts = interactions[self.kind.take(interactions) == POST]
        for name, rows in (("by_item", interactions), ("posts_of", counted_posts), ("overruled", overruled)):
            if len(rows):
                by_arrival = self._sorted(rows, self._arrival_order)
                yield name, self.item[by_arrival], by_arrival
        for name, lists in (
            ("by_tag", self.tags_of),
            ("by_word", self.words_of),
            ("by_facet", self.facets_of),
        ):
            if len(posts) and len((terms := lists.gather(posts)).row):
                yield name, terms.column, posts[terms.row]

    def _search(self, lists: CsrLists, keys: Ints, posts: Ints) -> Ints:
        """Return the position at which each post belongs in its key's list."""
        order = (
            self._arrival_order
            if lists in (self.by_item, self.posts_of, self.overruled)
            else self._time_order
        )
        sought = list(order(posts[:, None]))

        def comes_before(others: Ints) -> Mask:
            before, tied = np.zeros(others.shape, np.bool_), np.ones(others.shape, np.bool_)
            for theirs, ours in zip(order(others), sought, strict=True):
                before |= tied & (theirs < ours)
                tied &= theirs == ours
                if not tied.any():
                    break
            return before

        return lists.search(keys, comes_before)

    def _sorted(self, rows: Ints, order: Callable[[Ints], Iterator[Ints | Floats]]) -> Ints:
        return rows.take(np.lexsort([*order(rows)][::-1]))

    def _time_order(self, posts: Ints) -> Iterator[Ints | Floats]:
        """Yield the values that order some posts by time. Each breaks the ties of those before it."""
        yield self.time.take(posts, mode="clip")
        yield self.posts.ids.take(posts, mode="clip")

    def _arrival_order(self, posts: Ints) -> Iterator[Ints | Floats]:
        """Yield the values that order some posts by arrival, and after those some reactions by time."""
        yield np.sign(self.kind.take(posts, mode="clip"))
        yield self._stamp.take(posts, mode="clip")
        yield self._first_time.take(posts, self.time.take(posts, mode="clip"))
        yield self.posts.ids.take(posts, mode="clip")

    def _tag_changes(self, removed: Ints, added: Ints) -> dict[str, TagCount]:
        """Return how far the counts of each spelling have moved, now that some posts have gone and come."""
        moved = self._count_uses(added)
        moved.subtract(self._count_uses(removed))
        if not any(moved.values()):
            return {}
        # The posts with those users and those tags tell who has begun or ceased to use a spelling.
        changed = np.concatenate([removed, added])
        users, tags = np.unique(self.user.take(changed)), np.unique(self.tags_of.gather(changed).column)
        by_user = self.by_user.lengths(users).sum() <= self.by_tag.lengths(tags).sum()
        if by_user:
            posts = np.concatenate([self.by_user.gather(users).column, self.repeats])
        else:
            posts = np.unique(self.by_tag.gather(tags).column)
        posts = posts[is_in_sorted(self.user.take(posts), users)]
        return count_changes(moved, self._count_uses(posts, tags))

    def _count_uses(self, posts: Ints, tags: Ints | None = None) -> Counter[Use]:
        """Count the uses of all tags on some posts, or only those of some ascending tags."""
        uses = self.spellings_of.gather(posts)
        if tags is not None:
            uses = uses.where(is_in_sorted(self.tags_of.gather(posts).column, tags))
        counted = Counter(
            zip(self.user.take(posts.take(uses.row)).tolist(), uses.column.tolist(), strict=True)
        )
        found: Counter[Use] = Counter()
        for (user, use), count in counted.items():
            found[user, self.tag_table.spelling(use), use & 1] += count
        return found

    def _is_live(self) -> Mask:
        live = np.ones(len(self.posts), np.bool_)
        live[self._removed] = False
        return live
