"""Streams posts into a store in bounded batches, and accounts for every one of them."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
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
    WriteInterruptedError,
)
from tagrec_es.post import ImportedPost, Post, with_privacy_of
from tagrec_es.results import AddResult, Progress
from tagrec_es.schema.changes import Change, Outcome
from tagrec_es.stores.protocol import Store
from tagrec_es.stores.retrying import time_limit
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
    batches = batched(source)
    counts: Counter[str] = Counter()
    report = checks.progress(progress)
    vectorizer = Vectorizer(encoder, lambda done: report("Storing posts", done, None))
    stored, stored_new_text = 0, False
    try:
        first = list(islice(batches, 1))
        is_small = source.exhausted and len(source.unanswered) <= FEW_POSTS
        with (
            time_limit(write_timeout if is_small else math.inf),
            closing(connect().write(chain(first, batches), vectorizer)) as written,
        ):
            for outcomes in written:
                for outcome in outcomes:
                    given = source.unanswered.popleft()
                    if isinstance(outcome, str):
                        source.refused.append(Refusal(given.position, given.post, outcome))
                    else:
                        count_outcome(counts, given.post, outcome)
                        stored += 1
                        stored_new_text |= has_new_text(outcome)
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


def without_vectors(cause: EncoderError, stored: int) -> EncoderError:
    """Return the error for a call that stored all its posts, but could not make the vectors of some."""
    return EncoderError(
        f"{cause}. No post was lost: {stored:,} in all were stored, the new texts without vectors. "
        "Add them again, or run `tagrec-es reindex`, once the model can be loaded"
    )


def count_outcome(counts: Counter[str], given: Post, outcome: Outcome) -> None:
    """Count a stored post under the names of the fields of `AddResult`."""
    before, after = outcome.before, outcome.after
    counts["added" if before is None else "unchanged" if before == after else "replaced"] += 1
    if before and after:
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
        self._posts = posts
        self.unanswered: deque[_Given] = deque()
        self.refused: list[Refusal] = []
        self.error: BaseException | None = None
        self.exhausted = False

    def __iter__(self) -> Iterator[Change]:
        try:
            for position, post in enumerate(self._posts):
                if isinstance(post, Post):
                    self.unanswered.append(_Given(position, post))
                    yield change_for(post)
                else:
                    self.refused.append(Refusal(position, post, f"it is a {type(post).__name__}, not a Post"))
        except (Exception, KeyboardInterrupt) as error:
            self.error = error
        self.exhausted = True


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
