"""Answers each kind of retrieval request from the index in memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from tagrec_es.schema.completion import typed_form
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import (
    CommonTags,
    ItemPosts,
    Matches,
    Request,
    SimilarPosts,
    SiteMatches,
    SitePosts,
    TagCounts,
    TaggedPosts,
    TagStatistics,
    TagUsage,
    TagUsers,
    UserPosts,
)
from tagrec_es.stores.embedded.memory_index import NOBODY, MemoryIndex, PostingLists
from tagrec_es.stores.scoring import closest_sites, newest, query_weights


def answer(request: Request[Any], index: MemoryIndex) -> Any:
    """Return the result of one request."""
    return _ANSWERS[type(request)](request, index)


def _similar_posts(request: SimilarPosts, index: MemoryIndex) -> Matches:
    user = _hash(request.user)
    weights = query_weights(request, *(index.text.statistics(request.terms, owner) for owner in (None, user)))
    without = [*request.without, *[user] * request.others_only]
    return weights.matches(
        index.hits(weights.community, None, request.community, without, untagged=request.untagged),
        index.hits(weights.personal, user, request.personal, untagged=request.untagged),
    )


def _user_posts(request: UserPosts, index: MemoryIndex) -> list[PostRecord]:
    return list(islice(index.own(_hash(request.user)).newest(), request.limit))


def _item_posts(request: ItemPosts, index: MemoryIndex) -> list[PostRecord]:
    lists = (islice(index.public.of_item(hashed), request.limit) for hashed in request.hashes)
    return newest(chain.from_iterable(lists), request.limit)


def _site_posts(request: SitePosts, index: MemoryIndex) -> SiteMatches:
    posts = (
        (position, record)
        for position, site in enumerate(request.sites)
        for record in _newest_visible(index, request, PostingLists.of_site, [site])
    )
    return closest_sites(request.sites, posts, request.limit)


def _tagged_posts(request: TaggedPosts, index: MemoryIndex) -> list[PostRecord]:
    return _newest_visible(index, request, PostingLists.of_tag, request.keys)


def _common_tags(request: CommonTags, index: MemoryIndex) -> TagCounts:
    if not request.limit:
        return TagCounts()
    typed = typed_form(request.prefix)
    posts, people = index.public.tags.commonest(typed, request.limit, by_people=request.by_people)
    own, _ = index.own(_hash(request.user)).tags.commonest(typed, request.limit, by_people=False)
    return TagCounts(posts, own, people)


def _tag_statistics(request: TagStatistics, index: MemoryIndex) -> TagUsage:
    scopes = index.public.tags.spellings, index.own(_hash(request.user)).tags.spellings
    return TagUsage(*({stem: counts[stem] for stem in request.stems if stem in counts} for counts in scopes))


def _tag_users(request: TagUsers, index: MemoryIndex) -> Mapping[str, frozenset[object]]:
    users = {tag: islice(index.public.tags.users(tag), request.limit) for tag in request.spellings}
    return {spelling: found for spelling, some in users.items() if (found := frozenset[object](some))}


_ANSWERS: dict[type, Callable[[Any, MemoryIndex], Any]] = {
    SimilarPosts: _similar_posts,
    UserPosts: _user_posts,
    ItemPosts: _item_posts,
    SitePosts: _site_posts,
    TaggedPosts: _tagged_posts,
    CommonTags: _common_tags,
    TagStatistics: _tag_statistics,
    TagUsers: _tag_users,
}


def _hash(user: str | None) -> int:
    return NOBODY if user is None else short_hash(user)


def _newest_visible(
    index: MemoryIndex,
    request: SitePosts | TaggedPosts,
    listed: Callable[[PostingLists, str], Iterator[PostRecord]],
    keys: Iterable[str],
) -> list[PostRecord]:
    """Return the newest posts on some lists, taken from other people's public posts and the user's own."""
    user, limit = _hash(request.user), request.limit
    left_out = {user, *request.without}
    records: list[PostRecord] = []
    for key in keys:
        records += islice(
            (record for record in listed(index.public, key) if record.user not in left_out), limit
        )
        records += islice(listed(index.own(user), key), limit)
    return newest(records, limit)
