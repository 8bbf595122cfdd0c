"""The parts of a search's reply that the store reads.

As dicts and lists, each hit would be six objects for Python's garbage collector, which then takes longer than
the parsing does. The collector does not follow these structs.
"""

from __future__ import annotations

from binascii import a2b_base64
from collections.abc import Iterable
from typing import Any, TypedDict

import msgspec
from msgspec import Struct, field

from tagrec_es.schema.records import PostRecord

_unpack_record = msgspec.msgpack.Decoder(PostRecord).decode


class DocValues(Struct, frozen=True, gc=False):
    """A document's doc values. A field that it lacks, or that was not asked for, is empty."""

    public_record: tuple[str, ...] = ()
    own_record: tuple[str, ...] = ()
    term_counts: tuple[str, ...] = ()
    summary: tuple[str, ...] = ()
    vector: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    post_bytes: tuple[int, ...] = ()
    write_id: tuple[int, ...] = ()
    write_size: tuple[int, ...] = ()


class SearchHit(Struct, gc=False):
    """One document in a reply."""

    id: str = field(default="", name="_id")
    source: Any = field(default=None, name="_source")
    seq_no: int = field(default=0, name="_seq_no")
    primary_term: int = field(default=0, name="_primary_term")
    sort: tuple[Any, ...] = ()
    fields: DocValues = DocValues()


class _Total(Struct, frozen=True, gc=False):
    value: int = 0


class _Hits(Struct, frozen=True, gc=False):
    hits: list[SearchHit] = []
    total: _Total = _Total()


class _Shards(Struct, frozen=True, gc=False):
    total: int
    successful: int
    failed: int


class SearchReply(Struct, gc=False):
    """The reply to one search."""

    found: _Hits = field(default=_Hits(), name="hits")
    aggregations: dict[str, Any] = {}
    shards: _Shards | None = field(default=None, name="_shards")
    timed_out: bool = False
    status: int = 500
    error: Any = None

    @property
    def hits(self) -> list[SearchHit]:
        """The documents that were fetched."""
        return self.found.hits

    @property
    def count(self) -> int:
        """How many documents matched, if the search asked for that."""
        return self.found.total.value

    def buckets(self, aggregation: str) -> list[dict[str, Any]]:
        """Return an aggregation's buckets."""
        buckets: list[dict[str, Any]] = self.aggregations[aggregation]["buckets"]
        return buckets

    def counts(self, aggregation: str) -> dict[Any, int]:
        """Return the number of documents in each bucket of a terms aggregation, by its key."""
        return {bucket["key"]: bucket["doc_count"] for bucket in self.buckets(aggregation)}


class MultiSearchReply(TypedDict):
    """The reply to `_msearch`."""

    responses: list[SearchReply]


def binary(values: tuple[str, ...]) -> bytes:
    """Decode a binary doc value. OpenSearch sends it without base64's padding."""
    return a2b_base64(values[0] + "==")


def records_of(hits: Iterable[SearchHit]) -> list[PostRecord]:
    """Decode hits that were fetched with `public_record`, and for their owner with `own_record` too."""
    return [_unpack_record(binary(hit.fields.own_record or hit.fields.public_record)) for hit in hits]
