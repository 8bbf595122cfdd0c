"""The steps of a sync, which makes a store's posts or reactions, or one user's, equal to a source."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, nullcontext
from dataclasses import replace
from itertools import islice
from typing import Generic, NamedTuple, Protocol, runtime_checkable

from tagrec_es import checks
from tagrec_es.errors import InputError, PostsRefusedError, Refusal, StoreUnavailableError
from tagrec_es.post import Post
from tagrec_es.reaction import Reaction
from tagrec_es.results import Progress, SyncRefusedError, SyncResult
from tagrec_es.stores.ingest import Value
from tagrec_es.stores.protocol import LongWrite, Moment, Store, StoreMovedError
from tagrec_es.stores.scratch import Scratch

AT_ONCE = 2_000
_FREE_REMOVALS = 10
"""This many may be removed without `force`, however small the store is."""
_REPORTED_REMOVALS = 20
_SEVERAL_EXPORTS = "each file is another person's export; sync them one at a time, or give --all-users"


@runtime_checkable
class SyncSource(Protocol):
    """What the reading of some files tells about itself."""

    @property
    def incomplete(self) -> str:
        """Once it has been read to its end, why it may not have given all that the files hold, if so."""

    @property
    def owner(self) -> str | None:
        """The user for whom the files were read, if one was given."""

    @property
    def sole_users(self) -> set[str]:
        """If each file names one user, those users. It is empty if any file names several."""


class SyncOptions(NamedTuple):
    """The checked arguments that `sync` and `sync_reactions` share."""

    user: str | None
    all_users: bool
    force: bool
    dry_run: bool
    progress: Progress

    @classmethod
    def of(
        cls, user: object, all_users: object, force: object, dry_run: object, progress: object
    ) -> SyncOptions:
        """Check a caller's arguments."""
        return cls(
            None if user is None else checks.user(user),
            checks.flag("all_users", all_users),
            checks.flag("force", force),
            checks.flag("dry_run", dry_run),
            checks.progress(progress),
        )


