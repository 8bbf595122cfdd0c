"""Streams posts or reactions into a store in bounded batches, and accounts for every one of them."""

from __future__ import annotations

import math
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, islice
from typing import Generic, TypeVar

from msgspec import Struct

from tagrec_es.errors import (
    PostsRefusedError,
    Refusal,
    ReindexingError,
    StoreError,
    StoreUnavailableError,
    TagrecError,
    WriteInterruptedError,
)
from tagrec_es.post import Post
from tagrec_es.reaction import Reaction
from tagrec_es.schema.changes import Change, characters_of
from tagrec_es.schema.reactions import ReactionChange
from tagrec_es.stores.protocol import LongWrite, Moment, Store
from tagrec_es.stores.retrying import retrying, time_limit, untimed

Value = TypeVar("Value", Post, Reaction)
Sized = TypeVar("Sized", bound="Change | ReactionChange | Given[Post] | Given[Reaction]")

_BATCH_POSTS = 2_000
_BATCH_CHARACTERS = 1_500_000
FEW_POSTS = 100
"""A write of up to this many posts or reactions is bounded by `write_timeout`."""


class Given(Struct, Generic[Value], frozen=True, gc=False):
    """A post or a reaction, with its position in the caller's iterable."""

    position: int
    value: Value

    @property
    def characters(self) -> int:
        """About how much text it has."""
        return characters_of(self.value) if isinstance(self.value, Post) else len(self.value.item)


def batched(values: Iterable[Sized]) -> Iterator[list[Sized]]:
    """Cut values into batches that are bounded by count and by size, without reading ahead."""
    batch: list[Sized] = []
    characters = 0
    for value in values:
        batch.append(value)
        characters += value.characters
        if len(batch) == _BATCH_POSTS or characters > _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


class Ingest(Generic[Value]):
    """One call of `add` or `react`.

    If the caller's iterable raises an error, its earlier values are stored before that is passed on.

    Attributes:
        counts: What became of the values so far, under the names of the fields of `AddResult`.
        refused: The values that were of the wrong type, or that the server would not take.
    """

    def __init__(self, kind: type[Value], values: Iterable[object], began: Moment) -> None:
        self.counts: Counter[str] = Counter()
        self.refused: list[Refusal] = []
        self._kind: type[Value] = kind
        self._began = began
        self._is_in_memory = isinstance(values, Collection)
        self._error: BaseException | None = None
        self._unread: Iterator[Given[Value]] = self._checked(values)
        self._read_ahead: list[Given[Value]] = []

    @property
    def stored(self) -> int:
        """How many of the values are in the store."""
        return self.counts["added"] + self.counts["replaced"] + self.counts["unchanged"]

    def batches(self) -> Iterator[list[Given[Value]]]:
        """Return all the values in batches."""
        return batched(chain(self._read_ahead, self._unread))

    @contextmanager
    def writing(
        self, connect: Callable[[], Store], write_timeout: float
    ) -> Iterator[tuple[Store, LongWrite | None]]:
        """Yield the store and any long write. After the block, raise the error for whatever was not stored.

        `connect` returns the store once it has answered. `write_timeout` limits a write of only a few values.
        """
        noun = self._kind.__name__.lower()
        try:
            with ExitStack() as stack:
                yield self._begin(stack, connect, write_timeout)
        except StoreError as error:
            # An error before anything was tried, such as a wrong password, is clearest as it is.
            was_away = isinstance(error, StoreUnavailableError) and not isinstance(error, ReindexingError)
            if self.counts or was_away:
                raise WriteInterruptedError(str(error), self.stored, noun) from error
            raise
        except KeyboardInterrupt as interrupt:
            self._error = interrupt
        refusals = PostsRefusedError(self.refused, self.stored, noun)
        if self._error:
            note = refusals if self.refused else WriteInterruptedError("Stopped", self.stored, noun)
            self._error.add_note(str(note))
            raise self._error
        if self.refused:
            raise refusals

    def _begin(
        self, stack: ExitStack, connect: Callable[[], Store], write_timeout: float
    ) -> tuple[Store, LongWrite | None]:
        """A few values that are already in memory make one ordinary write, and any others a long write.

        That begins before the values are read, so that whatever changes from then on stands.
        """
        if self._is_in_memory and self._is_small():
            stack.enter_context(time_limit(write_timeout))
            return connect(), None

        def begin() -> tuple[Store, LongWrite | None]:
            store = connect()
            if not retrying(store.retries, lambda: store.open(ask=True)):
                with untimed(), _creating_after_a_second(store):
                    if not self._first(1):
                        return store, None
            store.create()
            return store, stack.enter_context(store.long_write(self._began))

        try:
            with time_limit(write_timeout):
                writing = begin()
        except StoreUnavailableError:
            if self._is_small():
                raise
            writing = begin()
        stack.enter_context(time_limit(write_timeout if self._is_small() else math.inf))
        return writing

    def _is_small(self) -> bool:
        """Return whether the values are few, and make one batch. This reads the first few."""
        first = self._first(FEW_POSTS + 1)
        return len(first) <= FEW_POSTS and len(list(batched(first))) <= 1

    def _first(self, count: int) -> list[Given[Value]]:
        self._read_ahead += islice(self._unread, max(count - len(self._read_ahead), 0))
        return self._read_ahead

    def _checked(self, values: Iterable[object]) -> Iterator[Given[Value]]:
        try:
            for position, value in enumerate(values):
                if isinstance(value, self._kind):
                    yield Given(position, value)
                else:
                    reason = f"it is a {type(value).__name__}, not a {self._kind.__name__}"
                    self.refused.append(Refusal(position, value, reason))
        except (Exception, KeyboardInterrupt) as error:
            self._error = error


@contextmanager
def _creating_after_a_second(store: Store) -> Iterator[None]:
    """Create the namespace if a block takes over a second.

    A source that fails at once should leave no store behind. But reading a large file takes minutes, and a
    `forget` during those needs a store in which to leave its marker.
    """

    def create() -> None:
        with suppress(TagrecError):  # The write will meet the same error, and report it.
            store.create()

    timer = threading.Timer(1, create)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
