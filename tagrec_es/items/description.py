"""Decides whose link, url, title, tags and time an item is shown with. Saving it again changes none.

Most people decide, and the first to arrive break a tie. The filters on tags go by the same choice of tags
as the results do.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from itertools import chain, compress
from statistics import mode
from typing import NamedTuple

import numpy as np

from tagrec_es.items.vocabulary import EMPTY_VOCABULARY, HashedVocabulary
from tagrec_es.snapshot.arrays import CooPairs, Ints, Mask, ranges
from tagrec_es.snapshot.snapshot import Snapshot

_POSTS_READ = 256
"""An item with more posts than this is described by an evenly spaced sample of them."""
_MANY_POSTS = 32
"""A filter reads the tags of an item with more posts than this from its cached description."""
_FIRST_SAVERS = 3
"""Only this many of the first savers can title or tag an item without a second person who agrees."""
_SHARED_TAGS = 10
"""How many tags are shown besides those of the first person who tagged the item.

A tag that most of the item's savers gave is shown even if that makes more.
"""


class ShownTag(NamedTuple):
    """One of an item's tags."""

    tag: int
    """The tag's hash. An alias is given as its tag."""
    people: int
    post: int
    """The id of the first post that has the tag, which supplies its spelling."""


class ItemTags(NamedTuple):
    """The tags of several items. Each array has a value for each item and tag."""

    row: Ints
    """The item's position among those that were given, in ascending order."""
    tag: Ints
    people: Ints
    post: Ints
    """The snapshot's index of the first post that has the tag."""
    is_shown: Mask
    """Whether the vocabulary lets the tag be shown."""


class Description(NamedTuple):
    """The posts from which an item is shown, since the snapshot holds no text."""

    first_post: int
    """The id of the first post to arrive, which supplies the time."""
    link_post: int
    """The id of the first post that has the commonest form of the link."""
    title_post: int
    """The id of the first post that has the commonest title. A title beats having none."""
    title_index: int
    """That post's index in the snapshot."""
    title: int
    """That title's checksum."""
    tags: tuple[ShownTag, ...] | None
    """The tags, commonest first. None stands for all the tags of `first_post`, which is the user's own."""
    url_post: int
    """The id of the post that supplies the url. It is the first, unless more people agree on another."""
    url_has_majority: bool
    """Whether more than half of the item's savers gave that url."""
    posts: frozenset[int]
    """The ids of all the posts that these fields name."""
    tag_hashes: tuple[int, ...] = ()
    """The hashes of `tags`, and of the blocked tags that would be among them. The filters go by these."""

    @classmethod
    def of_own_post(cls, post: int, title: int) -> Description:
        """Describe an item by the asking user's post of it, given the post's id and its title's checksum."""
        return cls(post, post, post, -1, title, None, post, True, frozenset([post]))


@dataclass(frozen=True, slots=True)
class _Describer:
    """Describes an item. A cached description outlasts its snapshot, so this is the key of its cache."""

    vocabulary: HashedVocabulary

    def __call__(self, snapshot: Snapshot, item: int) -> Description:
        if snapshot.posts_of.lengths(items := np.array([item]))[0] == 1:
            return _describe_post(snapshot, int(snapshot.first_posts(items)[0]), self.vocabulary)
        return _describe(snapshot, item, self.vocabulary)


def describe(snapshot: Snapshot, item: int, vocabulary: HashedVocabulary = EMPTY_VOCABULARY) -> Description:
    """Describe an item that has a public post."""
    return snapshot.cached_for_item(_Describer(vocabulary), item)


def title_posts(snapshot: Snapshot, items: Ints, vocabulary: HashedVocabulary) -> Ints:
    """Return the post that supplies each item's title. It is the first, unless the latest few disagree."""
    posts, (rows, others) = snapshot.first_posts(items), snapshot.posts_of.gather(items, _MANY_POSTS)
    for row in np.unique(rows[snapshot.title.take(others) != snapshot.title.take(posts).take(rows)]).tolist():
        posts[row] = describe(snapshot, int(items[row]), vocabulary).title_index
    return posts


def tags_of_items(snapshot: Snapshot, items: Ints, vocabulary: HashedVocabulary) -> CooPairs:
    """Return some items × the hashes of the tags that they are shown with, or would be but for a block."""
    is_large = snapshot.posts_of.lengths(items) > _MANY_POSTS
    small, large = np.flatnonzero(~is_large), np.flatnonzero(is_large)
    tags = _choose_tags(snapshot, _posts_read(snapshot, items[small]), vocabulary)
    cached = [describe(snapshot, item, vocabulary).tag_hashes for item in items[large].tolist()]
    return CooPairs.joined(
        CooPairs(small.take(tags.row), tags.tag),
        CooPairs(large.repeat(list(map(len, cached))), np.fromiter(chain.from_iterable(cached), np.int64)),
    )


