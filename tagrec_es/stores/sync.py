"""The steps of a sync, which makes a store's posts or reactions, or one user's, equal to a source."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, nullcontext
from dataclasses import replace
from itertools import islice
from typing import Generic, Protocol, runtime_checkable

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


@runtime_checkable
class SyncSource(Protocol):
    """What the reading of some files tells about itself."""

    @property
    def incomplete(self) -> str:
        """Once it has been read to its end, why it may not have given all that the files hold, if so."""

    @property
    def owner(self) -> str | None:
        """The user for whom the files were read, if one was given."""


class Sync(ABC, Generic[Value]):
    """One sync. A subclass keeps the source's posts or reactions in a temporary file, and writes them.

    The whole source is read before anything is written, since a private twin may come last.
    """

    def __init__(self, kind: type[Value], store: Store, user: str | None, progress: Progress) -> None:
        self._kind: type[Value] = kind
        self._noun = kind.__name__.lower()
        self._store, self._user, self._progress = store, user, progress
        self._refused: list[Refusal] = []

    def run(self, source: Iterable[object], began: Moment, *, force: bool, dry_run: bool) -> SyncResult:
        """Carry the sync out. Unless it is a dry run, the namespace must exist."""
        if self._user is None and isinstance(source, SyncSource):
            self._user = source.owner
        try:
            with (
                closing(self),
                closing(Scratch("CREATE TABLE missing (id TEXT PRIMARY KEY) WITHOUT ROWID")) as missing,
                nullcontext() if dry_run else self._store.long_write(began) as writes,
            ):
                return self._run(source, writes, missing, force)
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
        """Get ready to compare and to write, and return why the source may not be whole, if so."""
        return source.incomplete if isinstance(source, SyncSource) else ""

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

    def _run(
        self, source: Iterable[object], writes: LongWrite | None, missing: Scratch, force: bool
    ) -> SyncResult:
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
        if lacked > max(compared // 10, _FREE_REMOVALS) and not force:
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
