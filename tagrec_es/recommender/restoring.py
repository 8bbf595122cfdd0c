"""Stores what a backup has besides its posts, without undoing what has changed since it was read."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import ExitStack

from tagrec_es.errors import InputError
from tagrec_es.reaction import Reaction
from tagrec_es.recommender.connection import Connection
from tagrec_es.results import Dismissal, Progress, Restored
from tagrec_es.schema.artifacts import VOCABULARY, encode_vocabulary
from tagrec_es.stores.protocol import Moment
from tagrec_es.stores.reacting import react
from tagrec_es.vocabulary import SavedTags, Vocabulary


def restore(
    connection: Connection,
    reactions: Iterable[Reaction],
    vocabulary: SavedTags | None,
    began: Moment,
    progress: Progress | None,
) -> Restored:
    """Store whatever no call has changed or erased since the moment `began`."""
    has_saved = False
    if vocabulary is not None:
        artifact = encode_vocabulary(Vocabulary(vocabulary, closed=vocabulary.closed))
        with ExitStack() as stack:
            has_saved = connection.write(
                lambda store: stack.enter_context(store.long_write(began)).save(VOCABULARY, artifact),
                create=True,
            )
    stream, limit = iter(reactions), connection.given.small_write_limit  # An iterator makes a long write.
    stored = react(connection.wait_for_store, stream, progress, limit, began).stored
    return Restored(stored, has_saved)


def as_reaction(dismissal: object) -> Reaction:
    """Return the reaction that a caller's dismissal is."""
    if not isinstance(dismissal, Dismissal):
        raise InputError(f"each of dismissals must be a Dismissal, not {type(dismissal).__name__}")
    return Reaction(dismissal.user, dismissal.item, "dismiss")
