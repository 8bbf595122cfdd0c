"""Renames, merges or removes some tags on every post that has them."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

from tagrec_es import checks
from tagrec_es.curation.privacy import private_keys, retagged, shared_key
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
from tagrec_es.results import MergePreview, Progress, TagChange
from tagrec_es.schema.changes import Change
from tagrec_es.stores.ingest import FEW_POSTS, batched
from tagrec_es.stores.protocol import Store, StoreMovedError
from tagrec_es.stores.retrying import time_limit
from tagrec_es.tags.query import TagFilters

_NO_ALIASES = TagFilters.of({})
_REPORT_EVERY = 500


@dataclass(frozen=True, slots=True)
class Merge:
    """The tags to rewrite, what they become, and whose they are. Without a user, they are public tags."""

    keys: frozenset[str]
    into: str
    """The new name. It is empty in a removal, since a post drops an empty tag."""
    user: str | None
    parents: tuple[str, ...] = ()
    """Each key with a slash after it, if the tags' children are renamed too."""
    private: frozenset[str] = frozenset()
    """The keys of the tags that the user had used only in private when the merge began."""
    hides_children: bool = False
    """Whether a public child would be the first to show the name `into`, which is one of those."""
    filters: TagFilters = _NO_ALIASES

    @classmethod
    def of(cls, tags: Iterable[str], into: str | None, user: str | None, children: bool = False) -> Merge:
        """Check a caller's arguments. Without `into`, the tags are removed."""
        listed = checks.strings("tags", tags, checks.MAX_TAG, checks.MAX_TAGS)
        if not (listed and all(listed)):
            raise InputError("tags must name at least one tag, and none that is empty")
        if into is not None and not (into := checks.text("into", into, checks.MAX_TAG)):
            raise InputError("into is empty")
        if checks.flag("children", children) and into is None:
            raise InputError("children can be renamed but not removed: give into")
        keys = frozenset(map(tag_key, listed))
        parents = tuple(f"{key}/" for key in keys) if children else ()
        return cls(keys, into or "", None if user is None else checks.user(user), parents)

    def knowing(self, posts: Sequence[Post], filters: TagFilters) -> Merge:
        """Return a merge that publishes no private tag of its user, given their posts and the aliases."""
        private, target = frozenset(private_keys(posts, filters)), tag_key(self.into)
        hides_children = shared_key(self.into, filters) in private and not any(
            f"{tag_key(tag)}/".startswith(f"{target}/") for post in posts for tag in post.public_tags
        )
        return replace(self, private=private, hides_children=hides_children, filters=filters)

    def new_names(self, post: Post) -> dict[str, str]:
        """Return what becomes of each of a post's tags that the merge takes."""
        names = {}
        for tag in visible_tags(post, self.user):
            # A child may land on a tag that is merged too, as "a/b/b" does when "a/b" becomes "a". It then
            # moves on at once, so that a second run finds nothing to do.
            name = tag
            while (renamed := self._renamed(name)) is not None:
                names[tag] = renamed
                if renamed == name:
                    break
                name = renamed
        return names

    def refusal(self, post: Post) -> str:
        """Return why a post cannot be rewritten, or an empty string if it can."""
        for tag, name in self.new_names(post).items():
            if len(name) > checks.MAX_TAG:
                return f"the tag {checks.shown(tag)} would have more than {checks.MAX_TAG:,} characters"
        return ""

    def applied_to(self, post: Post) -> Post:
        """Return a post with the new names. Tags that become one take the place of the first of them.

        If the post already has a new name, and the merge does not take that tag, it keeps its spelling. With
        a user, a new name is private if a tag that became it was, or if it would be so in a retagged post.
        Without one, the public tags come out as if the post had no private ones.
        """
        if not (names := self.new_names(post)):
            return post
        visible, targets = visible_tags(post, self.user), set(map(tag_key, names.values()))
        kept = {tag_key(tag): tag for tag in visible if tag not in names}
        names = {tag: kept.get(tag_key(name), name) for tag, name in names.items()}
        # A post cannot have one tag both in public and in private, so a target that is not visible gives way.
        dropped = {tag for tag in post.tags if tag_key(tag) in targets}.difference(visible)

        def rewritten(tags: Iterable[str]) -> tuple[str, ...]:
            return tuple(names.get(tag, tag) for tag in tags if tag not in dropped)

        # A post drops the repeats of a tag, and a tag is private if it is among `private_tags` at all.
        revised = replace(post, tags=rewritten(post.tags), private_tags=rewritten(post.private_tags))
        if self.user is None:
            return revised
        private = {shared_key(key, self.filters) for key in targets} if self.hides_children else self.private
        return with_privacy_of(revised, retagged(post, revised.tags, lambda: private, self.filters))

    def _renamed(self, tag: str) -> str | None:
        """Return a tag with `into` in the place of itself or of its nearest parent that is merged, if any.

        A tag that is under `into` has arrived, unless a merged parent is at least as near.
        """
        if (key := tag_key(tag)) in self.keys:
            return self.into
        if not key.startswith(self.parents):
            return None
        parent = max(filter(key.startswith, self.parents), key=len)
        if f"{key}/".startswith(target := f"{tag_key(self.into)}/") and len(target) > len(parent):
            return None
        return f"{self.into}/{tag.split('/', parent.count('/'))[-1]}"


