"""Answers each kind of retrieval request with a query plan."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tagrec_es.concurrency.lockstep import run, together
from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import (
    CommonTags,
    DismissedItems,
    ItemPosts,
    PostVectors,
    Request,
    SimilarPosts,
    SiteMatches,
    SitePosts,
    TaggedPosts,
    TagStatistics,
    TagUsers,
    UserPosts,
)
from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.documents import NO_PUBLIC_TAGS, OWNERS_RECORD, UNTAGGED
from tagrec_es.stores.cluster.search.cache import ResultCache
from tagrec_es.stores.cluster.search.common_tags import CommonTagFinder
from tagrec_es.stores.cluster.search.dismissals import dismissed_items
from tagrec_es.stores.cluster.search.index import FRESH, Index, Plan
from tagrec_es.stores.cluster.search.matches import Matcher
from tagrec_es.stores.cluster.search.queries import (
    NEWEST,
    any_of,
    either,
    posts_by,
    term,
    top,
)
from tagrec_es.stores.cluster.search.replies import records_of
from tagrec_es.stores.cluster.search.spellings import tag_users
from tagrec_es.stores.cluster.search.tag_statistics import TagChanges, TagStatisticsCache
from tagrec_es.stores.cluster.search.vectors import post_vectors
from tagrec_es.stores.cluster.tag_fields import PRIVATE_TAGS, PUBLIC_TAGS
from tagrec_es.stores.scoring import closest_sites, newest


class Retriever:
    """Answers batches of requests on one index, and holds what is cached about it."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._recent = ResultCache(FRESH)
        self._tag_statistics = TagStatisticsCache(index, self._recent)
        self._common_tags = CommonTagFinder(index, self._recent, self._tag_statistics)
        self._plans: dict[type, Callable[[Any], Plan[Any]]] = {
            SimilarPosts: Matcher(index, self._recent).similar_posts,
            UserPosts: _user_posts,
            ItemPosts: _item_posts,
            SitePosts: _site_posts,
            TaggedPosts: _tagged_posts,
            CommonTags: self._common_tags.common_tags,
            TagUsers: tag_users,
            PostVectors: post_vectors,
            DismissedItems: dismissed_items,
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
                self._common_tags.shortlists.clear()


def _user_posts(request: UserPosts) -> Plan[list[PostRecord]]:
    return _own_newest(request.user, {"match_all": {}}, request.limit)


def _item_posts(request: ItemPosts) -> Plan[list[PostRecord]]:
    query = either(*(any_of(field, request.hashes) for field in ("item", "url", "shown_item")))
    return _public_newest(query, request.limit if request.hashes else 0)


def _site_posts(request: SitePosts) -> Plan[SiteMatches]:
    if not (request.sites and request.limit):
        return SiteMatches()
    scored = [
        {"constant_score": {"filter": term("sites", site), "boost": position + 1}}
        for position, site in enumerate(request.sites)
    ]
    query, order = {"dis_max": {"queries": scored}}, ["_score", *NEWEST]
    searches = [top(_public(query, _left_out(request)), order, request.limit, "public_record")]
    if request.user is not None:
        searches.append(top(_own(query, request.user), order, request.limit, *OWNERS_RECORD))
    hits = [hit for reply in (yield searches) for hit in reply.hits]
    positions = (round(hit.sort[0]) - 1 for hit in hits)
    return closest_sites(request.sites, zip(positions, records_of(hits), strict=True), request.limit)


def _tagged_posts(request: TaggedPosts) -> Plan[list[PostRecord]]:
    limit = request.limit if request.keys else 0
    public, private = (any_of(fields.keys, request.keys) for fields in (PUBLIC_TAGS, PRIVATE_TAGS))
    theirs, own = yield from together(
        _public_newest(public, limit, _left_out(request)),
        _own_newest(request.user, either(public, private), limit),
    )
    return newest(theirs + own, limit)


def _left_out(request: SitePosts | TaggedPosts) -> list[Json]:
    return posts_by("" if request.user is None else long_hash(request.user), request.without)


def _public(query: Json, left_out: Sequence[Json]) -> Json:
    """Narrow a query to the posts that have public tags."""
    return {"bool": {"must": query, "must_not": [term("flags", NO_PUBLIC_TAGS), *left_out]}}


def _own(query: Json, user: str) -> Json:
    """Narrow a query to one user's tagged posts."""
    owned = term("owner", long_hash(user))
    return {"bool": {"must": query, "filter": owned, "must_not": term("flags", UNTAGGED)}}


def _public_newest(query: Json, limit: int, left_out: Sequence[Json] = ()) -> Plan[list[PostRecord]]:
    if not limit:
        return []
    [reply] = yield [top(_public(query, left_out), NEWEST, limit, "public_record")]
    return records_of(reply.hits)


def _own_newest(user: str | None, query: Json, limit: int) -> Plan[list[PostRecord]]:
    if user is None or not limit:
        return []
    [reply] = yield [top(_own(query, user), NEWEST, limit, *OWNERS_RECORD)]
    return records_of(reply.hits)
