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
        self._mergers: dict[str, ReactionMerger] = {}  # Most files have no reactions, and need no merger.

    def __len__(self) -> int:
        return len(self._mergers.get("sound", ()))

    def __iter__(self) -> Iterator[Reaction]:
        changes, hiding = iter(self._mergers.get("sound", ())), self._mergers.get("hidden")
        while batch := list(islice(changes, _AT_ONCE)):
            hidden = {} if hiding is None else hiding.find([change.id for change in batch])
            for change in batch:
                yield replace(change.as_given(), private=True) if change.id in hidden else change.as_given()

    def add(self, reaction: Reaction, *, sound: bool = True) -> None:
        """Keep one record. One that is not `sound` only makes its reaction private, if that is ever added."""
        if (name := "sound" if sound else "hidden") not in self._mergers:
            self._mergers[name] = ReactionMerger()
            weakref.finalize(self, self._mergers[name].close)
        self._mergers[name].add(reaction)
        if sound:
            self.records[reaction.kind] += 1
