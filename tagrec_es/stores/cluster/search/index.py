"""One index. Every search goes through here, and a partial result never passes for a whole one."""

from __future__ import annotations

import math
import re
import secrets
import time
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TypeAlias, TypeVar

import msgspec

from tagrec_es.errors import StoreError, StoreUnavailableError
from tagrec_es.schema.analysis import Analysis, Analyzer
from tagrec_es.schema.artifacts import MAX_PERSONAL_RANKERS, upgrade_artifact
from tagrec_es.schema.migration import FORMAT
from tagrec_es.stores.cluster.connection.transport import (
    Json,
    ServerError,
    ShardAwayError,
    Transport,
    explain,
)
from tagrec_es.stores.cluster.documents import FIELD_NAMES, NEVER_PUBLIC
from tagrec_es.stores.cluster.search.queries import aggregate, counting, exists, term, top, where
from tagrec_es.stores.cluster.search.replies import MultiSearchReply, SearchHit, SearchReply
from tagrec_es.stores.protocol import Metadata, StoreMovedError
from tagrec_es.stores.retrying import retrying

T = TypeVar("T")

Plan: TypeAlias = Generator[Sequence[Json], list[SearchReply], T]
"""A query plan yields searches, is sent their replies, and returns a `T`. `lockstep` runs many at once."""

FRESH = 5.0
"""For this many seconds, a process trusts what it has read, though another may have changed it."""

FOREIGN_WRITE_BLOCK = (
    "has a write block that tagrec_es did not set. Hosted servers set one when the disk or the memory runs "
    "low: free some, or clear the setting index.blocks.write"
)

_SCAN_PAGE = 5_000
_DEFAULT_WINDOW = 10_000
_LARGEST_ID = 2**63 - 1
_encode_lines = msgspec.json.Encoder().encode_lines


class WriteBlockedError(StoreUnavailableError):
    """The index has a write block, which either a rebuild or the server's operator has set."""


