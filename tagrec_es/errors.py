"""The errors that the library raises on purpose. `SyncRefusedError` is in `results`, since it holds one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass


class TagrecError(Exception):
    """The base of every error that the library raises on purpose."""


class InputError(TagrecError, ValueError):
    """An argument, a setting or a file is of the wrong kind or past a limit."""


class EncoderError(TagrecError):
    """The sentence encoder cannot be had, or is not the one that made the store's vectors."""


class StoreError(TagrecError):
    """The store could not do what was asked."""


class StoreUnavailableError(StoreError):
    """The store did not answer, or answered in part. Trying again later may work."""


class ReindexingError(StoreUnavailableError):
    """A write was refused, because the namespace is being rebuilt. Reads go on."""


class StoreNotFoundError(StoreError):
    """The store or namespace does not exist."""


class StoreFormatError(StoreError):
    """The file or index is not a tagrec_es store, or needs another release or a reindex. It is unchanged."""


@dataclass(frozen=True, slots=True)
class Refusal:
    """One post or reaction that was not stored. `position` counts from 0 in what was passed to the call."""

    position: int
    post: object
    reason: str


class PostsRefusedError(TagrecError):
    """Some posts or reactions were refused, and are listed in `refused`. All the others were stored."""

    def __init__(self, refused: Sequence[Refusal], stored: int, noun: str = "post") -> None:
        super().__init__(refused, stored, noun)
        self.refused = sorted(refused, key=lambda refusal: refusal.position)
        self.stored = stored
        self._noun = noun

    def __str__(self) -> str:
        shown = "; ".join(f"{self._noun} {one.position}: {one.reason}" for one in self.refused[:5])
        more = f"; and {len(self.refused) - 5:,} more" if len(self.refused) > 5 else ""
        return f"{self.stored:,} {self._noun}s were stored and {len(self.refused):,} refused ({shown}{more})"


class WriteInterruptedError(StoreUnavailableError):
    """The store failed during `add` or `react`. The first `stored` are in it, and a repeat is safe."""

    def __init__(self, cause: str, stored: int, noun: str = "post") -> None:
        super().__init__(cause, stored, noun)
        self.cause = cause
        self.stored = stored
        self._noun = noun

    def __str__(self) -> str:
        return (
            f"{self.cause}; at least {self.stored:,} {self._noun}s were stored, and running it again is safe"
        )
