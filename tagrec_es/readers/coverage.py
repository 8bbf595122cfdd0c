"""Find out which stored posts a reading speaks for, so that `sync` removes no others."""

from __future__ import annotations

from tagrec_es.post import Post
from tagrec_es.readers import limits
from tagrec_es.schema.ids import post_id
from tagrec_es.schema.links import canonical_item


class Coverage:
    """Notes whose posts the files hold, and whatever suggests that the source has more.

    Attributes:
        skipped_ids: The ids of the posts whose records were skipped, and which the source therefore has.
    """

    def __init__(self, noun: str) -> None:
        self.skipped_ids: set[str] = set()
        self._owners: dict[int, str | None] = {}  # A file that names several users has None.
        self._reason, self._noun = "", noun

    @property
    def sole_users(self) -> set[str]:
        """The user of each file, or nobody if any file has the posts of several."""
        users = set(self._owners.values())
        return set() if None in users else set(filter(None, users))

    @property
    def incomplete(self) -> str:
        """Why a post that the files lack may still exist, or an empty string."""
        return self._reason or ("" if self._owners else f"the files hold no {self._noun}s")

    def add(self, file: int, user: str) -> None:
        """Note that the file with this index has a post of a user."""
        if self._owners.setdefault(file, user) != user:
            self._owners[file] = None

    def skip(self, post: Post) -> None:
        """Note a post that the source has, although its record is not read."""
        if len(self.skipped_ids) < limits.MAX_SKIPPED:
            self.skipped_ids.add(post_id(post.user, canonical_item(post.item)))
        else:
            self.mark_incomplete(f"over {limits.MAX_SKIPPED:,} records were skipped")

    def mark_incomplete(self, reason: str) -> None:
        """Note a sign that the source has posts that were not read."""
        self._reason = self._reason or reason
