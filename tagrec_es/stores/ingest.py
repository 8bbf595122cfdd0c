"""Streams posts into a store in bounded batches, and accounts for every one of them."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from tagrec_es import checks
from tagrec_es.errors import (
    PostsRefusedError,
    Refusal,
    ReindexingError,
    StoreError,
    StoreUnavailableError,
    WriteInterruptedError,
)
from tagrec_es.post import Post
from tagrec_es.results import AddResult, Progress
from tagrec_es.stores.batches import batched
from tagrec_es.stores.protocol import Store


def ingest(reach: Callable[[], Store], posts: Iterable[Post], progress: Progress | None) -> AddResult:
    """`reach` returns the store once it has answered."""
    source = _Source(checks.iterable("posts", posts))
    counts: Counter[str] = Counter()
    try:
        with closing(reach().put(batched(source))) as written:
            for outcomes in written:
                for outcome in outcomes:
                    position, post = source.unanswered.popleft()
                    if isinstance(outcome, str):
                        source.refused.append(Refusal(position, post, outcome))
                    else:
                        counts[outcome.value] += 1
                if progress:
                    progress("Storing posts", counts.total(), None)
    except StoreError as error:
        # A refusal at the door, such as of a password, is clearest as it is.
        if counts or (isinstance(error, StoreUnavailableError) and not isinstance(error, ReindexingError)):
            raise WriteInterruptedError(str(error), counts.total()) from error
        raise
    except KeyboardInterrupt as interrupt:
        source.error = interrupt
    refusals = PostsRefusedError(sorted(source.refused, key=lambda each: each.position), counts.total())
    if source.error:
        told = refusals if source.refused else WriteInterruptedError("Stopped", counts.total())
        source.error.add_note(str(told))
        raise source.error
    if source.refused:
        raise refusals
    return AddResult(**counts)


class _Source:
    """If the caller's iterable raises, what it gave is still stored, and its error waits in `error`."""

    def __init__(self, posts: Iterable[object]) -> None:
        self._posts = posts
        self.unanswered: deque[tuple[int, Post]] = deque()
        self.refused: list[Refusal] = []
        self.error: BaseException | None = None

    def __iter__(self) -> Iterator[Post]:
        try:
            for position, post in enumerate(self._posts):
                if isinstance(post, Post):
                    self.unanswered.append((position, post))
                    yield post
                else:
                    self.refused.append(Refusal(position, post, f"it is a {type(post).__name__}, not a Post"))
        except (Exception, KeyboardInterrupt) as error:
            self.error = error
