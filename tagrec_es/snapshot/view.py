"""What one caller may see, and the answers to the requests that need no store.

A caller sees the public snapshot and their own posts. Nothing private of anybody else's is in either, so no
code that reads a view has to decide what is visible.
"""

from __future__ import annotations

from collections.abc import Collection
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from tagrec_es.schema.completion import typed_form
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import (
    CommonTags,
    ItemPosts,
    Request,
    SiteMatches,
    SitePosts,
    TagCounts,
    TaggedPosts,
    TagStatistics,
    TagUsage,
    TagUsers,
    UserPosts,
)
from tagrec_es.schema.sites import site_hash
from tagrec_es.snapshot.own_tags import OwnTags
from tagrec_es.snapshot.profile import Profile
from tagrec_es.snapshot.snapshot import Snapshot
from tagrec_es.snapshot.tagged_posts import OwnPosts, newest_public
from tagrec_es.stores.scoring import newest


class View(NamedTuple):
    """All that is public at one moment, with the caller's own posts and reactions."""

    snapshot: Snapshot
    profile: Profile
    reactions: Profile

    @property
    def own_tags(self) -> OwnTags:
        """The caller's tags, private ones included."""
        return self.profile.own_tags(self.snapshot.tag_table.tag_stems)

    def answer(self, request: Request[Any]) -> Any:
        """Return the result of any request but a `StoreRequest`."""
        match request:
            case UserPosts():
                return self.profile.cached(OwnPosts).newest(request.limit)
            case ItemPosts():
                return self._item_posts(request)
            case SitePosts():
                return self._site_posts(request)
            case TaggedPosts():
                return self._tagged_posts(request)
            case CommonTags():
                return self._common_tags(request)
            case TagStatistics(stems=stems):
                return TagUsage(self.snapshot.tag_table.spellings(stems), self.own_tags.spellings(stems))
            case TagUsers():
                tags = self.snapshot.tags.find(list(map(short_hash, request.keys)))
                return len(np.unique(self.snapshot.user.take(self.snapshot.by_tag.gather(tags).column)))
        raise TypeError(f"a tag method cannot ask for {type(request).__name__}")

    def _item_posts(self, request: ItemPosts) -> list[PostRecord]:
        snapshot, limit = self.snapshot, request.limit
        posts: list[PostRecord] = []
        for hashed in request.hashes:
            posts += newest_public(snapshot, snapshot.posts_of, snapshot.items.get(hashed), limit)
            posts += newest_public(snapshot, snapshot.by_facet, snapshot.facets.get(hashed), limit)
        return newest(posts, limit)

    def _site_posts(self, request: SitePosts) -> SiteMatches:
        snapshot, own, limit = self.snapshot, self.profile.cached(OwnPosts), request.limit
        closest: dict[int, tuple[PostRecord, str]] = {}
        for site in reversed(request.sites):
            if len(closest) < limit:
                hashed, left_out = site_hash(site), self._left_out(request.without)
                theirs = newest_public(
                    snapshot, snapshot.by_facet, snapshot.facets.get(hashed), limit, left_out
                )
                for post in newest(theirs + own.with_facet(hashed, limit), limit):
                    closest.setdefault(post.id, (post, site))
        return SiteMatches(*zip(*islice(closest.values(), limit), strict=True))

    def _tagged_posts(self, request: TaggedPosts) -> list[PostRecord]:
        snapshot, limit = self.snapshot, request.limit
        posts: list[PostRecord] = []
        for hashed in map(short_hash, request.keys):
            left_out = self._left_out(request.without)
            posts += newest_public(snapshot, snapshot.by_tag, snapshot.tags.get(hashed), limit, left_out)
            posts += self.profile.cached(OwnPosts).with_tag(hashed, limit)
        return newest(posts, limit)

    def _common_tags(self, request: CommonTags) -> TagCounts:
        if not request.limit:
            return TagCounts()
        typed, limit, by_people = typed_form(request.prefix), request.limit, request.by_people
        public = self.snapshot.tag_table.commonest(typed, limit, by_people=by_people)
        return TagCounts(
            {tag.key: tag.posts for tag in public},
            self.own_tags.commonest(typed, limit),
            {tag.key: tag.people for tag in public if by_people},
        )

    def _left_out(self, users: Collection[int]) -> tuple[int, ...]:
        """Return some users and the caller, whose own posts come from their profile."""
        return self.profile.user, *users
