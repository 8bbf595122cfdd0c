"""Picks out the posts and reactions that the screens show, so that a browser need not fetch all of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from msgspec import Struct

from tagrec_es.post import Post
from tagrec_es.reaction import Kind
from tagrec_es.recommender import Recommender
from tagrec_es.schema.analysis import MAX_ANALYSED
from tagrec_es.schema.links import canonical_item, listed_form

_MOST_RECENT = _MOST_RELATED = 4
_REPOST_REASONS = frozenset({"same-title", "same-link"})


class UserRequest(Struct, forbid_unknown_fields=True):
    """The arguments that name a user."""

    user: str


class PostRequest(UserRequest):
    """The arguments that name one of a user's posts."""

    item: str


class RelatedRequest(UserRequest):
    """An item, or a draft whose reposts alone are wanted."""

    item: str | None = None
    title: str = ""
    url: str = ""


class ReactionsRequest(UserRequest):
    """A kind of reaction, and the only item of interest if there is one."""

    kind: Kind
    item: str | None = None


def recent(recommender: Recommender, request: UserRequest) -> dict[str, object]:
    """Return a user's newest `posts`, and whether the user's posts are `mostly_public`."""
    posts = list(recommender.posts(request.user))
    newest = [_shortened(post) for post in reversed(posts[-_MOST_RECENT:])]
    return {"posts": newest, "mostly_public": 2 * sum(not post.private for post in posts) > len(posts)}


def untagged(recommender: Recommender, request: UserRequest) -> list[Post]:
    """Return a user's untagged posts, newest first."""
    return [_shortened(post) for post in recommender.posts(request.user) if not post.tags][::-1]


def related(recommender: Recommender, request: RelatedRequest) -> list[dict[str, object]]:
    """Return each `result` of `similar_items`, the user's `own` post of it, and whether it `is_liked`."""
    results = recommender.similar_items(
        request.item, title=request.title, url=request.url, user=request.user, limit=_MOST_RELATED
    )
    if request.title or request.url:
        results = [one for one in results if any(reason.kind in _REPOST_REASONS for reason in one.reasons)]
    if not results:
        return []
    own = by_link(list(map(_shortened, recommender.posts(request.user))))
    liked = set(map(listed_form, reacted(recommender, ReactionsRequest(request.user, "like"))))
    return [
        {"result": one, "own": own.get(canonical_item(one.item)), "is_liked": listed_form(one.item) in liked}
        for one in results
    ]


def reacted(recommender: Recommender, request: ReactionsRequest) -> list[str]:
    """Return the items to which a user has reacted in one way, newest first."""
    items = [one.item for one in recommender.reactions(request.user) if one.kind == request.kind][::-1]
    return [item for item in items if request.item is None or listed_form(item) == listed_form(request.item)]


def by_link(posts: Sequence[Post]) -> dict[str, Post]:
    """Return some posts by their canonical items, and also by the links under which results show them."""
    links = ((link, post) for post in reversed(posts) for link in (post.item, post.url) if link)
    shown = {form: post for link, post in links for form in (canonical_item(link), listed_form(link))}
    return shown | {canonical_item(post.item): post for post in posts}


def _shortened(post: Post) -> Post:
    """Drop the part of a long text that suggestions do not read. A post is edited only as `find` gives it."""
    return replace(post, text=post.text[:MAX_ANALYSED]) if len(post.text) > MAX_ANALYSED else post
