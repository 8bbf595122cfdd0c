"""Streams posts into a store in bounded batches, and accounts for every one of them."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import closing

from tagrec_es import checks
from tagrec_es.errors import PostsRefusedError, Refusal, StoreUnavailableError, WriteInterruptedError
from tagrec_es.post import Post
from tagrec_es.results import AddResult, Progress
from tagrec_es.stores.protocol import Store

_BATCH_POSTS = 2_000
_BATCH_CHARACTERS = 1_500_000


def ingest(store: Store, posts: Iterable[Post], progress: Progress | None) -> AddResult:
    batches = _Batches(checks.iterable("posts", posts))
    counts: Counter[str] = Counter()
    try:
        with closing(store.put(batches)) as written:
            for outcomes in written:
                for (position, post), outcome in zip(batches.unanswered.popleft(), outcomes, strict=True):
                    if isinstance(outcome, str):
                        batches.refused.append(Refusal(position, post, outcome))
                    else:
                        counts[outcome.value] += 1
                if progress:
                    progress("Storing posts", counts.total(), None)
    except StoreUnavailableError as error:
        raise WriteInterruptedError(str(error), counts.total()) from error
    if batches.error:
        raise batches.error
    if batches.refused:
        raise PostsRefusedError(sorted(batches.refused, key=lambda each: each.position), counts.total())
    return AddResult(**counts)


class _Batches:
    """If the source raises, what it gave before is still stored, and its error waits in `error`."""

    def __init__(self, posts: Iterable[object]) -> None:
        self._posts = posts
        self.unanswered: deque[list[tuple[int, Post]]] = deque()
        self.refused: list[Refusal] = []
        self.error: BaseException | None = None

    def __iter__(self) -> Iterator[list[Post]]:
        batch: list[tuple[int, Post]] = []
        characters = 0
        for position, post in self._guarded():
            if not isinstance(post, Post):
                self.refused.append(Refusal(position, post, f"it is a {type(post).__name__}, not a Post"))
                continue
            batch.append((position, post))
            characters += len(post.item) + len(post.title) + len(post.text) + 4 * sum(map(len, post.tags))
            if len(batch) == _BATCH_POSTS or characters > _BATCH_CHARACTERS:
                yield self._sent(batch)
                batch, characters = [], 0
        if batch:
            yield self._sent(batch)

    def _guarded(self) -> Iterator[tuple[int, object]]:
        try:
            yield from enumerate(self._posts)
        except (Exception, KeyboardInterrupt) as error:
            self.error = error

    def _sent(self, batch: list[tuple[int, Post]]) -> list[Post]:
        self.unanswered.append(batch)
        return [post for _, post in batch]
