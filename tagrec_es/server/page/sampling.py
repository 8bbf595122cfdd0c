"""Puts the invented sample in its namespace."""

from __future__ import annotations

from msgspec import Struct

from tagrec_es import sample
from tagrec_es.errors import InputError
from tagrec_es.reaction import KINDS
from tagrec_es.recommender import Recommender


class FillRequest(Struct, forbid_unknown_fields=True):
    """Whether to take back every change that has been made to the sample."""

    reset: bool = False


def fill(recommender: Recommender, request: FillRequest) -> str:
    """Store the sample if its namespace is empty or is to be reset, and return the user to begin with.

    Raises:
        InputError: The namespace holds somebody's own posts, which must not pass for the sample or be reset.
    """
    posts = sample.untidy_posts()
    if not recommender.users(limit=1):
        recommender.add(posts)
    elif {post.item for post in recommender.posts(sample.USER)}.isdisjoint(post.item for post in posts):
        raise InputError(f"{recommender.location} holds other posts, so the sample cannot be kept there")
    elif request.reset:
        recommender.sync_reactions([], kinds=KINDS, force=True)
        recommender.sync(posts, force=True)
        for user in (None, *{post.user for post in posts}):
            for group in recommender.ignored_duplicates(user):
                recommender.unignore_duplicates(group, user=user)
    return sample.USER
