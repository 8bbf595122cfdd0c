"""Lists the newest tagged posts as records, from the snapshot or from a user's own posts."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from tagrec_es import ranking
from tagrec_es.concurrency.forks import cached_property
from tagrec_es.post import tag_key
from tagrec_es.schema.records import PostRecord
from tagrec_es.snapshot.arrays import Ints
from tagrec_es.snapshot.columns import PostColumns, TermColumn, spelling_of
from tagrec_es.snapshot.lists import CsrLists
from tagrec_es.snapshot.snapshot import Snapshot


def newest_public(
    snapshot: Snapshot, lists: CsrLists, key: int, limit: int, left_out: Collection[int] = ()
) -> list[PostRecord]:
    """Return the newest posts with public tags on one of a snapshot's lists, except those of some users."""
    if key < 0 or not limit:
        return []
    first, stop = lists.starts(np.array([key, key + 1])).tolist()
    read = 2 * limit
    while True:
        posts = _newest(snapshot, lists, key, first, stop, read)
        users = snapshot.users.ids.take(snapshot.user.take(posts))
        is_wanted = snapshot.tags_of.lengths(posts) > 0
        for user in left_out:
            is_wanted &= users != user
        if read >= stop - first or np.count_nonzero(is_wanted) >= limit:
            break
        read *= 8
    posts = posts[is_wanted][:limit]
    keys = map(snapshot.tag_table.key, snapshot.spellings_of.gather(posts).column.tolist())
    ids, items = snapshot.posts.ids.take(posts), snapshot.items.ids.take(snapshot.item.take(posts))
    columns = ids, users[is_wanted][:limit], items, snapshot.time.take(posts), snapshot.title.take(posts)
    return _records((column.tolist() for column in columns), snapshot.tags_of.lengths(posts), keys)


class OwnPosts:
    """One user's tagged posts, newest first. Each becomes a record when it is first asked for."""

    def __init__(self, columns: PostColumns) -> None:
        self._columns = columns
        order = (-columns.times).argsort(kind="stable")  # Of one time, the lowest ids stay first.
        self._newest_first = order[columns.tags.sizes.take(order) > 0]
        self._spellings = CsrLists.of(columns.spellings.sizes, columns.spellings.positions)
        self._records: dict[int, PostRecord] = {}

    def newest(self, limit: int) -> list[PostRecord]:
        """Return the newest posts."""
        return self._as_records(self._newest_first[:limit])

    def with_tag(self, tag: int, limit: int) -> list[PostRecord]:
        """Return the newest posts that have a tag, given its hash."""
        return self._with_term(self._tags, tag, limit)

    def with_facet(self, facet: int, limit: int) -> list[PostRecord]:
        """Return the newest posts that have a facet."""
        return self._with_term(self._facets, facet, limit)

    @cached_property
    def _tags(self) -> tuple[Ints, Ints]:
        return _uses(self._columns.tags)

    @cached_property
    def _facets(self) -> tuple[Ints, Ints]:
        return _uses(self._columns.facets)

    def _with_term(self, uses: tuple[Ints, Ints], term: int, limit: int) -> list[PostRecord]:
        if not len(posts := uses[0][uses[1] == term]):
            return []
        return self._as_records(posts.take((-self._columns.times.take(posts)).argsort(kind="stable")[:limit]))

    def _as_records(self, posts: Ints) -> list[PostRecord]:
        known, wanted, own = self._records, posts.tolist(), self._columns
        if new := [post for post in wanted if post not in known]:
            some = np.array(new)
            keys = (
                tag_key(spelling_of(term))
                for term in own.spellings.ids.take(self._spellings.gather(some).column)
            )
            columns = own.ids, own.users, own.items, own.times, own.titles
            made = _records(
                (column.take(some).tolist() for column in columns), own.tags.sizes.take(some), keys
            )
            known.update(zip(new, made, strict=True))
        return list(map(known.__getitem__, wanted))


def _newest(snapshot: Snapshot, lists: CsrLists, key: int, first: int, stop: int, count: int) -> Ints:
    """Return the `count` newest posts of a list, newest first. Of one time, the lowest ids come first."""
    if lists is snapshot.posts_of:  # These are in the order of arrival.
        posts = lists.at(np.arange(first, stop))
        posts = posts.take(ranking.shortlist(snapshot.time.take(posts), count))
        return posts.take(np.lexsort((snapshot.posts.ids.take(posts), -snapshot.time.take(posts)))[:count])
    start = max(stop - count - 1, first)
    posts = lists.at(np.arange(start, stop))
    times = snapshot.time.take(posts)
    if start > first and times[0] == times[1]:  # The list was cut among the posts of one time.
        oldest = times[0]
        [begin] = lists.search(np.array([key]), lambda found: snapshot.time.take(found, mode="clip") < oldest)
        tied = np.count_nonzero(times == oldest)
        posts[:tied] = lists.at(np.arange(begin, begin + tied))
    return posts.take((-times).argsort(kind="stable")[:count])


def _uses(column: TermColumn) -> tuple[Ints, Ints]:
    """Return the post and the hash of each use of a term."""
    return np.arange(len(column.sizes)).repeat(column.sizes), column.ids.take(column.positions)


def _records(columns: Iterable[list[Any]], sizes: Ints, keys: Iterator[str]) -> list[PostRecord]:
    """Join the posts' ids, users, items, times and titles with their tags, which come end to end."""
    return [
        PostRecord(id_, user, item, time, tuple(islice(keys, size)), title, "")
        for id_, user, item, time, title, size in zip(*columns, sizes.tolist(), strict=True)
    ]