class Sync(ABC, Generic[Value]):
    """One sync. A subclass keeps the source's posts or reactions in a temporary file, and writes them.

    The whole source is read before anything is written, since a private twin may come last.
    """

    def __init__(self, kind: type[Value], store: Store, options: SyncOptions) -> None:
        self._kind: type[Value] = kind
        self._noun = kind.__name__.lower()
        self._store, self._options = store, options
        self._user, self._progress = options.user, options.progress
        self._refused: list[Refusal] = []

    def run(self, source: Iterable[object], began: Moment) -> SyncResult:
        """Carry the sync out. Unless it is a dry run, the namespace must exist."""
        if self._user is None and isinstance(source, SyncSource):
            self._user = source.owner
        if self._options.all_users and self._user is not None:
            self.close()
            raise InputError("a sync is either for one user or for all users, and both were asked for")
        try:
            with (
                closing(self),
                closing(Scratch("CREATE TABLE missing (id TEXT PRIMARY KEY) WITHOUT ROWID")) as missing,
                nullcontext() if self._options.dry_run else self._store.long_write(began) as writes,
            ):
                return self._run(source, writes, missing)
        except StoreMovedError as error:
            location = self._store.location
            raise StoreUnavailableError(f"{location} was rebuilt during the sync: run it again") from error

    @abstractmethod
    def close(self) -> None:
        """Delete the temporary files."""

    @abstractmethod
    def _keep(self, value: Value, position: int) -> None:
        """Keep one value of the source, or raise `InputError`."""

    def _finish(self, source: Iterable[object]) -> str:
        """Settle whose values are synced, and return why the source may not be whole, if so."""
        if not isinstance(source, SyncSource):
            return ""
        if source.incomplete or self._user is not None or self._options.all_users or not source.sole_users:
            return source.incomplete
        if len(source.sole_users) > 1:
            return _SEVERAL_EXPORTS
        # The files may be one person's or a whole site's, which must come to the same.
        [user] = source.sole_users
        if self._store.open() and self._has_others_than(user):
            raise InputError(
                f"the files hold only the {self._noun}s of {checks.shown(user)}, and the store has other "
                "people's too: give --user to sync that person's, or --all-users to remove everybody else's"
            )
        self._user = user
        return ""

    @abstractmethod
    def _has_others_than(self, user: str) -> bool:
        """Return whether any stored value that the sync covers is another user's."""

    @abstractmethod
    def _stored(self) -> Iterator[dict[str, Value]]:
        """Yield, in batches and by their ids, the stored values that the sync covers."""

    @abstractmethod
    def _lacking(self, ids: Collection[str]) -> set[str]:
        """Return those of some ids that the source lacks."""

    @abstractmethod
    def _write(self, writes: LongWrite | None, *, publishes: bool) -> Counter[str]:
        """Store the source's values, and count what became of them. In a dry run, only count."""

    @abstractmethod
    def _supersede(self, writes: LongWrite) -> Iterator[str]:
        """Call `LongWrite.supersede` for all that the sync covers."""

    def _run(self, source: Iterable[object], writes: LongWrite | None, missing: Scratch) -> SyncResult:
        def note(ids: Collection[str]) -> None:
            missing.insert("INSERT OR IGNORE INTO missing VALUES (?)", zip(ids))

        incomplete = self._read(source)
        compared, lacked, reported = 0, 0, list[Post | Reaction]()
        for stored in self._stored() if not (incomplete or self._refused) and self._store.open() else ():
            lacking = self._lacking(stored)
            note(lacking := lacking - writes.changed(lacking) if writes else lacking)
            first = (value for id_, value in stored.items() if id_ in lacking)
            reported += islice(first, _REPORTED_REMOVALS - len(reported))
            compared, lacked = compared + len(stored), lacked + len(lacking)
            self._progress(f"Comparing {self._noun}s", compared, None)
        if lacked > max(compared // 10, _FREE_REMOVALS) and not self._options.force:
            incomplete = (
                f"the source lacks {lacked:,} of the {compared:,} stored {self._noun}s, which is more than a "
                "tenth; if it is whole, sync again with force"
            )
        # Only a source that is whole may publish what is stored as private.
        counts = self._write(writes, publishes=not (incomplete or self._refused))
        removals = (replace(value, text="") if isinstance(value, Post) else value for value in reported)
        result = SyncResult(**counts, removals=tuple(removals))
        if self._refused:
            raise PostsRefusedError(self._refused, result.stored if writes else 0, self._noun)
        if incomplete:
            raise SyncRefusedError(incomplete, result, lacked)
        if writes is None:
            return replace(result, removed=lacked)
        late = self._supersede(writes)
        while some := set(islice(late, AT_ONCE)):
            note(self._lacking(some))
        removed, ids = 0, (id_ for (id_,) in missing.rows("SELECT id FROM missing"))
        while some := set(islice(ids, AT_ONCE)):
            removed += writes.remove(some)
            self._progress(f"Removing {self._noun}s", removed, lacked)
        return replace(result, removed=removed)

    def _read(self, source: Iterable[object]) -> str:
        """Read the whole source, and return why it may not be whole, if so."""
        try:
            for position, value in enumerate(source):
                try:
                    if not isinstance(value, self._kind):
                        name = self._kind.__name__
                        raise InputError(f"it is not a {name}, but of the type {type(value).__name__}")
                    if self._user not in (None, value.user):
                        raise InputError(
                            f"it belongs to another user than the one whose {self._noun}s are synced"
                        )
                    self._keep(value, position)
                except InputError as error:
                    self._refused.append(Refusal(position, value, str(error)))
                if position % AT_ONCE == 0:
                    self._progress(f"Reading {self._noun}s", position, None)
            return self._finish(source)
        except Exception as error:
            error.add_note("The sync changed nothing.")
            raise
