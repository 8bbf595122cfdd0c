"""The interface that every store implements."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from tagrec_es.errors import ReindexingError, StoreError, StoreUnavailableError
from tagrec_es.post import Post
from tagrec_es.reaction import Kind
from tagrec_es.results import Progress, Status, UserInfo
from tagrec_es.schema.analysis import Analyzer
from tagrec_es.schema.changes import Change, Outcome
from tagrec_es.schema.reactions import Effect, ReactionChange, StoredReaction
from tagrec_es.schema.records import PostRecord
from tagrec_es.schema.retrieval import Request, StoreRequest
from tagrec_es.schema.search import PostSearch
from tagrec_es.stores.retrying import StoreMovedError as StoreMovedError
from tagrec_es.stores.vectorizer import Vectorizer

UNFINISHED_REINDEX = "a reindex is running, or was killed and must be run again (`tagrec-es reindex`)"
MAX_WRITE_SECONDS = 24 * 3600
"""A long write that began longer ago than this is taken to have been killed."""
RETENTION = 7 * 24 * 3600
"""A tombstone stays in the store for this many seconds."""


def being_reindexed(location: str) -> ReindexingError:
    """Return the error for a write that meets a rebuild."""
    return ReindexingError(f"{location} takes no writes now: {UNFINISHED_REINDEX}")


def overtaken(location: str) -> StoreError:
    """Return the error for a rebuild that a later one has replaced."""
    return StoreError(f"another reindex of {location} has taken over from this one")


def expired(location: str) -> StoreError:
    """Return the error for a long write that has outlasted `MAX_WRITE_SECONDS`."""
    return StoreError(f"the import into {location} has taken over a day, and was stopped: run it again")


def gone(location: str) -> StoreUnavailableError:
    """Return the error for a namespace that was found before, and is not there now."""
    return StoreUnavailableError(
        f"{location} is gone: it was deleted, moved or unmounted while in use. Put it back, or open the "
        "store again to begin an empty one"
    )


class Moment(NamedTuple):
    """A moment on both of this machine's clocks. Only the second can be compared between processes."""

    monotonic: float
    wall: float

    @classmethod
    def now(cls) -> Moment:
        """Return the present moment."""
        return cls(time.monotonic(), time.time())


@dataclass(frozen=True, slots=True)
class Metadata:
    """What a namespace holds besides its posts."""

    analyzer: Analyzer
    """The analyzer is a new object whenever the namespace has been rebuilt or restored."""
    artifacts: Mapping[str, int]
    """The revision of each artifact by its name, but for those that are read on demand."""


class Revision(NamedTuple):
    """Identifies the state of one user's posts, or of their reactions. Any write to them changes it."""

    posts: int
    latest: int
    """In the store's own order of writes, none of the posts comes after this."""
    checksum: float = 0


class UserRecords(NamedTuple):
    """The records of one user's posts: all of them, or only those that the caller does not have yet."""

    revision: Revision | None
    records: list[PostRecord]
    whole: bool

    @classmethod
    def all(cls, revision: Revision, records: list[PostRecord]) -> UserRecords:
        """Wrap all of a user's records. If they changed while they were read, they get no revision."""
        return cls(revision if len(records) == revision.posts else None, records, whole=True)


Changes = dict[int, PostRecord | None]
"""Each changed post's or reaction's public record by its short id, or None if it is now private or gone."""


class Feed(Protocol):
    """Lets one reader load the public posts and reactions, and then follow the changes to them.

    A reader starts with either `everything` or `resume`. A shallow copy of a feed goes on independently.
    """

    def everything(self) -> Iterator[PostRecord]:
        """Return every public post and reaction."""

    def position(self) -> bytes:
        """Return how far this feed has read, in a form from which any process can resume."""

    def resume(self, position: bytes) -> bool:
        """Go on from a position. Return False if it is of another namespace, rebuild or restore."""

    def changes(self, limit: int) -> Changes | None:
        """Return what changed since the last call.

        Return None if the reader must load everything again, as when more than `limit` posts have changed.
        """

    def is_due(self) -> bool:
        """Tell whether it is time to ask for the changes."""

    def is_overdue(self) -> bool:
        """Tell whether the reader must not answer before it has asked for the changes."""

    def lag(self) -> float:
        """Return for how many seconds changes may have gone unread."""


@dataclass(frozen=True, slots=True)
class OwnRecords(StoreRequest[UserRecords]):
    """Fetch the revision of a user's posts, and at least those of their records that the caller lacks."""

    user: str
    known: Revision | Feed | None
    """What the caller has: an earlier revision, or the user's public posts as a feed has given them."""
    of_reactions: bool = False
    """Whether the request is about the user's reactions, and not about their posts."""


class LongWrite(Protocol):
    """The writes of an import, a restore or a sync, which all count from the moment at which it began.

    They leave alone whatever a call that began later has stored or deleted. That includes a call which had
    nothing to do, such as `forget` for a user whose posts were not stored yet.
    """

    def write(
        self, batches: Iterable[Sequence[Change]], vectorizer: Vectorizer | None = None
    ) -> Generator[list[Outcome | str], None, None]:
        """Do what `Store.write` does. The outcome of a post that is left alone has no `after`."""

    def react(self, batches: Iterable[Sequence[ReactionChange]]) -> Generator[list[Effect], None, None]:
        """Do what `Store.react` does. A reaction that is left alone is "skipped"."""

    def save(self, name: str, artifact: str) -> bool:
        """Keep an artifact under a name, and return whether that was done."""

    def changed(self, ids: Collection[str]) -> set[str]:
        """Return those of some stored posts or reactions that would be left alone."""

    def replaced(self, ids: Collection[str]) -> set[str]:
        """Return those of some stored posts that a later call has given whole, not just edited in part."""

    def supersede(self, user: str | None, kind: Kind | None) -> Iterable[str]:
        """Stop the calls that began earlier from storing any more posts of a user, or of anybody.

        Return the ids of at least those posts which they have stored since this one began, or have sent.
        With a `kind`, this is about the reactions of that kind instead.
        """

    def remove(self, ids: Collection[str]) -> int:
        """Delete some posts or reactions, and return how many were deleted."""


