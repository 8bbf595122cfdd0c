"""Decides whose link, url, title, tags and time an item is shown with. Saving it again changes none."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tagrec_es.items.arrays import CooPairs
from tagrec_es.items.snapshot import Snapshot
from tagrec_es.items.vocabulary import EMPTY_VOCABULARY, HashedVocabulary
from tagrec_es.schema.records import LONG_AGO

_POSTS_READ = 256
"""An item with more posts than this is described by an evenly spaced sample of them."""
_FIRST_SAVERS = 3
"""Only this many of the first savers can title or tag an item without a second person who agrees."""
_SHARED_TAGS = 10
"""How many tags are shown besides those of the first person who tagged the item."""


class ShownTag(NamedTuple):
    """One of an item's tags."""

    tag: int
    """The tag's hash. An alias is given as its tag."""
    people: int
    post: int
    """The id of the earliest post that has the tag, which supplies its spelling."""
    position: int
    """The tag's position among that post's public tags."""


class Description(NamedTuple):
    """The posts from which an item is shown, since the snapshot holds no text."""

    first_post: int
    """The id of the earliest post, which supplies the link and the time."""
    title_post: int
    """The id of the earliest post that has the commonest title. A title beats having none."""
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

    @classmethod
    def of_own_post(cls, post: int, title: int) -> Description:
        """Describe an item by the asking user's post of it, given the post's id and its title's checksum."""
        return cls(post, post, -1, title, None, post, True, frozenset([post]))


@dataclass(frozen=True, slots=True)
class _Describer:
    """Describes an item. A cached description outlasts its snapshot, so these are the key of its cache."""

    undated_are_older: bool
    vocabulary: HashedVocabulary

    def __call__(self, snapshot: Snapshot, item: int) -> Description:
        return _describe(snapshot, item, self.undated_are_older, self.vocabulary)


def describe(snapshot: Snapshot, item: int, vocabulary: HashedVocabulary = EMPTY_VOCABULARY) -> Description:
    """Describe an item that has a public post."""
    return snapshot.cached_for_item(_Describer(snapshot.undated_are_older, vocabulary), item)


def _describe(
    snapshot: Snapshot, item: int, undated_are_older: bool, vocabulary: HashedVocabulary
) -> Description:
    start, stop = snapshot.by_item.starts(np.array([item, item + 1])).tolist()
    posts = snapshot.by_item.at(np.arange(start, stop, -((start - stop) // _POSTS_READ)))
    if not undated_are_older:
        posts = np.roll(posts, -np.count_nonzero(snapshot.time.take(posts) == LONG_AGO))
    posts[0] = snapshot.first_posts(np.array([item]))[0]  # A sample may have missed it.
    ids, titles, urls = (
        column.take(posts).tolist() for column in (snapshot.posts.ids, snapshot.title, snapshot.url)
    )
    titled, linked = _commonest(titles, _FIRST_SAVERS), _commonest(urls, 1)
    tags = _shown_tags(snapshot.tags_of.gather(posts).map_columns(snapshot.tags.ids), ids, vocabulary)
    named = frozenset([ids[0], ids[titled], ids[linked], *(tag.post for tag in tags)])
    has_majority = 2 * urls.count(urls[linked]) > len(urls)
    return Description(
        ids[0], ids[titled], int(posts[titled]), titles[titled], tags, ids[linked], has_majority, named
    )


def _commonest(values: list[int], trusted: int) -> int:
    """Return the first position of the commonest value other than 0, or else the first position of a 0.

    A value that occurs once must be among the `trusted` first ones.
    """
    votes = Counter(filter(None, values))
    # Both a Counter and `max` prefer what came first, which is the earliest post.
    value = max(votes, key=votes.__getitem__, default=0)
    return values.index(value if votes[value] > 1 or value in values[:trusted] else 0)


def _shown_tags(uses: CooPairs, ids: list[int], vocabulary: HashedVocabulary) -> tuple[ShownTag, ...]:
    """Choose an item's tags, given its posts × their tags' hashes, and the posts' ids."""
    positions = np.arange(len(uses.row)) - uses.row.searchsorted(uses.row)
    if vocabulary:
        kept = vocabulary.counted(uses)
        uses, positions = CooPairs(uses.row[kept], vocabulary.resolve(uses.column[kept])), positions[kept]
    rows, hashes = uses.row.tolist(), uses.column.tolist()
    tags: list[ShownTag] = []
    room = _SHARED_TAGS
    for tag, people in Counter(hashes).most_common():
        use = hashes.index(tag)
        if rows[use] != rows[0] or rows[0] >= _FIRST_SAVERS:
            if people < 2:  # The first person's tags lead those that only one person gave.
                break
            if (room := room - 1) < 0:
                continue
        tags.append(ShownTag(tag, people, ids[rows[use]], int(positions[use])))
    return tuple(tags)
