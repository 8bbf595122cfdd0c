"""Counts in memory how often, and by how many people, each tag and each spelling is used."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TypeVar

from tagrec_es.schema.completion import completion_forms
from tagrec_es.schema.records import TagAssignment
from tagrec_es.schema.retrieval import TagCount
from tagrec_es.stores.scoring import Popularity, commonest_tags

K = TypeVar("K", bound=Hashable)


class TagCounter:
    """The counts of the public tags, or of one user's."""

    def __init__(self) -> None:
        self.spellings: dict[str, dict[str, TagCount]] = {}
        """The counts by stem and then by spelling."""
        self._posts: dict[str, int] = {}
        self._forms: dict[str, str] = {}
        """Each key's completion forms, each after a space. No form holds a space."""
        # These two have each user's number of posts.
        self._users_of_key: dict[str, dict[int, int]] = {}
        self._users_of_spelling: dict[str, dict[int, int]] = {}

    def count(self, key: str, tag: TagAssignment, user: int, sign: int) -> None:
        """Count one use of a tag in (+1) or out (-1)."""
        _add(self._users_of_key.setdefault(key, {}), user, sign)
        _add(users := self._users_of_spelling.setdefault(tag.spelling, {}), user, sign)
        _add(self._posts, key, sign)
        if key not in self._posts:
            del self._forms[key], self._users_of_key[key]
        elif key not in self._forms:
            self._forms[key] = "".join(f" {form}" for form in completion_forms(key))
        # A result may still refer to the stem's spellings, so they are replaced and not changed.
        spellings = self.spellings[tag.stem] = dict(self.spellings.get(tag.stem, ()))
        before = spellings.pop(tag.spelling, None) or TagCount(0, 0, 0)
        if users:
            mentions = before.mentions + sign * tag.mentioned
            spellings[tag.spelling] = TagCount(before.posts + sign, mentions, len(users))
        else:
            del self._users_of_spelling[tag.spelling]
        if not spellings:
            del self.spellings[tag.stem]

    def users(self, spelling: str) -> Iterable[int]:
        """Return the users of one spelling."""
        return self._users_of_spelling.get(spelling, ())

    def commonest(self, typed: str, limit: int, *, by_people: bool) -> dict[str, int]:
        """Return the commonest tag keys that match a typed form, with their numbers of posts."""
        start = f" {typed}"
        matching = {
            key: Popularity(len(self._users_of_key[key]) if by_people else 0, self._posts[key])
            for key, forms in self._forms.items()
            if start in forms
        }
        return commonest_tags(matching, typed, limit)


def _add(counts: dict[K, int], key: K, amount: int) -> None:
    """Add to a count, and drop it when it reaches zero."""
    if total := counts.pop(key, 0) + amount:
        counts[key] = total
