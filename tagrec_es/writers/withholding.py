"""Decide which tags a record of a person's own file must not gain.

The file decides who will see a new tag, since a post may be private in the store and public in its manager
or on its blog. A tag may go to a record that is at least as hidden as the tag has been so far.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from tagrec_es.post import Post, tag_key, without_separators


class Secrecy(IntEnum):
    """How hidden a record or a tag is."""

    PUBLIC = 0
    UNMARKED = 1
    IN_DOUBT = 2
    PRIVATE = 3


class Use(NamedTuple):
    """The tags of one record, and the stored posts of its item."""

    secrecy: Secrecy
    tags: Collection[str]
    private_tags: Collection[str]
    posts: Sequence[Post]


class Withholding:
    """Knows how hidden each tag is. Tags are compared without case and separators."""

    def __init__(self, uses: Sequence[Use], posts: Sequence[Post], absent: Sequence[Post]) -> None:
        # Each of these steps overrides the ones before it.
        self._secrecy = dict.fromkeys(_stored(absent), Secrecy.UNMARKED)
        for use in uses:
            if use.secrecy == Secrecy.UNMARKED:  # The tags are about to be in the open.
                self._secrecy |= dict.fromkeys(_stored(use.posts) - _private(use.posts), Secrecy.PUBLIC)
        for secrecy in (Secrecy.IN_DOUBT, Secrecy.PRIVATE):
            gaining = (post for use in uses if use.secrecy == secrecy for post in use.posts)
            self._secrecy |= dict.fromkeys(_stored(gaining), secrecy)
        in_file = _in_file(uses)
        self._secrecy |= dict.fromkeys(_new_names(uses, in_file, _stored(posts)), Secrecy.PUBLIC)
        self._secrecy |= dict.fromkeys(
            _keys(tag for post in posts for tag in post.public_tags), Secrecy.PUBLIC
        )
        self._secrecy |= in_file

    def forbids(self, use: Use, spellings: Iterable[str]) -> bool:
        """Return whether a tag, in any of its spellings, must be kept off a record."""
        keys = _keys(spellings)
        is_hidden = any(self._secrecy.get(key, Secrecy.PUBLIC) > use.secrecy for key in keys)
        return is_hidden or not keys.isdisjoint(_private(use.posts))


def _in_file(uses: Sequence[Use]) -> dict[str, Secrecy]:
    """Return the secrecy of the file's tags, which is that of their most open use."""
    found: dict[str, Secrecy] = {}
    for use in uses:
        private = _keys(use.private_tags)
        for key in _keys(use.tags):
            secrecy = Secrecy.PUBLIC if use.secrecy == Secrecy.UNMARKED else use.secrecy
            found[key] = min(found.get(key, Secrecy.PRIVATE), Secrecy.PRIVATE if key in private else secrecy)
    return found


def _new_names(uses: Sequence[Use], in_file: Mapping[str, Secrecy], stored: set[str]) -> set[str]:
    """Return the tags that have replaced a public tag on all of its posts, if it had more than one."""
    successors: dict[str, set[str]] = {}
    counts: Counter[str] = Counter()
    for use in {use.posts[0].item: use for use in uses if use.posts}.values():
        for old in _keys(use.tags) - stored:
            gained = _stored(use.posts)
            successors[old] = successors.get(old, gained) & gained
            counts[old] += 1
    renamed = (old for old in successors if counts[old] > 1 and in_file[old] == Secrecy.PUBLIC)
    return {key for old in renamed for key in successors[old]}


def _keys(tags: Iterable[str]) -> set[str]:
    return {without_separators(tag_key(tag)) for tag in tags}


def _stored(posts: Iterable[Post]) -> set[str]:
    return _keys(tag for post in posts for tag in post.tags)


def _private(posts: Iterable[Post]) -> set[str]:
    return _keys(tag for post in posts for tag in post.private_tags)
