"""The `Store` protocol on a cluster."""

from __future__ import annotations

from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from tagrec_es.post import Post
from tagrec_es.results import Progress, Status
from tagrec_es.schema.ids import long_hash
from tagrec_es.settings import Settings
from tagrec_es.stores.cluster import documents, lookups
from tagrec_es.stores.cluster.documents import POST
from tagrec_es.stores.cluster.feed import ClusterFeed
from tagrec_es.stores.cluster.index import Index
from tagrec_es.stores.cluster.lexicon import Lexicon
from tagrec_es.stores.cluster.namespace import Namespace
from tagrec_es.stores.cluster.queries import NEWEST, exists, term, where
from tagrec_es.stores.cluster.rebuild import Rebuild
from tagrec_es.stores.cluster.status import read_status
from tagrec_es.stores.cluster.transport import Json, Transport
from tagrec_es.stores.cluster.user_records import user_records
from tagrec_es.stores.cluster.writes import Writes
from tagrec_es.stores.evidence import MAX_FETCH, Evidence, Lookup, Question
from tagrec_es.stores.protocol import Catalog, Outcome, Revision, StoreMovedError, UserRecords


class ClusterStore:
    remote = True

    def __init__(self, transport: Transport, namespace: str, settings: Settings) -> None:
        self._transport = transport
        self._namespace = Namespace(transport, namespace, settings)
        self._writes = Writes(self._namespace)
        self.location = self._namespace.location
        self.retries = settings.retries

    def open(self, *, ask: bool = False) -> Catalog | None:
        if ask and (opened := self._namespace.opened):
            with suppress(StoreMovedError):
                opened[0].read_catalog()
        index = self._namespace.open()
        return index.catalog if index else None

    def seen(self) -> Catalog | None:
        opened = self._namespace.opened
        return opened[0].catalog if opened else None

    def close(self) -> None:
        self._namespace.opened = None
        self._transport.close()

    def warm(self) -> None:
        self._index.read_catalog()

    def status(self) -> Status:
        return read_status(self._namespace)

    def put(self, batches: Iterable[Sequence[Post]]) -> Generator[list[Outcome | str], None, None]:
        return self._writes.put(batches)

    def remove(self, post_id: str) -> int:
        return self._writes.bury(post_id)

    def remove_item(self, item: int) -> int:
        return self._writes.bury_all(term("item", str(item)))

    def forget(self, user: str) -> int:
        return self._writes.bury_all(term("owner", long_hash(user)))

    def reindex(self, changes: Mapping[str, Any], progress: Progress) -> int:
        return Rebuild(self._namespace).run(changes, progress)

    def save(self, name: str, asset: str) -> None:
        self._writes.save(name, asset)

    def load(self, name: str) -> str | None:
        return self._index.asset(name)

    def posts(self, user: str | None) -> Iterator[Post]:
        query = exists("owner") if user is None else term("owner", long_hash(user))
        start = 0
        while index := self._namespace.open():
            with suppress(StoreMovedError):  # Ids outlast a rebuild, so it goes on where it was.
                for hit in index.scan(query, POST, start=start):
                    yield documents.post_of(hit)
                    start = hit.sort[0] + 1
                return
        raise StoreMovedError(f"{self.location} was deleted")

    def newest_public(self, limit: int) -> list[Post]:
        search: Json = {"query": exists("shared"), "sort": NEWEST, "track_total_hits": False} | POST
        posts: list[Post] = []
        while page := self._index.search([search | {"size": min(limit - len(posts), 5_000)}])[0].hits:
            posts += map(documents.post_of, page)
            search["search_after"] = page[-1].sort
        return posts

    def fetch(self, ids: Collection[int]) -> dict[int, Post]:
        listed = list(ids)
        searches = [
            {
                "query": where({"terms": {"number": chunk}}, exists("owner")),
                "size": len(chunk),
                "sort": ["number"],
            }
            | POST
            for chunk in (listed[at : at + MAX_FETCH] for at in range(0, len(listed), MAX_FETCH))
        ]
        replies = self._index.search(searches)
        return {hit.sort[0]: documents.post_of(hit) for reply in replies for hit in reply.hits}

    def gather(self, wanted: Sequence[Lookup]) -> list[Evidence]:
        index, lexicon = self._current
        return lookups.gather(index, wanted, lexicon.knows)

    def describe(self, questions: Sequence[Question]) -> None:
        self._current[1].describe(questions)

    def feed(self) -> ClusterFeed:
        return ClusterFeed(self._index, lambda: self._writes.latest)

    def user_records(self, user: str, known: Revision | None) -> UserRecords:
        return user_records(self._index, user, known)

    @property
    def _current(self) -> tuple[Index, Lexicon]:
        return self._namespace.current

    @property
    def _index(self) -> Index:
        return self._current[0]
