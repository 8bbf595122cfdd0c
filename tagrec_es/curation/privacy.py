"""Decides which tags are private when the library or the page changes the tags of a user's post."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Set
from dataclasses import replace

from tagrec_es.post import Post, tag_key, with_privacy_of, without_separators
from tagrec_es.tags.query import TagFilters


def used_only_in_private(posts: Iterable[Post], filters: TagFilters) -> set[str]:
    """Return every spelling of the tags that are public on none of a user's posts, under any alias."""
    used: set[str] = set()
    public: set[str] = set()
    for post in posts:
        used.update(post.tags)
        public.update(post.public_tags)
    public_keys = set(map(filters.key, public))
    return {tag for tag in used if filters.key(tag) not in public_keys}


def shared_key(tag: str, filters: TagFilters) -> str:
    """Return the key that a tag shares with its aliases, and with the tags that differ only in separators."""
    return without_separators(filters.key(tag))


def private_keys(posts: Iterable[Post], filters: TagFilters) -> set[str]:
    """Return the shared keys of the tags that a user has used only in private."""
    return {shared_key(tag, filters) for tag in used_only_in_private(posts, filters)}


def retagged(stored: Post, tags: Iterable[str], private: Callable[[], Set[str]], filters: TagFilters) -> Post:
    """Return a post with other tags. `private` gives its user's `private_keys`, if they are needed.

    A tag that was private on the post stays so. A tag that is new there is private if the post has it in
    private under another name, or if the user has used it only in private.
    """
    tags, had = tuple(tags), set(map(tag_key, stored.tags))
    new = () if stored.private else (tag for tag in tags if tag_key(tag) not in had)
    on_post = {shared_key(tag, filters) for tag in stored.private_tags}
    hidden = tuple(tag for tag in new if (key := shared_key(tag, filters)) in on_post or key in private())
    return with_privacy_of(replace(stored, tags=tags, private_tags=hidden), stored)
