"""Keep the reactions of some files on disk until all have been read."""

from __future__ import annotations

import weakref
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice

from tagrec_es.reaction import ImportedReaction, Reaction
from tagrec_es.schema.reactions import ReactionChange
from tagrec_es.stores.reaction_merging import ReactionMerger

_AT_ONCE = 2_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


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
            yield from (_reaction(change, change.id in hidden) for change in batch)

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


def _reaction(change: ReactionChange, hidden: bool) -> Reaction:
    """Return the reaction from which a change was made."""
    one, make = change.reaction, ImportedReaction if change.keeps_privacy else Reaction
    time = None if one.time is None or change.keeps_time else _EPOCH + one.time * _MICROSECOND
    private = one.private or hidden
    return make(one.user, one.item, one.kind, one.weight, time, private, auto_time=change.keeps_time)
