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

    def __init__(self, given_user: str | None) -> None:
        self.skipped_ids: set[str] = set()
        self._given_user = given_user
        self._owners: dict[int, str | None] = {}  # A file that names several users has None.
        self._reason = ""

    @property
    def owner(self) -> str | None:
        """The user whom all the records belong to, or None if there is no such user."""
        owners = set(self._owners.values())
        return owners.pop() if len(owners) == 1 else None

    @property
    def incomplete(self) -> str:
        """Why a post that the files lack may still exist, or an empty string."""
        if self._reason or self.owner is not None:
            return self._reason
        if not self._owners:
            return "the files hold no posts"
        if None not in self._owners.values():
            return "each file is another person's export; sync them one at a time"
        if self._given_user is not None:
            return "--user was given, but the files hold the posts of several users"
        return ""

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
