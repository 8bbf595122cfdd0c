"""Remembers when `ingest` read a person's file or folder, so that `export --replace` spares later edits.

The time is that of an empty file in the cache folder. Its name is a hash of the store, the user and the path.
"""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tagrec_es.cli.store import StoreTarget
    from tagrec_es.recommender import Recommender


class IngestTime:
    """The time at which one user's posts were read from a path."""

    def __init__(self, target: StoreTarget, recommender: Recommender, user: str, path: str | Path) -> None:
        store = recommender.location if "://" in target.store else os.path.realpath(target.store)
        name = hashlib.sha256(
            ascii((store, target.namespace, user, os.path.realpath(path))).encode()
        ).hexdigest()
        folder = recommender.settings.cache_folder()
        self._file = folder and folder / f"{name}.ingested"

    def load(self) -> float | None:
        """Return the time in Unix seconds, or None if it is not known."""
        with suppress(OSError):
            return self._file.stat().st_mtime if self._file else None
        return None

    def save(self, time: float) -> None:
        """Keep a time, if the cache folder can be written."""
        if self._file:
            with suppress(OSError):
                self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
                self._file.touch()
                os.utime(self._file, (time, time))
