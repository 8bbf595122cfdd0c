"""What a caller asks of an item method, checked against the limits, with tags and items as their hashes."""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from math import inf
from typing import NamedTuple, TypedDict

import numpy as np

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.items.description import tags_of_items
from tagrec_es.items.vocabulary import HashedVocabulary
from tagrec_es.post import tag_key
from tagrec_es.schema.ids import exact_hash, item_hash, page_hash, post_id, short_hash, short_id
from tagrec_es.schema.links import canonical_item, is_link
from tagrec_es.snapshot.arrays import CooPairs, Floats, Ints, Mask, is_in_sorted
from tagrec_es.snapshot.columns import DAY
from tagrec_es.snapshot.lists import CsrLists
from tagrec_es.snapshot.profile import Profile
from tagrec_es.snapshot.snapshot import Snapshot

MAX_ITEMS = 10_000
"""The length of the longest list of items, each of which needs its title and reasons fetched."""

_CHEAPER = 10
"""About this many of a tag's posts can be read in the time that choosing tags takes for one post."""


class ItemOptions(TypedDict, total=False):
    """The filters of `recommend_items` and `similar_items`. They apply before the list is cut."""

    with_tags: Iterable[str]
    """List only items that are shown with each of these tags. The limit is 1,000 tags."""
    without_tags: Iterable[str]
    """List no item that is shown with any of these tags. The limit is 100,000 tags."""
    exclude: Iterable[str]
    """List none of these items, nor another link to one of their pages. The limit is 100,000 items."""
    only: Iterable[str] | None
    """List no item but these. The limit is 100,000 items."""
    newer_than: datetime | float | None
    """List only items whose first post to arrive is dated after this time, and not in the future."""


def horizon_at(now: float) -> float:
    """Return the time after which no post can have been saved. A day is allowed for wrong time zones."""
    return max(now, time.time()) + DAY


def _no_hashes() -> Ints:
    return np.zeros(0, np.int64)


