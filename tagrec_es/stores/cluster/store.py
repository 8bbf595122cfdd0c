"""The `Store` protocol on a cluster."""

from __future__ import annotations

import threading
import time
from collections.abc import Collection, Generator, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice

from tagrec_es.errors import StoreError
from tagrec_es.identity import digest
from tagrec_es.post import Post
from tagrec_es.results import Status
from tagrec_es.settings import Settings
from tagrec_es.stores.cluster import documents, lookups, writer
from tagrec_es.stores.cluster.feed import ClusterFeed
from tagrec_es.stores.cluster.index import Index, hits
from tagrec_es.stores.cluster.lexicon import Lexicon
from tagrec_es.stores.cluster.queries import aggregate, buckets, counting, exists, term, values, where
from tagrec_es.stores.cluster.status import read_status
from tagrec_es.stores.cluster.transport import Json, Transport, retrying
from tagrec_es.stores.entry import Card, Entry, Label, entry_of
from tagrec_es.stores.evidence import MAX_FETCH, Evidence, Frequencies, Lookup, Question
from tagrec_es.stores.protocol import Catalog, Outcome, StoreMovedError

_PURGE_EVERY = 3600
_POST = {"_source": ["post"]}


@dataclass(frozen=True)
class _Prepared:
    index: Index
    entries: list[Entry]
    documents: list[documents.Document]


