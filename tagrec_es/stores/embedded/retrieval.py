"""Answers each kind of retrieval request from the index in memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import (
    CommonTags,
    HostPosts,
    ItemPosts,
    KnownStems,
    Matches,
    Request,
    SimilarPosts,
    TagCounts,
    TaggedPosts,
    TagStatistics,
    TagUsage,
    TagUsers,
    UserPosts,
)
from tagrec_es.stores.embedded.memory_index import NOBODY, MemoryIndex, PostingLists
from tagrec_es.stores.scoring import newest, query_weights


def answer(request: Request[Any], index: MemoryIndex) -> Any:
    """Return the result of one request."""
    return _ANSWERS[type(request)](request, index)


def _similar_posts(request: SimilarPosts, index: MemoryIndex) -> Matches:
    user = _hash(request.user)
    weights = query_weights(request, *(index.text.statistics(request.terms, owner) for owner in (None, user)))
    without = user if request.others_only else NOBODY
    return weights.matches(
        index.hits(weights.community, None, request.community, without, untagged=request.untagged),
        index.hits(weights.personal, user, request.personal, untagged=request.untagged),
    )


def _user_posts(request: UserPosts, index: MemoryIndex) -> list[PostRecord]:
    return list(islice(index.own(_hash(request.user)).newest(), request.limit))


def _item_posts(request: ItemPosts, index: MemoryIndex) -> list[PostRecord]:
    return [] if request.item is None else list(islice(index.public.of_item(request.item), request.limit))


def _host_posts(request: HostPosts, index: MemoryIndex) -> list[PostRecord]:
    return _newest_visible(index, request.user, PostingLists.of_host, [request.host], request.limit)


def _tagged_posts(request: TaggedPosts, index: MemoryIndex) -> list[PostRecord]:
    return _newest_visible(index, request.user, PostingLists.of_tag, request.keys, request.limit)


def _common_tags(request: CommonTags, index: MemoryIndex) -> TagCounts:
    if not request.limit:
        return TagCounts()
    scopes = index.public, index.own(_hash(request.user))
    return TagCounts(*(lists.commonest(request.prefix, request.limit) for lists in scopes))


def _known_stems(request: KnownStems, index: MemoryIndex) -> frozenset[str]:
    public, own = index.public.spellings, index.own(_hash(request.user)).spellings
    return frozenset(stem for stem in request.stems if stem in public or stem in own)


def _tag_statistics(request: TagStatistics, index: MemoryIndex) -> TagUsage:
    scopes = index.public.spellings, index.own(_hash(request.user)).spellings
    return TagUsage(*({stem: counts[stem] for stem in request.stems if stem in counts} for counts in scopes))


def _tag_users(request: TagUsers, index: MemoryIndex) -> Mapping[str, frozenset[object]]:
    found = {}
    for key in request.keys if request.limit else ():
        users: set[object] = set()
        for record in index.public.of_tag(key):
            users.add(record.user)
            if len(users) == request.limit:
                break
        if users:
            found[key] = frozenset(users)
    return found


_ANSWERS: dict[type, Callable[[Any, MemoryIndex], Any]] = {
    SimilarPosts: _similar_posts,
    UserPosts: _user_posts,
    ItemPosts: _item_posts,
    HostPosts: _host_posts,
    TaggedPosts: _tagged_posts,
    CommonTags: _common_tags,
    KnownStems: _known_stems,
    TagStatistics: _tag_statistics,
    TagUsers: _tag_users,
}


def _hash(user: str | None) -> int:
    return NOBODY if user is None else short_hash(user)


def _newest_visible(
    index: MemoryIndex,
    name: str | None,
    listed: Callable[[PostingLists, str], Iterator[PostRecord]],
    keys: Iterable[str],
    limit: int,
) -> list[PostRecord]:
    """Return the newest posts on some lists, taken from other people's public posts and the user's own."""
    user = _hash(name)
    records: list[PostRecord] = []
    for key in keys:
        records += islice((record for record in listed(index.public, key) if record.user != user), limit)
        records += islice(listed(index.own(user), key), limit)
    return newest(records, limit)