@dataclass(frozen=True, slots=True, eq=False)
class ItemFilters:
    """The checked form of `ItemOptions`. Each array holds distinct hashes in ascending order."""

    with_tags: tuple[Ints, ...] = ()
    """For each tag that an item must have, the hashes that count as it."""
    without_tags: Ints = field(default_factory=_no_hashes)
    exclude: Ints = field(default_factory=_no_hashes)
    """These are hashes of pages."""
    only: Ints | None = None
    missed: Ints = field(default_factory=_no_hashes)
    """The items that are left out because the store no longer has the posts that show them."""
    newer_than: float | None = None
    horizon: float = inf
    """No later time passes `newer_than`."""

    @classmethod
    def of(cls, options: ItemOptions, now: float) -> ItemFilters:
        """Check a caller's options."""
        if not options:
            return _NO_FILTERS
        checks.options(options, ItemOptions.__annotations__)
        only, newer_than = options.get("only"), checks.moment("newer_than", options.get("newer_than"))
        allowed = checks.strings("only", () if only is None else only, checks.MAX_ITEM)
        excluded = checks.strings("exclude", options.get("exclude", ()), checks.MAX_ITEM)
        return cls(
            with_tags=tuple(_tag_hashes("with_tags", options.get("with_tags", ()), checks.MAX_TAGS)[:, None]),
            without_tags=_tag_hashes("without_tags", options.get("without_tags", ())),
            exclude=_ascending(map(page_hash, excluded)),
            only=None if only is None else _ascending(map(item_hash, allowed)),
            newer_than=newer_than.timestamp() if newer_than else None,
            horizon=horizon_at(now),
        )

    @property
    def active(self) -> bool:
        """Whether any filter is set."""
        listed = len(self.with_tags) + len(self.without_tags) + len(self.exclude) + len(self.missed)
        return listed > 0 or self.only is not None or self.newer_than is not None

    def with_aliases(self, vocabulary: HashedVocabulary) -> ItemFilters:
        """Return filters in which a tag and its aliases count as each other. A blocked tag still filters."""
        if not vocabulary:
            return self
        return replace(
            self,
            with_tags=tuple(np.unique(vocabulary.forms(tag).column) for tag in self.with_tags),
            without_tags=np.unique(vocabulary.forms(self.without_tags).column),
        )

    def excluding(self, item_hashes: list[int]) -> ItemFilters:
        """Return filters that exclude some further items."""
        return replace(self, missed=np.union1d(self.missed, np.array(item_hashes, np.int64)))

    def allows(self, snapshot: Snapshot, items: Ints, vocabulary: HashedVocabulary) -> Mask:
        """Tell which of some items pass the filters. Each item must have a post in the snapshot."""
        kept = ~snapshot.leads_to(items, self.exclude) & self._is_listed(snapshot.items.ids.take(items))
        if self.newer_than is not None:
            kept &= _is_between(snapshot.time[snapshot.first_posts(items)], self.newer_than, self.horizon)
        # Choosing tags takes time, so it is left to the items of which some post may have a tag in question.
        for forms in self.with_tags:
            if kept.any():
                kept[kept] = _may_have(snapshot, items[kept], forms)
        rows = np.flatnonzero(kept)
        if not self.with_tags:
            rows = rows[_may_have(snapshot, items[rows], self.without_tags)]
        if len(rows):
            kept[rows] = self._allows_tags(tags_of_items(snapshot, items[rows], vocabulary), len(rows))
        return kept

    def allows_own(self, profile: Profile) -> Mask:
        """Tell which of a user's own posts pass the filters. Each is shown with its own tags and time."""
        kept = ~profile.leads_to(self.exclude) & self._is_listed(profile.items)
        kept &= self._allows_tags(profile.tag_uses.map_columns(profile.tags), len(profile))
        if self.newer_than is not None:
            kept &= _is_between(profile.times, self.newer_than, self.horizon)
        return kept

    def posts_to_search(self, snapshot: Snapshot) -> tuple[CsrLists, Ints, int]:
        """Return the snapshot's shortest list of posts that includes every item that can pass.

        It is given as some lists, some keys of them, and how many of those keys' newest posts belong to it.
        """
        too_old = 0 if self.newer_than is None else snapshot.posts_until(self.newer_than)
        choices = [(snapshot.timeline, np.array([0]), snapshot.size - too_old)]
        for tags in map(snapshot.tags.find, self.with_tags):
            choices.append((snapshot.by_tag, tags, int(snapshot.by_tag.lengths(tags).sum())))
        return min(choices, key=lambda choice: choice[2])

    def _allows_tags(self, tags: CooPairs, count: int) -> Mask:
        """Tell which of `count` results pass the filters on tags, given the results × their tags' hashes."""

        def has_any(hashes: Ints) -> Mask:
            return np.bincount(tags.row[is_in_sorted(tags.column, hashes)], minlength=count) > 0

        kept = ~has_any(self.without_tags)
        for forms in self.with_tags:
            if kept.any():
                kept &= has_any(forms)
        return kept

    def _is_listed(self, hashes: Ints) -> Mask:
        kept = ~is_in_sorted(hashes, self.missed)
        return kept if self.only is None else kept & is_in_sorted(hashes, self.only)


_NO_FILTERS = ItemFilters()


class Seeds(NamedTuple):
    """The tags and items that a person says they like, as distinct hashes in ascending order."""

    tags: Ints
    items: Ints
    pages: Ints
    """The hash of each item's page, in the order of `items`."""

    @classmethod
    def of(cls, tags: object, items: object) -> Seeds:
        """Check a caller's tags and items."""
        if isinstance(tags, tuple) and isinstance(items, tuple) and not tags + items:
            return NO_SEEDS
        return cls(_tag_hashes("tags", tags), *_items_and_pages("items", items))

    def __bool__(self) -> bool:
        return len(self.tags) + len(self.items) > 0


