"""Remembers which versions of a person's files the store has read, so that `--replace` spares any other.

Their digests are kept in the cache folder, in a file whose name is a hash of the store and the user.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tagrec_es.cli.store import StoreTarget
    from tagrec_es.recommender import Recommender


class IngestedFiles:
    """The digests of the files that one user's posts were read from, or written to."""

    def __init__(self, target: StoreTarget, recommender: Recommender, user: str) -> None:
        store = recommender.location if "://" in target.store else os.path.realpath(target.store)
        name = hashlib.sha256(ascii((store, target.namespace, user)).encode()).hexdigest()
        folder = recommender.settings.cache_folder()
        self._file = folder and folder / f"{name}.ingested"

    def load(self) -> set[str] | None:
        """Return the digests, or None if none were kept."""
        with suppress(OSError):
            return set(self._file.read_text("ascii", "ignore").split()) if self._file else None
        return None

    def add(self, digests: Iterable[str]) -> None:
        """Keep further digests, if the cache folder can be written."""
        if self._file and (new := set(digests) - (self.load() or set())):
            with suppress(OSError):
                self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
                with self._file.open("a") as kept:
                    kept.write("".join(f"{digest}\n" for digest in new))

    def forget(self) -> None:
        """Delete the digests."""
        if self._file:
            self._file.unlink(missing_ok=True)