class ClusterStore:
    def __init__(self, transport: Transport, namespace: str, settings: Settings) -> None:
        self._transport = transport
        self._namespace = namespace
        self._settings = settings
        self._lock = threading.Lock()
        self._opened: tuple[Index, Lexicon] | None = None
        self._writes = 0
        self._purged: float | None = None

    @property
    def location(self) -> str:
        return f"namespace {self._namespace!r} at {self._transport.location}"

    def open(self) -> Catalog | None:
        opened = self._opened
        if opened is None or opened[0].gone:
            with self._lock:
                if self._opened is opened:
                    self._adopt(Index.find(self._transport, self._namespace))
        return self.seen()

    def seen(self) -> Catalog | None:
        opened = self._opened
        return opened[0].catalog if opened else None

    def close(self) -> None:
        self._transport.close()

    def warm(self) -> None:
        self._index.read_catalog()

    def status(self) -> Status:
        return read_status(self._index)

    def put(self, batches: Iterable[Sequence[Post]]) -> Generator[list[Outcome | str], None, None]:
        # One batch is in flight while the next is read and analysed.
        batches = iter(batches)
        if (first := next(batches, None)) is None:
            return
        prepared = self._prepare(first)
        with self._writing() as labels, ThreadPoolExecutor(1) as sender:
            sent: Future[list[Outcome | str]] = sender.submit(self._send, first, prepared, labels)
            for batch in batches:
                prepared = self._prepare(batch)
                yield sent.result()
                sent = sender.submit(self._send, batch, prepared, labels)
            yield sent.result()

    def remove(self, post_id: str) -> int:
        with self._writing() as labels:
            labels.append(None)
            return self._bury([post_id])

    def remove_item(self, item: int) -> int:
        return self._bury_all(term("item", str(item)))

    def forget(self, user: str) -> int:
        return self._bury_all(term("owner", digest(user)))

    def save(self, name: str, asset: str) -> None:
        with self._writing():
            self._write([documents.asset_document(name, asset)])
        self._index.read_catalog()

    def load(self, name: str) -> str | None:
        [reply] = self._index.search([{"query": term("asset", name), "_source": ["value"]}])
        return next((hit["_source"]["value"] for hit in hits(reply)), None)

    def posts(self, user: str | None) -> Iterator[Post]:
        query = exists("owner") if user is None else term("owner", digest(user))
        return map(documents.post_of, self._index.scan(query, _POST))

    def newest_public(self, limit: int) -> list[Post]:
        search: Json = {"query": exists("shared"), "sort": lookups.NEWEST, "track_total_hits": False} | _POST
        posts: list[Post] = []
        while page := hits(self._index.search([search | {"size": min(limit - len(posts), 5_000)}])[0]):
            posts += map(documents.post_of, page)
            search["search_after"] = page[-1]["sort"]
        return posts

    def fetch(self, ids: Collection[int]) -> dict[int, Post]:
        listed = list(ids)
        searches = [
            {
                "query": where({"terms": {"number": chunk}}, exists("owner")),
                "size": len(chunk),
                "sort": ["number"],
            }
            | _POST
            for chunk in (listed[at : at + MAX_FETCH] for at in range(0, len(listed), MAX_FETCH))
        ]
        replies = self._index.search(searches)
        return {hit["sort"][0]: documents.post_of(hit) for reply in replies for hit in hits(reply)}

    def frequencies(
        self, queries: Sequence[tuple[str | None, Collection[str]]]
    ) -> list[tuple[Frequencies, Mapping[str, int]]]:
        searches: list[Json] = []
        for user, terms in queries:
            public = [exists("community"), *(term("community", each) for each in terms)]
            searches.append(aggregate({"match_all": {}}, {"counts": counting(public)}))
            if user is not None and terms:
                prefix = documents.personal_prefix(digest(user))
                own = counting(term("personal", prefix + each) for each in terms)
                searches.append(aggregate(term("owner", digest(user)), {"counts": own}))
        counts = ([each["doc_count"] for each in buckets(r, "counts")] for r in self._index.search(searches))
        answers: list[tuple[Frequencies, Mapping[str, int]]] = []
        for user, terms in queries:
            posts, *public_counts = next(counts)
            mine = dict(zip(terms, next(counts), strict=True)) if user is not None and terms else {}
            answers.append((Frequencies(posts, dict(zip(terms, public_counts, strict=True))), mine))
        return answers

    def gather(self, wanted: Sequence[Lookup]) -> list[Evidence]:
        index, lexicon = self._current
        known = [{form for form in lookup.phrases if lexicon.knows(form)} for lookup in wanted]
        plans = [
            dict(lookups.searches_for(lookup, [form for form in lookup.phrases if form not in forms]))
            for lookup, forms in zip(wanted, known, strict=True)
        ]
        replies = iter(index.search([search for plan in plans for search in plan.values()]))
        answers = []
        for lookup, plan, forms in zip(wanted, plans, known, strict=True):
            named = {name: next(replies) for name in plan}
            evidence = lookups.evidence_from(lookup, named, self._transport.score_scale)
            evidence.mentioned = forms.union(evidence.mentioned)
            answers.append(evidence)
        return answers

    def describe(self, questions: Sequence[Question]) -> None:
        self._current[1].describe(questions)

    def feed(self) -> ClusterFeed:
        return ClusterFeed(self._index, lambda: self._writes)

    def own_cards(self, user: str, known: Hashable) -> tuple[Hashable, list[Card] | None]:
        mine = term("owner", digest(user))
        size = 0 if known else 1_000
        search = {
            "query": mine,
            "size": size,
            "sort": ["_doc"],
            "aggs": {"stamps": {"stats": {"field": "stamp"}}},
        }
        [reply] = self._index.search([search | values("own")])
        # Any write changes the count or the sum.
        stamps = reply["aggregations"]["stamps"]
        revision = stamps["count"], stamps["sum"], stamps["max"]
        if revision == known:
            return known, None
        found = hits(reply) if stamps["count"] <= size else self._index.scan(mine, values("own"))
        return revision, documents.cards_of(found, "own")

    @property
    def _current(self) -> tuple[Index, Lexicon]:
        if opened := self._opened:
            return opened
        raise StoreMovedError(f"{self.location} is gone")

    @property
    def _index(self) -> Index:
        return self._current[0]

    def _adopt(self, index: Index | None) -> None:
        if index:
            index.read_catalog()
        self._opened = (index, Lexicon(index)) if index else None

    def _prepare(self, batch: Sequence[Post]) -> _Prepared:
        if self.open() is None:
            retrying(self._settings.retries, self._create)
        index = self._index
        entries = [entry_of(post, index.catalog.analyzer) for post in batch]
        return _Prepared(index, entries, list(map(documents.post_document, batch, entries)))

    def _create(self) -> None:
        with self._lock:
            self._adopt(Index.create(self._transport, self._namespace, self._settings))

    def _send(
        self, batch: Sequence[Post], prepared: _Prepared, labels: list[Label | None]
    ) -> list[Outcome | str]:
        try:
            outcomes = writer.Batch(prepared.index, prepared.documents).write(self._settings.retries)
        except StoreMovedError:
            return self._send(batch, self._prepare(batch), labels)
        if Outcome.REPLACED in outcomes or len(labels) > MAX_FETCH:
            labels[:] = [None]
        else:
            added = (
                each
                for each, outcome in zip(prepared.entries, outcomes, strict=True)
                if outcome is Outcome.ADDED
            )
            labels.extend(label for entry in added for label in entry.labels if label.public)
        return outcomes

    @contextmanager
    def _writing(self) -> Iterator[list[Label | None]]:
        """Around any write. When the block ends, however it ends, this process's reads reflect it."""
        with self._current[1].writing() as labels:
            try:
                yield labels
            except BaseException:
                with suppress(StoreError):  # The first error is the one to tell.
                    writer.refresh(self._index, retries=0)
                raise
            else:
                with suppress(StoreMovedError):  # A rebuild took the writes along.
                    writer.refresh(self._index, self._settings.retries)
            finally:
                with self._lock:
                    self._writes += 1

    def _write(self, batch: Sequence[documents.Document]) -> list[Outcome | str]:
        outcomes = writer.Batch(self._index, batch).write(self._settings.retries)
        for outcome in outcomes:
            if isinstance(outcome, str):
                raise StoreError(outcome)
        return outcomes

    def _bury(self, ids: Iterable[str]) -> int:
        outcomes = self._write([documents.tombstone(id_) for id_ in ids])
        if self._purged is None or time.monotonic() - self._purged > _PURGE_EVERY:
            self._purged = time.monotonic()
            writer.purge_tombstones(self._index)
        return outcomes.count(Outcome.REPLACED)

    def _bury_all(self, query: Json) -> int:
        removed = 0
        with self._writing() as labels:
            labels.append(None)
            writer.refresh(self._index, self._settings.retries)  # To see other writers' latest posts.
            ids = (hit["_id"] for hit in self._index.scan(query, {"_source": False}))
            while chunk := list(islice(ids, 1_000)):
                removed += self._bury(chunk)
        return removed
