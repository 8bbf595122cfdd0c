"""Streams posts into a store in bounded batches, and accounts for every one of them."""

from __future__ import annotations

import math
import threading
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain, islice

from msgspec import Struct

from tagrec_es import checks
from tagrec_es.errors import (
    EncoderError,
    PostsRefusedError,
    Refusal,
    ReindexingError,
    StoreError,
    StoreUnavailableError,
    TagrecError,
    WriteInterruptedError,
)
from tagrec_es.post import ImportedPost, Post, with_privacy_of
from tagrec_es.results import AddResult, Progress
from tagrec_es.schema.changes import Change, Outcome
from tagrec_es.schema.ids import id_of
from tagrec_es.schema.links import without_tracking
from tagrec_es.stores.hiding import hide_missed
from tagrec_es.stores.protocol import LongWrite, Moment, Store
from tagrec_es.stores.retrying import retrying, time_limit, untimed
from tagrec_es.stores.vectorizer import Vectorizer, has_new_text

_BATCH_POSTS = 2_000
_BATCH_CHARACTERS = 1_500_000
FEW_POSTS = 100
"""A write of up to this many posts is bounded by `write_timeout`."""


def ingest(
    connect: Callable[[], Store],
    posts: Iterable[Post],
    progress: Progress | None,
    write_timeout: float = math.inf,
    encoder: str | None = None,
) -> AddResult:
    """Store posts, as `Recommender.add` describes.

    `connect` returns the store once it has answered. `write_timeout` limits a write of only a few posts.
    `encoder` is the caller's setting of that name.
    """
    source = _Source(checks.iterable("posts", posts))
    counts: Counter[str] = Counter()
    report = checks.progress(progress)
    vectorizer = Vectorizer(encoder, lambda done: report("Storing posts", done, None))
    stored, stored_new_text = 0, False
    try:
        with (
            _writing(connect, source, write_timeout) as (store, writes),
            closing((writes or store).write(source.batches(), vectorizer)) as written,
        ):
            for outcomes in written:
                answered = source.answered(outcomes)
                for post, outcome in answered:
                    count_outcome(counts, post, outcome)
                    stored += outcome.after is not None
                    stored_new_text |= has_new_text(outcome)
                hide_missed(store, writes, answered, source.tracked_ids.__contains__)
                if not vectorizer.is_reporting:
                    report("Storing posts", stored, None)
    except StoreError as error:
        # An error before anything was tried, such as a wrong password, is clearest as it is.
        if counts or (isinstance(error, StoreUnavailableError) and not isinstance(error, ReindexingError)):
            raise WriteInterruptedError(str(error), stored) from error
        raise
    except KeyboardInterrupt as interrupt:
        source.error = interrupt
    refusals = PostsRefusedError(sorted(source.refused, key=lambda refusal: refusal.position), stored)
    if source.error:
        note = refusals if source.refused else WriteInterruptedError("Stopped", stored)
        source.error.add_note(str(note))
        raise source.error
    if source.refused:
        raise refusals
    if vectorizer.error and stored_new_text:
        raise without_vectors(vectorizer.error, stored)
    return AddResult(**counts)


@contextmanager
def _writing(
    connect: Callable[[], Store], source: _Source, write_timeout: float
) -> Iterator[tuple[Store, LongWrite | None]]:
    """Yield the store and the long write, and limit the block's time if there are only a few posts.

    A few posts that are already in memory make one ordinary write. Any others make a long write, which begins
    before the source is read, so that whatever changes from then on stands.
    """
    began = Moment.now()
    if source.is_in_memory and source.is_small():
        with time_limit(write_timeout):
            yield connect(), None
        return
    with ExitStack() as stack:

        def begin() -> tuple[Store, LongWrite | None]:
            store = connect()
            if not retrying(store.retries, lambda: store.open(ask=True)):
                with untimed(), _creating_after_a_second(store):
                    if source.is_empty():
                        return store, None
            store.create()
            return store, stack.enter_context(store.long_write(began))

        try:
            with time_limit(write_timeout):
                writing = begin()
        except StoreUnavailableError:
            if source.is_small():
                raise
            writing = begin()
        stack.enter_context(time_limit(write_timeout if source.is_small() else math.inf))
        yield writing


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


def without_vectors(cause: EncoderError, stored: int) -> EncoderError:
    """Return the error for a call that stored all its posts, but could not make the vectors of some."""
    return EncoderError(
        f"{cause}. No post was lost: {stored:,} in all were stored, the new texts without vectors. "
        "Add them again, or run `tagrec-es reindex`, once the model can be loaded"
    )


