"""Finds the tags that a user has used only in private, so that the page publishes none of them unnoticed."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from tagrec_es.curation.merging import Merge
from tagrec_es.post import Post, tag_key, without_separators
from tagrec_es.recommender import Recommender
from tagrec_es.recommender.backlog import private_keys
from tagrec_es.server.page.posts import UserRequest
from tagrec_es.tags.query import TagFilters
from tagrec_es.vocabulary import Vocabulary


class MergeRequest(UserRequest):
    """A merge of the user's own tags, or else of everybody's public tags."""

    tags: tuple[str, ...]
    into: str
    everybody: bool


def private_tags(recommender: Recommender, request: UserRequest) -> list[str]:
    """Return every spelling of the tags that a user has used only in private."""
    return used_only_in_private(list(recommender.posts(request.user)))


def preview_merge(recommender: Recommender, request: MergeRequest) -> dict[str, int]:
    """Count what a merge would do.

    Returns:
        How many posts would be `changed`, and on how many of the user's a private name would be `published`.
    """
    owner = None if request.everybody else request.user
    changed = recommender.merge_tags(request.tags, request.into, user=owner, dry_run=True)
    posts, merge = list(recommender.posts(request.user)), Merge.of(request.tags, request.into, owner)

    def showing_the_name(some: Iterable[Post]) -> int:
        return sum(tag_key(merge.into) in map(tag_key, post.public_tags) for post in some)

    is_private = kept_private(recommender, [merge.into], posts) and not showing_the_name(posts)
    published = showing_the_name(map(merge.applied_to, posts)) if is_private else 0
    return {"changed": changed, "published": published}


def used_only_in_private(posts: Collection[Post]) -> list[str]:
    """Return every spelling of the tags that are public on none of the posts."""
    public = {tag_key(tag) for post in posts for tag in post.public_tags}
    return sorted({tag for post in posts for tag in post.tags if tag_key(tag) not in public})


def kept_private(recommender: Recommender, tags: Iterable[str], posts: Collection[Post]) -> tuple[str, ...]:
    """Return those of some tags that `retag` would store as private, given all of a user's posts."""
    filters = TagFilters.of({}).with_vocabulary(Vocabulary(recommender.vocabulary()))
    private = private_keys(posts, filters)
    return tuple(tag for tag in tags if without_separators(filters.key(tag)) in private)
