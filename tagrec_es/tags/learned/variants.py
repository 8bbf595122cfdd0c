"""Treats tags that differ only in spaces, hyphens and underscores as one tag, for the length of one query."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from tagrec_es.post import without_separators
from tagrec_es.schema.retrieval import TagCount
from tagrec_es.tags.statistics import KeyStatistics, add_counts

T = TypeVar("T")


class Variants:
    """The tags that a query has come across, in groups. The first tag of a group stands for all of them."""

    def __init__(self, keys: Iterable[str]) -> None:
        self.merged: dict[str, str] = {}
        """Each tag that is not the first of its group, with the one that is."""
        self._groups: dict[str, list[str]] = {}
        self._group_of: dict[str, list[str]] = {}
        self.add(keys)

    def add(self, keys: Iterable[str]) -> None:
        """Put some tags into their groups."""
        for key in dict.fromkeys(keys):
            if key not in self._group_of:
                group = self._group_of[key] = self._groups.setdefault(without_separators(key), [])
                if group:
                    self.merged[key] = group[0]
                group.append(key)

    def add_related(self, by_form: Mapping[str, str]) -> None:
        """Add those of some tags, which are given by their forms without separators, that have a group."""
        self.add(by_form[form] for form in sorted(by_form.keys() & self._groups.keys()))

    def first(self, key: str) -> str:
        """Return the tag that stands for a tag's group."""
        return self.merged.get(key, key)

    def group(self, key: str) -> Sequence[str]:
        """Return a tag and its variants."""
        return self._group_of.get(key, (key,))

    def pool(self, statistics: KeyStatistics) -> KeyStatistics:
        """Return statistics in which the first tag of each group has the counts of the whole group."""
        self.add(sorted({*statistics.own, *statistics.public}))
        if not self.merged:
            return statistics
        spellings: dict[str, dict[str, TagCount]] = {}
        for key, counts in statistics.public_spellings.items():
            spellings.setdefault(self.first(key), {}).update(counts)
        return replace(
            statistics,
            own=self._pool_counts(statistics.own),
            public=self._pool_counts(statistics.public),
            keys_by_stem={stem: set(map(self.first, keys)) for stem, keys in statistics.keys_by_stem.items()},
            public_spellings=spellings,
        )

    def spread(self, pooled: KeyStatistics) -> KeyStatistics:
        """Return pooled statistics in which every variant has the counts of its whole group."""

        def for_each(values: Mapping[str, T]) -> dict[str, T]:
            return {**values, **{key: values[first] for key, first in self.merged.items() if first in values}}

        own, public, spellings = (
            for_each(pooled.own),
            for_each(pooled.public),
            for_each(pooled.public_spellings),
        )
        return replace(pooled, own=own, public=public, public_spellings=spellings)

    def _pool_counts(self, counts: Mapping[str, TagCount]) -> dict[str, TagCount]:
        pooled: dict[str, TagCount] = {}
        for key, count in counts.items():
            first = self.first(key)
            pooled[first] = add_counts(pooled[first], count) if first in pooled else count
        return pooled
