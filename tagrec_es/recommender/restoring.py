"""Stores dismissals and a list of tags that were read earlier, without undoing what has changed since."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count, islice

from tagrec_es import checks
from tagrec_es.errors import InputError, StoreUnavailableError
from tagrec_es.recommender.connection import Connection
from tagrec_es.results import Dismissal, Restored
from tagrec_es.schema.artifacts import VOCABULARY, encode_vocabulary
from tagrec_es.schema.dismissals import StoredDismissal
from tagrec_es.stores.ingest import FEW_POSTS
from tagrec_es.stores.protocol import LongWrite, Moment, StoreMovedError
from tagrec_es.stores.retrying import time_limit
from tagrec_es.vocabulary import SavedTags, Vocabulary

_AT_ONCE = 1_000


def dismiss_many(connection: Connection, dismissals: Iterable[object]) -> int:
    """Do what `Recommender.dismiss_many` describes."""
    if isinstance(dismissals, Collection) and len(dismissals) <= FEW_POSTS:
        if few := list(_checked(dismissals)):
            connection.write(lambda store: store.dismiss(few), create=True)
        return len(few)
    return restore(connection, dismissals, None, Moment.now()).dismissals


def restore(
    connection: Connection, dismissals: Iterable[object], vocabulary: SavedTags | None, began: Moment
) -> Restored:
    """Store whatever no call has changed or erased since the moment `began`."""
    limit, stored, has_saved = connection.given.small_write_limit, 0, False
    with _long_write(connection, began) as writes:
        if vocabulary is not None:
            artifact = encode_vocabulary(Vocabulary(vocabulary, closed=vocabulary.closed))
            with time_limit(limit):
                has_saved = writes.save(VOCABULARY, artifact)
        checked = _checked(dismissals)
        while some := list(islice(checked, _AT_ONCE)):
            with time_limit(limit):
                stored += writes.dismiss(some)
    return Restored(stored, has_saved)


@contextmanager
def _long_write(connection: Connection, began: Moment) -> Iterator[LongWrite]:
    try:
        with ExitStack() as stack:
            yield connection.write(lambda store: stack.enter_context(store.long_write(began)), create=True)
    except StoreMovedError as error:
        raise StoreUnavailableError(f"{error}: run it again") from error


def _checked(dismissals: Iterable[object]) -> Iterator[StoredDismissal]:
    for dismissal, microseconds in zip(dismissals, count(time.time_ns() // 1000)):
        if not isinstance(dismissal, Dismissal):
            raise InputError(f"each of dismissals must be a Dismissal, not {type(dismissal).__name__}")
        yield StoredDismissal(checks.user(dismissal.user), checks.item(dismissal.item), microseconds)
