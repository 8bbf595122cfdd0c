"""Stores what the save form and the review hold. Each call makes at most one write."""

from __future__ import annotations

from msgspec.structs import asdict

from tagrec_es.post import ImportedPost, Post
from tagrec_es.recommender import Recommender
from tagrec_es.server.page.posts import PostRequest, post_of, shortened
from tagrec_es.server.page.private_tags import used_only_in_private, with_private_tags


class CreateRequest(PostRequest):
    """What the save form holds."""

    private: bool
    tags: tuple[str, ...] = ()
    title: str = ""
    text: str = ""
    url: str = ""


class RetagRequest(PostRequest):
    """A post's new tags, and those that it must have now."""

    tags: tuple[str, ...]
    expected: tuple[str, ...]


def create(recommender: Recommender, request: CreateRequest) -> dict[str, object]:
    """Store a post unless the user has its item. A tag that the user has used only in private stays private.

    Returns:
        Whether the post was `written`, and the `post` that the store now has.
    """
    # If a private post of the item is stored right after the look-up, an `ImportedPost` keeps it private.
    post: Post = ImportedPost(**asdict(request))
    posts = list(recommender.posts(request.user))
    if stored := post_of(request.item, posts):
        return {"written": False, "post": stored}
    post = with_private_tags(recommender, post, posts)
    recommender.add([post])
    return {"written": True, "post": shortened(post)}


def retag(recommender: Recommender, request: RetagRequest) -> dict[str, object]:
    """Call `retag`, and read back what it did.

    Returns:
        Whether the tags were `written`, the `post` that the store now has, and the user's `private_tags`.
    """
    written = recommender.retag(request.user, request.item, request.tags, expected=request.expected)
    posts = list(recommender.posts(request.user))
    post = post_of(request.item, posts)
    return {"written": written, "post": post, "private_tags": used_only_in_private(recommender, posts)}
