"""Stores proposed tags on a person's posts, without undoing a later change or publishing a secret."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from tagrec_es.post import Post
from tagrec_es.results import Proposal
from tagrec_es.tags.query import TagFilters

if TYPE_CHECKING:
    from tagrec_es.recommender import Recommender

SURE_ENOUGH = 0.5
"""The least score of a tag that is stored, unless the caller sets another."""

_STEP = 1_000


def apply(
    recommender: Recommender, user: str, proposals: list[Proposal], filters: TagFilters
) -> list[Proposal]:
    """Proposing takes a while, so each step reads the posts again and leaves those that have changed."""
    done: list[Proposal] = []
    for at in range(0, len(proposals), _STEP):
        current = set(recommender.posts(user))
        secret = _secret(current, filters)
        step = [replace(p, stored=bool(p.tags) and p.post in current) for p in proposals[at : at + _STEP]]
        recommender.add(_tagged(each, secret, filters) for each in step if each.stored)
        done += step
    return done


def _secret(posts: Collection[Post], filters: TagFilters) -> set[str]:
    """The keys of the tags that the user has only used in private."""
    used = {filters.key(tag) for post in posts for tag in post.tags}
    return used - {filters.key(tag) for post in posts for tag in post.public_tags}


def _tagged(proposal: Proposal, secret: set[str], filters: TagFilters) -> Post:
    post, tags = proposal.post, tuple(each.tag for each in proposal.tags)
    hidden = () if post.private else tuple(tag for tag in tags if filters.key(tag) in secret)
    return replace(post, tags=tags, private_tags=hidden)
