"""A namespace's posts in memory, arranged for retrieval."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Mapping

import numpy as np

from tagrec_es import ranking
from tagrec_es.schema.records import IndexedPost
from tagrec_es.schema.retrieval import Hit
from tagrec_es.stores.embedded.text_index import TextIndex
from tagrec_es.stores.scoring import best_hits

NOBODY = -1
"""Stands in for a user's hash where there is no user."""

_HAS_TAGS, _HAS_PUBLIC_TAGS = 1, 2


class MemoryIndex:
    """Holds the text index of all posts, the posting lists of the public ones, and those of each user."""

    def __init__(self) -> None:
        self.position = 0
        """The sequence number of the last write that was applied."""
        self.text = TextIndex()
        # These three have a value for each row of the text index.
        self._posts: list[IndexedPost | None] = []
        self._tag_flags = array("b")
        self._users = array("q")
        self._row_of_post: dict[str, int] = {}

    def apply(self, sequence: int, post_id: str, post: IndexedPost | None) -> None:
        """Replace the post that has this id, or remove it if `post` is None."""
        if (row := self._row_of_post.pop(post_id, None)) is not None:
            self._remove(row)
        if post is not None:
            self._row_of_post[post_id] = self._add(post)
        self.position = sequence

    def hits(
        self,
        weights: Mapping[str, float],
        owner: int | None,
        limit: int,
        without: Iterable[int] = (),
        *,
        untagged: bool,
    ) -> list[Hit]:
        """Return the best posts of one owner, or of the public if `owner` is None."""
        if not (limit and weights):
            return []
        rows, scores = self.text.search(weights, owner)
        tagged = np.frombuffer(self._tag_flags, np.int8)[rows] & (
            _HAS_PUBLIC_TAGS if owner is None else _HAS_TAGS
        )
        wanted = (tagged > 0) | untagged
        for user in without:
            wanted &= np.frombuffer(self._users, np.int64)[rows] != user
        kept = np.flatnonzero(wanted)
        kept = kept[ranking.shortlist(scores[kept], limit)]
        posts = map(self._post, rows[kept].tolist())
        return best_hits(
            [(post.public if owner is None else None) or post.own for post in posts], scores[kept], limit
        )

    def _add(self, post: IndexedPost) -> int:
        user = post.own.user
        row = self.text.add(post.terms.split(), user, post.public is not None)
        self._posts.append(post)
        self._users.append(user)
        self._tag_flags.append(
            _HAS_TAGS * bool(post.own.tags) | _HAS_PUBLIC_TAGS * bool(post.public and post.public.tags)
        )
        return row

    def _remove(self, row: int) -> None:
        post = self._post(row)
        self.text.remove(row, post.terms.split())
        self._posts[row], self._users[row] = None, 0

    def _post(self, row: int) -> IndexedPost:
        post = self._posts[row]
        assert post, "nothing leads to a removed row"
        return post
