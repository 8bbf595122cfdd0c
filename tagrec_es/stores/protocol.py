"""What every store does."""

from __future__ import annotations

from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple, Protocol

from tagrec_es.errors import ReindexingError, StoreError, StoreFormatError, StoreUnavailableError
from tagrec_es.post import Post
from tagrec_es.results import Progress, Status
from tagrec_es.schema.analysis import Analyzer
from tagrec_es.schema.records import PostRecord
from tagrec_es.stores.evidence import Evidence, Lookup, Question

FORMAT = 1
"""The storage format that this release writes."""

UNFINISHED_REINDEX = "a reindex is running, or was killed and must be run again (`tagrec-es reindex`)"


def check_format(where: str, version: object) -> None:
    if not isinstance(version, int) or version > FORMAT:
        raise StoreFormatError(
            f"{where} is in format {version}, and this release reads up to {FORMAT}: upgrade tagrec_es"
        )


def being_reindexed(where: str) -> ReindexingError:
    return ReindexingError(f"{where} takes no writes now: {UNFINISHED_REINDEX}")


def overtaken(where: str) -> StoreError:
    return StoreError(f"another reindex of {where} has taken over from this one")


class Outcome(Enum):
    """What became of a post that was stored. The values are `AddResult`'s fields."""

    ADDED = "added"
    REPLACED = "replaced"
    UNCHANGED = "unchanged"


class StoreMovedError(StoreUnavailableError):
    """The namespace was rebuilt or deleted during a call, which should start again from `Store.open`."""


@dataclass(frozen=True, slots=True)
class Catalog:
    """What a namespace holds besides posts."""

    analyzer: Analyzer
    assets: Mapping[str, int]
    """The revision of each saved thing: the settings, a ranker."""


class Revision(NamedTuple):
    """The state of one user's posts, which any write to them changes."""

    posts: int
    latest: int
    """By the store's own order of writes, none of the posts comes after this."""
    checksum: float = 0


class UserRecords(NamedTuple):
    revision: Revision | None
    records: list[PostRecord]
    whole: bool

    @classmethod
    def all(cls, revision: Revision, records: list[PostRecord]) -> UserRecords:
        """Cards that changed while they were read have no revision to build on."""
        return cls(revision if len(records) == revision.posts else None, records, whole=True)


Changes = dict[int, PostRecord | None]
"""By post id: the post's public record, or None if it is gone or private."""


class Feed(Protocol):
    """One reader's view of the public posts over time."""

    def everything(self) -> Iterator[PostRecord]:
        """Every public post. Call it once, first."""

    def changes(self) -> Changes | None:
        """What changed since the last call; None if the reader must start afresh."""


class Store(Protocol):
    """One namespace of posts. `open` must have found it before anything but `put` is called."""

    @property
    def location(self) -> str:
        """Where this is, in words that are safe to show."""

    @property
    def retries(self) -> int:
        """How often a writer should try again to `open` it."""

    @property
    def remote(self) -> bool:
        """Whether a caller mostly waits for it, so that a second thread gets more done."""

    def open(self, *, ask: bool = False) -> Catalog | None:
        """The catalog, or None if the namespace does not exist. It creates nothing.

        The same object comes back until the catalog changes. Unless told to `ask`, a store may answer from
        memory, and learn of a change during the next read.
        """

    def seen(self) -> Catalog | None:
        """The catalog as last seen, without asking."""

    def close(self) -> None: ...

    def warm(self) -> None:
        """Loads what the first lookup would."""

    def status(self) -> Status: ...

    def put(self, batches: Iterable[Sequence[Post]]) -> Generator[list[Outcome | str], None, None]:
        """Stores each batch, creating the namespace if need be, and yields what became of each post.

        A string is why that post was refused. When the generator ends, every read reflects the writes.
        """

    def remove(self, post_id: str) -> int:
        """Returns how many posts went, as the next two do."""

    def remove_item(self, item: int) -> int: ...

    def forget(self, user: str) -> int: ...

    def reindex(self, changes: Mapping[str, Any], progress: Progress) -> int:
        """Rebuilds the namespace with another language, shards or replicas, and returns how many posts."""

    def save(self, name: str, asset: str) -> None: ...

    def load(self, name: str) -> str | None: ...

    def posts(self, user: str | None) -> Iterator[Post]:
        """In the order of their ids."""

    def newest_public(self, limit: int) -> list[Post]:
        """Public posts, newest first."""

    def fetch(self, ids: Collection[int]) -> dict[int, Post]:
        """Those of the posts that exist, private ones too."""

    def gather(self, lookups: Sequence[Lookup], /) -> list[Evidence]: ...

    def describe(self, questions: Sequence[Question]) -> None:
        """Fills in how tags are used and spelt."""

    def feed(self) -> Feed: ...

    def user_records(self, user: str, known: Revision | None) -> UserRecords:
        """The user's posts: just the new ones, if those of the `known` revision are all as they were."""
