"""Stores tags on a user's posts, without undoing a later change or publishing a private tag."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import chain

from tagrec_es.curation.privacy import private_keys, retagged
from tagrec_es.errors import StoreError
from tagrec_es.post import Post, tag_key
from tagrec_es.results import Proposal
from tagrec_es.schema.changes import Change
from tagrec_es.stores.ingest import FEW_POSTS, batched
from tagrec_es.stores.protocol import Store
from tagrec_es.stores.retrying import time_limit
from tagrec_es.tags.query import TagFilters

MIN_SCORE = 0.5
"""The lowest score of a tag that is stored, unless the caller sets another."""


def until_done(posts: list[Post], tag: Callable[[list[Post]], list[Proposal]]) -> list[Proposal]:
    """Tag some posts, and try those that got no proposal again for as long as others gain tags.

    Each stored tag is evidence for the rest, so a single pass would leave work for a second run.
    """
    proposals: dict[str, Proposal] = {}
    while posts:
        latest = tag(posts)
        proposals |= {proposal.post.item: proposal for proposal in latest}
        has_gained = any(proposal.stored for proposal in latest)
        posts = [proposal.post for proposal in latest if has_gained and not proposal.tags]
    return list(proposals.values())


def apply(
    store: Store, proposals: list[Proposal], private: set[str], filters: TagFilters, write_timeout: float
) -> list[Proposal]:
    """Store each proposal's tags if its post is still exactly as it was, and return which were stored."""
    changes = [_tagging(proposal, private, filters) for proposal in proposals if proposal.tags]
    with time_limit(write_timeout if len(changes) <= FEW_POSTS else math.inf):
        outcomes = list(chain.from_iterable(store.write(batched(changes))))
    stored = {outcome.after.item for outcome in outcomes if not isinstance(outcome, str) and outcome.after}
    return [replace(proposal, stored=proposal.post.item in stored) for proposal in proposals]


def _tagging(proposal: Proposal, private: set[str], filters: TagFilters) -> Change:
    untagged, tags = proposal.post, tuple(suggestion.tag for suggestion in proposal.tags)
    tagged = retagged(untagged, tags, lambda: private, filters)
    # A retry can find that its own first attempt has landed.
    return Change(
        tagged,
        lambda stored: tagged if stored in (untagged, tagged) else None,
        gives_way=True,
        is_partial=True,
    )


def retag(store: Store, post: Post, expected: Post | None, filters: TagFilters) -> bool:
    """Give a stored post the tags of `post`, and return whether it has them now.

    Nothing is stored if the post is gone, or has other tags than the `expected` post. A tag is private if it
    was so on the stored post under any alias, or if it is new there and the user has used it only in private.
    """
    private = cache(lambda: private_keys(list(store.posts(post.user)), filters))

    def revise(stored: Post | None) -> Post | None:
        if stored is None or (expected and _keys(stored) not in (_keys(expected), _keys(post))):
            return None
        return retagged(stored, post.tags, private, filters)

    [[outcome]] = store.write([[Change(post, revise, is_partial=True)]])
    if isinstance(outcome, str):
        raise StoreError(outcome)
    return outcome.after is not None


def _keys(post: Post) -> set[str]:
    return set(map(tag_key, post.tags))
