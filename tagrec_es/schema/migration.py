"""The storage format's version, and how a store moves to it.

Every format keeps each post as it was given, the reactions and the artifacts, and since format 3 each post's
arrival. Everything else is derived from those. So there is one migration for all formats: the rebuild that
`reindex` runs, which reads the stored posts and writes them again with this release's code.
"""

from __future__ import annotations

import logging
from collections.abc import Iterable
from dataclasses import replace

from tagrec_es import checks
from tagrec_es.errors import StoreFormatError
from tagrec_es.post import Post, merge_posts, tag_key, with_privacy_of
from tagrec_es.schema.changes import Change, Outcome

FORMAT = 3
"""The storage format that this release writes."""

_log = logging.getLogger("tagrec_es")


def check_readable(location: str, version: object) -> int:
    """Return a store's format, or refuse it if a later release wrote it."""
    if not isinstance(version, int) or version > FORMAT:
        raise StoreFormatError(
            f"{location} is in format {version}, and this release reads up to {FORMAT}: upgrade tagrec_es"
        )
    return version


def copy_of(post: Post) -> Change:
    """Return the change that copies a post into a rebuilt store.

    Two posts that had different ids in an older format can have the same id now. They are merged.
    """
    return Change(post, lambda stored: post if stored is None else _merged(stored, post), gives_way=True)


def report_merges(location: str, outcomes: Iterable[Outcome]) -> int:
    """Log a warning for each copied post that was merged into another, and return how many were."""
    merged = [outcome.after for outcome in outcomes if outcome.before and outcome.after]
    for post in merged:
        _log.warning(
            "In %s, two posts of the user %r were the same item, %r. They were merged into one %s post.",
            location,
            post.user,
            post.item,
            "private" if post.private else "public",
        )
    return len(merged)


def _merged(first: Post, second: Post) -> Post:
    """Merge two posts. If they have too many tags between them, the second's last ones are dropped."""
    known = set(map(tag_key, first.tags))
    new = [tag for tag in second.tags if tag_key(tag) not in known][: checks.MAX_TAGS - len(known)]
    return with_privacy_of(merge_posts(first, replace(second, tags=tuple(new), private_tags=())), second)
