"""Syncs reactions, as `Recommender.sync_reactions` describes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing
from itertools import islice

from msgspec.structs import replace

from tagrec_es.errors import InputError
from tagrec_es.reaction import Kind, Reaction
from tagrec_es.schema.reactions import StoredReaction, effect_of
from tagrec_es.stores.ingest import batched
from tagrec_es.stores.protocol import LongWrite, Store
from tagrec_es.stores.reaction_merging import ReactionMerger
from tagrec_es.stores.sync import AT_ONCE, Sync, SyncOptions


class ReactionSync(Sync[Reaction]):
    """One call of `sync_reactions`."""

    def __init__(self, store: Store, options: SyncOptions, kinds: Collection[Kind]) -> None:
        super().__init__(Reaction, store, options)
        self._kinds = kinds
        self._source = ReactionMerger()

    def close(self) -> None:
        self._source.close()

    def _keep(self, value: Reaction, position: int) -> None:
        if value.kind not in self._kinds:
            raise InputError(f"its kind, {value.kind!r}, is not among those that are synced")
        self._source.add(value)

    def _has_others_than(self, user: str) -> bool:
        return any(other.user != user for other in self._store.reactions(None, self._kinds))

    def _stored(self) -> Iterator[dict[str, Reaction]]:
        for batch in self._stored_batches():
            yield {id_: reaction.as_given() for id_, reaction in batch.items()}

    def _lacking(self, ids: Collection[str]) -> set[str]:
        return set(ids) - self._source.find(ids).keys()

    def _write(self, writes: LongWrite | None, *, publishes: bool) -> Counter[str]:
        counts: Counter[str] = Counter()
        total = len(self._source)
        if writes is None:
            for stored in self._stored_batches() if self._store.open() else ():
                for id_, change in self._source.find(stored).items():
                    after = (change if publishes else replace(change, keeps_privacy=True)).applied_to(
                        stored[id_]
                    )
                    counts[effect_of(stored[id_], after)] += 1
            return counts + Counter(added=total - counts.total())
        changes = (one if publishes else replace(one, keeps_privacy=True) for one in self._source)
        with closing(writes.react(batched(changes))) as written:
            for effects in written:
                counts.update(effects)
                self._progress("Storing reactions", counts.total(), total)
        return counts

    def _supersede(self, writes: LongWrite) -> Iterator[str]:
        for kind in self._kinds:
            yield from writes.supersede(self._user, kind)

    def _stored_batches(self) -> Iterator[dict[str, StoredReaction]]:
        stored = self._store.reactions(self._user, self._kinds)
        while batch := {reaction.id: reaction for reaction in islice(stored, AT_ONCE)}:
            yield batch
