"""Decides whose link, title, tags and time an item is shown with. Saving it again changes none of them."""

from __future__ import annotations

from collections import Counter
from functools import partial
from typing import NamedTuple

import numpy as np

from tagrec_es.items.snapshot import Snapshot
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
    """The tag's index in the snapshot."""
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
    posts: frozenset[int]
    """The ids of all the posts that these fields name."""

    @classmethod
    def of_own_post(cls, post: int, title: int) -> Description:
        """Describe an item by the asking user's post of it, given the post's id and its title's checksum."""
        return cls(post, post, -1, title, None, frozenset([post]))


def describe(snapshot: Snapshot, item: int) -> Description:
    """Describe an item that has a public post."""
    return snapshot.cached_for_item(_DESCRIBERS[snapshot.undated_are_older], item)


def _describe(undated_are_older: bool, snapshot: Snapshot, item: int) -> Description:
    start, stop = snapshot.by_item.starts(np.array([item, item + 1])).tolist()
    posts = snapshot.by_item.at(np.arange(start, stop, -((start - stop) // _POSTS_READ)))
    if not undated_are_older:
        posts = np.roll(posts, -np.count_nonzero(snapshot.time.take(posts) == LONG_AGO))
    posts[0] = snapshot.first_posts(np.array([item]))[0]  # A sample may have missed it.
    ids, titles = snapshot.posts.ids.take(posts).tolist(), snapshot.title.take(posts).tolist()
    votes = Counter(filter(None, titles))
    # Both a Counter and `max` prefer what came first, which is the earliest post.
    title = max(votes, key=votes.__getitem__, default=0)
    if votes[title] < 2 and title not in titles[:_FIRST_SAVERS]:
        title = 0
    titled = titles.index(title)

    rows, uses = (column.tolist() for column in snapshot.tags_of.gather(posts))
    tags: list[ShownTag] = []
    room = _SHARED_TAGS
    for tag, people in Counter(uses).most_common():
        use = uses.index(tag)
        if rows[use] != rows[0] or rows[0] >= _FIRST_SAVERS:
            if people < 2:  # The first person's tags lead those that only one person gave.
                break
            if (room := room - 1) < 0:
                continue
        tags.append(ShownTag(tag, people, ids[rows[use]], use - rows.index(rows[use])))
    named = frozenset([ids[0], ids[titled], *(tag.post for tag in tags)])
    return Description(ids[0], ids[titled], int(posts[titled]), title, tuple(tags), named)


_DESCRIBERS = {order: partial(_describe, order) for order in (False, True)}
"""A cached description outlasts its snapshot, so each order of the posts has a cache of its own."""
