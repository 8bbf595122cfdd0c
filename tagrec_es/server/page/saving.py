"""Changes one post, on condition that it is still as the page showed it.

Every call answers as `find` does, so the page can use `find` in the place of an answer that was lost.
"""

from __future__ import annotations

from starlette.exceptions import HTTPException

from tagrec_es.post import ImportedPost, Post, field_values
from tagrec_es.recommender import Recommender
from tagrec_es.schema.links import canonical_item, listed_form
from tagrec_es.server.page.posts import PostRequest, by_link
from tagrec_es.server.page.private_tags import used_only_in_private, with_private_tags


class ReplaceRequest(PostRequest):
    """The post that the store must have now, and the one that it is to have. None stands for no post."""

    expected: Post | None
    post: Post | None
    is_undo: bool = False


class RetagRequest(PostRequest):
    """A post's new tags, and those that it must have now."""

    tags: tuple[str, ...]
    expected: tuple[str, ...]


def find(recommender: Recommender, request: PostRequest) -> dict[str, object]:
    """Return the user's `post` of an item or None, and the user's `private_tags`."""
    posts = list(recommender.posts(request.user))
    post = by_link(posts).get(canonical_item(request.item))
    return {"post": post, "private_tags": used_only_in_private(recommender, posts)}


def replace_post(recommender: Recommender, request: ReplaceRequest) -> dict[str, object]:
    """Create, edit or delete a post. A tag that the user has used only in private stays private."""
    posts = list(recommender.posts(request.user))
    stored, post = by_link(posts).get(canonical_item(request.item)), request.post
    if stored != request.expected:
        change = "changed" if stored else "deleted"
        raise HTTPException(
            409, f"the post has been {change} meanwhile" if request.expected else "this link is saved already"
        )
    if post:
        post = post if request.is_undo else with_private_tags(recommender, post, stored, posts)
        if not (request.is_undo or (stored and stored.private)):
            # If another call makes the post private right now, it stays so.
            post = ImportedPost(*field_values(post), auto_time=post.auto_time)
        recommender.add([post])
    elif stored and recommender.remove(stored.user, stored.item) > 1:
        # `remove` also takes the user's posts of the link with a click id, which the page shows apart.
        link = canonical_item(stored.item)
        others = (other for other in posts if other is not stored)
        recommender.add([other for other in others if listed_form(other.item) == link])
    return find(recommender, request)


def retag(recommender: Recommender, request: RetagRequest) -> dict[str, object]:
    """Change nothing but a post's tags."""
    if not recommender.retag(request.user, request.item, request.tags, expected=request.expected):
        raise HTTPException(409, "it has been tagged or removed elsewhere, so it was left alone")
    return find(recommender, request)
