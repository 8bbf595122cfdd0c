"""Rewrites some tags as one tag on every post that has them."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

from tagrec_es import checks
from tagrec_es.curation.privacy import private_keys, retagged
from tagrec_es.curation.uses import visible_tags
from tagrec_es.errors import (
    InputError,
    PostsRefusedError,
    Refusal,
    ReindexingError,
    StoreUnavailableError,
    WriteInterruptedError,
)
from tagrec_es.post import Post, tag_key, with_privacy_of
from tagrec_es.results import Progress
from tagrec_es.schema.changes import Change
from tagrec_es.stores.ingest import FEW_POSTS, batched
from tagrec_es.stores.protocol import Store, StoreMovedError
from tagrec_es.stores.retrying import time_limit
from tagrec_es.tags.query import TagFilters

_NO_ALIASES = TagFilters.of({})


@dataclass(frozen=True, slots=True)
class Merge:
    """The tags to rewrite, what they become, and whose they are. Without a user, they are public tags."""

    keys: frozenset[str]
    into: str
    user: str | None
    private: frozenset[str] = frozenset()
    """The keys of the tags that the user had used only in private when the merge began."""
    filters: TagFilters = _NO_ALIASES

    @classmethod
    def of(cls, tags: Iterable[str], into: str, user: str | None) -> Merge:
        """Check a caller's arguments."""
        listed = checks.strings("tags", tags, checks.MAX_TAG, checks.MAX_TAGS)
        if not (listed and all(listed)):
            raise InputError("tags must name at least one tag, and none that is empty")
        if not (into := checks.text("into", into, checks.MAX_TAG)):
            raise InputError("into is empty")
        return cls(frozenset(map(tag_key, listed)), into, None if user is None else checks.user(user))

    def knowing(self, posts: Iterable[Post], filters: TagFilters) -> Merge:
        """Return a merge that publishes no private tag of its user, given their posts and the aliases."""
        return replace(self, private=frozenset(private_keys(posts, filters)), filters=filters)

    def applied_to(self, post: Post) -> Post:
        """Return a post on which the tags are one tag, in the place of the first of them.

        If the post already has the target, and the merge does not name it, it keeps its spelling. With a
        user, the result is private if a tag that became it was, or if it would be so in a retagged post.
        Without one, the public tags come out as if the post had no private ones.
        """
        visible = visible_tags(post, self.user)
        merged = {tag for tag in visible if tag_key(tag) in self.keys}
        if not merged:
            return post
        target = tag_key(self.into)
        into = next((tag for tag in visible if tag_key(tag) == target and tag not in merged), self.into)
        # A post cannot have one tag both in public and in private, so a target that is not visible gives way.
        dropped = {tag for tag in post.tags if tag_key(tag) == target}.difference(visible)

        def rewritten(tags: Iterable[str]) -> tuple[str, ...]:
            return tuple(into if tag in merged else tag for tag in tags if tag not in dropped)

        # A post drops the repeats of a tag, and a tag is private if it is among `private_tags` at all.
        revised = replace(post, tags=rewritten(post.tags), private_tags=rewritten(post.private_tags))
        if self.user is None:
            return revised
        return with_privacy_of(revised, retagged(post, revised.tags, lambda: self.private, self.filters))


def count_posts(store: Store, merge: Merge, progress: Progress) -> int:
    """Return how many posts a merge would change."""
    found = 0
    for batch in batched(_changes(store, merge)):
        found += len(batch)
        progress("Finding posts", found, None)
    return found


def rewrite_posts(store: Store, merge: Merge, progress: Progress, write_timeout: float) -> int:
    """Carry out a merge, and return how many posts it changed.

    Each post is rewritten in one conditional write, and a rewritten post is not found again. So a merge needs
    no record of how far it has come.
    """
    unanswered: deque[Post] = deque()
    refused: list[Refusal] = []
    changed = answered = 0

    def noted(change: Change) -> Change:
        unanswered.append(change.post)
        return change

    changes = map(noted, _changes(store, merge))
    try:
        first = list(islice(changes, FEW_POSTS + 1))
        with (
            time_limit(write_timeout if len(first) <= FEW_POSTS else math.inf),
            closing(store.write(batched(chain(first, changes)))) as written,
        ):
            for outcomes in written:
                for outcome in outcomes:
                    post = unanswered.popleft()
                    if isinstance(outcome, str):
                        refused.append(Refusal(answered, post, outcome))
                    else:
                        changed += outcome.after not in (None, outcome.before)
                    answered += 1
                progress("Rewriting posts", changed, None)
    except StoreUnavailableError as error:
        if not changed and isinstance(error, (ReindexingError, StoreMovedError)):
            raise
        raise WriteInterruptedError(str(error), changed) from error
    if refused:
        raise PostsRefusedError(refused, changed)
    return changed


def _changes(store: Store, merge: Merge) -> Iterator[Change]:
    for post in store.posts_with_tags(merge.user, merge.keys):
        if (expected := merge.applied_to(post)) != post:
            yield Change(expected, partial(_revise, merge, expected), gives_way=True, is_partial=True)


def _revise(merge: Merge, expected: Post, stored: Post | None) -> Post | None:
    """Merge the tags of the post as it is stored now, which an edit or a removal may have changed."""
    if stored is None:
        return None
    revised = merge.applied_to(stored)
    if revised == expected:  # This also holds for a retry that finds that its first attempt has landed.
        return expected
    return None if revised == stored else revised
