"""A namespace's posts in memory, arranged for retrieval."""

from __future__ import annotations

from array import array
from bisect import bisect_left, insort
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from tagrec_es import ranking
from tagrec_es.schema.records import IndexedPost, PostRecord
from tagrec_es.schema.retrieval import Hit
from tagrec_es.stores.embedded.tag_counter import TagCounter
from tagrec_es.stores.embedded.text_index import TextIndex
from tagrec_es.stores.scoring import best_hits

NOBODY = -1
"""Stands in for a user's hash where there is no user."""

_HAS_TAGS, _HAS_PUBLIC_TAGS = 1, 2


class MemoryIndex:
    """Holds the text index of all posts, the posting lists of the public ones, and those of each user."""

    def __init__(self) -> None:
        self.position = 0
        """The sequence number of the last write that was applied."""
        self.text = TextIndex()
        self.public = PostingLists(public=True)
        self._own: dict[int, PostingLists] = {}  # A user's lists are made when they first ask.
        # These three have a value for each row of the text index.
        self._posts: list[IndexedPost | None] = []
        self._tag_flags = array("b")
        self._users = array("q")
        self._row_of_post: dict[str, int] = {}
        self._rows_of_user: dict[int, set[int]] = {}

    def apply(self, sequence: int, post_id: str, post: IndexedPost | None) -> None:
        """Replace the post that has this id, or remove it if `post` is None."""
        if (row := self._row_of_post.pop(post_id, None)) is not None:
            self._remove(row)
        if post is not None:
            self._row_of_post[post_id] = self._add(post)
        self.position = sequence

    def own(self, user: int) -> PostingLists:
        """Return the posting lists of a user's own posts, private ones too."""
        if user not in self._own and user in self._rows_of_user:
            self._own[user] = PostingLists(map(self._post, self._rows_of_user[user]))
        return self._own.get(user) or PostingLists()

    def hits(
        self,
        weights: Mapping[str, float],
        owner: int | None,
        limit: int,
        without: Iterable[int] = (),
        *,
        untagged: bool,
    ) -> list[Hit]:
        """Return the best posts of one owner, or of the public if `owner` is None."""
        if not (limit and weights):
            return []
        rows, scores = self.text.search(weights, owner)
        tagged = np.frombuffer(self._tag_flags, np.int8)[rows] & (
            _HAS_PUBLIC_TAGS if owner is None else _HAS_TAGS
        )
        wanted = (tagged > 0) | untagged
        for user in without:
            wanted &= np.frombuffer(self._users, np.int64)[rows] != user
        kept = np.flatnonzero(wanted)
        kept = kept[ranking.shortlist(scores[kept], limit)]
        posts = map(self._post, rows[kept].tolist())
        return best_hits(
            [(post.public if owner is None else None) or post.own for post in posts], scores[kept], limit
        )

    def _add(self, post: IndexedPost) -> int:
        user = post.own.user
        row = self.text.add(post.terms.split(), user, post.public is not None)
        self._posts.append(post)
        self._users.append(user)
        self._tag_flags.append(_HAS_TAGS * bool(post.own_tags) | _HAS_PUBLIC_TAGS * bool(post.public_tags))
        self._rows_of_user.setdefault(user, set()).add(row)
        self.public.add(post)
        if user in self._own:
            self._own[user].add(post)
        return row

    def _remove(self, row: int) -> None:
        post, user = self._post(row), self._users[row]
        self.text.remove(row, post.terms.split())
        self._posts[row], self._users[row] = None, 0
        self.public.remove(post)
        self._rows_of_user[user].remove(row)
        if not self._rows_of_user[user]:
            del self._rows_of_user[user]
            self._own.pop(user, None)
        elif user in self._own:
            self._own[user].remove(post)

    def _post(self, row: int) -> IndexedPost:
        post = self._posts[row]
        assert post, "nothing leads to a removed row"
        return post


class PostingLists:
    """The public's or one user's tagged posts, listed by tag, site and item, with their tags' counts."""

    def __init__(self, posts: Iterable[IndexedPost] = (), *, public: bool = False) -> None:
        self.tags = TagCounter()
        self._public = public
        # Each list is oldest first.
        self._by_tag: dict[str, list[PostRecord]] = {}
        self._by_site: dict[str, list[PostRecord]] = {}
        self._by_item: dict[int, list[PostRecord]] = {}
        self._all: dict[None, list[PostRecord]] = {}
        for post in sorted(posts, key=lambda post: _oldest_first(post.own)):
            self.add(post)

    def add(self, post: IndexedPost) -> None:
        """Count a post's tags and put it on its lists."""
        for lists, key, record in self._count(post, +1):
            records = lists.get(key)
            if records is None:
                lists[key] = [record]
            elif records[-1].time < record.time:
                records.append(record)
            else:
                insort(records, record, key=_oldest_first)

    def remove(self, post: IndexedPost) -> None:
        """Undo `add`."""
        for lists, key, record in self._count(post, -1):
            records = lists[key]
            del records[bisect_left(records, _oldest_first(record), key=_oldest_first)]
            if not records:
                del lists[key]

    def newest(self) -> Iterator[PostRecord]:
        """Iterate over a user's posts, newest first. The public lists do not keep this one."""
        return reversed(self._all.get(None, ()))

    def of_item(self, item: int) -> Iterator[PostRecord]:
        """Iterate over an item's posts, newest first. Only the public lists keep these."""
        return reversed(self._by_item.get(item, ()))

    def of_site(self, site: str) -> Iterator[PostRecord]:
        """Iterate over the posts of links to a site, newest first."""
        return reversed(self._by_site.get(site, ()))

    def of_tag(self, key: str) -> Iterator[PostRecord]:
        """Iterate over the posts that have a tag, newest first."""
        return reversed(self._by_tag.get(key, ()))

    def _count(
        self, post: IndexedPost, sign: int
    ) -> list[tuple[dict[Any, list[PostRecord]], Hashable, PostRecord]]:
        """Count a post's tags in or out, and return the lists that its record belongs on."""
        record, tags = (post.public, post.public_tags) if self._public else (post.own, post.own_tags)
        if record is None or not tags:
            return []
        for key, tag in zip(record.tags, tags, strict=True):
            self.tags.count(key, tag, record.user, sign)
        lists: list[tuple[dict[Any, list[PostRecord]], Hashable, PostRecord]] = [
            (self._by_tag, key, record) for key in record.tags
        ]
        if self._public:
            lists += [
                (self._by_item, item, record) for item in {record.item, record.url, post.shown_item} - {0}
            ]
        else:
            lists.append((self._all, None, record))
        lists += [(self._by_site, site, record) for site in post.sites]
        return lists


def _oldest_first(record: PostRecord) -> tuple[float, int]:
    return record.time, -record.id
