"""Reads the stored dismissals."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from tagrec_es.schema.dismissals import StoredDismissal, decode_dismissal
from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.retrieval import DismissedItems
from tagrec_es.stores.cluster.connection.transport import Json
from tagrec_es.stores.cluster.search.index import Index, Plan
from tagrec_es.stores.cluster.search.queries import exists, term, top
from tagrec_es.stores.cluster.search.stripped import read_stripped


def dismissals_of(user: str | None) -> Json:
    """Return a query for a user's dismissals, or everybody's."""
    return exists("dismissal.owner") if user is None else term("dismissal.owner", long_hash(user))


def stored_dismissals(index: Index, user: str | None, retries: int = 0) -> Iterator[StoredDismissal]:
    """Yield a user's dismissals, or everybody's."""
    hits = index.scan(dismissals_of(user), {"_source": ["value"]}, retries=retries)
    yield from (decode_dismissal(hit.source["value"]) for hit in hits)
    yield from (one for one in read_stripped(index, StoredDismissal, retries) if user in (None, one.user))


def dismissed_items(request: DismissedItems) -> Plan[list[int]]:
    """Answer the request `DismissedItems`."""
    if request.user is None:
        return []
    [reply] = yield [
        top(dismissals_of(request.user), [{"dismissal.time": "desc"}, "dismissal.item"], sys.maxsize)
    ]
    return [hit.sort[1] for hit in reply.hits]