def count_outcome(counts: Counter[str], given: Post, outcome: Outcome) -> None:
    """Count a post under the names of the fields of `AddResult`."""
    before, after = outcome.before, outcome.after
    if after is None:
        counts["skipped"] += 1
    elif before is None:
        counts["added"] += 1
    else:
        counts["unchanged" if before == after else "replaced"] += 1
        counts["kept_private"] += _privacy(after) != _privacy(given)


def batched(changes: Iterable[Change]) -> Iterator[list[Change]]:
    """Cut changes into batches that are bounded by count and by size, without reading ahead."""
    batch: list[Change] = []
    characters = 0
    for change in changes:
        batch.append(change)
        post = change.post
        characters += len(post.item) + len(post.title) + len(post.text) + 4 * sum(map(len, post.tags))
        if len(batch) == _BATCH_POSTS or characters > _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


class _Given(Struct, frozen=True, gc=False):
    """A post, with its position in the caller's iterable."""

    position: int
    post: Post


class _Source:
    """Turns the caller's iterable into changes.

    If it raises, its earlier posts are stored and the error is kept.
    """

    def __init__(self, posts: Iterable[object]) -> None:
        self.is_in_memory = isinstance(posts, Collection)
        self.unanswered: deque[_Given] = deque()
        self.refused: list[Refusal] = []
        self.error: BaseException | None = None
        self.tracked_ids: set[str] = set()
        """The ids of the posts so far whose links have a click id or the like."""
        self._unread = self._changes(posts)
        self._read_ahead: list[Change] = []

    def is_empty(self) -> bool:
        """Return whether there is no post at all. This reads the first."""
        return not self._first(1)

    def is_small(self) -> bool:
        """Return whether the posts are few, and make one batch. This reads the first few."""
        first = self._first(FEW_POSTS + 1)
        return len(first) <= FEW_POSTS and len(list(batched(first))) <= 1

    def batches(self) -> Iterator[list[Change]]:
        """Return all the changes in batches."""
        return batched(chain(self._read_ahead, self._unread))

    def answered(self, outcomes: Iterable[Outcome | str]) -> list[tuple[Post, Outcome]]:
        """Return the oldest unanswered posts with their outcomes, and note those that the store refused."""
        accepted = []
        for outcome in outcomes:
            given = self.unanswered.popleft()
            if isinstance(outcome, str):
                self.refused.append(Refusal(given.position, given.post, outcome))
            else:
                accepted.append((given.post, outcome))
        return accepted

    def _first(self, count: int) -> list[Change]:
        self._read_ahead += islice(self._unread, max(count - len(self._read_ahead), 0))
        return self._read_ahead

    def _changes(self, posts: Iterable[object]) -> Iterator[Change]:
        try:
            for position, post in enumerate(posts):
                if isinstance(post, Post):
                    self.unanswered.append(_Given(position, post))
                    if without_tracking(post.item) != post.item:
                        self.tracked_ids.add(id_of(post))
                    yield change_for(post)
                else:
                    self.refused.append(Refusal(position, post, f"it is a {type(post).__name__}, not a Post"))
        except (Exception, KeyboardInterrupt) as error:
            self.error = error


def change_for(post: Post, *, keeps_privacy: bool = False) -> Change:
    """Return the change that adds a post.

    A post from a file publishes nothing: not the stored post, nor a private one that is still on its way.
    With `keeps_privacy`, any post is treated like that.
    """
    is_imported, keeps_time = keeps_privacy or isinstance(post, ImportedPost), post.auto_time
    if not (is_imported or keeps_time):
        return Change(post)
    if keeps_time:  # The store analyses this version ahead, and needs no other unless it has the post.
        post = replace(post, time=datetime.now(UTC))
    return Change(post, _Revision(post, keeps_time, is_imported), is_imported and not any(_privacy(post)))


class _Revision(Struct, frozen=True, gc=False):
    """Makes the post to store from a given post and the stored one."""

    post: Post
    keeps_time: bool
    keeps_privacy: bool

    def __call__(self, stored: Post | None) -> Post:
        if stored is None:
            return self.post
        revised = replace(self.post, time=stored.time) if self.keeps_time else self.post
        return with_privacy_of(revised, stored) if self.keeps_privacy and any(_privacy(stored)) else revised


def _privacy(post: Post) -> tuple[bool, tuple[str, ...]]:
    return post.private, post.private_tags
