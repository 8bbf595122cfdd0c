"""Answers each kind of retrieval request with a query plan."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from tagrec_es.concurrency.lockstep import run, together
from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import (
    CommonTags,
    HostPosts,
    ItemPosts,
    KnownStems,
    Request,
    SimilarPosts,
    TaggedPosts,
    TagStatistics,
    TagUsers,
    UserPosts,
)
from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.documents import NO_PUBLIC_TAGS, OWNERS_RECORD, UNTAGGED
from tagrec_es.stores.cluster.search.cache import ResultCache
from tagrec_es.stores.cluster.search.common_tags import CommonTagFinder
from tagrec_es.stores.cluster.search.index import FRESH, Index, Plan
from tagrec_es.stores.cluster.search.matches import Matcher
from tagrec_es.stores.cluster.search.queries import (
    MAX_BUCKETS,
    NEWEST,
    aggregate,
    any_of,
    commonest,
    term,
    top,
    where,
)
from tagrec_es.stores.cluster.search.replies import records_of
from tagrec_es.stores.cluster.search.tag_statistics import TagChanges, TagStatisticsCache
from tagrec_es.stores.scoring import newest


class Retriever:
    """Answers batches of requests on one index, and holds what is cached about it."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._recent = ResultCache(FRESH)
        self._tag_statistics = TagStatisticsCache(index, self._recent)
        self._common_tags = CommonTagFinder(index, self._recent)
        self._plans: dict[type, Callable[[Any], Plan[Any]]] = {
            SimilarPosts: Matcher(index, self._recent).similar_posts,
            UserPosts: _user_posts,
            ItemPosts: _item_posts,
            HostPosts: _host_posts,
            TaggedPosts: _tagged_posts,
            CommonTags: self._common_tags.common_tags,
            KnownStems: self._tag_statistics.known_stems,
            TagUsers: _tag_users,
        }

    def retrieve(self, requests: Sequence[Request[Any]]) -> list[Any]:
        """Return each request's result. All the plans share their round trips."""
        statistics = [request for request in requests if isinstance(request, TagStatistics)]
        others = [
            self._plans[type(request)](request)
            for request in requests
            if not isinstance(request, TagStatistics)
        ]
        plan = together(self._tag_statistics.tag_statistics(statistics), together(*others))
        usages, results = map(iter, run(plan, self.index.search))
        return [next(usages if isinstance(request, TagStatistics) else results) for request in requests]

    @contextmanager
    def writing(self) -> Iterator[TagChanges]:
        """Wrap a write and its refresh, so that no cached result from before it is used afterwards."""
        changes = TagChanges()
        try:
            with self._tag_statistics.writing(changes):
                yield changes
        finally:
            self._recent.clear()
            if changes.assignments is None:
                self._common_tags.common_keys.clear()


def _user_posts(request: UserPosts) -> Plan[list[PostRecord]]:
    return _own_newest(request.user, {"match_all": {}}, request.limit)


def _item_posts(request: ItemPosts) -> Plan[list[PostRecord]]:
    return _public_newest(None, term("item", str(request.item)), 0 if request.item is None else request.limit)


def _host_posts(request: HostPosts) -> Plan[list[PostRecord]]:
    host, limit = term("host", request.host), request.limit if request.host else 0
    theirs, own = yield from together(
        _public_newest(request.user, host, limit), _own_newest(request.user, host, limit)
    )
    return newest(theirs + own, limit)


def _tagged_posts(request: TaggedPosts) -> Plan[list[PostRecord]]:
    limit = request.limit if request.keys else 0
    theirs, own = yield from together(
        _public_newest(request.user, any_of("tags", request.keys), limit),
        _own_newest(request.user, any_of("own_tags", request.keys), limit),
    )
    return newest(theirs + own, limit)


def _tag_users(request: TagUsers) -> Plan[Mapping[str, frozenset[object]]]:
    keys, per_search = (
        sorted(request.keys if request.limit else ()),
        max(MAX_BUCKETS // (request.limit + 1), 1),
    )
    users = {"aggs": {"users": commonest("owner", request.limit)}}
    replies = yield [
        aggregate(any_of("tags", some), {"tags": commonest("tags", len(some), some) | users})
        for some in (keys[start : start + per_search] for start in range(0, len(keys), per_search))
    ]
    return {
        tag["key"]: frozenset(user["key"] for user in tag["users"]["buckets"])
        for reply in replies
        for tag in reply.buckets("tags")
    }


def _owned_by(user: str) -> Json:
    return term("owner", long_hash(user))


def _public_newest(except_user: str | None, query: Json, limit: int) -> Plan[list[PostRecord]]:
    if not limit:
        return []
    left_out = [term("flags", NO_PUBLIC_TAGS)] + ([] if except_user is None else [_owned_by(except_user)])
    [reply] = yield [top(where(query, without=left_out), NEWEST, limit, "public_record")]
    return records_of(reply.hits)


def _own_newest(user: str | None, query: Json, limit: int) -> Plan[list[PostRecord]]:
    if user is None or not limit:
        return []
    [reply] = yield [
        top(where(query, _owned_by(user), without=[term("flags", UNTAGGED)]), NEWEST, limit, *OWNERS_RECORD)
    ]
    return records_of(reply.hits)
