"""Counts exactly how many posts and how many people use each tag."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

from tagrec_es.post import tag_key
from tagrec_es.results import TagInfo

Numbers = NDArray[np.int64]


def count_tags(posts: Iterable[tuple[str, Sequence[str]]]) -> list[TagInfo]:
    """Count the tags of some posts, each given as its owner and its tags, and list the commonest first.

    Tags that differ only in case are one tag, which is spelt as most people spell it.
    """
    spellings, owners = _numbering(), _numbering()
    used, used_by = array("q"), array("q")  # These hold the spelling and the owner of each use of a tag.
    for owner, tags in posts:
        used.extend(map(spellings.__getitem__, tags))
        used_by.extend([owners[owner]] * len(tags))
    keys = _numbering()
    key_of = np.array([keys[tag_key(spelling)] for spelling in spellings], np.int64)
    uses, users = np.frombuffer(used, np.int64), np.frombuffer(used_by, np.int64)
    by_spelling = sorted(map(TagInfo, spellings, *_posts_and_people(uses, users)), key=commonest_first)
    best = {tag_key(info.tag): info.tag for info in reversed(by_spelling)}
    by_key = map(TagInfo, map(best.__getitem__, keys), *_posts_and_people(key_of[uses], users))
    return sorted(by_key, key=commonest_first)


def commonest_first(info: TagInfo) -> tuple[int, int, str]:
    """Order tags by their people and then by their posts, so that no one account decides the order."""
    return -info.users, -info.posts, info.tag


def _numbering() -> dict[str, int]:
    """Return a dict that gives each new string the next number."""
    return defaultdict(count().__next__)


def _posts_and_people(tags: Numbers, users: Numbers) -> tuple[list[int], list[int]]:
    """Return each tag's numbers of uses and of different users, given the tag and the user of each use."""
    return np.bincount(tags).tolist(), np.bincount(np.unique(tags << 32 | users) >> 32).tolist()
