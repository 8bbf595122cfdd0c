"""Query plans: generators that ask for searches, so that many of them can share each round trip.

A plan yields a list of searches, is sent their replies, and may go on to yield more. It returns its result.
"""

from __future__ import annotations

from collections.abc import Generator
from itertools import islice
from typing import Any, TypeAlias, TypeVar

from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.search.index import Index
from tagrec_es.stores.cluster.search.replies import SearchReply

T = TypeVar("T")

Plan: TypeAlias = Generator[list[Json], list[SearchReply], T]


def together(*plans: Plan[Any]) -> Plan[list[Any]]:
    """Return a plan that runs several side by side, and whose result is the list of theirs."""
    results: list[Any] = [None] * len(plans)
    replies: dict[int, Any] = dict.fromkeys(range(len(plans)))
    while True:
        searches: dict[int, list[Json]] = {}
        for position, its_replies in replies.items():
            try:
                searches[position] = plans[position].send(its_replies)
            except StopIteration as finished:
                results[position] = finished.value
        if not searches:
            return results
        answered = iter((yield [search for asked in searches.values() for search in asked]))
        replies = {position: list(islice(answered, len(asked))) for position, asked in searches.items()}


def run(plan: Plan[T], index: Index) -> T:
    """Run a plan against an index, and return its result."""
    try:
        searches = next(plan)
        while True:
            searches = plan.send(index.search(searches) if searches else [])
    except StopIteration as finished:
        result: T = finished.value
        return result
