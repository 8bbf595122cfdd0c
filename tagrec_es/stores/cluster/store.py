"""The `Store` protocol on a cluster."""

from __future__ import annotations

from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any

from tagrec_es.post import Post
from tagrec_es.reaction import Kind
from tagrec_es.results import Progress, Status, UserInfo
from tagrec_es.schema.changes import Change, Outcome
from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.reactions import Effect, ReactionChange, StoredReaction
from tagrec_es.schema.retrieval import Request
from tagrec_es.schema.search import PostSearch
from tagrec_es.settings import Settings
from tagrec_es.stores.cluster.admin.namespace import ClusterNamespace
from tagrec_es.stores.cluster.admin.rebuild import Rebuild
from tagrec_es.stores.cluster.admin.status import read_status
from tagrec_es.stores.cluster.connection.transport import connect
from tagrec_es.stores.cluster.search import posts
from tagrec_es.stores.cluster.search.feed import ClusterFeed
from tagrec_es.stores.cluster.search.index import Index
from tagrec_es.stores.cluster.search.reactions import stored_reactions
from tagrec_es.stores.cluster.search.stripped import read_stripped
from tagrec_es.stores.cluster.write.long_write import long_write
from tagrec_es.stores.cluster.write.writer import Writer
from tagrec_es.stores.protocol import LongWrite, Metadata, Moment, StoreMovedError
from tagrec_es.stores.retrying import retrying
from tagrec_es.stores.vectorizer import Vectorizer


class ClusterStore:
    """An index in an older format serves only `status`, `posts`, `reactions`, `load` and `reindex`."""

    remote = True

    def __init__(self, target: object, namespace: str, settings: Settings) -> None:
        self._namespace = ClusterNamespace(connect(target, settings), namespace, settings)
        self._writer = Writer(self._namespace.current, self._namespace.open_or_create, settings.retries)
        self.location = self._namespace.location
        self.address = self._namespace.transport.location
        self.retries = settings.retries

    def open(self, *, ask: bool = False) -> Metadata | None:
        index = self._namespace.open(ask=ask)
        return index.metadata if index else None

    def last_metadata(self) -> Metadata | None:
        opened = self._namespace.opened
        return opened.index.metadata if opened else None

    def upgrades_itself(self) -> bool:
        return False

    def close(self) -> None:
        self._namespace.opened = None
        self._namespace.transport.close()

    def delete(self) -> None:
        """Delete the namespace. Only a scratch store is ever deleted."""
        self._namespace.delete()

    def warm(self) -> None:
        self._index.read_metadata()

    def status(self) -> Status:
        return read_status(self._namespace)

    def create(self) -> None:
        retrying(self.retries, self._namespace.open_or_create)

    def write(
        self, batches: Iterable[Sequence[Change]], vectorizer: Vectorizer | None = None
    ) -> Generator[list[Outcome | str], None, None]:
        return self._writer.write(batches, vectorizer)

    def long_write(self, began: Moment, /) -> AbstractContextManager[LongWrite]:
        return long_write(self._index, self._writer, began.monotonic, self.retries)

    def react(self, batches: Iterable[Sequence[ReactionChange]]) -> Generator[list[Effect], None, None]:
        return self._writer.react(batches)

    def reactions(self, user: str | None, kinds: Collection[Kind]) -> Iterator[StoredReaction]:
        return stored_reactions(self._namespace.current(any_format=True).index, user, kinds)

    def users(self, limit: int, offset: int = 0) -> list[UserInfo]:
        return posts.users_with_most_posts(self._index, limit, offset)

    def remove(self, id_: str) -> int:
        return self._writer.remove([id_])

    def remove_item(self, item: int) -> int:
        return self._writer.remove_item(item)

    def forget(self, user: str) -> int:
        return self._writer.forget(long_hash(user))

    def reindex(self, layout: Mapping[str, Any], progress: Progress) -> int:
        return Rebuild(self._namespace).run(layout, progress)

    def save(self, name: str, artifact: str) -> None:
        self._writer.save(name, artifact)

    def update(self, name: str, change: Callable[[str], str]) -> None:
        self._writer.update(name, change)

    def load(self, name: str) -> str | None:
        return self._namespace.current(any_format=True).index.artifact(name)

    def posts(self, user: str | None) -> Iterator[Post]:
        start, had_stripped = 0, False
        while index := self._namespace.open():
            with suppress(StoreMovedError):  # Ids outlast a rebuild, so the export goes on where it was.
                for post in read_stripped(index, Post):
                    if user in (None, post.user):
                        had_stripped = True
                        yield post
                for id_, post in posts.all_posts(index, user, start):
                    yield post
                    start = id_ + 1
                return
            if had_stripped or (
                start and (rebuilt := self._namespace.open()) and rebuilt.format != index.format
            ):
                raise StoreMovedError(
                    f"{self.location} was rebuilt while its posts were read: read them again"
                )

    def search_posts(self, search: PostSearch) -> list[Post]:
        return posts.search_posts(self._index, search)

    def with_click_ids(self, users: Collection[str], shown: Collection[int]) -> list[Post]:
        return posts.with_click_ids(self._index, users, shown, self.retries)

    def posts_with_tags(self, user: str | None, keys: Collection[str], children: bool) -> Iterator[Post]:
        return posts.posts_with_tags(self._index, user, keys, children)

    def newest_public(self, limit: int) -> list[Post]:
        return posts.newest_public(self._index, limit)

    def fetch(self, ids: Collection[int], *, whole: bool = False) -> dict[int, Post]:
        return (posts.whole_posts if whole else posts.summaries)(self._index, ids)

    def retrieve(self, requests: Sequence[Request[Any]]) -> list[Any]:
        return self._namespace.current().retrieve(requests)

    def feed(self) -> ClusterFeed:
        return ClusterFeed(self._index, lambda: self._writer.last_write)

    @property
    def _index(self) -> Index:
        return self._namespace.current().index
