"""Keeps a snapshot current: polls the store, renews the base in the background, and shares it in a file."""

from __future__ import annotations

import logging
import math
import time
from contextlib import AbstractContextManager, nullcontext
from contextvars import Context
from copy import copy
from pathlib import Path
from typing import NamedTuple

from tagrec_es.concurrency.forks import Lock
from tagrec_es.concurrency.threads import started
from tagrec_es.errors import StoreError, StoreUnavailableError
from tagrec_es.snapshot.base import Base, build_base
from tagrec_es.snapshot.cache_file import CacheFile, FileStatus, MappedFile, SavedBase
from tagrec_es.snapshot.columns import PostColumns
from tagrec_es.snapshot.snapshot import Snapshot
from tagrec_es.snapshot.tag_table import TagStems
from tagrec_es.stores.protocol import Feed, Store, StoreMovedError

_log = logging.getLogger("tagrec_es")

# These four are in seconds.
_CHECK_INTERVAL = 1.0
"""How often a process checks whether its base should be renewed."""
_WRITE_INTERVAL = 60.0
"""How soon after one base a process builds another merely because the file is missing or unusable.
The wait doubles with each failure in a row to write the file, as on a full disk."""
_FILE_LIFETIME = 86_400
"""The file is rewritten at this age even on a quiet site, so that a new process can catch up from it."""
_SHORT_FILE_LIFETIME = 120
"""A file that was written just after a large ingest is rewritten at this age. Its feed position lists the
many recent posts that every new process must fetch again, and so is longer than `_LONG_POSITION_BYTES`."""
_LONG_POSITION_BYTES = 100_000
_MAX_CHANGES = 100_000
"""A change takes ten times the memory of a post in the base.

So after very many, the snapshot is loaded again.
"""


class SnapshotState(NamedTuple):
    """A snapshot, and the feed at the point that it reflects. Neither of them changes any more."""

    snapshot: Snapshot
    feed: Feed
    file: MappedFile | None
    """The cache file that the base is mapped from, if any."""
    expires: float = math.inf
    """The Unix time at which that file should be rewritten."""

    @classmethod
    def mapped(cls, saved: SavedBase, feed: Feed, tag_stems: TagStems) -> SnapshotState:
        """Return the state that a cache file holds, given a feed at the file's position."""
        lifetime = _SHORT_FILE_LIFETIME if len(saved.position) > _LONG_POSITION_BYTES else _FILE_LIFETIME
        return cls(Snapshot(saved.base, tag_stems), feed, saved.file, saved.file.status.written + lifetime)

    def is_damaged(self) -> bool:
        """Tell whether the file behind the snapshot has been overwritten, so that it must not be read."""
        return self.file is not None and self.file.was_overwritten()


