"""Syncs posts, as `Recommender.sync` describes."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Protocol, runtime_checkable

from tagrec_es.errors import Refusal
from tagrec_es.post import Post
from tagrec_es.results import SyncResult
from tagrec_es.schema.changes import Change, Outcome, apply_changes
from tagrec_es.schema.ids import id_of, short_id
from tagrec_es.stores.adding import answered_posts, change_for, without_vectors
from tagrec_es.stores.hiding import hide_missed
from tagrec_es.stores.ingest import Given, batched
from tagrec_es.stores.merging import Merged, Merger
from tagrec_es.stores.protocol import LongWrite, Moment, Store
from tagrec_es.stores.sync import AT_ONCE, Sync, SyncOptions
from tagrec_es.stores.vectorizer import Vectorizer, has_new_text


@runtime_checkable
class PostFiles(Protocol):
    """What else the result of `read_posts` tells once it has been read to its end."""

    @property
    def skipped_ids(self) -> set[str]:
        """The ids of the posts that the source has but did not give. They are not removed."""


class PostSync(Sync[Post]):
    """One call of `sync`."""

    def __init__(self, store: Store, options: SyncOptions, encoder: str | None) -> None:
        super().__init__(Post, store, options)
        self._source = Merger[int](one_may_publish=False)
        self._source_size = 0
        self._skipped_ids: set[str] = set()
        self._stored_new_text = False
        self._vectorizer = Vectorizer(
            encoder, lambda done: options.progress("Storing posts", done, self._source_size)
        )

    def run(self, source: Iterable[object], began: Moment) -> SyncResult:
        result = super().run(source, began)
        if self._vectorizer.error and self._stored_new_text:
            raise without_vectors(self._vectorizer.error, result.stored)
        return result

    def close(self) -> None:
        self._source.close()

    def _keep(self, value: Post, position: int) -> None:
        self._source.add(value, position)

    def _finish(self, source: Iterable[object]) -> str:
        self._source.finish()
        self._source_size = self._source.count()
        self._refused += (Refusal(over.place, over.record, over.reason) for over in self._source.overflows())
        if isinstance(source, PostFiles):
            self._skipped_ids = source.skipped_ids
        return super()._finish(source)

    def _has_others_than(self, user: str) -> bool:
        return any(other.user != user for other in self._store.users(2))

    def _stored(self) -> Iterator[dict[str, Post]]:
        for batch in batched(map(Change, self._store.posts(self._user))):
            yield {id_of(change.post): change.post for change in batch}

    def _lacking(self, ids: Collection[str]) -> set[str]:
        return self._source.lacking(set(ids) - self._skipped_ids)

    def _write(self, writes: LongWrite | None, *, publishes: bool) -> Counter[str]:
        unanswered: deque[list[Given[Post]]] = deque()
        counts: Counter[str] = Counter()
        done = 0

        def batches() -> Iterator[list[Change]]:
            for batch in batched(
                Given(one.place, one.post) for one in self._source if isinstance(one, Merged)
            ):
                unanswered.append(batch)
                yield [change_for(given.value, keeps_privacy=not publishes) for given in batch]

        with closing(
            writes.write(batches(), self._vectorizer) if writes else self._try(batches())
        ) as written:
            for outcomes in written:
                answered = answered_posts(unanswered.popleft(), outcomes, counts, self._refused)
                self._stored_new_text |= any(has_new_text(outcome) for _, outcome in answered)
                if writes:
                    hide_missed(self._store, writes, answered, lambda id_: not self._source.lacking([id_]))
                if (done := done + len(outcomes)) >= AT_ONCE and not self._vectorizer.is_reporting:
                    self._progress("Storing posts", done, self._source_size)
        return counts

    def _try(self, batches: Iterable[Sequence[Change]]) -> Generator[list[Outcome | str], None, None]:
        """Yield the outcomes that a write would have."""
        for batch in batches:
            ids = [short_id(id_of(change.post)) for change in batch]
            stored = self._store.fetch(ids, whole=True) if self._store.open() else {}
            yield [
                apply_changes([change], stored.get(id_))[1][0] for change, id_ in zip(batch, ids, strict=True)
            ]

    def _supersede(self, writes: LongWrite) -> Iterator[str]:
        return iter(writes.supersede(self._user, None))