NO_SEEDS = Seeds(_no_hashes(), _no_hashes(), _no_hashes())


class Draft(NamedTuple):
    """A post that is not stored yet, or not in this form."""

    item: str
    title: str
    text: str
    url: str

    @classmethod
    def of(cls, item: object, title: object, text: object, url: object) -> Draft:
        """Check a caller's arguments."""
        draft = cls(
            "" if item is None else checks.item(item),
            checks.text("title", title, checks.MAX_TITLE),
            checks.text("text", text, checks.MAX_TEXT),
            checks.text("url", url, checks.MAX_ITEM),
        )
        if not any(draft):
            raise InputError("give an item, or the title, text or url of a draft")
        return draft

    @property
    def pages(self) -> Ints:
        """The hashes of the pages to which the item and the url lead, in ascending order."""
        return _ascending(page_hash(link) for link in (self.item, self.url) if link)

    def edited(self, user: str | None, profile: Profile) -> int:
        """Return the hash of the item that the draft edits, or -1.

        It edits none if its item is a link that the asking user has yet to save, or with this click id.
        """
        if not self.item:
            return -1
        hashed = item_hash(self.item)
        if user is None or not is_link(self.item):
            return hashed
        if hashed == exact_hash(self.item):
            return hashed if hashed in profile.items else -1
        return hashed if short_id(post_id(user, canonical_item(self.item))) in profile.posts else -1


class ItemRequest(NamedTuple):
    """The checked arguments of one call. `ItemQuery` describes the fields."""

    user: str | None
    limit: int
    now: float
    filters: ItemFilters
    seeds: Seeds = NO_SEEDS
    similar_to: int = -1
    similar_page: int = -1
    offset: int = 0
    """How many items at the start of the list are left out. `limit` counts them too."""

    @classmethod
    def of(cls, user: object, limit: object, offset: object, now: float, options: ItemOptions) -> ItemRequest:
        """Check the arguments that `recommend_items` and `similar_items` share."""
        name = None if user is None else checks.user(user)
        start = checks.count("offset", offset, most=MAX_ITEMS)
        if (stop := start + checks.count("limit", limit, most=MAX_ITEMS)) > MAX_ITEMS:
            raise InputError(f"offset and limit add up to {stop:,}; the limit is {MAX_ITEMS:,}")
        return cls(name, stop, now, ItemFilters.of(options, now), offset=start)


def _is_between(times: Floats, after: float, until: float) -> Mask:
    return (times > after) & (times <= until)


def _may_have(snapshot: Snapshot, items: Ints, tag_hashes: Ints) -> Mask:
    """Tell which items have a post with one of some tags, or else pass all, if that is too much to read."""
    tags = snapshot.tags.find(tag_hashes)
    if snapshot.by_tag.lengths(tags).sum() > _CHEAPER * snapshot.posts_of.lengths(items).sum():
        return np.ones(len(items), np.bool_)
    return is_in_sorted(items, np.sort(snapshot.item.take(snapshot.by_tag.gather(tags).column)))


def _tag_hashes(name: str, tags: object, most: int = checks.MAX_LIST) -> Ints:
    return _ascending(short_hash(tag_key(tag)) for tag in checks.strings(name, tags, checks.MAX_TAG, most))


def _items_and_pages(name: str, items: object) -> tuple[Ints, Ints]:
    """Return the distinct hashes of some items in ascending order, and the hash of each one's page."""
    pages = {item_hash(item): page_hash(item) for item in checks.strings(name, items, checks.MAX_ITEM)}
    hashes = _ascending(pages)
    return hashes, np.array([pages[item] for item in hashes.tolist()], np.int64)


def _ascending(hashes: Iterable[int]) -> Ints:
    return np.array(sorted(set(hashes)), np.int64)
