"""Spells tags by a method's own hits, so that a method which only votes among hits needs no snapshot."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from tagrec_es.post import tag_key
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import OwnTaggedPosts, Retrieval
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.statistics import KeyStatistics

_OWN_POSTS = 10
"""How many of the user's posts are read to find how they spell a tag."""


def spellings_of_hits(
    query: TagQuery, keys: Collection[str], hits: Collection[PostRecord], statistics: KeyStatistics | None
) -> Retrieval[dict[str, str]]:
    """Return each tag's spelling: the user's own, else the saved list's, else that of most hits' people.

    The user's own come from `statistics` if a filter has needed those, and otherwise from the store.
    """
    listed = query.filters.vocabulary.tags
    others = _commonest(hits, keys) | {key: listed[key].name for key in keys if key in listed}
    if query.user is None:
        return others
    if statistics:
        return others | {
            key: statistics.spellings[key] for key in statistics.own if key in statistics.spellings
        }
    asker = short_hash(query.user)
    own = _commonest((post for post in hits if post.user == asker), keys)
    if missing := set(keys) - own.keys():
        [posts] = yield [OwnTaggedPosts(query.user, missing, _OWN_POSTS)]
        own |= _commonest(posts, missing)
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
