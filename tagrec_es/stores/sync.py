"""Makes a store, or one user's part of it, equal to a source of posts."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, Protocol, runtime_checkable

from tagrec_es import checks
from tagrec_es.errors import InputError, PostsRefusedError, Refusal, StoreUnavailableError
from tagrec_es.post import Post
from tagrec_es.results import Progress, SyncRefusedError, SyncResult
from tagrec_es.schema.changes import Change, Outcome, apply_changes
from tagrec_es.schema.ids import id_of, short_id
from tagrec_es.stores.hiding import hide_missed
from tagrec_es.stores.ingest import batched, change_for, count_outcome, without_vectors
from tagrec_es.stores.merging import Merged, Merger
from tagrec_es.stores.protocol import LongWrite, Moment, Store, StoreMovedError
from tagrec_es.stores.scratch import Scratch
from tagrec_es.stores.vectorizer import Vectorizer, has_new_text

_FREE_REMOVALS = 10
"""This many posts may be removed without `force`, however small the store is."""
_REPORTED_REMOVALS = 20
_AT_ONCE = 2_000
_SEVERAL_EXPORTS = "each file is another person's export; sync them one at a time, or give --all-users"


@runtime_checkable
class SyncSource(Protocol):
    """What the result of `read_posts` tells about itself once it has been read to its end."""

    @property
    def incomplete(self) -> str:
        """Why the posts may not be all that the source holds. It is empty if they are."""

    @property
    def owner(self) -> str | None:
        """The user for whom the files were read, if one was given."""

    @property
    def sole_users(self) -> set[str]:
        """If each file names one user, those users. It is empty if any file names several."""

    @property
    def skipped_ids(self) -> set[str]:
        """The ids of the posts that the source has but did not give. They are not removed."""


def sync(
    store: Store,
    posts: Iterable[Post],
    user: str | None,
    *,
    all_users: bool,
    began: Moment,
    force: bool,
    dry_run: bool,
    encoder: str | None,
    progress: Progress,
) -> SyncResult:
    """Do what `Recommender.sync` describes. Unless it is a dry run, the namespace must exist."""
    source = checks.iterable("posts", posts)
    if user is None and isinstance(source, SyncSource):
        user = source.owner
    if all_users and user is not None:
        raise InputError("a sync is either for one user or for all users, and both were asked for")
    try:
        with (
            nullcontext() if dry_run else store.long_write(began) as writes,
            closing(_Run(store, writes or _DryRun(store), encoder, progress)) as run,
        ):
            return run.sync(source, user, all_users=all_users, force=force)
    except StoreMovedError as error:
        raise StoreUnavailableError(f"{store.location} was rebuilt during the sync: run it again") from error


class _Missing(NamedTuple):
    """The stored posts that the source lacks."""

    posts: int = 0
    among: int = 0
    """The number of stored posts that were compared with the source."""
    first: tuple[Post, ...] = ()


class _Run:
    """One call of `sync`.

    It reads the whole source before it writes anything. A post's private twin may come last, and the post
    must not be public until then.
    """

    def __init__(
        self, store: Store, writes: LongWrite | _DryRun, encoder: str | None, progress: Progress
    ) -> None:
        self._store = store
        self._writes = writes
        self._source = Merger[int](one_may_publish=False)
        self._source_size = 0
        self._missing_ids = Scratch("CREATE TABLE missing (id TEXT PRIMARY KEY) WITHOUT ROWID")
        self._progress = progress
        self._stored_new_text = False
        self._refused: list[Refusal] = []
        self._vectorizer = Vectorizer(
            encoder, lambda done: progress("Storing posts", done, self._source_size)
        )

    def close(self) -> None:
        """Delete the temporary files."""
        self._source.close()
        self._missing_ids.close()

    def sync(self, posts: Iterable[object], user: str | None, *, all_users: bool, force: bool) -> SyncResult:
        incomplete, skipped_ids = "", set[str]()
        try:
            self._read(posts, user)
            if isinstance(posts, SyncSource):
                incomplete, skipped_ids = posts.incomplete, posts.skipped_ids
                if user is None and not (all_users or incomplete):
                    if len(sole_users := posts.sole_users) > 1:
                        incomplete = _SEVERAL_EXPORTS
                    elif sole_users:
                        user = self._only_user(*sole_users)
        except Exception as error:
            error.add_note("The sync changed nothing.")
            raise
        missing = _Missing() if incomplete or self._refused else self._find_missing(user, skipped_ids)
        if missing.posts > max(missing.among // 10, _FREE_REMOVALS) and not force:
            incomplete = (
                f"the source lacks {missing.posts:,} of the {missing.among:,} stored posts, which is more "
                "than a tenth; if it is whole, sync again with force"
            )
        result = self._store_posts(publishes=not (incomplete or self._refused))
        result = replace(result, removals=missing.first)
        if self._refused:
            refused = sorted(self._refused, key=lambda refusal: refusal.position)
            raise PostsRefusedError(refused, 0 if isinstance(self._writes, _DryRun) else result.stored)
        if incomplete:
            raise SyncRefusedError(incomplete, result, missing.posts)
        late = iter(self._writes.supersede(user))
        while some := set(islice(late, _AT_ONCE)):
            self._note_missing(self._source.lacking(some - skipped_ids))
        result = replace(result, removed=self._remove(missing.posts))
        if self._vectorizer.error and self._stored_new_text:
            raise without_vectors(self._vectorizer.error, result.stored)
        return result

    def _read(self, posts: Iterable[object], user: str | None) -> None:
        for position, post in enumerate(posts):
            try:
                if not isinstance(post, Post):
                    raise InputError(f"it is not a Post, but of the type {type(post).__name__}")
                if user not in (None, post.user):
                    raise InputError("it belongs to another user than the one whose posts are synced")
                self._source.add(post, position)
            except InputError as error:
                self._refused.append(Refusal(position, post, str(error)))
            if position % _AT_ONCE == 0:
                self._progress("Reading posts", position, None)
        self._source.finish()
        self._source_size = self._source.count()
        self._refused += (Refusal(over.place, over.record, over.reason) for over in self._source.overflows())

    def _only_user(self, user: str) -> str:
        """Return the user of files that may be one person's or a whole site's, if that comes to the same."""
        if self._store.open() and any(other.user != user for other in self._store.users(2)):
            raise InputError(
                f"the files hold only the posts of {checks.shown(user)}, and the store has other people's "
                "too: give --user to sync that person's, or --all-users to remove everybody else's"
            )
        return user

    def _find_missing(self, user: str | None, skipped: set[str]) -> _Missing:
        """Find the stored posts that the source lacks, and note their ids."""
        stored, missing, first = 0, 0, list[Post]()
        for batch in batched(map(Change, self._store.posts(user) if self._store.open() else ())):
            posts = {id_of(change.post): change.post for change in batch}
            lacking = self._source.lacking(posts.keys() - skipped)
            lacking -= self._writes.changed(lacking)
            self._note_missing(lacking)
            reported = (replace(post, text="") for id_, post in posts.items() if id_ in lacking)
            first += islice(reported, _REPORTED_REMOVALS - len(first))
            stored, missing = stored + len(posts), missing + len(lacking)
            self._progress("Comparing posts", stored, None)
        return _Missing(missing, stored, tuple(first))

    def _note_missing(self, ids: Collection[str]) -> None:
        self._missing_ids.insert("INSERT OR IGNORE INTO missing VALUES (?)", zip(ids))

    def _store_posts(self, *, publishes: bool) -> SyncResult:
        """Store the source's posts. Only a source that is whole may make a stored post or tag public."""
        unanswered: deque[tuple[int, Post]] = deque()
        counts: Counter[str] = Counter()
        done = 0

        def changes() -> Iterator[Change]:
            for merged in self._source:
                if isinstance(merged, Merged):
                    unanswered.append((merged.place, merged.post))
                    yield change_for(merged.post, keeps_privacy=not publishes)

        with closing(self._writes.write(batched(changes()), self._vectorizer)) as written:
            for outcomes in written:
                answered = []
                for outcome in outcomes:
                    position, post = unanswered.popleft()
                    if isinstance(outcome, str):
                        self._refused.append(Refusal(position, post, outcome))
                    else:
                        answered.append((post, outcome))
                        count_outcome(counts, post, outcome)
                        self._stored_new_text |= has_new_text(outcome)
                if not isinstance(self._writes, _DryRun):
                    hide_missed(
                        self._store, self._writes, answered, lambda id_: not self._source.lacking([id_])
                    )
                if (done := done + len(outcomes)) >= _AT_ONCE and not self._vectorizer.is_reporting:
                    self._progress("Storing posts", done, self._source_size)
        return SyncResult(**counts, removals=())

    def _remove(self, missing: int) -> int:
        removed, ids = 0, (id_ for (id_,) in self._missing_ids.rows("SELECT id FROM missing"))
        while some := list(islice(ids, _AT_ONCE)):
            removed += self._writes.remove(some)
            self._progress("Removing posts", removed, missing)
        return removed


class _DryRun:
    """What a sync needs of a `LongWrite`, without the writes."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def write(
        self, batches: Iterable[Sequence[Change]], vectorizer: Vectorizer
    ) -> Generator[list[Outcome | str], None, None]:
        for batch in batches:
            ids = [short_id(id_of(change.post)) for change in batch]
            stored = self._store.fetch(ids, whole=True) if self._store.open() else {}
            yield [
                apply_changes([change], stored.get(id_))[1][0] for change, id_ in zip(batch, ids, strict=True)
            ]

    def changed(self, ids: Collection[str]) -> set[str]:
        return set()

    def supersede(self, user: str | None) -> set[str]:
        return set()

    def remove(self, ids: Collection[str]) -> int:
        return len(ids)
