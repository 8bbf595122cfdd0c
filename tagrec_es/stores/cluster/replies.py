"""The parts of a search's reply that the store reads.

As dicts and lists each hit would be six objects for Python's garbage collector, which then takes longer
than the parsing. These it need not follow.
"""

from __future__ import annotations

from typing import Any, TypedDict

from msgspec import Struct, field


class Values(Struct, frozen=True, gc=False):
    """A document's doc values. One that it lacks, or that was not asked for, is empty."""

    shared: tuple[str, ...] = ()
    own: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()
    asset: tuple[str, ...] = ()
    stamp: tuple[int, ...] = ()
    batch: tuple[int, ...] = ()


class Fetched(Struct, gc=False):
    """One hit."""

    id: str = field(default="", name="_id")
    source: Any = field(default=None, name="_source")
    seq_no: int = field(default=0, name="_seq_no")
    primary_term: int = field(default=0, name="_primary_term")
    sort: tuple[Any, ...] = ()
    fields: Values = Values()


class _Total(Struct, frozen=True, gc=False):
    value: int = 0


class _Hits(Struct, frozen=True, gc=False):
    hits: list[Fetched] = []
    total: _Total = _Total()


class _Shards(Struct, frozen=True, gc=False):
    total: int
    successful: int
    failed: int


class Found(Struct, gc=False):
    """The reply to one search."""

    found: _Hits = field(default=_Hits(), name="hits")
    aggregations: dict[str, Any] = {}
    shards: _Shards | None = field(default=None, name="_shards")
    timed_out: bool = False
    status: int = 500
    error: Any = None

    @property
    def hits(self) -> list[Fetched]:
        return self.found.hits

    @property
    def count(self) -> int:
        return self.found.total.value

    def buckets(self, aggregation: str) -> list[dict[str, Any]]:
        buckets: list[dict[str, Any]] = self.aggregations[aggregation]["buckets"]
        return buckets


class Searched(TypedDict):
    """The reply to `_msearch`."""

    responses: list[Found]