class LiveSnapshot:
    """The public posts of one namespace. Threads may share it, and it survives a fork.

    A change replaces the whole state at once, so a reader needs no lock, and a child that is forked at any
    moment has a state that it can go on from.
    """

    def __init__(self, store: Store, file: CacheFile | None, tag_stems: TagStems) -> None:
        self._store, self._file, self._tag_stems = store, file, tag_stems
        self._state: SnapshotState | None = None
        self._updating = Lock()
        """Whoever replaces the state holds this."""
        self._renewing = Lock()
        """Whoever makes a new base for a loaded snapshot holds this, and takes it before `_updating`."""
        self._failure: StoreUnavailableError | None = None
        """Why the last update failed, if the store did not answer it."""
        self._last_file: FileStatus | None = None
        """The last cache file that this process wrote or tried to use."""
        self._next_check = self._next_write = -math.inf
        self._write_interval = _WRITE_INTERVAL

    def current(self, *, catch_up: bool = False) -> SnapshotState:
        """Return the latest state. If a poll is due and another thread is making it, do not wait for it."""
        state, earlier_failure = self._state, self._failure
        if state is None or catch_up or state.feed.is_overdue() or state.is_damaged():
            with self._updating:
                # If each waiting thread asked in its turn, the last would wait out all the others' timeouts.
                if self._failure and self._failure is not earlier_failure:
                    raise copy(self._failure)
                state = self._update(force=catch_up)
        elif state.feed.is_due() and self._updating.acquire(0):
            try:
                state = self._update(force=False)
            finally:
                self._updating.release()
        if (now := time.monotonic()) >= self._next_check:
            self._next_check = now + _CHECK_INTERVAL
            if self._has_new_file() or self._needs_new_base(state):
                Context().run(started, self._renew_in_background)  # No caller's time limit applies to it.
        return state

    def lag(self) -> float:
        """Return how many seconds the snapshot may be behind the store. This never waits."""
        return state.feed.lag() if (state := self._state) else 0.0

    def renew(self) -> None:
        """Change to the base that another process has written, or build a new one, if either is due."""
        with self._renewing:
            if (state := self._state) is None:
                return
            if self._has_new_file() and (shared := self._from_file()):
                self._change_to(shared)
            elif self._needs_new_base(state) and not (self._file and self._file.is_being_written()):
                self._merge_delta()

    def erase(self, user: int) -> None:
        """Build a new base if the snapshot has any trace of a user whose posts the store has deleted."""
        with self._renewing:
            with self._updating:  # A load that began before the deletion ends first.
                state = self._state
            if state and (state.is_damaged() or state.snapshot.users.get(user) >= 0):
                self._merge_delta()

    def close(self) -> None:
        """Wait for a new base that is being built, and let go of the snapshot."""
        with self._renewing:
            self._state = None

    def _update(self, *, force: bool) -> SnapshotState:
        """Poll if that is due or forced, and load the snapshot if there is no state to go on from."""
        state = self._state
        try:
            if state and (force or state.feed.is_due() or state.is_damaged()):
                state = self._caught_up(state)
            if state is None:
                self._state = None
                state = self._from_file() or self._from_store()
        except StoreUnavailableError as error:
            # The error itself is not kept, because its traceback holds the old snapshot.
            self._failure = None if isinstance(error, StoreMovedError) else StoreUnavailableError(str(error))
            raise
        self._state, self._failure = state, None
        return state

    def _caught_up(self, state: SnapshotState) -> SnapshotState | None:
        """Return the state after a poll, or None if it is damaged or too old to catch up."""
        feed = copy(state.feed)
        changes = feed.changes(limit=max(_MAX_CHANGES, state.snapshot.size // 10))
        if changes is None or state.is_damaged():
            return None
        return state._replace(snapshot=state.snapshot.after(changes), feed=feed)

    def _from_file(self) -> SnapshotState | None:
        if self._file is None:
            return None
        feed = self._store.feed()
        status, state = self._file.status(), None
        if (saved := self._file.read()) and feed.resume(saved.position):
            state = self._caught_up(SnapshotState.mapped(saved, feed, self._tag_stems))
        self._last_file = status
        return state

    def _from_store(self) -> SnapshotState:
        with self._draft() as draft:
            feed = self._store.feed()
            base = build_base(lambda: PostColumns.of(feed.everything()), self._tag_stems)
            state = self._published(base, feed, draft)
        return (feed.is_due() and self._caught_up(state)) or state

    def _merge_delta(self) -> None:
        """Build a new base from the old one and the changes since."""
        with self._draft() as draft:
            with self._updating:
                old = self._update(force=True)
            base = build_base(old.snapshot.columns, self._tag_stems)
            if old.is_damaged():  # The new file would give the damage a valid checksum.
                return
            state = self._published(base, old.feed, draft)
        self._change_to(self._caught_up(state))

    def _change_to(self, state: SnapshotState | None) -> None:
        with self._updating:  # One more poll makes sure that no call sees older posts than the one before.
            self._state = (state and self._caught_up(state)) or self._state

    def _draft(self) -> AbstractContextManager[Path | None]:
        return self._file.draft() if self._file else nullcontext()

    def _published(self, base: Base, feed: Feed, draft: Path | None) -> SnapshotState:
        """Return the state of a new base, which is mapped from the cache file if that can be written."""
        saved = self._file.publish(draft, base, feed.position()) if self._file and draft else None
        self._write_interval = _WRITE_INTERVAL if saved else min(2 * self._write_interval, _FILE_LIFETIME)
        self._next_write = time.monotonic() + self._write_interval
        if saved:
            base.arrays.clear()  # The mapped arrays take their place.
            self._last_file = saved.file.status
            return SnapshotState.mapped(saved, feed, self._tag_stems)
        return SnapshotState(Snapshot(base, self._tag_stems), feed, None)

    def _has_new_file(self) -> bool:
        return self._file is not None and self._file.status() not in (None, self._last_file)

    def _needs_new_base(self, state: SnapshotState) -> bool:
        if state.snapshot.has_large_delta:
            return True
        if self._file is None or time.monotonic() < self._next_write or not self._file.is_writable():
            return False
        return state.file is None or state.file.status != self._file.status() or time.time() > state.expires

    def _renew_in_background(self) -> None:
        if not self._renewing.acquire(0):
            return
        try:
            self.renew()
        except StoreError as error:  # The calls meet the same error and report it, and a later one retries.
            _log.info("the snapshot was not renewed: %s", error)
        except Exception:
            _log.exception("the snapshot was not renewed")
        finally:
            self._renewing.release()
