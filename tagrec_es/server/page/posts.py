"""Picks out the posts that the screens show, so that a browser need not fetch all of a user's."""

from __future__ import annotations

from dataclasses import replace

from msgspec import Struct

from tagrec_es.post import ImportedPost, Post
from tagrec_es.recommender import Recommender
from tagrec_es.schema.analysis import MAX_ANALYSED
from tagrec_es.schema.links import canonical_item

_MOST_RECENT = 4


class OfUser(Struct, forbid_unknown_fields=True):
    """The arguments that name a user."""

    user: str


class OfItem(OfUser):
    """The arguments that name one of a user's posts."""

    item: str


class NewPost(OfItem):
    """What the save form holds, apart from its tags."""

    private: bool
    title: str = ""
    text: str = ""
    url: str = ""


def recent(recommender: Recommender, asked: OfUser) -> dict[str, object]:
    """Return a user's newest `posts`, and whether the user `shares` most posts with the public."""
    posts = list(recommender.posts(asked.user))
    newest = [_shortened(post) for post in reversed(posts[-_MOST_RECENT:])]
    return {"posts": newest, "shares": 2 * sum(not post.private for post in posts) > len(posts)}


def untagged(recommender: Recommender, asked: OfUser) -> list[Post]:
    """Return a user's untagged posts, newest first."""
    return [_shortened(post) for post in recommender.posts(asked.user) if not post.tags][::-1]


def find(recommender: Recommender, asked: OfItem) -> Post | None:
    """Return the user's post of an item, or else one that has the item as its link, or else None."""
    item, posts = canonical_item(asked.item), list(recommender.posts(asked.user))
    found = [post for post in posts if canonical_item(post.item) == item]
    found = found or [post for post in posts if post.url and canonical_item(post.url) == item]
    return _shortened(found[0]) if found else None


def create(recommender: Recommender, asked: NewPost) -> dict[str, object]:
    """Store an untagged post unless the user has the item. Return the `post` and if it was `created`."""
    # If a private post of the item is stored right after the look-up, an `ImportedPost` keeps it private.
    post = ImportedPost(
        asked.user, asked.item, title=asked.title, text=asked.text, private=asked.private, url=asked.url
    )
    if stored := find(recommender, asked):
        return {"post": stored, "created": False}
    recommender.add([post])
    return {"post": _shortened(post), "created": True}


def _shortened(post: Post) -> Post:
    """Drop the part of a long text that suggestions do not read. The page never writes a text back."""
    return replace(post, text=post.text[:MAX_ANALYSED]) if len(post.text) > MAX_ANALYSED else post
