"""Counts in memory how often, and by how many people, each tag and each spelling is used."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Iterable

from tagrec_es.post import tag_key
from tagrec_es.schema.completion import completion_forms
from tagrec_es.schema.records import TagAssignment
from tagrec_es.schema.retrieval import TagCount
from tagrec_es.stores.commonest import Commonest
from tagrec_es.stores.scoring import TagRank, popularity, rank_tags


class TagCounter:
    """The counts of the public tags, or of one user's."""

    def __init__(self) -> None:
        self.spellings: dict[str, dict[str, TagCount]] = {}
        """The counts by stem and then by spelling."""
        self._keys: dict[str, tuple[str, str]] = {}
        """Each tag's stem, and its completion forms with a space before each. No form holds a space."""
        self._users: dict[str, dict[int, int]] = {}
        """For each spelling, each user's number of posts."""
        self._ranked: dict[bool, list[TagRank]] = {}
        """All the tags in order, by people or by posts. An order is kept up once it has been asked for."""
        self._answers: dict[tuple[int, bool], Commonest] = {}
        """What `commonest` has returned for no prefix since the last change."""

    def count(self, key: str, tag: TagAssignment, user: int, sign: int) -> None:
        """Count one use of a tag in (+1) or out (-1)."""
        for by_people, ranks in self._ranked.items():
            if key in self._keys:
                del ranks[bisect_left(ranks, self._rank(key, by_people))]
        self._count(key, tag, user, sign)
        for by_people, ranks in self._ranked.items():
            self._answers.clear()
            if key in self._keys:
                insort(ranks, self._rank(key, by_people))

    def users(self, spelling: str) -> Iterable[int]:
        """Return the users of one spelling."""
        return self._users.get(spelling, ())

    def commonest(self, typed: str, limit: int, *, by_people: bool) -> Commonest:
        """Return the commonest tags that match a typed form."""
        if typed:
            start = f" {typed}"
            matching = {
                key: popularity(key, self.spellings[stem], by_people=by_people)
                for key, (stem, forms) in self._keys.items()
                if start in forms
            }
            return Commonest.of(rank_tags(matching, typed, limit))
        if by_people not in self._ranked:
            self._ranked[by_people] = sorted(self._rank(key, by_people) for key in self._keys)
        if (limit, by_people) not in self._answers:
            self._answers[limit, by_people] = Commonest.of(self._ranked[by_people][:limit])
        return self._answers[limit, by_people]

    def _rank(self, key: str, by_people: bool) -> TagRank:
        people, posts = popularity(key, self.spellings[self._keys[key][0]], by_people=by_people)
        return TagRank(-people, -posts, "", key)

    def _count(self, key: str, tag: TagAssignment, user: int, sign: int) -> None:
        users = self._users.setdefault(tag.spelling, {})
        if posts := users.pop(user, 0) + sign:
            users[user] = posts
        # A result may still refer to the stem's spellings, so they are replaced and not changed.
        spellings = self.spellings[tag.stem] = dict(self.spellings.get(tag.stem, ()))
        before = spellings.pop(tag.spelling, None) or TagCount(0, 0, 0)
        if users:
            mentions = before.mentions + sign * tag.mentioned
            spellings[tag.spelling] = TagCount(before.posts + sign, mentions, len(users))
            if key not in self._keys:
                self._keys[key] = tag.stem, "".join(f" {form}" for form in completion_forms(key))
            return
        del self._users[tag.spelling]
        if key not in map(tag_key, spellings):
            del self._keys[key]
        if not spellings:
            del self.spellings[tag.stem]