class Store(Protocol):
    """One namespace of posts. `open` must have found it before any method but those that create it."""

    @property
    def location(self) -> str:
        """The store and the namespace, in words that are safe to show."""

    @property
    def address(self) -> str | None:
        """What names the store to any process on this machine, or None if no other process can reach it."""

    @property
    def retries(self) -> int:
        """How often a writer should try again to open the store."""

    @property
    def remote(self) -> bool:
        """Whether a caller mostly waits for the store, so that a second thread gets more done."""

    def upgrades_itself(self) -> bool:
        """Return whether a call that ranks upgrades an older format, which otherwise waits for `reindex`."""

    def open(self, *, ask: bool = False) -> Metadata | None:
        """Return the metadata, or None if the namespace does not exist. Nothing is created.

        The same object comes back until the metadata changes. Unless `ask` is set, a store may answer from
        memory, and learn of a change during the next read. A namespace that was found before, and is gone,
        raises `StoreUnavailableError`.
        """

    def last_metadata(self) -> Metadata | None:
        """Return the metadata as it was last read, without asking."""

    def close(self) -> None:
        """Close the connection."""

    def warm(self) -> None:
        """Load what the first retrieval would load."""

    def status(self) -> Status:
        """Count the posts and look for problems."""

    def create(self) -> None:
        """Get the namespace ready for a write: create it if it does not exist, and upgrade an older file."""

    def write(
        self, batches: Iterable[Sequence[Change]], vectorizer: Vectorizer | None = None
    ) -> Generator[list[Outcome | str], None, None]:
        """Apply each batch, creating the namespace if need be, and yield the outcome of each change.

        A string in the place of an outcome says why the store refused that post. When the generator ends,
        every read reflects the writes. A post keeps its stored vector while its text stays the same, so
        changes to tags need no `vectorizer`. The posts that become public all arrive with one stamp.
        """

    def long_write(self, began: Moment, /) -> AbstractContextManager[LongWrite]:
        """Run a long write for the length of a block."""

    def react(self, batches: Iterable[Sequence[ReactionChange]]) -> Generator[list[Effect], None, None]:
        """Do for reactions what `write` does for posts."""

    def reactions(self, user: str | None, kinds: Collection[Kind]) -> Iterator[StoredReaction]:
        """Return a user's reactions of some kinds, or everybody's, in any order."""

    def users(self, limit: int, offset: int = 0) -> list[UserInfo]:
        """Return a page of the users with the most posts. Ties are cut by the users' long hashes."""

    def remove(self, id_: str) -> int:
        """Delete one post or reaction. Return the number deleted, 0 or 1."""

    def remove_item(self, item: int) -> int:
        """Delete every post, like and view of an item, given its hash. Return the number of posts."""

    def forget(self, user: str) -> int:
        """Delete every post and reaction of a user. Return the number of posts deleted."""

    def reindex(self, layout: Mapping[str, Any], progress: Progress) -> int:
        """Rebuild the namespace in the current format, and return the number of posts.

        `layout` has whichever of the language, the encoder, the shards and the replicas are to change.
        """

    def save(self, name: str, artifact: str) -> None:
        """Keep an artifact under a name."""

    def update(self, name: str, change: Callable[[str], str]) -> None:
        """Replace an artifact that is read on demand by what a function makes of it, losing no other change.

        An empty string stands for no artifact. The function may be called again, also on its own result.
        """

    def load(self, name: str) -> str | None:
        """Return what was saved under a name."""

    def posts(self, user: str | None) -> Iterator[Post]:
        """Return a user's posts, or everybody's, in any order. Each carries its arrival."""

    def search_posts(self, search: PostSearch) -> list[Post]:
        """Return the whole posts that a search finds, in their order."""

    def with_click_ids(self, users: Collection[str], shown: Collection[int]) -> list[Post]:
        """Return at least those posts of some users whose links have some hashes but for a click id."""

    def posts_with_tags(self, user: str | None, keys: Collection[str], children: bool) -> Iterator[Post]:
        """Yield at least the posts that have one of some keys in public, or among a user's own tags.

        With `children`, the key "a" also finds "a/b". A post comes once, even if it is written meanwhile.
        """

    def newest_public(self, limit: int) -> list[Post]:
        """Return the newest public posts, newest first."""

    def fetch(self, ids: Collection[int], *, whole: bool = False) -> dict[int, Post]:
        """Return those of some posts that exist, private or not.

        Unless they are wanted `whole`, a post may come as its summary, without text.
        """

    def retrieve(self, requests: Sequence[Request[Any]]) -> list[Any]:
        """Answer each `StoreRequest`, in order. The requests share their round trips."""

    def feed(self) -> Feed:
        """Start following the public posts."""