class Index:
    """Requests go to an alias that only this index has, so they fail once it has been rebuilt or deleted."""

    def __init__(self, transport: Transport, namespace: str, name: str, description: Json) -> None:
        meta, settings = description["mappings"]["_meta"], description["settings"]["index"]
        self.transport = transport
        self.name = name
        self.location = f"index {name!r} at {transport.location}"
        generation = re.search(r"\.(\d+)", name)
        self.successor = f"{namespace}.{int(generation[1]) + 1 if generation else 1}"
        """How the name of the index that replaces this one will start."""
        self.alias: str = meta["alias"]
        self.format: int = meta["format"]
        self.fields = FIELD_NAMES[self.format]
        self.shards = int(settings.get("number_of_shards", 1))
        self.has_one_shard = settings.get("number_of_shards") == "1"
        """A serverless service does not tell its number of shards, so there this is False."""
        outdated = (
            f"namespace {namespace!r} is in format {self.format} and must be upgraded to format {FORMAT}: "
            f"run `tagrec-es reindex --store {transport.location} --namespace {namespace}`"
        )
        analysis = msgspec.convert(meta["analysis"], Analysis)
        self.metadata = Metadata(Analyzer(analysis, problem=outdated if self.format < FORMAT else ""), {})
        self.is_draft = namespace not in description["aliases"]
        """Whether this is a copy that only a rebuild uses so far."""
        self.gone = False
        self.identity = _identity(settings)
        self._window = int(settings.get("max_result_window", _DEFAULT_WINDOW))
        self._settings_read = time.monotonic()
        self._metadata_read = -math.inf
        # Under OpenSearch's segment replication, a refresh reaches only the primaries.
        by_segments = settings.get("replication", {}).get("type", "").upper() == "SEGMENT"
        self._any_copy = {"preference": "_primary"} if by_segments else {}
        self.same_copy = self._any_copy or {"preference": secrets.token_hex(4)}
        """The parameter that sends each of this process's requests to the same copy of a shard."""

    def search(self, searches: Sequence[Json], *, same_copy: bool = False) -> list[SearchReply]:
        """Run searches in one round trip, or in more if one asks for more hits than the index allows at once.

        Replicas refresh at different times. Searches with `same_copy` go to the same ones, and so never step
        back in time.
        """
        if time.monotonic() - self._settings_read > FRESH:
            self._read_settings()
        window, options = self._window, self.same_copy if same_copy else self._any_copy
        first_pages = [
            search | {"size": window} if search["size"] > window else search for search in searches
        ]
        if metadata_is_due := time.monotonic() - self._metadata_read > FRESH:
            first_pages.append(self._artifact_revisions())
        try:
            replies = self._search(first_pages, options)
        except ServerError as error:
            if "max_result_window" not in str(error) or self._read_settings() == window:
                raise
            return self.search(searches, same_copy=same_copy)
        if metadata_is_due:
            self._take_artifact_revisions(replies.pop())
        for search, reply in zip(searches, replies, strict=True):
            page = reply.hits
            while len(page) == window and (missing := search["size"] - len(reply.hits)):
                rest: Json = search | {
                    "size": min(missing, window),
                    "search_after": page[-1].sort,
                    "aggs": {},
                }
                page = self._search([rest], options)[0].hits
                reply.hits.extend(page)
        return replies

    def count(self, queries: Sequence[Json]) -> Plan[list[int]]:
        """Count the live documents that match each query.

        A term query is answered from the term dictionary.
        """
        # Elasticsearch takes that shortcut in an aggregation of filters. OpenSearch tries each filter on
        # every post, but takes it for the hit count of a single query.
        if self.transport.server.startswith("OpenSearch") or not queries:
            replies = yield [{"query": query, "size": 0, "track_total_hits": True} for query in queries]
            return [reply.count for reply in replies]
        [reply] = yield [aggregate({"match_all": {}}, {"counts": counting(queries)})]
        return [bucket["doc_count"] for bucket in reply.buckets("counts")]

    def read_metadata(self) -> None:
        """Check now that the index is still the same one, and read the revisions of its artifacts."""
        self._settings_read = self._metadata_read = -math.inf
        self.search([])

    def artifact(self, name: str) -> str | None:
        """Return a saved setting or ranker, in the current format."""
        [reply] = self.search([{"query": term(self.fields.artifact, name), "size": 1, "_source": ["value"]}])
        return next((upgrade_artifact(self.format, name, hit.source["value"]) for hit in reply.hits), None)

    def artifact_names(self) -> list[str]:
        """Return the names of all the artifacts, with those that are read on demand."""
        name = self.fields.artifact
        return [hit.sort[0] for hit in self.search([top(exists(name), [name], _LARGEST_ID)])[0].hits]

    def describe(self) -> Json:
        """Return the index's aliases, mappings and settings as they are now."""
        return self._get(f"/{self.alias}")

    def drafts(self) -> list[str]:
        """Return the names of the unfinished copies that a rebuild has made of this index."""
        return [
            name
            for name, description in describe_indices(self.transport, f"{self.successor}*").items()
            if re.fullmatch("[-_][0-9a-f]{8}", name.removeprefix(self.successor)) and is_ours(description)
        ]

    def scan(self, query: Json, fetch: Json, *, start: int = 0, retries: int = 0) -> Iterator[SearchHit]:
        """Yield every matching document in the order of their short ids. Each hit's sort value is its id."""
        return chain.from_iterable(self.pages(query, fetch, start=start, retries=retries))

    def pages(
        self, query: Json, fetch: Json, *, start: int = 0, retries: int = 0
    ) -> Iterator[list[SearchHit]]:
        """Do what `scan` does, and yield the hits of each request as a list.

        It keeps no state on the server, so it outlives a node. Ids are evenly spread, so each page is limited
        to the range of ids that should about fill it. That spares the server a sort of all the rest.
        """
        span, id_ = _LARGEST_ID, self.fields.id
        while start <= _LARGEST_ID:
            stop = min(start + span, _LARGEST_ID)
            within = where(query, {"range": {id_: {"gte": start, "lte": stop}}})
            search = {"query": within, "sort": [id_], "size": _SCAN_PAGE, "track_total_hits": False, **fetch}
            page = retrying(retries, partial(self.search, [search], same_copy=True))[0].hits
            yield page
            if len(page) == _SCAN_PAGE:
                stop = page[-1].sort[0]
            start, span = stop + 1, (stop - start + 1) * _SCAN_PAGE * 9 // (10 * max(len(page), 1))

    def now(self) -> int:
        """Return the server's time in milliseconds. It is the one clock that all processes share."""
        clock = {"date_range": {"field": "clock", "ranges": [{"from": "now"}]}}
        [reply] = self._search([{"query": {"match_none": {}}, "size": 0, "aggs": {"clock": clock}}], {})
        return int(reply.buckets("clock")[0]["from"])

    def send(self, method: str, action: str, body: Json | bytes | None = None, **params: str) -> Json:
        """Send one request to a path under the index, once."""
        try:
            return self.transport.send(method, f"/{self.alias}/{action}", body, **params)
        except ServerError as error:
            raise self._specific(error) from error.__cause__

    def failure(self, status: int, error: object) -> StoreError:
        """Return our error for one failed part of a request."""
        return self._specific(explain(self.transport.location, status, error))

    def _specific(self, error: StoreError) -> StoreError:
        """Recognise the two refusals that a rebuild can cause."""
        if isinstance(error, ServerError) and "FORBIDDEN/8/" in str(error):  # This is the write block's id.
            return WriteBlockedError(f"{self.location} {FOREIGN_WRITE_BLOCK}")
        if isinstance(error, ServerError) and error.kind == "index_not_found_exception":
            return self._moved()
        return error

    def _moved(self) -> StoreMovedError:
        self.gone = True
        return StoreMovedError(f"{self.location} was rebuilt, restored or deleted")

    def _get(self, path: str) -> Json:
        try:
            found: Json | None = self.transport.read("GET", path).get(self.name)
        except ServerError as error:
            raise self._specific(error) from error.__cause__
        if found is None:  # A snapshot was restored under another name.
            raise self._moved()
        return found

    def _read_settings(self) -> int:
        """Notice a restored snapshot, and return how many hits one search may ask for."""
        asked = time.monotonic()
        settings = self._get(f"/{self.alias}/_settings")["settings"]["index"]
        if _identity(settings) != self.identity:
            raise self._moved()
        self._window, self._settings_read = int(settings.get("max_result_window", _DEFAULT_WINDOW)), asked
        return self._window

    def _artifact_revisions(self) -> Json:
        name, write_id = self.fields.artifact, self.fields.write_id
        followed = where(exists(name), without=[exists(NEVER_PUBLIC)])
        return top(followed, [name, write_id], min(100 + MAX_PERSONAL_RANKERS, self._window))

    def _take_artifact_revisions(self, reply: SearchReply) -> None:
        self._metadata_read = time.monotonic()
        if (artifacts := dict(hit.sort for hit in reply.hits)) != self.metadata.artifacts:
            self.metadata = Metadata(self.metadata.analyzer, artifacts)

    def _search(self, searches: Sequence[Json], options: Json) -> list[SearchReply]:
        if not searches:
            return []
        # The same search seldom comes twice between two writes, so the server's cache would only cost time.
        plain = {"allow_partial_search_results": False, "request_cache": False, **options}
        # Each shard would pick its best hits by its own BM25 statistics, unless they are gathered first.
        scored = {**plain, "search_type": "dfs_query_then_fetch"} if self.shards > 1 else plain
        lines = [
            line
            for search in searches
            for line in (scored if "_score" in search.get("sort", ()) else plain, search)
        ]
        try:
            answer = self.transport.read(
                "POST",
                f"/{self.alias}/_msearch",
                _encode_lines(lines),
                shape=MultiSearchReply,
                check=self._check,
            )
        except ServerError as error:
            raise self._specific(error) from error.__cause__
        replies: list[SearchReply] = answer["responses"]
        return replies

    def _check(self, answer: Json) -> None:
        replies: list[SearchReply] = answer["responses"]
        for reply in replies:
            if reply.error is not None or reply.shards is None:
                raise self.failure(reply.status, reply.error)
            if reply.timed_out:
                raise StoreUnavailableError(f"a search at {self.transport.location} timed out")
            if reply.shards.failed or reply.shards.successful < reply.shards.total:
                raise ShardAwayError(f"a search at {self.transport.location} missed some of its shards")


def describe_indices(transport: Transport, pattern: str) -> Json:
    """Return the aliases, mappings and settings of each index that a name or a pattern stands for."""
    try:
        return transport.read("GET", f"/{pattern}")
    except ServerError as error:
        if error.kind == "index_not_found_exception":
            return {}
        raise


def is_ours(description: Json) -> bool:
    """Return whether tagrec_es made an index."""
    return bool(description.get("mappings", {}).get("_meta", {}).get("product") == "tagrec_es")


def _identity(settings: Json) -> tuple[object, object]:
    """Return what a restore changes: a deleted index gets a new UUID, and a closed one a new history."""
    return settings.get("uuid"), settings.get("history", {}).get("uuid")
