"""Picks out the posts that the screens show, so that a browser need not fetch all of a user's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from msgspec import Struct

from tagrec_es.post import Post
from tagrec_es.recommender import Recommender
from tagrec_es.schema.analysis import MAX_ANALYSED
from tagrec_es.schema.links import canonical_item, without_tracking

_MOST_RECENT = 4


class UserRequest(Struct, forbid_unknown_fields=True):
    """The arguments that name a user."""

    user: str


class PostRequest(UserRequest):
    """The arguments that name one of a user's posts."""

    item: str


def recent(recommender: Recommender, request: UserRequest) -> dict[str, object]:
    """Return a user's newest `posts`, and whether the user's posts are `mostly_public`."""
    posts = list(recommender.posts(request.user))
    newest = [shortened(post) for post in reversed(posts[-_MOST_RECENT:])]
    return {"posts": newest, "mostly_public": 2 * sum(not post.private for post in posts) > len(posts)}


def untagged(recommender: Recommender, request: UserRequest) -> list[Post]:
    """Return a user's untagged posts, newest first."""
    return [shortened(post) for post in recommender.posts(request.user) if not post.tags][::-1]


def find(recommender: Recommender, request: PostRequest) -> Post | None:
    """Return the user's post of an item, if there is one. This reads all of the user's posts."""
    return post_of(request.item, list(recommender.posts(request.user)))


def post_of(item: str, posts: Sequence[Post]) -> Post | None:
    """Return the post of an item, or else one that results show with the item as its link, or else None."""
    wanted = canonical_item(item)
    found = [post for post in posts if canonical_item(post.item) == wanted]
    found = found or [post for post in posts if wanted in _links(post)]
    return shortened(found[0]) if found else None


def _links(post: Post) -> set[str]:
    links = [link for link in (post.item, post.url) if link]
    return set(map(canonical_item, [*links, *map(without_tracking, links)]))


def shortened(post: Post) -> Post:
    """Drop the part of a long text that suggestions do not read. The page never writes a text back."""
    return replace(post, text=post.text[:MAX_ANALYSED]) if len(post.text) > MAX_ANALYSED else post
