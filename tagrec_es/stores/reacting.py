"""Stores reactions, as `Recommender.react` describes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import closing

from tagrec_es import checks
from tagrec_es.reaction import Reaction
from tagrec_es.results import AddResult, Progress
from tagrec_es.schema.reactions import changes_for
from tagrec_es.stores.ingest import Ingest
from tagrec_es.stores.protocol import Moment, Store


def react(
    connect: Callable[[], Store],
    reactions: Iterable[Reaction],
    progress: Progress | None,
    write_timeout: float,
    began: Moment,
) -> AddResult:
    """Store reactions, except for those that another call has changed since `began`."""
    ingest = Ingest(Reaction, checks.iterable("reactions", reactions), began)
    report = checks.progress(progress)

    with ingest.writing(connect, write_timeout) as (store, writes):
        batches = (list(changes_for(given.value for given in batch)) for batch in ingest.batches())
        with closing((writes or store).react(batches)) as written:
            for effects in written:
                ingest.counts.update(effects)
                report("Storing reactions", ingest.stored, None)
    return AddResult(**ingest.counts)
