"""Finds the tags that a user has used only in private, so that the page publishes none of them unnoticed."""

from __future__ import annotations

from collections.abc import Iterable, Set
from dataclasses import replace

from tagrec_es.curation import privacy
from tagrec_es.curation.merging import Merge
from tagrec_es.post import Post, tag_key
from tagrec_es.recommender import Recommender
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
    return used_only_in_private(recommender, recommender.posts(request.user))


def preview_merge(recommender: Recommender, request: MergeRequest) -> dict[str, int]:
    """Count what a merge would do.

    Returns:
        How many posts would be `changed`, on how many of the user's a private name would be `published`, and
        on how many of them a public tag would be `hidden`, because the name that it gets is private.
    """
    owner = None if request.everybody else request.user
    changed = recommender.merge_tags(request.tags, request.into, user=owner, dry_run=True)
    posts, filters = list(recommender.posts(request.user)), _filters(recommender)
    merge = Merge.of(request.tags, request.into, owner).knowing(posts, filters)
    merged, name = list(map(merge.applied_to, posts)), {tag_key(merge.into)}

    def showing(keys: Set[str], some: Iterable[Post]) -> int:
        return sum(not keys.isdisjoint(map(tag_key, post.public_tags)) for post in some)

    is_private = privacy.shared_key(merge.into, filters) in merge.private and not showing(name, posts)
    return {
        "changed": changed,
        "published": showing(name, merged) if is_private else 0,
        "hidden": showing(merge.keys | name, posts) - showing(name, merged),
    }


def used_only_in_private(recommender: Recommender, posts: Iterable[Post]) -> list[str]:
    """Return every spelling of the tags that are public on none of a user's posts."""
    return sorted(privacy.used_only_in_private(posts, _filters(recommender)))


def with_private_tags(recommender: Recommender, post: Post, stored: Post | None, posts: list[Post]) -> Post:
    """Return a post with the private tags that `retag` would give it, given all its user's stored posts.

    A tag that the `stored` version of the post shows in public stays public.
    """
    filters = _filters(recommender)
    shown, hidden = (stored.public_tags, stored.private_tags) if stored else ((), ())
    before, private = (
        replace(post, tags=shown + hidden, private_tags=hidden),
        privacy.private_keys(posts, filters),
    )
    return privacy.retagged(before, post.tags, lambda: private, filters)


def _filters(recommender: Recommender) -> TagFilters:
    return TagFilters.of({}).with_vocabulary(Vocabulary(recommender.vocabulary()))