def preview(store: Store, merge: Merge, progress: Progress) -> MergePreview:
    """Count the posts and the spellings that a merge would change."""
    spellings = Counter[tuple[str, str]]()
    changed = refused = 0
    for post, revised in _revisions(store, merge):
        if revised is post:
            refused += 1
        else:
            changed += 1
            spellings.update((tag, name) for tag, name in merge.new_names(post).items() if tag != name)
        if (changed + refused) % _REPORT_EVERY == 1:
            progress("Finding posts", changed, None)
    changes = [TagChange(tag, name or None, posts) for (tag, name), posts in spellings.items()]
    return MergePreview(changed, tuple(sorted(changes, key=lambda one: (-one.posts, one.tag))), refused)


def rewrite_posts(store: Store, merge: Merge, progress: Progress, write_timeout: float) -> int:
    """Carry out a merge, and return how many posts it changed.

    Each post is rewritten in one conditional write, and a rewritten post is not found again. So a merge needs
    no record of how far it has come.
    """
    unanswered: deque[Post] = deque()
    refused: list[Refusal] = []
    changed = answered = 0

    def change_to(revised: Post) -> Change:
        unanswered.append(revised)
        return Change(revised, partial(_revise, merge, revised), gives_way=True, is_partial=True)

    changes = (change_to(revised) for _, revised in _revisions(store, merge))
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
                    elif outcome.after:
                        changed += outcome.after != outcome.before
                    elif outcome.before and (reason := merge.refusal(outcome.before)):
                        refused.append(Refusal(answered, outcome.before, reason))
                    answered += 1
                progress("Rewriting posts", changed, None)
    except StoreUnavailableError as error:
        if not changed and isinstance(error, (ReindexingError, StoreMovedError)):
            raise
        raise WriteInterruptedError(str(error), changed) from error
    if refused:
        raise PostsRefusedError(refused, changed)
    return changed


def _revisions(store: Store, merge: Merge) -> Iterator[tuple[Post, Post]]:
    """Yield each post that a merge changes with what it becomes, and each that it refuses with itself."""
    for post in store.posts_with_tags(merge.user, merge.keys, bool(merge.parents)):
        if merge.refusal(post):
            yield post, post
        elif (revised := merge.applied_to(post)) != post:
            yield post, revised


def _revise(merge: Merge, expected: Post, stored: Post | None) -> Post | None:
    """Merge the tags of the post as it is stored now, which an edit or a removal may have changed."""
    if stored is None or merge.refusal(stored):
        return None
    revised = merge.applied_to(stored)
    if revised == expected:  # This also holds for a retry that finds that its first attempt has landed.
        return expected
    return None if revised == stored else revised
