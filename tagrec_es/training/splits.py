"""Ways to hold posts back. Each takes posts in any order, no two of one user and item.

Posts of unknown time count as the oldest.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from tagrec_es.post import Post
from tagrec_es.schema.ids import post_id
from tagrec_es.schema.links import canonical_item
from tagrec_es.schema.records import LONG_AGO

UNDATED_NOW = datetime(1970, 1, 1, tzinfo=UTC)
"""When an undated test post is taken to be made. Any fixed time will do: all before it is undated too."""


class Split(NamedTuple):
    """The posts that a method may see, and those that it is tested on. Both are oldest first."""

    train: list[Post]
    test: list[Post]


def seconds(post: Post) -> float:
    return LONG_AGO if post.time is None else post.time.timestamp()


def by_user(posts: Iterable[Post]) -> dict[str, list[Post]]:
    groups = defaultdict(list)
    for post in posts:
        groups[post.user].append(post)
    return dict(groups)


def newest_tagged(posts: Iterable[Post], percent: int = 20, most: int = 2_000) -> Split:
    """For tags: the last fifth of the tagged posts, and at most 2,000. Ties stay in the order given."""
    return _cut(_tagged(posts), percent, most)


def last_tagged_of_each_user(posts: Iterable[Post]) -> Split:
    """For tags: the last tagged post of each user who has another."""
    return _cut_each_user(_tagged(posts), lambda count: min(count - 1, 1))


def newest_of_each_user(posts: Iterable[Post], percent: int = 20) -> Split:
    """For items, as in the CIRTT paper: each user's newest fifth, rounded down."""
    return _cut_each_user(_timeline(posts), lambda count: count * percent // 100)


def newest_of_all(posts: Iterable[Post], percent: int = 10) -> Split:
    """For items: one cut in time for everyone, so that no method sees anybody's future."""
    ordered = _timeline(posts)
    return _cut(ordered, percent, len(ordered))


def _tagged(posts: Iterable[Post]) -> list[Post]:
    return sorted((post for post in posts if post.tags), key=seconds)


def _timeline(posts: Iterable[Post]) -> list[Post]:
    """Ties go by a hash. Files are often sorted by item, and a sequence method would learn that order."""
    return sorted(posts, key=lambda post: (seconds(post), post_id(post.user, canonical_item(post.item))))


def _cut(ordered: list[Post], percent: int, most: int) -> Split:
    at = len(ordered) - min(len(ordered) * percent // 100, most)
    return Split(ordered[:at], ordered[at:])


def _cut_each_user(ordered: Sequence[Post], held_back: Callable[[int], int]) -> Split:
    counts = Counter(post.user for post in ordered)
    left = {user: count - held_back(count) for user, count in counts.items()}
    split = Split([], [])
    for post in ordered:
        left[post.user] -= 1
        (split.train if left[post.user] >= 0 else split.test).append(post)
    return split
