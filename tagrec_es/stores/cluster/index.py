"""A namespace's index: finding it, creating it, and searching it without ever taking part for the whole.

The namespace `blog` is an alias of the index `blog.1`, and serves only to find it. Requests go to a second
alias that is this index's alone. Once the index is rebuilt or deleted they fail, and cannot reach an
index that was analysed another way, or create one by accident.
"""

from __future__ import annotations

import json
import math
import secrets
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from tagrec_es.analysis import Analysis, Analyzer
from tagrec_es.errors import StoreError, StoreFormatError, StoreUnavailableError
from tagrec_es.settings import Settings
from tagrec_es.stores.cluster.documents import ASSET
from tagrec_es.stores.cluster.transport import Json, ServerError, Transport, explain
from tagrec_es.stores.protocol import FORMAT, Catalog, StoreMovedError

FRESH = 5.0
"""Seconds for which what another process may have changed is taken as current."""

_PAGE = 5_000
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
        self.shards = int(description["settings"]["index"]["number_of_shards"])
        self.catalog = Catalog(Analyzer(msgspec.convert(meta["analysis"], Analysis)), {})
        self.gone = False
        # Replicas refresh at different times. Scans keep to the same ones, and so never step back in time.
        self._copies = secrets.token_hex(4)
        self._catalog_read = -math.inf

    @classmethod
    def find(cls, transport: Transport, namespace: str) -> Index | None:
        try:
            found = transport.read("GET", f"/{namespace}")
        except ServerError as error:
            if error.kind == "index_not_found_exception":
                return None
            raise
        where = f"{namespace!r} at {transport.location}"
        metas = [each.get("mappings", {}).get("_meta", {}) for each in found.values()]
        if len(metas) != 1 or metas[0].get("product") != "tagrec_es":
            raise StoreFormatError(f"{where} is not a tagrec_es index: choose another namespace")
        if (version := metas[0]["format"]) > FORMAT:
            raise StoreFormatError(
                f"{where} is in format {version}, and this release reads up to {FORMAT}: upgrade tagrec_es"
            )
        [(name, description)] = found.items()
        return cls(transport, name, description)

    @classmethod
    def create(cls, transport: Transport, namespace: str, settings: Settings) -> Index:
        """Of several processes that do this at once, one wins and the others find its index."""
        name = f"{namespace}.1"
        body = definition(name, settings)
        body["aliases"][namespace] = {}
        try:
            transport.send("PUT", f"/{name}", body)
        except ServerError as error:
            if error.kind not in ("resource_already_exists_exception", "invalid_alias_name_exception"):
                raise
        if index := cls.find(transport, namespace):
            return index
        raise StoreFormatError(f"{name!r} at {transport.location} is in the way: choose another namespace")

    def search(self, searches: Sequence[Json], **options: str) -> list[Json]:
        """Runs searches in one round trip. When the catalog is due, its search rides along."""
        due = time.monotonic() - self._catalog_read > FRESH
        replies = self._search([*searches, _ASSETS] if due else searches, **options)
        if due:
            self._catalog_read = time.monotonic()
            assets = {each["fields"]["asset"][0]: each["fields"]["stamp"][0] for each in hits(replies.pop())}
            if assets != self.catalog.assets:
                self.catalog = Catalog(self.catalog.analyzer, assets)
        return replies

    def read_catalog(self) -> None:
        self._catalog_read = -math.inf
        self.search([])

    def scan(self, query: Json, fetch: Json) -> Iterator[Json]:
        """Every matching document in the order of their ids, which is each hit's sort value.

        It keeps no state on the server, so it outlives a node. Ids are evenly spread: each page is
        bounded to the span that should about fill it, which spares the server a sort of all the rest.
        """
        start, span = 0, _LARGEST_ID
        while start <= _LARGEST_ID:
            stop = min(start + span, _LARGEST_ID)
            within = {"bool": {"filter": [query, {"range": {"number": {"gte": start, "lte": stop}}}]}}
            search = {"query": within, "sort": ["number"], "size": _PAGE, "track_total_hits": False, **fetch}
            page = hits(self.search([search], preference=self._copies)[0])
            yield from page
            if len(page) == _PAGE:
                stop = page[-1]["sort"][0]
            start, span = stop + 1, (stop - start + 1) * _PAGE * 9 // (10 * max(len(page), 1))

    def now(self) -> int:
        """The server's clock in milliseconds, which is the one clock that all processes share."""
        clock = {"date_range": {"field": "clock", "ranges": [{"from": "now"}]}}
        [reply] = self._search([{"query": {"match_none": {}}, "size": 0, "aggs": {"clock": clock}}])
        return int(reply["aggregations"]["clock"]["buckets"][0]["from"])

    def request(self, action: str, body: Json | bytes | None = None, **params: str) -> Json:
        """One try of `POST /index/action`."""
        try:
            return self.transport.send("POST", f"/{self.alias}/{action}", body, **params)
        except ServerError as error:
            raise self._moved_or(error) from error.__cause__

    def failure(self, status: int, error: object) -> StoreError:
        """Our error for one failed part of a request."""
        return self._moved_or(explain(self.transport.location, status, error))

    def _moved_or(self, error: StoreError) -> StoreError:
        if isinstance(error, ServerError) and error.kind == "index_not_found_exception":
            self.gone = True
            return StoreMovedError(f"index {self.name!r} at {self.transport.location} is gone")
        return error

    def _search(self, searches: Sequence[Json], **options: str) -> list[Json]:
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
            answer = self.transport.read("POST", f"/{self.alias}/_msearch", _encode(lines))
        except ServerError as error:
            raise self._moved_or(error) from error.__cause__
        replies: list[Json] = answer["responses"]
        for reply in replies:
            if "error" in reply:
                raise self.failure(reply.get("status", 500), reply["error"])
            shards = reply["_shards"]
            if reply["timed_out"] or shards["failed"] or shards["successful"] < shards["total"]:
                cause = "timed out" if reply["timed_out"] else f"missed some of its {shards['total']} shards"
                raise StoreUnavailableError(f"a search at {self.transport.location} {cause}")
        return replies


def hits(reply: Mapping[str, Any]) -> list[Json]:
    found: list[Json] = reply["hits"]["hits"]
    return found


def definition(name: str, settings: Settings) -> Json:
    """The body that creates the index `name`: the files in mappings/, and what the settings add."""
    package = Path(__file__).parents[2]
    # A wheel has the folder inside the package, and a checkout beside it.
    folder = package / "mappings" if (package / "mappings").is_dir() else package.parent / "mappings"
    body = {part: json.loads((folder / f"{part}.json").read_bytes()) for part in ("settings", "mappings")}
    alias = f"{name}.{secrets.token_hex(4)}"
    body["mappings"]["_meta"] |= {
        "alias": alias,
        "analysis": msgspec.to_builtins(Analysis.of(settings.language)),
    }
    body["settings"]["index"]["number_of_shards"] = settings.shards
    if settings.replicas is None:
        body["settings"]["index"]["auto_expand_replicas"] = "0-1"
    else:
        body["settings"]["index"]["number_of_replicas"] = settings.replicas
    return {**body, "aliases": {alias: {}}}