def _describe_post(snapshot: Snapshot, post: int, vocabulary: HashedVocabulary) -> Description:
    """Describe an item by its only post. Most items have just one, and there is nothing to count."""
    id_, title = int(snapshot.posts.ids[post]), int(snapshot.title[post])
    tags = vocabulary.resolve(snapshot.tags.ids.take(snapshot.tags_of[post]))
    is_shown = dict(zip(tags.tolist(), vocabulary.admits(tags).tolist(), strict=True))
    shown = tuple(ShownTag(tag, 1, id_) for tag in is_shown if is_shown[tag])
    return Description(id_, id_, id_, post, title, shown, id_, True, frozenset([id_]), tuple(is_shown))


def _describe(snapshot: Snapshot, item: int, vocabulary: HashedVocabulary) -> Description:
    read = _posts_read(snapshot, np.array([item]))
    posts = read.column
    ids, titles, urls = (
        column.take(posts).tolist() for column in (snapshot.posts.ids, snapshot.title, snapshot.url)
    )
    titled, linked = _commonest(titles, _FIRST_SAVERS), _commonest(urls, 1)
    links = snapshot.link.take(posts).tolist()
    link_post = ids[links.index(mode(links))]
    chosen = _choose_tags(snapshot, read, vocabulary)
    hashes = tuple(chosen.tag.tolist())
    shown = map(ShownTag, hashes, chosen.people.tolist(), snapshot.posts.ids.take(chosen.post).tolist())
    tags = tuple(compress(shown, chosen.is_shown.tolist()))
    named = frozenset([ids[0], link_post, ids[titled], ids[linked], *(tag.post for tag in tags)])
    has_majority = 2 * urls.count(urls[linked]) > len(urls)
    return Description(
        ids[0],
        link_post,
        ids[titled],
        int(posts[titled]),
        titles[titled],
        tags,
        ids[linked],
        has_majority,
        named,
        hashes,
    )


def _commonest(values: list[int], trusted: int) -> int:
    """Return the first position of the commonest value other than 0, or else the first position of a 0.

    A value that occurs once must be among the `trusted` first ones.
    """
    votes = Counter(filter(None, values))
    # Both a Counter and `max` prefer what came first, which is the first post to arrive.
    value = max(votes, key=votes.__getitem__, default=0)
    return values.index(value if votes[value] > 1 or value in values[:trusted] else 0)


def _posts_read(snapshot: Snapshot, items: Ints) -> CooPairs:
    """Return some items × the posts that describe them, in the order of their arrival."""
    sizes = snapshot.posts_of.lengths(items)
    steps = -(-sizes // _POSTS_READ)
    counts = -(-sizes // steps)
    rows, places = np.arange(len(items)).repeat(counts), ranges(np.zeros_like(counts), counts)
    posts = snapshot.posts_of.at(snapshot.posts_of.starts(items).take(rows) + places * steps.take(rows))
    return CooPairs(rows, posts)


def _choose_tags(snapshot: Snapshot, posts: CooPairs, vocabulary: HashedVocabulary) -> ItemTags:
    """Choose each item's tags, commonest first, given the items × their posts.

    A blocked tag is chosen wherever it would be without its block, but it takes no other tag's place.
    """
    uses = vocabulary.resolved(snapshot.tags_of.gather(posts.column).map_columns(snapshot.tags.ids))
    first_uses, people = _count_people(posts.row.take(uses.row), uses.column)
    givers, tags = uses.row.take(first_uses), uses.column.take(first_uses)
    rows, savers = posts.row.take(givers), np.bincount(posts.row)
    places, is_shown = givers - (savers.cumsum() - savers).take(rows), vocabulary.admits(tags)

    first_taggers = np.full(len(savers), _FIRST_SAVERS - 1)
    np.minimum.at(first_taggers, rows[is_shown], places[is_shown])
    by_first = places <= first_taggers.take(rows)

    takes_room = is_shown & ~by_first
    taken = takes_room.cumsum() - takes_room
    has_room = taken - taken.take(rows.searchsorted(rows)) < _SHARED_TAGS
    kept = by_first | ((people > 1) & (has_room | (2 * people > savers.take(rows))))
    return ItemTags(rows[kept], tags[kept], people[kept], posts.column.take(givers[kept]), is_shown[kept])


def _count_people(rows: Ints, tags: Ints) -> tuple[Ints, Ints]:
    """Return where each row first has each of its tags, and how often. A row's commonest tags come first."""
    by_tag, is_new = tags.argsort(kind="stable"), np.ones(len(tags), np.bool_)
    tags, their_rows = tags.take(by_tag), rows.take(by_tag)
    is_new[1:] = (tags[1:] != tags[:-1]) | (their_rows[1:] != their_rows[:-1])
    people = np.zeros(len(tags), np.intp)
    people[by_tag[is_new]] = np.bincount(is_new.cumsum())[1:]
    [firsts] = people.nonzero()
    firsts = firsts.take((rows * _POSTS_READ - people).take(firsts).argsort(kind="stable"))
    return firsts, people.take(firsts)
