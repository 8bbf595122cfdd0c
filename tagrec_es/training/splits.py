"""The ways to split posts into a training set and a test set.

The posts may come in any order, but no two may have the same user and item. Undated posts are the oldest.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import NamedTuple

from tagrec_es.post import Post
from tagrec_es.schema.ids import post_id
from tagrec_es.schema.links import canonical_item
from tagrec_es.schema.records import time_of

UNDATED_NOW = datetime(1970, 1, 1, tzinfo=UTC)
"""The time given to an undated test post. Any fixed time will do, since all earlier posts are undated too."""


class Split(NamedTuple):
    """The posts that a method may see, and those that it is tested on. Both are oldest first."""

    train: list[Post]
    test: list[Post]


def by_user(posts: Iterable[Post]) -> dict[str, list[Post]]:
    """Group posts by their user, keeping their order."""
    groups = defaultdict(list)
    for post in posts:
        groups[post.user].append(post)
    return dict(groups)


def newest_tagged(posts: Iterable[Post], percent: int = 20, most: int = 2_000) -> Split:
    """Hold back the newest fifth of the tagged posts, and at most 2,000. Ties keep the order given."""
    return _cut(_tagged(posts), percent, most)


def last_tagged_of_each_user(posts: Iterable[Post]) -> Split:
    """Hold back the last tagged post of each user who has another."""
    return _cut_each_user(_tagged(posts), lambda count: min(count - 1, 1))


def newest_of_each_user(posts: Iterable[Post], percent: int = 20) -> Split:
    """Hold back each user's newest fifth, rounded down, as the CIRTT paper does."""
    return _cut_each_user(_timeline(posts), lambda count: count * percent // 100)


def newest_of_all(posts: Iterable[Post], percent: int = 10) -> Split:
    """Hold back the newest tenth of all posts, so that no method sees anybody's future."""
    ordered = _timeline(posts)
    return _cut(ordered, percent, len(ordered))


def chosen(posts: Iterable[Post], is_tested: Callable[[Post], bool]) -> Split:
    """Hold back the posts that the caller chose. Ties keep the order given."""
    split = Split([], [])
    for post in sorted(posts, key=time_of):
        (split.test if is_tested(post) else split.train).append(post)
    return split


def _tagged(posts: Iterable[Post]) -> list[Post]:
    return sorted((post for post in posts if post.tags), key=time_of)


def _timeline(posts: Iterable[Post]) -> list[Post]:
    """Sort posts by time, and ties by a hash. Files are often sorted by item, which a method could learn."""
    ordered: list[Post] = []
    for _, group in groupby(sorted(posts, key=time_of), time_of):
        if len(tied := list(group)) > 1:
            tied.sort(key=lambda post: post_id(post.user, canonical_item(post.item)))
        ordered += tied
    return ordered


def _cut(ordered: list[Post], percent: int, most: int) -> Split:
    boundary = len(ordered) - min(len(ordered) * percent // 100, most)
    return Split(ordered[:boundary], ordered[boundary:])


def _cut_each_user(ordered: Sequence[Post], held_back: Callable[[int], int]) -> Split:
    counts = Counter(post.user for post in ordered)
    left = {user: count - held_back(count) for user, count in counts.items()}
    split = Split([], [])
    for post in ordered:
        left[post.user] -= 1
        (split.train if left[post.user] >= 0 else split.test).append(post)
    return split
