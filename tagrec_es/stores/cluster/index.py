"""One index: searching it without ever taking a part for the whole."""

from __future__ import annotations

import math
import secrets
import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

import msgspec

from tagrec_es.errors import StoreError, StoreFormatError, StoreUnavailableError
from tagrec_es.schema.analysis import Analysis, Analyzer
from tagrec_es.stores.cluster.definition import described, is_ours
from tagrec_es.stores.cluster.documents import ASSET
from tagrec_es.stores.cluster.queries import term, where
from tagrec_es.stores.cluster.replies import Fetched, Found, Searched
from tagrec_es.stores.cluster.transport import Json, ServerError, ShardAwayError, Transport, explain
from tagrec_es.stores.protocol import Catalog, StoreMovedError, being_reindexed, check_format
from tagrec_es.stores.retrying import retrying

FRESH = 5.0
"""Seconds for which what another process may have changed is taken as current."""

_PAGE = 5_000
_SOURCE_PAGE = 1_000  # Whole posts may be long.
_LARGEST_ID = 2**63 - 1
_ASSETS: Json = {
    "query": {"term": {"flags": ASSET}},
    "size": 100,
    "stored_fields": "_none_",
    "docvalue_fields": ["asset", "stamp"],
}
_encode = msgspec.json.Encoder().encode_lines


class Index:
    def __init__(self, transport: Transport, name: str, description: Json) -> None:
        meta = description["mappings"]["_meta"]
        self.transport = transport
        self.name = name
        self.alias: str = meta["alias"]
        self.shards = int(description["settings"]["index"].get("number_of_shards", 1))
        self.catalog = Catalog(Analyzer(msgspec.convert(meta["analysis"], Analysis)), {})
        self.gone = False
        # Replicas refresh at different times. Scans keep to the same ones, and so never step back in time.
        self._copies = secrets.token_hex(4)
        self._catalog_read = -math.inf

    @classmethod
    def find(cls, transport: Transport, namespace: str) -> Index | None:
        if not (found := described(transport, namespace)):
            return None
        where = f"{namespace!r} at {transport.location}"
        if len(found) != 1 or not all(map(is_ours, found.values())):
            raise StoreFormatError(f"{where} is not a tagrec_es index: choose another namespace")
        [(name, description)] = found.items()
        check_format(where, description["mappings"]["_meta"].get("format"))
        return cls(transport, name, description)

    def search(self, searches: Sequence[Json], **options: str) -> list[Found]:
        """Runs searches in one round trip. When the catalog is due, its search rides along."""
        due = time.monotonic() - self._catalog_read > FRESH
        replies = self._search([*searches, _ASSETS] if due else searches, **options)
        if due:
            self._catalog_read = time.monotonic()
            assets = {hit.fields.asset[0]: hit.fields.stamp[0] for hit in replies.pop().hits}
            if assets != self.catalog.assets:
                self.catalog = Catalog(self.catalog.analyzer, assets)
        return replies

    def read_catalog(self) -> None:
        self._catalog_read = -math.inf
        self.search([])

    def asset(self, name: str) -> str | None:
        [reply] = self.search([{"query": term("asset", name), "_source": ["value"]}])
        return next((hit.source["value"] for hit in reply.hits), None)

    def describe(self) -> Json:
        """Its aliases, mappings and settings as they are now."""
        try:
            description: Json = self.transport.read("GET", f"/{self.alias}")[self.name]
        except ServerError as error:
            raise self._named(error) from error.__cause__
        return description

    def scan(self, query: Json, fetch: Json, *, start: int = 0, retries: int = 0) -> Iterator[Fetched]:
        """Every matching document in the order of their ids, which is each hit's sort value."""
        return chain.from_iterable(self.pages(query, fetch, start=start, retries=retries))

    def pages(self, query: Json, fetch: Json, *, start: int = 0, retries: int = 0) -> Iterator[list[Fetched]]:
        """The same, a request at a time.

        It keeps no state on the server, so it outlives a node. Ids are evenly spread: each page is
        bounded to the span that should about fill it, which spares the server a sort of all the rest.
        """
        span, size = _LARGEST_ID, _SOURCE_PAGE if fetch.get("_source") else _PAGE
        while start <= _LARGEST_ID:
            stop = min(start + span, _LARGEST_ID)
            within = where(query, {"range": {"number": {"gte": start, "lte": stop}}})
            search = {"query": within, "sort": ["number"], "size": size, "track_total_hits": False, **fetch}
            page = retrying(retries, partial(self.search, [search], preference=self._copies))[0].hits
            yield page
            if len(page) == size:
                stop = page[-1].sort[0]
            start, span = stop + 1, (stop - start + 1) * size * 9 // (10 * max(len(page), 1))

    def now(self) -> int:
        """The server's clock in milliseconds, which is the one clock that all processes share."""
        clock = {"date_range": {"field": "clock", "ranges": [{"from": "now"}]}}
        [reply] = self._search([{"query": {"match_none": {}}, "size": 0, "aggs": {"clock": clock}}])
        return int(reply.buckets("clock")[0]["from"])

    def request(self, action: str, body: Json | bytes | None = None, **params: str) -> Json:
        """One try of `POST /index/action`."""
        try:
            return self.transport.send("POST", f"/{self.alias}/{action}", body, **params)
        except ServerError as error:
            raise self._named(error) from error.__cause__

    def failure(self, status: int, error: object) -> StoreError:
        """Our error for one failed part of a request."""
        return self._named(explain(self.transport.location, status, error))

    def _named(self, error: StoreError) -> StoreError:
        """Tells apart the two refusals that a rebuild causes."""
        if isinstance(error, ServerError) and "FORBIDDEN/8/" in str(error):  # The write block's id.
            return being_reindexed(f"index {self.name!r} at {self.transport.location}")
        if isinstance(error, ServerError) and error.kind == "index_not_found_exception":
            self.gone = True
            return StoreMovedError(f"index {self.name!r} at {self.transport.location} is gone")
        return error

    def _search(self, searches: Sequence[Json], **options: str) -> list[Found]:
        if not searches:
            return []
        plain = {"allow_partial_search_results": False, **options}
        # BM25's statistics are each shard's own unless they are gathered first.
        scored = {**plain, "search_type": "dfs_query_then_fetch"} if self.shards > 1 else plain
        lines = [
            line
            for each in searches
            for line in (scored if "_score" in each.get("sort", ()) else plain, each)
        ]
        try:
            answer = self.transport.read(
                "POST", f"/{self.alias}/_msearch", _encode(lines), shape=Searched, check=self._check
            )
        except ServerError as error:
            raise self._named(error) from error.__cause__
        replies: list[Found] = answer["responses"]
        return replies

    def _check(self, answer: Json) -> None:
        replies: list[Found] = answer["responses"]
        for reply in replies:
            if reply.error is not None or reply.shards is None:
                raise self.failure(reply.status, reply.error)
            if reply.timed_out:
                raise StoreUnavailableError(f"a search at {self.transport.location} timed out")
            if reply.shards.failed or reply.shards.successful < reply.shards.total:
                raise ShardAwayError(f"a search at {self.transport.location} missed some of its shards")
