"""Spells tags by a method's own hits, so that a method which only votes among hits needs no snapshot."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from tagrec_es.post import tag_key
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import OwnTaggedPosts, Retrieval
from tagrec_es.tags.query import TagQuery

_OWN_POSTS = 10
"""How many of the user's posts are read at a time to find how they spell some tags."""


def spellings_of_hits(
    query: TagQuery, keys: Collection[str], hits: Collection[PostRecord]
) -> Retrieval[dict[str, str]]:
    """Return each tag's spelling: the user's own, else the saved list's, else that of most hits' people."""
    listed = query.filters.vocabulary.tags
    others = _commonest(hits, keys) | {key: listed[key].name for key in keys if key in listed}
    if query.user is None:
        return others
    asker = short_hash(query.user)
    own = _commonest((post for post in hits if post.user == asker), keys)
    while missing := set(keys) - own.keys():
        [posts] = yield [OwnTaggedPosts(query.user, missing, _OWN_POSTS)]
        own |= _commonest(posts, missing)
        if len(posts) < _OWN_POSTS or own.keys().isdisjoint(missing):
            break
    return others | own


def _commonest(posts: Iterable[PostRecord], keys: Collection[str]) -> dict[str, str]:
    """Return the spelling that the most people, and then the most posts, give each of some tags."""
    users: dict[str, Counter[int]] = defaultdict(Counter)
    for post in {post.id: post for post in posts}.values():
        for spelling in post.spellings or post.tags:
            if tag_key(spelling) in keys:
                users[spelling][post.user] += 1
    ranked = sorted(users, key=lambda spelling: (-len(users[spelling]), -users[spelling].total(), spelling))
    return {tag_key(spelling): spelling for spelling in reversed(ranked)}
