"""Keeps the groups of duplicates that a user, or the site, has chosen to ignore.

A group is stored as the hashes of its tags' keys. So a tag's words leave the store with its last post.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

import msgspec

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.post import tag_key
from tagrec_es.results import TagInfo
from tagrec_es.schema.artifacts import ignored_artifact
from tagrec_es.schema.ids import short_hash
from tagrec_es.stores.protocol import Store

Hashes = frozenset[int]


def group_of(tags: Iterable[str]) -> Hashes:
    """Check a caller's group of tags, and return its hashes."""
    group = frozenset(map(_hash, filter(None, checks.strings("tags", tags, checks.MAX_TAG, checks.MAX_TAGS))))
    if len(group) < 2:
        raise InputError("tags must have at least two different tags")
    return group


def ignore(store: Store, user: str | None, group: Hashes) -> None:
    """Store a group in the place of any that it contains."""

    def add(groups: list[Hashes]) -> list[Hashes]:
        if any(group <= other for other in groups):
            return groups
        groups = [other for other in groups if not other < group] + [group]
        if sum(map(len, groups)) > checks.MAX_LIST:
            raise InputError(
                f"the ignored groups would have over {checks.MAX_LIST:,} tags, which is the limit"
            )
        return groups

    _change(store, user, add)


def unignore(store: Store, user: str | None, group: Hashes) -> None:
    """Delete the stored groups that contain a group."""
    _change(store, user, lambda groups: [other for other in groups if not group <= other])


def without_ignored(store: Store, user: str | None, found: list[list[TagInfo]]) -> list[list[TagInfo]]:
    """Return the groups of duplicates that no ignored group contains."""
    by_tag: dict[int, list[Hashes]] = {}
    for group in _decoded(store.load(ignored_artifact(user))):
        for tag in group:
            by_tag.setdefault(tag, []).append(group)

    def is_ignored(tags: list[int]) -> bool:
        return any(group.issuperset(tags) for group in by_tag.get(tags[0], ()))

    return [group for group in found if not is_ignored([_hash(info.tag) for info in group])]


def ignored(store: Store, user: str | None, names: Iterable[str]) -> list[list[str]]:
    """Return the ignored groups that have at least two of some tags, latest first, in those tags' order."""
    known: dict[int, tuple[int, str]] = {}
    for position, name in enumerate(names):
        known.setdefault(_hash(name), (position, name))
    groups = reversed(_decoded(store.load(ignored_artifact(user))))
    spelt = ([name for _, name in sorted(known[tag] for tag in group if tag in known)] for group in groups)
    return [group for group in spelt if len(group) > 1]


def _change(store: Store, user: str | None, change: Callable[[list[Hashes]], list[Hashes]]) -> None:
    store.update(
        ignored_artifact(user), lambda stored: msgspec.json.encode(change(_decoded(stored))).decode()
    )


def _decoded(artifact: str | None) -> list[Hashes]:
    return msgspec.json.decode(artifact or "[]", type=list[Hashes])


def _hash(tag: str) -> int:
    return short_hash(tag_key(tag))
