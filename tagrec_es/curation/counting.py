"""Counts exactly how many posts and how many people use each tag."""

from __future__ import annotations

import numpy as np

from tagrec_es.curation.uses import tag_uses
from tagrec_es.post import tag_key
from tagrec_es.results import TagInfo
from tagrec_es.snapshot.arrays import Ints, count_distinct
from tagrec_es.snapshot.views import Views


def count_tags(views: Views, user: str | None) -> list[TagInfo]:
    """Count the public tags, or all of one user's, and list the commonest first.

    Tags that differ only in case are one tag, which is spelt as most people spell it.
    """
    uses = tag_uses(views.store, views.of(user, catch_up=True), user)
    by_spelling = sorted(count_uses(uses.spellings, uses.spelling, uses.user), key=commonest_first)
    best = {tag_key(info.tag): info.tag for info in reversed(by_spelling)}
    if len(best) == len(by_spelling):
        return by_spelling
    numbers = {key: number for number, key in enumerate(best)}
    keys = np.array([numbers.get(tag_key(spelling), 0) for spelling in uses.spellings], np.intp)
    return sorted(count_uses(list(best.values()), keys.take(uses.spelling), uses.user), key=commonest_first)


def count_uses(names: list[str], tags: Ints, users: Ints) -> list[TagInfo]:
    """Count the posts and the people of each tag that is in use, given the tag and the user of each use."""
    posts, people = np.bincount(tags, minlength=len(names)), count_distinct(tags, users, len(names))
    return [info for info in map(TagInfo, names, posts.tolist(), people.tolist()) if info.posts]


def commonest_first(info: TagInfo) -> tuple[int, int, str]:
    """Order tags by their people and then by their posts, so that no one account decides the order."""
    return -info.users, -info.posts, info.tag
