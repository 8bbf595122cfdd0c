"""Applies a site's aliases and blocked tags to the hashes by which item methods know tags.

The snapshot holds the tags as people gave them. So saving a vocabulary takes effect without loading it again.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from tagrec_es.post import tag_key
from tagrec_es.schema.ids import short_hash
from tagrec_es.snapshot.arrays import CooPairs, Ints, Mask, is_in_sorted, join_sorted
from tagrec_es.snapshot.profile import Profile
from tagrec_es.snapshot.snapshot import Snapshot
from tagrec_es.vocabulary import NO_VOCABULARY, Vocabulary


class HashedVocabulary:
    """The aliases and the blocked tags of a vocabulary. It is false if it changes no tag.

    Under a closed list, every tag that is not listed counts as blocked.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.source = vocabulary
        pairs = sorted((short_hash(alias), short_hash(key)) for alias, key in vocabulary.aliases.items())
        self._aliases, self._tags = np.array(pairs, np.int64).reshape(-1, 2).T.copy()
        by_tag = self._tags.argsort(kind="stable")
        self._ascending_tags, self._aliases_by_tag = self._tags[by_tag], self._aliases[by_tag]
        keys = vocabulary.tags.keys() - vocabulary.blocked if vocabulary.closed else vocabulary.blocked
        self._exceptions = np.array(sorted(map(short_hash, keys)), np.int64)
        """The only tags that a closed list admits, or the only ones that an open list blocks."""

    def __bool__(self) -> bool:
        return len(self._aliases) + len(self._exceptions) > 0

    def resolve(self, hashes: Ints) -> Ints:
        """Replace each alias among some tags' hashes with its tag."""
        if not len(self._aliases):
            return hashes
        nearest = self._aliases[:-1].searchsorted(hashes)
        return np.where(self._aliases.take(nearest) == hashes, self._tags.take(nearest), hashes)

    def forms(self, hashes: Ints) -> CooPairs:
        """Return some tags × the hashes that count as each, which are the listed tag's and its aliases'."""
        tags = self.resolve(hashes)
        aliases = join_sorted(tags, self._ascending_tags, self._aliases_by_tag)
        return CooPairs.joined(CooPairs(np.arange(len(tags)), tags), aliases)

    def resolved(self, uses: CooPairs) -> CooPairs:
        """Replace each alias among some posts × tags' hashes with its tag, and give no post a tag twice."""
        if not len(self._aliases):
            return uses
        return CooPairs(uses.row, self.resolve(uses.column)).where(self._is_first(uses))

    def counted(self, uses: CooPairs) -> Mask:
        """Tell which of some posts × tags' hashes count: none that is blocked, and no post's tag twice."""
        return self.admits(self.resolve(uses.column)) & self._is_first(uses)

    def admits(self, tags: Ints) -> Mask:
        """Tell which of some tags may be shown, given hashes that are not those of aliases."""
        found = is_in_sorted(tags, self._exceptions)
        return found if self.source.closed else ~found

    def indices(self, snapshot: Snapshot, hashes: Ints) -> Ints:
        """Return the snapshot's index of each tag's commonest form, or -1 if it is unknown or blocked."""
        if not self:
            return snapshot.tags.find(hashes)
        rows, forms = self.forms(hashes)
        indices = snapshot.tags.find(forms)
        order = np.lexsort((-snapshot.by_tag.lengths(indices), rows))
        commonest = indices[order[np.diff(rows[order], prepend=-1) > 0]]
        return np.where(self.admits(self.resolve(hashes)), commonest, -1)

    def tag_uses(self, snapshot: Snapshot, posts: CooPairs) -> CooPairs:
        """Do `Snapshot.tag_uses` for the uses that count, with each tag as `indices` gives it."""
        if not self:
            return snapshot.tag_uses(posts)
        uses = snapshot.tags_of.gather(posts.column)
        uses = uses.where(self.counted(uses.map_columns(snapshot.tags.ids)))
        tags, positions = np.unique(uses.column, return_inverse=True)
        return CooPairs(posts.row.take(uses.row), self.indices(snapshot, snapshot.tags.ids[tags])[positions])

    def applied_to(self, profile: Profile) -> Profile:
        """Return a profile with each alias replaced by its tag, and without the blocked tags."""
        if not self:
            return profile
        uses = profile.tag_uses.map_columns(profile.tags)
        posts, tags = uses.where(self.counted(uses))
        return profile.with_tags(CooPairs(posts, self.resolve(tags)))

    def shown(self, tags: Iterable[str]) -> tuple[str, ...]:
        """Return tags as results show them, with the listed name for an alias and none that is blocked."""
        if not (source := self.source):
            return tuple(tags)
        names: dict[str, str] = {}
        for tag in tags:
            # Scores and filters know only the aliases that have hashes, so `source.resolve` would disagree.
            listed = source.aliases.get(key := tag_key(tag), key)
            if source.admits_resolved(listed):
                names.setdefault(listed, tag if listed == key else source.tags[listed].name)
        return tuple(names.values())

    def _is_first(self, uses: CooPairs) -> Mask:
        """Tell which of some posts × tags' hashes repeat no earlier tag of their post under another name."""
        tags, kept = self.resolve(uses.column), np.ones(len(uses.row), np.bool_)
        rows = np.flatnonzero(is_in_sorted(uses.row, uses.row[tags != uses.column]))
        rows = rows[np.lexsort((tags[rows], uses.row[rows]))]
        kept[rows[1:][(np.diff(uses.row[rows]) == 0) & (np.diff(tags[rows]) == 0)]] = False
        return kept


EMPTY_VOCABULARY = HashedVocabulary(NO_VOCABULARY)
