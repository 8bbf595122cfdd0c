"""One user's tags as words, private ones included. A user's first call makes these, so that is kept cheap."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

import numpy as np

from tagrec_es.concurrency.forks import cached_property
from tagrec_es.post import tag_key
from tagrec_es.schema.completion import spaced_forms
from tagrec_es.schema.retrieval import Spellings, TagCount
from tagrec_es.snapshot.columns import TermColumn, marked, spelling_of
from tagrec_es.snapshot.tag_table import TagStems


class OwnTags:
    """The counts of a user's tags. They never change, so threads may share them."""

    def __init__(self, tag_stems: TagStems) -> None:
        self.tag_stems = tag_stems
        self._uses: dict[str, int] = {}
        """How many posts have each `marked` spelling."""
        self._by_stem: dict[str, tuple[str, ...]] = {}

    def plus(self, spellings: TermColumn) -> OwnTags:
        """Return these counts with the tags of further posts."""
        other = OwnTags(self.tag_stems)
        other._uses, other._by_stem = uses, by_stem = self._uses.copy(), self._by_stem.copy()
        terms = spellings.ids.tolist()
        for term, count in zip(terms, np.bincount(spellings.positions).tolist(), strict=False):
            uses[term] = uses.get(term, 0) + count
        names = list(map(spelling_of, terms))
        for name, stem in zip(names, self.tag_stems(list(map(tag_key, names))), strict=True):
            if name not in (known := by_stem.get(stem, ())):
                by_stem[stem] = (*known, name)
        return other

    def spellings(self, stems: Iterable[str]) -> dict[str, Spellings]:
        """Return the spellings of those of some stems that the user has used."""
        used = filter(self._by_stem.__contains__, stems)
        return {stem: {name: self._count(name) for name in self._by_stem[stem]} for stem in used}

    def commonest(self, typed: str, limit: int) -> dict[str, int]:
        """Return the keys and counts of the commonest tags that match a typed form, ties by their keys."""
        start = f" {typed}"
        return dict(islice(((key, posts) for key, posts, forms in self._ranked if start in forms), limit))

    def _count(self, spelling: str) -> TagCount:
        mentions = self._uses.get(marked(spelling, 1), 0)
        return TagCount(self._uses.get(marked(spelling, 0), 0) + mentions, mentions, 1)

    @cached_property
    def _ranked(self) -> list[tuple[str, int, str]]:
        """Each tag's key, its posts and its `spaced_forms`, commonest first."""
        posts: dict[str, int] = {}
        for term, count in self._uses.items():
            key = tag_key(spelling_of(term))
            posts[key] = posts.get(key, 0) + count
        keys = sorted(sorted(posts), key=posts.__getitem__, reverse=True)
        return [(key, posts[key], spaced_forms(key)) for key in keys]
