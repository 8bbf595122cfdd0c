"""The asking user's own posts, private ones included. Their reactions take the same form."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from tagrec_es.concurrency.forks import cached_property
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import LONG_AGO, PostRecord
from tagrec_es.snapshot.arrays import CooPairs, Ints, Mask, first_of_each, is_in_sorted
from tagrec_es.snapshot.columns import PostColumns, TermColumn, precedence
from tagrec_es.snapshot.own_tags import OwnTags
from tagrec_es.snapshot.tag_table import TagStems

T = TypeVar("T")

RECENT = 100
"""How many posts `Profile.recent` has at most."""


class Profile:
    """One user's posts, oldest first. It holds hashes, which a snapshot's id maps turn into indices.

    Attributes:
        user: The hash of the user's name, or -1 if there is no user.
        columns: All that is known of the posts.
        posts, items, times, titles: Each post's id, item hash, Unix time and title checksum.
    """

    _own_tags: OwnTags | None

    def __init__(self, user: str | None, records: Iterable[PostRecord]) -> None:
        self._set_posts(-1 if user is None else short_hash(user), _oldest_first(records))

    @classmethod
    def of(cls, user: int, columns: PostColumns) -> Profile:
        """Make a profile from a user's hash and their posts, which are given oldest first."""
        profile = object.__new__(cls)
        profile._set_posts(user, columns)
        return profile

    def __len__(self) -> int:
        return len(self.posts)

    @cached_property
    def pages(self) -> Ints:
        """The hash of each post's page. If the post has a url, that names the page."""
        return np.where(self.columns.urls > 0, self.columns.urls, self.columns.pages)

    @cached_property
    def saved_pages(self) -> Ints:
        """The hashes of all the pages to which the posts' items and urls lead, in ascending order."""
        return np.sort(np.concatenate([self.columns.pages, self.columns.urls[self.columns.urls > 0]]))

    @cached_property
    def distinct(self) -> Profile:
        """The same with one post of each item, though the user may have saved it with several click ids."""
        columns = self.columns
        kept = first_of_each(self.items, precedence(columns.kinds, columns.titles, columns.tags.sizes))
        return self._with_posts(columns if kept.all() else columns.take(kept.nonzero()[0]))

    @property
    def tags(self) -> Ints:
        """The hashes of the user's distinct tags."""
        return self._tags[0]

    @property
    def tag_uses(self) -> CooPairs:
        """The posts × positions in `tags`."""
        return self._tags[1]

    @property
    def words(self) -> Ints:
        """The hashes of the user's distinct words."""
        return self._words[0]

    @property
    def word_uses(self) -> CooPairs:
        """The posts × positions in `words`."""
        return self._words[1]

    def recent(self, horizon: float) -> Profile:
        """Return the newest posts alone, for a method whose work must not grow with the user's history.

        A post that is dated after `horizon` counts as undated.
        """
        if not len(self) or self.times[-1] <= horizon:
            return self._recent if len(self) > RECENT else self
        dated = int(self.times.searchsorted(horizon, "right"))
        columns = self.columns.take(np.roll(np.arange(len(self)), -dated)[-RECENT:])
        return self._with_posts(
            columns._replace(times=np.where(columns.times > horizon, LONG_AGO, columns.times))
        )

    def plus(self, records: Iterable[PostRecord]) -> Profile:
        """Return a profile with one or more further posts."""
        more = _oldest_first(records)
        other = self.joined(more)
        if self._own_tags:
            other._own_tags = self._own_tags.plus(more.spellings)
        return other

    def own_tags(self, tag_stems: TagStems) -> OwnTags:
        """Return the user's tags as words, with their counts."""
        if self._own_tags is None:
            self._own_tags = OwnTags(tag_stems).plus(self.columns.spellings)
        return self._own_tags

    def cached(self, compute: Callable[[PostColumns], T]) -> T:
        """Return what a function makes of the posts, and keep the result for as long as this profile."""
        if compute not in self._cache:
            self._cache[compute] = compute(self.columns)
        result: T = self._cache[compute]
        return result

    def joined(self, posts: PostColumns) -> Profile:
        """Return a profile with further posts, which are given oldest first."""
        both = self.columns.joined(posts)
        # Usually the new posts are the latest.
        if len(self) and len(posts.ids) and posts.times[0] <= self.times[-1]:
            both = both.take(np.lexsort((both.ids, both.times)))
        return self._with_posts(both)

    def only_page(self, item: int, page: int) -> Profile:
        """Return a profile with at most one post: that of an item, or else of another link to its page."""
        posts = np.flatnonzero(self.leads_to(np.array([page])))
        return self._with_posts(
            self.columns.take(posts[np.argsort(self.items[posts] != item, kind="stable")[:1]])
        )

    def with_tags(self, uses: CooPairs) -> Profile:
        """Return the same posts with other tags, given as posts × the tags' hashes in the posts' order."""
        tags = TermColumn(np.bincount(uses.row, minlength=len(self)), np.arange(len(uses.row)), uses.column)
        return self._with_posts(self.columns._replace(tags=tags))

    def has_saved(self, items: Ints) -> Mask:
        """Tell which of some item hashes the user has saved."""
        return is_in_sorted(items, self._ascending_items)

    def leads_to(self, pages: Ints) -> Mask:
        """Tell which posts lead to one of some pages, given in ascending order, by their item or url."""
        return is_in_sorted(self.columns.pages, pages) | is_in_sorted(self.pages, pages)

    @cached_property
    def _tags(self) -> tuple[Ints, CooPairs]:
        return _distinct_terms(self.columns.tags)

    @cached_property
    def _words(self) -> tuple[Ints, CooPairs]:
        return _distinct_terms(self.columns.words)

    @cached_property
    def _ascending_items(self) -> Ints:
        return np.sort(self.items)

    @cached_property
    def _recent(self) -> Profile:
        return self._with_posts(self.columns.take(np.arange(len(self) - RECENT, len(self))))

    def _with_posts(self, columns: PostColumns) -> Profile:
        return Profile.of(self.user, columns)

    def _set_posts(self, user: int, columns: PostColumns) -> None:
        self.user, self.columns = user, columns
        self.posts, self.items, self.times = columns.ids, columns.items, columns.times
        self.titles = columns.titles
        self._own_tags = None
        self._cache: dict[object, Any] = {}


def _distinct_terms(column: TermColumn) -> tuple[Ints, CooPairs]:
    sizes, positions, ids = column.compacted()
    return ids, CooPairs(np.arange(len(sizes)).repeat(sizes), positions)


def _oldest_first(records: Iterable[PostRecord]) -> PostColumns:
    return PostColumns.of(sorted(records, key=lambda record: (record.time, record.id)))


NO_POSTS = Profile(None, ())
