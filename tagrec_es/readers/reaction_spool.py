"""Keep the reactions of some files on disk until all have been read."""

from __future__ import annotations

import weakref
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from tagrec_es.reaction import Reaction
from tagrec_es.stores.reaction_merging import ReactionMerger

_AT_ONCE = 2_000


class ReactionSpool:
    """Reactions in a temporary file, which goes when this object does. They can be iterated over many times.

    The last record of a reaction counts, but the reaction is private if any of its records is.

    Attributes:
        records: How many records of each kind were added.
    """

    def __init__(self) -> None:
        self.records: Counter[str] = Counter()
        self._sound: ReactionMerger | None = None
        self._hidden: ReactionMerger | None = None

    def __len__(self) -> int:
        return 0 if self._sound is None else len(self._sound)

    def __iter__(self) -> Iterator[Reaction]:
        changes = iter(() if self._sound is None else self._sound)
        while batch := list(islice(changes, _AT_ONCE)):
            hidden = {} if self._hidden is None else self._hidden.find([change.id for change in batch])
            for change in batch:
                yield replace(change.as_given(), private=True) if change.id in hidden else change.as_given()

    def add(self, reaction: Reaction) -> None:
        """Keep one record."""
        if self._sound is None:
            self._sound = self._open()
        self._sound.add(reaction)
        self.records[reaction.kind] += 1

    def hide(self, reaction: Reaction) -> None:
        """Make a reaction private if it is ever added, without adding it."""
        if self._hidden is None:
            self._hidden = self._open()
        self._hidden.add(reaction)

    def _open(self) -> ReactionMerger:
        merger = ReactionMerger()
        weakref.finalize(self, merger.close)
        return merger
