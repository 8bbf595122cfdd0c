"""A batch of reactions, as edits of documents."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from functools import partial

from tagrec_es.errors import StoreError
from tagrec_es.schema.reactions import (
    Effect,
    ReactionChange,
    StoredReaction,
    decode_reaction,
    effect_of,
    overriding_ids,
)
from tagrec_es.stores.cluster import documents, write_ids
from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.search.index import Index
from tagrec_es.stores.cluster.write.bulk import BulkWrite, Decision, Edit, positions_by_id
from tagrec_es.stores.cluster.write.ordering import WriteStart
from tagrec_es.stores.cluster.write.pending import Target


class ReactionBatch:
    """A batch of changes for one index. It has the attributes and the method of a `PostBatch`."""

    def __init__(self, index: Index, changes: Sequence[ReactionChange]) -> None:
        self.index, self.changes = index, changes
        self.expects_new = self.were_new = False
        self.positions = positions_by_id(change.id for change in changes)

    def write(
        self,
        retries: int,
        clock: write_ids.Clock,
        began: float | WriteStart,
        stop: threading.Event | None = None,
    ) -> list[Effect]:
        """Apply the changes, and return the effect of each."""
        edits = [_edit([self.changes[position] for position in own]) for own in self.positions.values()]
        bulk = BulkWrite(self.index, edits, f"value,{documents.NEVER_PUBLIC}", clock, began)
        bulk.run(retries, stop, expects_new=self.expects_new)
        for reason in bulk.refused.values():
            raise StoreError(f"a reaction was refused: {reason}")
        self.were_new = not any(bulk.before.values())
        skipped = bulk.overridden if isinstance(began, WriteStart) else ()
        stored = {id_: _reaction_in(source) for id_, source in bulk.before.items()}
        effects: list[Effect] = []
        for change in self.changes:
            before = stored[change.id]
            stored[change.id] = after = change.applied_to(before)
            effects.append("skipped" if change.id in skipped else effect_of(before, after))
        return effects


def _edit(changes: Sequence[ReactionChange]) -> Edit:
    """Return the edit that applies the changes to one reaction."""
    id_, kind, erased_by = changes[-1].id, changes[-1].reaction.kind, changes[-1].reaction.erased_by
    return Edit(Target.of(id_, kind, erased_by), partial(_decide, changes), overriding_ids(kind, erased_by))


def _decide(changes: Sequence[ReactionChange], source: Json) -> Decision:
    before = _reaction_in(source)
    after = changes[0].applied_to(before)
    for change in changes[1:]:
        after = change.applied_to(after)
    # As with a post, a private reaction is written again, so that no write that was held up can publish it.
    return Decision(
        documents.reaction_document(changes[0].id, after),
        skippable=after == before and not after.private,
        gives_way=all(change.keeps_privacy and not change.reaction.private for change in changes),
        never_public=not after.is_shared and (not source or documents.NEVER_PUBLIC in source),
    )


def _reaction_in(source: Json) -> StoredReaction | None:
    return decode_reaction(source["value"]) if "value" in source else None
